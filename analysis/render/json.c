#include "render/json.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/safe.h"

enum {
    BLOCK_BYTES = 32 << 10
};

static struct json_node *new_node(struct json *json, enum json_kind kind, const char *key, const char *text) {
    const size_t text_bytes = strlen(text) + 1, unit = _Alignof(struct json_node);
    const size_t bytes = sizeof(struct json_node) + (text_bytes + unit - 1) / unit * unit;
    if (json->free_bytes < bytes) {
        json->free_room = pool_adopt(&json->blocks, malloc(BLOCK_BYTES + bytes));
        json->free_bytes = json->free_room ? BLOCK_BYTES + bytes : 0;
    }
    struct json_node *made = (struct json_node *)json->free_room;
    if (made) {
        json->free_room += bytes;
        json->free_bytes -= bytes;
        *made = (struct json_node){.kind = kind, .key = key};
        memcpy(made->text, text, text_bytes);
    }
    return made;
}

struct json json_begin(void) {
    struct json json = {0};
    json.root = new_node(&json, JSON_OBJECT, NULL, "");
    json.failed = !json.root;
    return json;
}

void json_free(struct json *json) {
    pool_free(&json->blocks);
    *json = (struct json){.failed = json->failed};
}

static void write_string(const char *text, FILE *out) {
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    fputc_unlocked('"', out);
    for (; *text; text++) {
        const char *found = (unsigned char)*text <= '"' || *text == '\\' ? strchr(escaped, *text) : NULL;
        if (found)
            fprintf(out, "\\%c", letters[found - escaped]);
        else if ((unsigned char)*text < ' ')
            fprintf(out, "\\u%04x", *text);
        else
            fputc_unlocked(*text, out);
    }
    fputc_unlocked('"', out);
}

static void start_line(int depth, FILE *out) {
    fputc_unlocked('\n', out);
    while (depth-- > 0)
        fputc_unlocked('\t', out);
}

static void write_node(const struct json_node *node, bool is_for_page, int depth, FILE *out) {
    if (node->kind == JSON_LITERAL) {
        fputs_unlocked(node->text, out);
        return;
    }
    if (node->kind == JSON_STRING) {
        write_string(is_for_page ? safe_printable(node->text).text : node->text, out);
        return;
    }
    const bool is_object = node->kind == JSON_OBJECT, has_lines = is_object && !is_for_page;
    fputc_unlocked(is_object ? '{' : '[', out);
    for (const struct json_node *child = node->first; child; child = child->next) {
        if (has_lines)
            start_line(depth + 1, out);
        if (is_object) {
            write_string(child->key, out);
            fputs_unlocked(has_lines ? ":\t" : ":", out);
        }
        write_node(child, is_for_page, depth + 1, out);
        if (child->next)
            fputs_unlocked(is_object || is_for_page ? "," : ", ", out);
    }
    if (has_lines)
        start_line(depth, out);
    fputc_unlocked(is_object ? '}' : ']', out);
}

bool json_finish(struct json *json, FILE *out) {
    if (!json->failed) {
        write_node(json->root, false, 0, out);
        fputc_unlocked('\n', out);
    }
    json_free(json);
    if (json->failed)
        errno = ENOMEM;
    return !json->failed;
}

void json_write_for_page(const struct json *json, FILE *out) {
    if (json->root)
        write_node(json->root, true, 0, out);
}

static struct json_node *attach(struct json *json, struct json_node *parent, enum json_kind kind, const char *key,
                                const char *text) {
    struct json_node *made = parent ? new_node(json, kind, key, text) : NULL;
    if (!made) {
        json->failed = true;
        return NULL;
    }
    *(parent->last ? &parent->last->next : &parent->first) = made;
    return parent->last = made;
}

static void attach_literal(struct json *json, struct json_node *parent, const char *key, const char *text) {
    attach(json, parent, JSON_LITERAL, key, text);
}

struct json_node *json_object(struct json *json, struct json_node *parent, const char *key) {
    return attach(json, parent, JSON_OBJECT, key, "");
}

struct json_node *json_array(struct json *json, struct json_node *parent, const char *key) {
    return attach(json, parent, JSON_ARRAY, key, "");
}

void json_text(struct json *json, struct json_node *parent, const char *key, const char *bytes) {
    if (bytes)
        attach(json, parent, JSON_STRING, key, safe_utf8(bytes).text);
    else
        attach_literal(json, parent, key, "null");
}

void json_integer(struct json *json, struct json_node *parent, const char *key, int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    attach_literal(json, parent, key, digits);
}

void json_count(struct json *json, struct json_node *parent, const char *key, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    attach_literal(json, parent, key, digits);
}

void json_number(struct json *json, struct json_node *parent, const char *key, double value) {
    const double rounded = round(value * 1e6) / 1e6;
    char digits[40];
    snprintf(digits, sizeof digits, "%.15g", rounded == 0 ? 0 : rounded); /* never -0 */
    if (fabs(strtod(digits, NULL) - rounded) > fabs(rounded) * DBL_EPSILON)
        snprintf(digits, sizeof digits, "%.17g", rounded);
    /* A program that calls the library may have a locale with another decimal point, perhaps of several bytes. */
    const char *local_point = nl_langinfo(RADIXCHAR);
    char *point = strstr(digits, local_point);
    if (point) {
        const char *fraction = point + strlen(local_point);
        memmove(point + 1, fraction, strlen(fraction) + 1);
        *point = '.';
    }
    attach_literal(json, parent, key, isfinite(rounded) ? digits : "null");
}

void json_flag(struct json *json, struct json_node *parent, const char *key, bool value) {
    attach_literal(json, parent, key, value ? "true" : "false");
}
