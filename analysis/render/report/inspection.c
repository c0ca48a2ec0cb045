/* The parts of the JSON report that look inside kernels. */
#include "render/report/fields.h"

#define TIME(object, facts, field) json_number(json, object, #field, round((facts)->field))
#define ROOF(object, facts, field) add_count_unless(json, object, #field, (facts)->field, 0)
#define COMPILED(object, facts, field) add_count_unless(json, object, #field, (facts)->field, CAPTURE_UNKNOWN_FIGURE)

static void add_count_unless(struct json *json, struct json_node *object, const char *key, uint64_t value,
                             uint64_t unknown) {
    if (value != unknown)
        json_count(json, object, key, value);
    else
        json_text(json, object, key, NULL);
}

static void add_tally(struct json *json, struct json_node *object, const struct report_tally *tally) {
    NUMBER(object, tally, flops);
    NUMBER(object, tally, loaded_bytes);
    NUMBER(object, tally, stored_bytes);
    NUMBER(object, tally, atomics);
    json_number(json, object, "access_efficiency", report_access_efficiency(tally));
    json_number(json, object, "lane_efficiency", report_lane_efficiency(tally));
    struct json_node *operations = json_object(json, object, "operations");
    for (enum capture_arithmetic kind = 0; kind < CAPTURE_ARITHMETIC_COUNT; kind++)
        json_number(json, operations, report_arithmetic_key(kind), tally->operations[kind]);
    NUMBER(object, tally, instructions);
    NUMBER(object, tally, requests);
    NUMBER(object, tally, sectors);
    NUMBER(object, tally, needed_sectors);
    NUMBER(object, tally, shared_bytes);
    NUMBER(object, tally, shared_requests);
    NUMBER(object, tally, bank_turns);
    NUMBER(object, tally, needed_bank_turns);
    NUMBER(object, tally, atomic_requests);
    NUMBER(object, tally, atomic_turns);
}

static void add_part(struct json *json, struct json_node *object, const struct report_tally *tally, uint32_t faults) {
    struct json_node *kinds = json_array(json, object, "faults");
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        if (faults >> kind & 1)
            json_text(json, kinds, NULL, report_kind_key(kind));
    add_tally(json, object, tally);
}

void report_json_add_place(struct json *json, struct json_node *object, const struct report_fault *fault) {
    json_text(json, object, "file", fault && fault->line ? fault->file : NULL);
    add_count_unless(json, object, "line", fault ? fault->line : 0, 0);
    json_text(json, object, "where", fault ? fault->where : NULL);
}

static void add_resource(struct json *json, struct json_node *object, const struct report_resource *resource) {
    const bool is_bound = resource->space != CAPTURE_SPACE_ADDRESS && resource->space != CAPTURE_SPACE_SHARED &&
                          resource->binding != CAPTURE_UNKNOWN_FIGURE;
    json_text(json, object, "space", report_space_key(resource->space));
    json_number(json, object, "set", is_bound ? (double)resource->set : NAN);
    json_number(json, object, "binding", is_bound ? (double)resource->binding : NAN);
    json_text(json, object, "name", *resource->name ? resource->name : NULL);
    json_number(json, object, "footprint_bytes", resource->footprint_bytes > 0 ? resource->footprint_bytes : NAN);
    add_tally(json, object, &resource->tally);
}

static void add_lists(struct json *json, struct json_node *object, const struct report_inspection *inspection) {
    struct json_node *faults = json_array(json, object, "faults");
    ARRAY_EACH (fault, &inspection->faults) {
        struct json_node *item = json_object(json, faults, NULL);
        json_text(json, item, "kind", report_kind_key(fault->kind));
        TIME(item, fault, saving_ns);
        report_json_add_place(json, item, fault);
        json_count(json, item, "offset", inspection->sites.items[fault->site].offset);
        TEXT(item, fault, evidence);
        TEXT(item, fault, action);
    }
    struct json_node *resources = json_array(json, object, "resources");
    ARRAY_EACH (resource, &inspection->resources)
        add_resource(json, json_object(json, resources, NULL), resource);
    struct json_node *lines = json_array(json, object, "lines");
    ARRAY_EACH (line, &inspection->lines) {
        struct json_node *item = json_object(json, lines, NULL);
        TEXT(item, line, file);
        COUNT(item, line, line);
        add_part(json, item, &line->tally, line->faults);
    }
    struct json_node *loops = json_array(json, object, "loops");
    ARRAY_EACH (loop, &inspection->loops) {
        struct json_node *item = json_object(json, loops, NULL);
        COUNT(item, loop, loop);
        COUNT(item, loop, depth);
        add_count_unless(json, item, "resource", loop->resource, REPORT_NO_INDEX);
        COUNT(item, loop, offset);
        add_part(json, item, &loop->tally, loop->faults);
    }
}

