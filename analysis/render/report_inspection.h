/* The parts of the JSON report that look inside kernels. Each writes its member, which is null for NULL. */
#ifndef VKLAP_RENDER_REPORT_INSPECTION_H
#define VKLAP_RENDER_REPORT_INSPECTION_H

#include "render/json.h"
#include "report/report.h"

void report_json_add_inspection(struct json *json, struct json_node *parent,
                                const struct report_inspection *inspection);
void report_json_add_compiler(struct json *json, struct json_node *parent, const struct report_compiler *compiler);
void report_json_add_roofs(struct json *json, struct json_node *parent, const struct capture_roofs *roofs);

/* Writes "file", "line" and "where". */
void report_json_add_place(struct json *json, struct json_node *object, const struct report_fault *fault);

#endif
