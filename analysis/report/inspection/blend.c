#include "report/inspection/blend.h"

#include <math.h>

#include "base/numbers.h"

/* A tally, as the doubles that it is made of. */
union figures {
    struct report_tally tally;
    double all[sizeof(struct report_tally) / sizeof(double)];
};

void report_add_tally(struct report_tally *sum, const struct report_tally *more, double weight) {
    union figures a = {*sum}, b = {*more};
    for (size_t i = 0; i < COUNT_OF(a.all); i++)
        a.all[i] += b.all[i] * weight;
    *sum = a.tally;
}

/* The mean of equal whole numbers must be that number, whatever the weights' rounding did. */
static double mean_of(double sum, double weight) {
    const double mean = sum / weight, whole = round(mean);
    return fabs(mean - whole) <= mean * 1e-13 ? whole : mean;
}

static void divide_tally(struct report_tally *sum, double weight) {
    union figures figures = {*sum};
    for (size_t i = 0; i < COUNT_OF(figures.all); i++)
        figures.all[i] = mean_of(figures.all[i], weight);
    *sum = figures.tally;
}

static const struct capture_resource *resource_of(const struct capture_counts *counts,
                                                  const struct capture_site *site) {
    const bool has_one = site->kind != CAPTURE_SITE_CODE && site->resource && site->resource <= counts->resource_count;
    return has_one ? &counts->resources[site->resource - 1] : NULL;
}

static struct report_tally tally_of(const struct capture_counts *counts, const struct capture_site *site) {
    struct report_tally tally = {0};
    const struct capture_resource *resource = resource_of(counts, site);
    const double requests = (double)site->requests, lanes = (double)site->lanes, steps = (double)site->steps;
    const double judged = site->steps ? requests : 0, needed = fmin((double)site->needed_steps, steps);
    if (site->kind == CAPTURE_SITE_CODE) {
        for (size_t kind = 0; kind < CAPTURE_ARITHMETIC_COUNT; kind++) {
            tally.operations[kind] = (double)site->operations[kind];
            tally.flops += kind == CAPTURE_ARITHMETIC_INT_MATRIX ? 0 : tally.operations[kind];
        }
        tally.instructions = requests * site->instructions;
        tally.lanes = lanes * site->instructions;
        tally.offered_lanes = fmax(tally.instructions * counts->subgroup_size, tally.lanes);
    } else if (site->kind == CAPTURE_SITE_ATOMIC) {
        tally.atomics = lanes;
        tally.atomic_requests = judged;
        tally.atomic_turns = steps;
    } else if (resource && resource->space == CAPTURE_SPACE_SHARED) {
        tally.shared_bytes = (double)site->bytes;
        tally.shared_requests = judged;
        tally.bank_turns = steps;
        tally.needed_bank_turns = needed;
    } else {
        *(site->kind == CAPTURE_SITE_LOAD ? &tally.loaded_bytes : &tally.stored_bytes) = (double)site->bytes;
        tally.requests = judged;
        tally.sectors = steps;
        tally.needed_sectors = needed;
    }
    return tally;
}

double blend_spread(const struct blend_part *parts, size_t count) {
    double least[4] = {INFINITY, INFINITY, INFINITY, INFINITY}, most[COUNT_OF(least)] = {0}, spread = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        const struct capture_counts *counts = &parts[i].call->facts;
        struct report_tally sum = {0};
        for (uint32_t place = 0; place < counts->site_count; place++) {
            const struct report_tally tally = tally_of(counts, &counts->sites[place]);
            report_add_tally(&sum, &tally, 1);
        }
        /* A handful of atomics or stores may well differ between calls that take the same time. */
        const double work[COUNT_OF(least)] = {sum.flops + sum.lanes, sum.instructions,
                                              sum.loaded_bytes + sum.stored_bytes + CAPTURE_SECTOR_BYTES * sum.atomics,
                                              CAPTURE_SECTOR_BYTES * sum.sectors + sum.shared_bytes};
        for (size_t kind = 0; kind < COUNT_OF(least); kind++) {
            least[kind] = fmin(least[kind], work[kind]);
            most[kind] = fmax(most[kind], work[kind]);
            spread = fmax(spread, share_of(most[kind] - least[kind], most[kind]));
        }
    }
    return spread;
}

struct blending {
    struct pool *pool;
    ARRAY(struct report_resource) resources;
    ARRAY(struct report_site) sites;
    ARRAY(const char *) files;
    struct map places; /* in any of the three */
};

