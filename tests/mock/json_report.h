/* What `vklap report` says about a run of the harness. */
#ifndef VKLAP_MOCK_JSON_REPORT_H
#define VKLAP_MOCK_JSON_REPORT_H

#include <cjson/cJSON.h>

#include "harness.h"

/* The run's JSON report. The caller deletes it. */
cJSON *json_report(const struct harness_run *run);
cJSON *json_report_with(const struct harness_run *run, const char *option);

/* The same as text, which lasts as long as runs do. `option` may be NULL. */
const char *text_report(const struct harness_run *run, const char *option);

/* The member at a path such as "dispatches.timed". Fails the test if there is none. */
const cJSON *json_at(const cJSON *object, const char *path);
int64_t json_integer(const cJSON *object, const char *path);

/* The element of `array` whose member `key` is the string `value`, or NULL. */
const cJSON *json_find(const cJSON *array, const char *key, const char *value);

#endif
