/* Turns a finished slot into counts. */
#include "base/numbers.h"
#include "spirv/count/slot/steps.h"

struct slot_reader {
    const struct spirv_count_plan *plan;
    const uint32_t *words;
    uint32_t subgroups_per_workgroup;
    struct counter_sum {
        uint64_t lanes, requests;
    } * counters;
    struct count_sample *samples;
};

static const uint32_t *words_at(const struct slot_reader *reader, uint32_t offset_bytes) {
    return reader->words + offset_bytes / sizeof *reader->words;
}

static uint64_t rounded(double value) {
    return value < (double)INT64_MAX ? (uint64_t)(value + 0.5) : INT64_MAX;
}

static void sum_counters(const struct slot_reader *reader) {
    const struct spirv_count_plan *plan = reader->plan;
    const char *copies = (const char *)words_at(reader, count_counters_offset(plan));
    for (uint32_t copy = 0; copy < plan->copy_count; copy++) {
        for (uint32_t i = 0; i < plan->counter_count; i++, copies += COUNT_COUNTER_BYTES) {
            struct counter_sum part;
            memcpy(&part, copies, sizeof part);
            reader->counters[i].lanes += part.lanes;
            reader->counters[i].requests += part.requests;
        }
    }
}

/* With n hashes in a bucket, the gap above the largest is about 1/n of the range. This is the likeliest count for the
 * gaps that there are. Its standard error is at most 1 in the root of the number of buckets, which is 0.8%. */
static uint64_t distinct_units(const uint32_t *buckets) {
    uint64_t used = 0, gaps = 0;
    for (uint32_t i = 0; i < COUNT_SKETCH_BUCKETS; i++) {
        used += buckets[i] != 0;
        gaps += (UINT64_C(1) << 32) - buckets[i];
    }
    return rounded((double)(used * COUNT_SKETCH_BUCKETS << 32) / (double)gaps);
}

static struct capture_site read_site(const struct slot_reader *reader, size_t index) {
    const struct count_site *planned = &reader->plan->sites.items[index];
    const struct counter_sum sum = reader->counters[planned->counter];
    const uint64_t times[COUNT_TEAM_COUNT] = {sum.lanes, sum.requests, sum.requests / reader->subgroups_per_workgroup};
    struct capture_site site = {.kind = planned->kind,
                                .offset = planned->offset,
                                .file = planned->file,
                                .line = planned->line,
                                .loop = planned->loop,
                                .depth = planned->depth,
                                .resource = planned->resource,
                                .requests = sum.requests,
                                .lanes = sum.lanes,
                                .instructions = planned->instructions,
                                .bytes = planned->bytes * times[planned->team]};
    for (uint32_t team = 0; team < COUNT_TEAM_COUNT; team++)
        for (uint32_t kind = 0; kind < CAPTURE_ARITHMETIC_COUNT; kind++)
            site.operations[kind] += planned->operations[team][kind] * times[team];
    if (planned->bytes_counter) {
        const struct counter_sum halves = reader->counters[planned->bytes_counter - 1];
        site.bytes = halves.lanes + (halves.requests << 32);
    }
    const struct count_sample *sample = &reader->samples[index];
    if (sample->requests > 0) {
        site.steps = (uint64_t)max_of((int64_t)rounded(sample->steps / sample->requests * (double)sum.requests), 1);
        site.needed_steps =
            (uint64_t)max_of((int64_t)rounded(sample->needed_steps / sample->requests * (double)sum.requests), 1);
    }
    return site;
}

/* The squared standard error of a site's mean steps, over that mean squared. */
static double variance_of(const struct count_sample *sample) {
    const double spread = share_of(sample->squared_steps * sample->weights, sample->steps * sample->steps) - 1;
    return spread > 0 ? spread * share_of(sample->squared_weights, sample->weights * sample->weights) : 0;
}

