#include "capture/format/inspection_layout.h"

#include <limits.h>
#include <string.h>

/* A block of its own, so that there can be more kinds. */
static void code_operations(struct codec *codec, uint64_t operations[CAPTURE_ARITHMETIC_COUNT]) {
    const struct codec_block block = code_block_begin(codec);
    for (size_t kind = 0; kind < CAPTURE_ARITHMETIC_COUNT; kind++)
        operations[kind] = code_u64(codec, operations[kind]);
    code_block_end(codec, block);
}

static void layout_file(struct codec *codec, void *item) {
    struct capture_source_file *file = item;
    file->name = code_text(codec, file->name, PATH_MAX);
}

static void layout_resource(struct codec *codec, void *item) {
    struct capture_resource *resource = item;
    resource->space = code_enum(codec, resource->space, CAPTURE_SPACE_COUNT, CAPTURE_SPACE_BUFFER);
    resource->set = code_u32(codec, resource->set);
    resource->binding = code_u32(codec, resource->binding);
    resource->name = code_name(codec, resource->name);
    resource->footprint_bytes = code_u64(codec, resource->footprint_bytes);
}

static void layout_site(struct codec *codec, void *item) {
    struct capture_site *site = item;
    site->kind = code_enum(codec, site->kind, CAPTURE_SITE_KIND_COUNT, CAPTURE_SITE_CODE);
    site->offset = code_u32(codec, site->offset);
    site->file = code_u32(codec, site->file);
    site->line = code_u32(codec, site->line);
    site->loop = code_u32(codec, site->loop);
    site->depth = code_u32(codec, site->depth);
    site->resource = code_u32(codec, site->resource);
    site->requests = code_u64(codec, site->requests);
    site->lanes = code_u64(codec, site->lanes);
    site->instructions = code_u32(codec, site->instructions);
    code_operations(codec, site->operations);
    site->bytes = code_u64(codec, site->bytes);
    site->steps = code_u64(codec, site->steps);
    site->needed_steps = code_u64(codec, site->needed_steps);
}

static const uint8_t *code_push(struct codec *codec, const uint8_t *push, uint32_t push_bytes) {
    uint8_t *copy = push_bytes ? codec_allocate(codec, push_bytes, 1) : NULL;
    if (copy && !codec->reading)
        memcpy(copy, push, push_bytes);
    if (copy)
        code_bytes(codec, copy, push_bytes);
    return copy;
}

void layout_counts(struct codec *codec, struct capture_counts *counts) {
    counts->serial = code_u32(codec, counts->serial);
    counts->device = code_id(codec, counts->device, ID_DEVICE);
    counts->kernel = code_id(codec, counts->kernel, ID_KERNEL);
    counts->submit_ns = code_time(codec, counts->submit_ns, 0);
    for (size_t axis = 0; axis < 3; axis++)
        counts->grid[axis] = code_u32(codec, counts->grid[axis]);
    counts->push_bytes = (uint32_t)code_number(codec, counts->push_bytes, CAPTURE_MAX_PUSH_BYTES);
    counts->push = code_push(codec, counts->push, counts->push_bytes);
    counts->subgroup_size = code_u32(codec, counts->subgroup_size);
    counts->counted_workgroups = code_u64(codec, counts->counted_workgroups);
    counts->files =
        code_list(codec, counts->files, &counts->file_count, CAPTURE_MAX_FILES, sizeof *counts->files, layout_file);
    counts->resources = code_list(codec, counts->resources, &counts->resource_count, CAPTURE_MAX_RESOURCES,
                                  sizeof *counts->resources, layout_resource);
    struct capture_site *sites =
        code_list(codec, counts->sites, &counts->site_count, CAPTURE_MAX_SITES, sizeof *sites, layout_site);
    for (uint32_t i = 0; i < counts->site_count; i++) { /* so that these are safe to look up */
        sites[i].file = sites[i].file <= counts->file_count ? sites[i].file : 0;
        sites[i].resource = sites[i].resource <= counts->resource_count ? sites[i].resource : 0;
    }
    counts->sites = sites;
    counts->steps_variance_ppb = code_u64(codec, counts->steps_variance_ppb);
}

