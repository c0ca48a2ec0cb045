#include "json_report.h"

#include <stdio.h>
#include <string.h>

cJSON *json_report(const struct harness_run *run) {
    return json_report_with(run, NULL);
}

static const struct harness_run *report_as(const struct harness_run *run, const char *format, const char *option) {
    char vklap[PATH_MAX];
    harness_build_path("bin/vklap", vklap);
    return harness_run(&(struct harness_options){
        .command = GPU_NAMES(vklap, "report", run->folder, "--format", format, option), .no_validation = true});
}

const char *text_report(const struct harness_run *run, const char *option) {
    return report_as(run, "text", option)->out;
}

cJSON *json_report_with(const struct harness_run *run, const char *option) {
    const struct harness_run *command = report_as(run, "json", option);
    cJSON *report = cJSON_Parse(command->out);
    if (!report)
        fail_msg("vklap report ended with %d and no JSON: %s", command->status, command->err);
    return report;
}

const cJSON *json_at(const cJSON *object, const char *path) {
    char copy[256], *rest = copy;
    snprintf(copy, sizeof copy, "%s", path);
    while (object && rest)
        object = cJSON_GetObjectItemCaseSensitive(object, strsep(&rest, "."));
    if (!object)
        fail_msg("the report has no %s", path);
    return object;
}

int64_t json_integer(const cJSON *object, const char *path) {
    const cJSON *number = json_at(object, path);
    if (!cJSON_IsNumber(number))
        fail_msg("%s is not a number", path);
    return (int64_t)cJSON_GetNumberValue(number);
}

const cJSON *json_find(const cJSON *array, const char *key, const char *value) {
    const cJSON *element;
    cJSON_ArrayForEach(element, array) {
        const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(element, key));
        if (text && strcmp(text, value) == 0)
            return element;
    }
    return NULL;
}