enum {
    RESOURCE_KEYS = 1,
    SITE_KEYS,
    FILE_KEYS,
};

static const char *title_of(struct pool *pool, const struct capture_resource *resource) {
    const char *place = "shared memory";
    if (resource->space == CAPTURE_SPACE_ADDRESS)
        place = "device addresses";
    else if (resource->binding == CAPTURE_UNKNOWN_FIGURE)
        place = "an unknown binding";
    else if (resource->space != CAPTURE_SPACE_SHARED)
        place = resource->set ? pool_format(pool, "binding %u of set %u", resource->binding, resource->set)
                              : pool_format(pool, "binding %u", resource->binding);
    return *resource->name ? pool_format(pool, "%s (%s)", place, resource->name) : place;
}

/* REPORT_NO_INDEX for NULL, and when memory runs out. */
static uint32_t place_resource(struct blending *blending, const struct capture_resource *resource) {
    if (!resource)
        return REPORT_NO_INDEX;
    const uint32_t numbers[] = {resource->space, resource->set, resource->binding};
    const uint64_t key = map_key_text(map_key_bytes(RESOURCE_KEYS, numbers, sizeof numbers), resource->name);
    size_t place = blending->resources.count;
    struct pool *pool = blending->pool;
    if (map_find(&blending->places, key, &place) ||
        (ARRAY_PUSH(&blending->resources,
                    (struct report_resource){resource->space, resource->set, resource->binding,
                                             pool_text(pool, resource->name), title_of(pool, resource)}) &&
         map_put(&blending->places, key, place)))
        return (uint32_t)place;
    pool->failed = true;
    return REPORT_NO_INDEX;
}

static const char *keep_file(struct blending *blending, const struct capture_counts *counts, uint32_t file) {
    if (!file || file > counts->file_count)
        return "";
    const char *name = counts->files[file - 1].name;
    size_t place = blending->files.count;
    const uint64_t key = map_key_text(FILE_KEYS, name);
    if (!map_find(&blending->places, key, &place))
        blending->pool->failed |=
            !ARRAY_PUSH(&blending->files, pool_text(blending->pool, name)) || !map_put(&blending->places, key, place);
    return blending->files.items && place < blending->files.count ? blending->files.items[place] : "";
}

static void add_site(struct blending *blending, const struct capture_counts *counts, const struct capture_site *site,
                     double weight) {
    const uint32_t resource = place_resource(blending, resource_of(counts, site));
    const uint32_t numbers[] = {site->offset, site->kind, resource};
    const uint64_t key = map_key_bytes(SITE_KEYS, numbers, sizeof numbers);
    size_t place = blending->sites.count;
    if (!map_find(&blending->places, key, &place)) {
        const char *file = keep_file(blending, counts, site->file);
        const struct report_site fresh = {site->kind, site->offset, file,    site->line,
                                          site->loop, site->depth,  resource};
        blending->pool->failed |= !ARRAY_PUSH(&blending->sites, fresh) || !map_put(&blending->places, key, place);
    }
    if (!blending->sites.items || place >= blending->sites.count)
        return;
    struct report_site *sum = &blending->sites.items[place];
    const struct report_tally tally = tally_of(counts, site);
    report_add_tally(&sum->tally, &tally, weight);
    sum->runs += (double)site->requests * weight;
    sum->lanes += (double)site->lanes * weight;
}

static int compare_sites(const void *left, const void *right) {
    const struct report_site *a = left, *b = right;
    if (a->offset != b->offset)
        return SMALLER_FIRST(a->offset, b->offset);
    return a->kind != b->kind ? SMALLER_FIRST(a->kind, b->kind) : SMALLER_FIRST(a->resource, b->resource);
}

/* Hands an ARRAY's items over to the pool, as a REPORT_LIST. */
#define ADOPT(pool, list, array)                                                                                       \
    ((list)->items = (array)->items ? pool_adopt(pool, (array)->items) : NULL,                                         \
     (list)->count = (list)->items ? (array)->count : 0)

