#include "render/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "render/safe.h"

struct json json_begin(void) {
    cJSON *root = cJSON_CreateObject();
    return (struct json){.root = root, .failed = !root};
}

bool json_finish(struct json *json, FILE *out) {
    char *text = json->failed ? NULL : cJSON_Print(json->root);
    cJSON_Delete(json->root);
    json->root = NULL;
    if (!text) {
        errno = ENOMEM;
        return false;
    }
    fprintf(out, "%s\n", text);
    cJSON_free(text);
    return true;
}

static cJSON *attach(struct json *json, cJSON *parent, const char *key, cJSON *item) {
    if (key ? cJSON_AddItemToObjectCS(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    json->failed = true;
    return NULL;
}

cJSON *json_object(struct json *json, cJSON *parent, const char *key) {
    return attach(json, parent, key, cJSON_CreateObject());
}

cJSON *json_array(struct json *json, cJSON *parent, const char *key) {
    return attach(json, parent, key, cJSON_CreateArray());
}

void json_text(struct json *json, cJSON *parent, const char *key, const char *bytes) {
    attach(json, parent, key, bytes ? cJSON_CreateString(safe_utf8(bytes).text) : cJSON_CreateNull());
}

void json_integer(struct json *json, cJSON *parent, const char *key, int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    attach(json, parent, key, cJSON_CreateRaw(digits));
}

void json_count(struct json *json, cJSON *parent, const char *key, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    attach(json, parent, key, cJSON_CreateRaw(digits));
}

void json_number(struct json *json, cJSON *parent, const char *key, double value) {
    attach(json, parent, key, cJSON_CreateNumber(round(value * 1e6) / 1e6));
}

void json_flag(struct json *json, cJSON *parent, const char *key, bool value) {
    attach(json, parent, key, cJSON_CreateBool(value));
}