static void read_resources(const struct slot_reader *reader, struct capture_resource *resources) {
    const struct spirv_count_plan *plan = reader->plan;
    for (size_t i = 0; i < plan->resources.count; i++) {
        const struct count_resource *planned = &plan->resources.items[i];
        const uint64_t units =
            planned->sketch ? distinct_units(words_at(reader, count_sketch_offset(planned->sketch))) : 0;
        resources[i] = (struct capture_resource){planned->space, planned->set, planned->binding,
                                                 plan->names.items + planned->name, units * planned->unit_bytes};
    }
    /* A pointer that we could not trace may have touched any resource of its space. */
    bool is_lost[CAPTURE_SPACE_COUNT] = {0};
    ARRAY_EACH (site, &plan->sites) {
        if (!site->is_unsketched || !reader->counters[site->counter].lanes)
            continue;
        struct capture_resource *resource = &resources[site->resource - 1];
        resource->footprint_bytes = 0;
        is_lost[resource->space] |= resource->binding == CAPTURE_UNKNOWN_FIGURE;
    }
    for (size_t i = 0; i < plan->resources.count; i++)
        if (is_lost[resources[i].space])
            resources[i].footprint_bytes = 0;
}

static void read_counts(struct slot_reader *reader, struct capture_site *sites, struct capture_counts *counts) {
    const struct spirv_count_plan *plan = reader->plan;
    struct capture_resource *resources = (void *)(sites + plan->sites.count);
    struct capture_source_file *files = (void *)(resources + plan->resources.count);
    const uint32_t size = counts->subgroup_size = *words_at(reader, COUNT_SLOT_SUBGROUP_SIZE);
    memcpy(counts->grid, words_at(reader, COUNT_SLOT_GRID), sizeof counts->grid);
    counts->counted_workgroups = (uint64_t)counts->grid[0] * counts->grid[1] * counts->grid[2];
    reader->subgroups_per_workgroup = (plan->workgroup_size + size - 1) / size;
    sum_counters(reader);
    const struct count_log log = {words_at(reader, count_log_offset(plan)),
                                  (uint32_t)min_of(*words_at(reader, COUNT_SLOT_LOGGED_ROWS), plan->log_words / size),
                                  size, (double)counts->counted_workgroups * count_usual_subgroups(plan)};
    count_sum_steps(plan, &log, reader->samples);

    counts->site_count = 0;
    double steps = 0, variance = 0; /* sites share their samples, so their errors need not cancel */
    for (size_t i = 0; i < plan->sites.count; i++) {
        if (reader->counters[plan->sites.items[i].counter].lanes)
            sites[counts->site_count++] = read_site(reader, i);
        steps += reader->samples[i].steps;
        variance += reader->samples[i].steps * variance_of(&reader->samples[i]);
    }
    counts->steps_variance_ppb = rounded(CAPTURE_PPB * share_of(variance, steps));
    read_resources(reader, resources);
    for (size_t i = 0; i < plan->files.count; i++)
        files[i].name = plan->names.items + plan->files.items[i];
    counts->sites = sites;
    counts->resources = resources;
    counts->resource_count = (uint32_t)plan->resources.count;
    counts->files = files;
    counts->file_count = (uint32_t)plan->files.count;
}

void *spirv_count_read(const struct spirv_count_plan *plan, const void *slot, struct capture_counts *counts) {
    struct slot_reader reader = {.plan = plan, .words = slot};
    const uint32_t subgroup_size = *words_at(&reader, COUNT_SLOT_SUBGROUP_SIZE);
    if (subgroup_size == 0 || subgroup_size > COUNT_MAX_SUBGROUP_SIZE)
        return NULL;
    reader.counters = calloc(plan->counter_count + 1, sizeof *reader.counters);
    reader.samples = calloc(plan->sites.count + 1, sizeof *reader.samples);
    void *memory = NULL;
    if (reader.counters && reader.samples)
        memory = malloc(plan->sites.count * sizeof *counts->sites + plan->resources.count * sizeof *counts->resources +
                        (plan->files.count + 1) * sizeof *counts->files);
    if (memory)
        read_counts(&reader, memory, counts);
    free(reader.counters);
    free(reader.samples);
    return memory;
}