static void finish_counts(struct report_inspection *mean, double weight) {
    ARRAY_SORT(&mean->sites, compare_sites);
    ARRAY_EACH (site, &mean->sites) {
        report_add_tally(&mean->tally, &site->tally, 1);
        if (site->resource < mean->resources.count)
            report_add_tally(&mean->resources.items[site->resource].tally, &site->tally, 1);
        divide_tally(&site->tally, weight);
        site->runs = mean_of(site->runs, weight);
        site->lanes = mean_of(site->lanes, weight);
    }
    divide_tally(&mean->tally, weight);
    ARRAY_EACH (resource, &mean->resources) {
        divide_tally(&resource->tally, weight);
        mean->footprint_bytes += resource->footprint_bytes = mean_of(resource->footprint_bytes, weight);
    }
    mean->access_efficiency = report_access_efficiency(&mean->tally);
    mean->lane_efficiency = report_lane_efficiency(&mean->tally);
}

void blend_calls(struct report_inspection *mean, const struct blend_part *parts, size_t count, struct pool *pool) {
    struct blending blending = {.pool = pool};
    double weight = 0, sampled = 0, error = 0;
    for (const struct blend_part *part = parts; part < parts + count; part++) {
        const struct capture_counts *counts = &part->call->facts;
        for (uint32_t i = 0; i < counts->resource_count; i++) {
            const uint32_t place = place_resource(&blending, &counts->resources[i]);
            if (place < blending.resources.count)
                blending.resources.items[place].footprint_bytes +=
                    (double)counts->resources[i].footprint_bytes * part->weight;
        }
        for (uint32_t i = 0; i < counts->site_count; i++)
            add_site(&blending, counts, &counts->sites[i], part->weight);
        /* The standard error of a sample's mean, if workgroups differ by as much as their mean. */
        const double counted = fmax((double)counts->counted_workgroups, 1);
        const double share = counted / fmax(blend_workgroups(counts), counted);
        weight += part->weight;
        sampled += part->weight * share;
        error += part->weight * sqrt((1 - share) / counted + (double)counts->steps_variance_ppb / CAPTURE_PPB);
    }
    ADOPT(pool, &mean->resources, &blending.resources);
    ADOPT(pool, &mean->sites, &blending.sites);
    ARRAY_FREE(&blending.files);
    map_free(&blending.places);
    mean->counted_calls = count;
    mean->sampled_share = sampled / weight;
    finish_counts(mean, weight);
    mean->sampling_error = fmax(error / weight, mean->footprint_bytes > 0 ? CAPTURE_FOOTPRINT_ERROR : 0);
}

static int compare_lines(const void *left, const void *right) {
    const struct report_line *a = left, *b = right;
    const int by_file = strcmp(a->file, b->file);
    return by_file ? by_file : SMALLER_FIRST(a->line, b->line);
}

static int compare_loops(const void *left, const void *right) {
    const struct report_loop *a = left, *b = right;
    return a->loop != b->loop ? SMALLER_FIRST(a->loop, b->loop) : SMALLER_FIRST(a->resource, b->resource);
}

/* The place of `key` in a list, which is its end if the key is new. */
static size_t place_in(struct map *places, uint64_t key, size_t count, struct pool *pool) {
    if (!map_find(places, key, &count))
        pool->failed |= !map_put(places, key, count);
    return count;
}

void blend_sum_sites(struct report_inspection *mean, struct pool *pool) {
    if (!POOL_LIST(pool, &mean->lines, mean->sites.count) || !POOL_LIST(pool, &mean->loops, mean->sites.count))
        return;
    struct map lines = {0}, loops = {0};
    ARRAY_EACH (site, &mean->sites) {
        const uint64_t loop_key = (uint64_t)site->loop << 32 | site->resource;
        struct report_loop *loop = &mean->loops.items[place_in(&loops, loop_key, mean->loops.count, pool)];
        if (loop == mean->loops.items + mean->loops.count)
            mean->loops.items[mean->loops.count++] =
                (struct report_loop){site->loop, site->depth, site->resource, site->offset};
        report_add_tally(&loop->tally, &site->tally, 1);
        loop->faults |= site->faults;
        if (!site->line)
            continue;
        struct report_line *line =
            &mean->lines.items[place_in(&lines, map_key_text(site->line, site->file), mean->lines.count, pool)];
        if (line == mean->lines.items + mean->lines.count)
            mean->lines.items[mean->lines.count++] = (struct report_line){site->file, site->line};
        report_add_tally(&line->tally, &site->tally, 1);
        line->faults |= site->faults;
    }
    map_free(&lines);
    map_free(&loops);
    ARRAY_SORT(&mean->lines, compare_lines);
    ARRAY_SORT(&mean->loops, compare_loops);
}
