#include "timeline/inspected.h"

/* A kernel's first counted call is kept whatever room it takes. */
enum {
    MAX_COUNTED_BYTES = 64 << 20
};

static void *copy_list(struct pool *pool, const void *items, size_t count, size_t item_bytes) {
    return count ? pool_copy(pool, items, count * item_bytes) : NULL;
}

/* Gives `facts` its own copy of one of its lists, and returns that. */
#define OWN_LIST(pool, facts, list, count)                                                                             \
    (void *)((facts)->list = copy_list(pool, (facts)->list, (facts)->count, sizeof *(facts)->list))

static size_t own_counts(struct pool *pool, struct capture_counts *facts) {
    struct capture_source_file *files = OWN_LIST(pool, facts, files, file_count);
    struct capture_resource *resources = OWN_LIST(pool, facts, resources, resource_count);
    (void)OWN_LIST(pool, facts, sites, site_count);
    (void)OWN_LIST(pool, facts, push, push_bytes);
    size_t bytes = sizeof *facts + facts->push_bytes + facts->site_count * sizeof *facts->sites;
    for (uint32_t i = 0; files && i < facts->file_count; i++)
        bytes += sizeof *files + strlen(files[i].name = pool_text(pool, files[i].name));
    for (uint32_t i = 0; resources && i < facts->resource_count; i++)
        bytes += sizeof *resources + strlen(resources[i].name = pool_text(pool, resources[i].name));
    return bytes;
}

static struct timeline_inspected *entry_of(struct catalog *catalog, const struct names_kernel *kernel) {
    if (!catalog->run.is_inspected) {
        catalog_will_change(catalog);
        catalog->run.is_inspected = true;
    }
    return ARRAY_REACH(&catalog->run.inspected, kernel->index) ? &catalog->run.inspected.items[kernel->index] : NULL;
}

bool inspected_add_counts(struct catalog *catalog, uint64_t writer_id, const struct names_kernel *kernel,
                          struct timeline_counted call) {
    size_t latest = 0;
    if (map_find(&catalog->serials, writer_id, &latest) && call.facts.serial <= latest)
        return true;
    struct timeline_inspected *entry = entry_of(catalog, kernel);
    if (!entry || !map_put(&catalog->serials, writer_id, call.facts.serial))
        return false;
    if (entry->calls.count && catalog->counted_bytes > MAX_COUNTED_BYTES)
        return catalog_note(catalog, TIMELINE_NOTE_LOSS,
                            "The run has too many counted calls: the later shapes have no counts of their own. Narrow "
                            "it with --kernel.");
    catalog->counted_bytes += own_counts(&catalog->pool, &call.facts);
    return !catalog->pool.failed && ARRAY_PUSH(&entry->calls, call);
}

bool inspected_add_obstacle(struct catalog *catalog, const struct names_kernel *kernel,
                            enum capture_obstacle obstacle) {
    struct timeline_inspected *entry = entry_of(catalog, kernel);
    if (entry)
        entry->obstacles |= 1U << obstacle;
    return entry != NULL;
}

struct capture_compiler timeline_copy_compiler(struct pool *pool, const struct capture_compiler *facts) {
    struct capture_compiler copy = *facts;
    struct capture_statistic *statistics = OWN_LIST(pool, &copy, statistics, statistic_count);
    for (uint32_t i = 0; statistics && i < copy.statistic_count; i++)
        statistics[i].name = pool_text(pool, statistics[i].name);
    return copy;
}

bool inspected_add_compiler(struct catalog *catalog, const struct names_kernel *kernel,
                            const struct timeline_device *device, const struct capture_compiler *facts) {
    struct pool *pool = &catalog->pool;
    catalog_will_change(catalog);
    if (!ARRAY_REACH(&catalog->run.compiled, kernel->index))
        return false;
    struct timeline_compiled **place = &catalog->run.compiled.items[kernel->index];
    while (*place && (*place)->device != device)
        place = &(*place)->next;
    if (*place) {
        if (!(*place)->facts.assembly)
            (*place)->facts.assembly = facts->assembly;
        return true;
    }
    *place = pool_copy(pool, &(struct timeline_compiled){device, timeline_copy_compiler(pool, facts)}, sizeof **place);
    return !pool->failed;
}

const struct capture_roofs *timeline_copy_roofs(struct pool *pool, const struct capture_roofs *roofs) {
    struct capture_roofs *copy = roofs ? pool_copy(pool, roofs, sizeof *roofs) : NULL;
    if (copy)
        (void)OWN_LIST(pool, copy, bandwidths, bandwidth_count);
    return copy;
}

bool inspected_add_roofs(struct catalog *catalog, struct timeline_device *device, const struct capture_roofs *roofs) {
    catalog_will_change(catalog);
    if (!device->roofs)
        device->roofs = timeline_copy_roofs(&catalog->pool, roofs);
    return !catalog->pool.failed;
}