void layout_uncounted(struct codec *codec, struct capture_uncounted *uncounted) {
    uncounted->device = code_id(codec, uncounted->device, ID_DEVICE);
    uncounted->kernel = code_id(codec, uncounted->kernel, ID_KERNEL);
    uncounted->obstacle = code_enum(codec, uncounted->obstacle, CAPTURE_OBSTACLE_COUNT, CAPTURE_OBSTACLE_UNKNOWN);
}

void layout_overhead(struct codec *codec, struct capture_overhead *overhead) {
    overhead->device = code_id(codec, overhead->device, ID_DEVICE);
    overhead->queue = code_id(codec, overhead->queue, ID_QUEUE);
    overhead->start_ns = code_time(codec, overhead->start_ns, codec->last.host_ns);
    overhead->duration_ns = code_duration(codec, overhead->duration_ns);
}

/* An unknown figure is a zero byte. */
static uint32_t code_figure(struct codec *codec, uint32_t figure) {
    return code_u32(codec, figure + 1) - 1;
}

static void layout_statistic(struct codec *codec, void *item) {
    struct capture_statistic *statistic = item;
    statistic->name = code_name(codec, statistic->name);
    statistic->value = code_real(codec, statistic->value);
}

void layout_compiler(struct codec *codec, struct capture_compiler *compiler) {
    compiler->device = code_id(codec, compiler->device, ID_DEVICE);
    compiler->kernel = code_id(codec, compiler->kernel, ID_KERNEL);
    compiler->registers = code_figure(codec, compiler->registers);
    compiler->spill_bytes = code_figure(codec, compiler->spill_bytes);
    compiler->shared_bytes = code_figure(codec, compiler->shared_bytes);
    compiler->subgroup_size = code_figure(codec, compiler->subgroup_size);
    compiler->statistics = code_list(codec, compiler->statistics, &compiler->statistic_count, CAPTURE_MAX_STATISTICS,
                                     sizeof *compiler->statistics, layout_statistic);
    compiler->assembly = code_fixed64(codec, compiler->assembly);
    compiler->core_subgroups = code_u32(codec, compiler->core_subgroups);
    compiler->scarcity = code_enum(codec, compiler->scarcity, CAPTURE_SCARCITY_COUNT, CAPTURE_SCARCITY_UNKNOWN);
    compiler->twin_registers = code_u32(codec, compiler->twin_registers);
    compiler->twin_spill_bytes = code_u32(codec, compiler->twin_spill_bytes);
    compiler->twin_core_subgroups = code_u32(codec, compiler->twin_core_subgroups);
}

static void layout_bandwidth(struct codec *codec, void *item) {
    struct capture_bandwidth *bandwidth = item;
    bandwidth->footprint_bytes = code_u64(codec, bandwidth->footprint_bytes);
    bandwidth->bytes_per_s = code_u64(codec, bandwidth->bytes_per_s);
}

void layout_roofs(struct codec *codec, struct capture_roofs *roofs) {
    roofs->device = code_id(codec, roofs->device, ID_DEVICE);
    roofs->cached = code_bool(codec, roofs->cached);
    roofs->took_ns = code_duration(codec, roofs->took_ns);
    roofs->bandwidths = code_list(codec, roofs->bandwidths, &roofs->bandwidth_count, CAPTURE_MAX_BANDWIDTHS,
                                  sizeof *roofs->bandwidths, layout_bandwidth);
    roofs->sectors_per_s = code_u64(codec, roofs->sectors_per_s);
    roofs->bank_turns_per_s = code_u64(codec, roofs->bank_turns_per_s);
    code_operations(codec, roofs->operations_per_s);
    roofs->atomics_per_s = code_u64(codec, roofs->atomics_per_s);
    roofs->contended_atomics_per_s = code_u64(codec, roofs->contended_atomics_per_s);
    roofs->workgroups_per_s = code_u64(codec, roofs->workgroups_per_s);
    roofs->launch_floor_ns = code_u32(codec, roofs->launch_floor_ns);
    roofs->memory_latency_ns = code_u32(codec, roofs->memory_latency_ns);
    roofs->resident_invocations = code_u32(codec, roofs->resident_invocations);
}
