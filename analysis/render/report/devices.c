/* The JSON report's devices and queues. */
#include "base/text.h"
#include "capture/format/words.h"
#include "render/report/fields.h"

void report_json_add_split(struct json *json, struct json_node *parent, const struct report_split *split) {
    INTEGER(parent, split, window_ns);
    json_integer(json, parent, "overhead_ns", split->overhead_ns - split->paused_ns);
    INTEGER(parent, split, paused_ns);
    struct json_node *causes = json_object(json, parent, "causes");
    INTEGER(causes, split, useful_ns);
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        if (report_kind_is_costly(kind))
            json_integer(json, causes, report_kind_cause_key(kind), split->lost_ns[kind]);
    INTEGER(causes, split, stamps_ns);
    INTEGER(causes, split, unexplained_ns);
    INTEGER(causes, split, unobserved_ns);
}

static void add_usage(struct json *json, struct json_node *object, const struct report_usage *usage) {
    INTEGER(object, usage, busy_ns);
    NUMBER(object, usage, busy_share);
    INTEGER(object, usage, total_ns);
    COUNT(object, usage, operations);
    COUNT(object, usage, dispatches);
    COUNT(object, usage, submissions);
    add_number_if(json, object, "bytes_per_s", usage->bytes_per_s > 0, usage->bytes_per_s);
}

static void add_queue(struct json *json, struct json_node *object, const struct report_queue *queue) {
    static const char *const verdicts[] = {"not_run", "inconclusive", "refused", "proved", "unsafe"};
    static const char *const end_stamps[] = {"unproved", "right", "late", "wrong", "unsafe"};
    const struct capture_check *check = &queue->facts.check;
    TEXT(object, queue, name);
    COUNT(object, queue->process, pid);
    COUNT(object, &queue->facts, family);
    COUNT(object, &queue->facts, index);
    COUNT(object, &queue->facts, valid_bits);
    json_text(json, object, "placement", timeline_placement_key(queue->facts.placement));
    add_usage(json, object, &queue->usage);
    struct json_node *item = json_object(json, object, "self_check");
    json_text(json, item, "verdict", verdicts[check->verdict]);
    json_text(json, item, "end_stamps", end_stamps[check->end_stamps]);
    FLAG(item, check, cached);
    FLAG(item, check, end_stamp_drains);
    COUNT(item, check, launch_floor_ns);
    COUNT(item, check, end_stamp_ns);
    COUNT(item, check, launch_stamp_ns);
    FLAG(item, check, stamps_priced);
    COUNT(item, check, buffer_flush_ns);
    FLAG(item, check, has_inside_features);
    json_text(json, item, "kernel_clock", CAPTURE_KERNEL_CLOCK_WORDS[check->kernel_clock].key);
    COUNT(item, check, copy_bytes_per_s);
    INTEGER(item, check, took_ns);
}

static void add_device(struct json *json, struct json_node *object, const struct report *report,
                       const struct report_device *device) {
    const struct capture_device *facts = &device->identity.facts;
    char uuid[2 * sizeof facts->uuid + 1];
    text_from_bytes(uuid, facts->uuid, sizeof facts->uuid);
    COUNT(object, device, index);
    TEXT(object, facts, name);
    TEXT(object, &device->identity, host);
    TEXT(object, facts, driver);
    json_text(json, object, "uuid", uuid);
    FLAG(object, facts, is_cpu);
    FLAG(object, &device->identity, is_own);
    COUNT(object, facts, subgroup_size);
    add_integer_if(json, object, "cores", facts->size.cores, facts->size.cores);
    add_integer_if(json, object, "core_subgroups", facts->size.core_subgroups, facts->size.core_subgroups);
    FLAG(object, &device->identity, calibrated);
    INTEGER(object, &device->identity, clock_error_ns);
    add_number_if(json, object, "score", device->scored, device->score);
    add_integer_if(json, object, "start_ns", device->split.window_ns, device->start_ns - report->origin_ns);
    report_json_add_split(json, object, &device->split);
    add_usage(json, object, &device->usage);
    report_json_add_roofs(json, object, device->identity.roofs);
    struct json_node *queues = json_array(json, object, "queues");
    ARRAY_EACH (queue, &device->queues)
        add_queue(json, json_object(json, queues, NULL), queue);
}

void report_json_add_devices(struct json *json, struct json_node *object, const struct report *report) {
    struct json_node *devices = json_array(json, object, "devices");
    ARRAY_EACH (device, &report->devices)
        add_device(json, json_object(json, devices, NULL), report, device);
}