void report_json_add_inspection(struct json *json, struct json_node *parent,
                                const struct report_inspection *inspection) {
    struct json_node *object = add_object_if(json, parent, "inspection", inspection);
    if (!inspection)
        return;
    NUMBER(object, inspection, efficiency);
    json_text(json, object, "limiter", report_limiter_key(inspection->limiter));
    TEXT(object, inspection, evidence);
    json_flag(json, object, "near_limit", inspection->is_near_limit);
    FLAG(object, inspection, model_fails);
    TIME(object, inspection, time_ns);
    TIME(object, inspection, limit_ns);
    add_tally(json, object, &inspection->tally);
    NUMBER(object, inspection, footprint_bytes);
    NUMBER(object, inspection, flops_per_s);
    NUMBER(object, inspection, bytes_per_s);
    NUMBER(object, inspection, roof_flops_per_s);
    NUMBER(object, inspection, roof_bytes_per_s);
    COUNT(object, inspection, device);
    COUNT(object, inspection, counted_calls);
    COUNT(object, inspection, timed_calls);
    NUMBER(object, inspection, inspected_share);
    NUMBER(object, inspection, sampled_share);
    NUMBER(object, inspection, sampling_error);
    add_lists(json, object, inspection);
}

void report_json_add_compiler(struct json *json, struct json_node *parent, const struct report_compiler *compiler) {
    struct json_node *object = add_object_if(json, parent, "compiler", compiler);
    if (!compiler)
        return;
    const struct capture_compiler *facts = &compiler->facts;
    COMPILED(object, facts, registers);
    COMPILED(object, facts, spill_bytes);
    COMPILED(object, facts, shared_bytes);
    COMPILED(object, facts, subgroup_size);
    NUMBER(object, compiler, occupancy);
    add_count_unless(json, object, "core_subgroups", facts->core_subgroups, 0);
    json_text(json, object, "occupancy_limiter", compiler->limiter_key);
    TEXT(object, compiler, twin_difference);
    COUNT(object, compiler, device);
    struct json_node *statistics = json_array(json, object, "statistics");
    for (uint32_t i = 0; i < facts->statistic_count; i++) {
        struct json_node *item = json_object(json, statistics, NULL);
        json_text(json, item, "name", facts->statistics[i].name);
        NUMBER(item, &facts->statistics[i], value);
    }
}

void report_json_add_roofs(struct json *json, struct json_node *parent, const struct capture_roofs *roofs) {
    struct json_node *object = add_object_if(json, parent, "roofs", roofs);
    if (!roofs)
        return;
    FLAG(object, roofs, cached);
    INTEGER(object, roofs, took_ns);
    struct json_node *bandwidths = json_array(json, object, "bandwidths");
    for (uint32_t i = 0; i < roofs->bandwidth_count; i++) {
        struct json_node *item = json_object(json, bandwidths, NULL);
        json_count(json, item, "footprint_bytes", roofs->bandwidths[i].footprint_bytes);
        ROOF(item, &roofs->bandwidths[i], bytes_per_s);
    }
    struct json_node *operations = json_object(json, object, "operations_per_s");
    for (enum capture_arithmetic kind = 0; kind < CAPTURE_ARITHMETIC_COUNT; kind++)
        add_count_unless(json, operations, report_arithmetic_key(kind), roofs->operations_per_s[kind], 0);
    ROOF(object, roofs, sectors_per_s);
    ROOF(object, roofs, bank_turns_per_s);
    ROOF(object, roofs, atomics_per_s);
    ROOF(object, roofs, contended_atomics_per_s);
    ROOF(object, roofs, workgroups_per_s);
    ROOF(object, roofs, launch_floor_ns);
    ROOF(object, roofs, memory_latency_ns);
    ROOF(object, roofs, resident_invocations);
}
