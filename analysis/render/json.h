/* Builds JSON with cJSON. A failed allocation is remembered and told once, at the end, and any parent may be NULL.
 * In an array, `key` is NULL. Keys are not copied. */
#ifndef VKLAP_RENDER_JSON_H
#define VKLAP_RENDER_JSON_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    cJSON *root; /* an object */
    bool failed;
};

struct json json_begin(void);

/* Writes the document and a newline, and frees it. False, with errno, if memory ran out at any point. */
bool json_finish(struct json *json, FILE *out);

cJSON *json_object(struct json *json, cJSON *parent, const char *key);
cJSON *json_array(struct json *json, cJSON *parent, const char *key);
void json_text(struct json *json, cJSON *parent, const char *key, const char *bytes); /* any bytes; NULL is null */
void json_integer(struct json *json, cJSON *parent, const char *key, int64_t value);  /* exact, never 1e+15 */
void json_count(struct json *json, cJSON *parent, const char *key, uint64_t value);
void json_number(struct json *json, cJSON *parent, const char *key, double value); /* to six decimals */
void json_flag(struct json *json, cJSON *parent, const char *key, bool value);

#endif
