/* What the files of the JSON report share. Each `json` is the variable of that name. */
#ifndef VKLAP_RENDER_REPORT_FIELDS_H
#define VKLAP_RENDER_REPORT_FIELDS_H

#include <math.h>

#include "render/json.h"
#include "report/report.h"

/* Writes a field of a struct under its own name. */
#define INTEGER(object, facts, field) json_integer(json, object, #field, (facts)->field)
#define COUNT(object, facts, field) json_count(json, object, #field, (facts)->field)
#define NUMBER(object, facts, field) json_number(json, object, #field, (facts)->field)
#define TEXT(object, facts, field) json_text(json, object, #field, (facts)->field)
#define FLAG(object, facts, field) json_flag(json, object, #field, (facts)->field)

/* These write null for what is not known. */
static inline void add_integer_if(struct json *json, struct json_node *object, const char *key, bool is_known,
                                  int64_t value) {
    if (is_known)
        json_integer(json, object, key, value);
    else
        json_text(json, object, key, NULL);
}

static inline void add_number_if(struct json *json, struct json_node *object, const char *key, bool is_known,
                                 double value) {
    json_number(json, object, key, is_known ? value : NAN);
}

/* Returns NULL then. */
static inline struct json_node *add_object_if(struct json *json, struct json_node *parent, const char *key,
                                              bool is_known) {
    if (!is_known)
        json_text(json, parent, key, NULL);
    return is_known ? json_object(json, parent, key) : NULL;
}

/* In rows.c: the tables of work, with at most `top` rows in each. */
void report_json_add_tables(struct json *json, struct json_node *object, const struct report *report, size_t top);

/* In devices.c. */
void report_json_add_split(struct json *json, struct json_node *parent, const struct report_split *split);
void report_json_add_devices(struct json *json, struct json_node *object, const struct report *report);

/* In inspection.c. Each of the first three writes its member, which is null for NULL. */
void report_json_add_inspection(struct json *json, struct json_node *parent,
                                const struct report_inspection *inspection);
void report_json_add_compiler(struct json *json, struct json_node *parent, const struct report_compiler *compiler);
void report_json_add_roofs(struct json *json, struct json_node *parent, const struct capture_roofs *roofs);

/* Writes "file", "line" and "where". */
void report_json_add_place(struct json *json, struct json_node *object, const struct report_fault *fault);

#endif
