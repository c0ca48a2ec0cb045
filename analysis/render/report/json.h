/* The report as JSON. docs/report.schema.json describes it. */
#ifndef VKLAP_RENDER_REPORT_JSON_H
#define VKLAP_RENDER_REPORT_JSON_H

#include "render/json.h"
#include "report/report.h"

/* Adds all the report's members to `object`, with at most `top` rows in each list of work. */
void report_json_add(struct json *json, struct json_node *object, const struct report *report, size_t top);

/* Adds the members of one row of work to `object`. */
void report_json_add_row(struct json *json, struct json_node *object, const struct report_row *row);

#endif
