/* Builds JSON. A failed allocation is remembered and told once, at the end, and any node may be NULL. In an array,
 * `key` is NULL. Keys are not copied.
 *
 * cJSON would do, but Debian has no static build of it, and libvklap must link into static programs. */
#ifndef VKLAP_RENDER_JSON_H
#define VKLAP_RENDER_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/pool.h"

struct json_node {
    enum json_kind {
        JSON_OBJECT,
        JSON_ARRAY,
        JSON_STRING,
        JSON_LITERAL,
    } kind;
    const char *key;
    struct json_node *first, *last, *next; /* its first and last child, and its next sibling */
    char text[];                           /* a string's bytes, or a literal as it is written */
};

struct json {
    struct json_node *root; /* an object */
    bool failed;
    struct pool blocks; /* that hold the nodes */
    char *free_room;
    size_t free_bytes;
};

struct json json_begin(void);

/* Writes the document and a newline, and frees it. False, with errno, if memory ran out at any point. */
bool json_finish(struct json *json, FILE *out);

/* Writes it with no blanks, and with strings as safe_printable() shows them. It is not freed. */
void json_write_for_page(const struct json *json, FILE *out);
void json_free(struct json *json);

struct json_node *json_object(struct json *json, struct json_node *parent, const char *key);
struct json_node *json_array(struct json *json, struct json_node *parent, const char *key);
void json_text(struct json *json, struct json_node *parent, const char *key,
               const char *bytes); /* any bytes; NULL is null */
void json_integer(struct json *json, struct json_node *parent, const char *key, int64_t value); /* exact, never 1e+15 */
void json_count(struct json *json, struct json_node *parent, const char *key, uint64_t value);
void json_number(struct json *json, struct json_node *parent, const char *key, double value); /* to six decimals */
void json_flag(struct json *json, struct json_node *parent, const char *key, bool value);

#endif
