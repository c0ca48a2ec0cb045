#include "report/inspection/waste.h"

#include <math.h>

#include "base/array.h"
#include "base/numbers.h"

enum {
    WORD_BYTES = 4,
    TABLE_BYTES = 32 << 10,       /* a footprint that any GPU's nearest cache holds, however it is read */
    NEAR_CACHE_BYTES = 128 << 10, /* and one that a large GPU's may */
    WIDEST_WORDS = 4,             /* a compiler may make one access of this many neighbouring ones */
    ATOMIC_UNITS = 64,            /* about as many atomics at different sectors go on at once */
    MIN_REPEATS = 8,              /* fewer are a stencil's, or those of heads that share their keys */
    REUSED_OPERATIONS = 2,        /* for each byte loaded: with as many, a loaded value is already used several times */
};

/* Steps are sampled, so "twice" and "every lane" allow for some error. */
#define NEARLY 0.95

/* The site's resource if that is a buffer too large to be a table, and else NULL. */
static const struct report_resource *large_buffer_of(const struct demand *demand, const struct report_site *site) {
    if (site->resource == REPORT_NO_INDEX || site->tally.sectors <= 0)
        return NULL;
    const struct report_resource *resource = &demand->counts->resources.items[site->resource];
    const bool is_buffer = resource->space == CAPTURE_SPACE_BUFFER || resource->space == CAPTURE_SPACE_ADDRESS;
    return is_buffer && (resource->footprint_bytes <= 0 || resource->footprint_bytes > TABLE_BYTES) ? resource : NULL;
}

/* Parts of sectors that are fetched and never used are a sure waste. Where a subgroup's next loads use the rest, as
 * with small structs or quantised blocks, the nearest cache serves them. That fails once each lane has a sector to
 * itself: each is then a trip of its own, and memory moves two sectors at the least. */
static struct waste scattered(const struct demand *demand, const struct report_site *site) {
    const struct report_resource *resource = large_buffer_of(demand, site);
    const struct report_tally *tally = &site->tally;
    if (!resource || tally->sectors < 2 * NEARLY * tally->needed_sectors ||
        tally->sectors * CAPTURE_SECTOR_BYTES < 2 * NEARLY * WORD_BYTES * site->lanes)
        return (struct waste){0};
    const struct report_tally *all = &resource->tally;
    const double wasted = tally->sectors - tally->needed_sectors;
    const double unused_bytes = fmax(resource->footprint_bytes - all->loaded_bytes - all->stored_bytes, 0) *
                                share_of(wasted, all->sectors - all->needed_sectors);
    const bool is_apart =
        tally->sectors >= NEARLY * site->lanes && tally->sectors >= 4 * NEARLY * tally->needed_sectors;
    const double trip_bytes = is_apart ? 2 * CAPTURE_SECTOR_BYTES * wasted : 0;
    return (struct waste){.least_ns = demand_ns(unused_bytes, demand->bytes_per_s),
                          .most_ns = demand_ns(fmax(unused_bytes, trip_bytes), demand->bytes_per_s)};
}

/* The nearest cache serves a small buffer, and a word that all lanes share. Other repeats may come from as far off as
 * the footprint lies. Sectors beyond those needed belong to scattered(). */
static struct waste repeated(const struct demand *demand, const struct report_site *site) {
    const struct report_resource *resource = large_buffer_of(demand, site);
    const struct report_tally *tally = &site->tally;
    if (!resource || site->kind != CAPTURE_SITE_LOAD || resource->footprint_bytes <= 0)
        return (struct waste){0};
    const double asked_bytes =
        fmin(resource->tally.needed_sectors * CAPTURE_SECTOR_BYTES, resource->tally.loaded_bytes);
    if (asked_bytes <= MIN_REPEATS * resource->footprint_bytes)
        return (struct waste){0};
    const double again = 1 - resource->footprint_bytes / asked_bytes;
    const double near_per_s = (double)demand->roofs->sectors_per_s * CAPTURE_SECTOR_BYTES;
    const double needed_bytes = tally->needed_sectors * CAPTURE_SECTOR_BYTES;
    const bool is_near = resource->footprint_bytes <= NEAR_CACHE_BYTES || tally->loaded_bytes > 3 * needed_bytes;
    const double near_ns = demand_ns(again * fmax(needed_bytes, site->lanes * WORD_BYTES), near_per_s);
    const double far_ns = demand_ns(again * needed_bytes, demand_bandwidth(demand->roofs, resource->footprint_bytes));
    return (struct waste){.least_ns = demand_ns(again * needed_bytes, near_per_s) / 2,
                          .most_ns = is_near ? near_ns : fmax(near_ns, far_ns)};
}

/* A compiler that joins a lane's neighbouring words into one access does away with up to four turns in one. */
static struct waste banks(const struct demand *demand, const struct report_site *site) {
    const struct report_tally *tally = &site->tally;
    const double per_s = (double)demand->roofs->bank_turns_per_s, needed = tally->needed_bank_turns;
    if (needed <= 0 || tally->bank_turns < 2 * NEARLY * needed)
        return (struct waste){0};
    const double most_ns = demand_ns(tally->bank_turns - needed, per_s);
    const double least_ns = demand_ns(fmax(tally->bank_turns / WIDEST_WORDS - needed, 0), per_s);
    return (struct waste){least_ns, most_ns, least_ns > 0 ? 0 : most_ns, demand_ns(needed, per_s)};
}

/* Atomics at one sector take turns, whether their lanes are of one subgroup or not. One for each workgroup is as few
 * as there can be. Where all of a subgroup's lanes meet, a compiler may have merged them. */
static struct waste atomics(const struct demand *demand, const struct report_site *site) {
    const struct report_tally *tally = &site->tally;
    if (site->resource == REPORT_NO_INDEX || tally->atomic_turns <= 0)
        return (struct waste){0};
    const struct report_resource *resource = &demand->counts->resources.items[site->resource];
    const double met = fmax(tally->atomic_turns - tally->atomic_requests, 0);
    const bool all_meet = tally->atomic_turns >= tally->atomics * 0.99;
    if (resource->space == CAPTURE_SPACE_SHARED) { /* a turn is a load and a store */
        const double per_s = (double)demand->roofs->bank_turns_per_s / 2;
        const double ns = met >= (WIDEST_WORDS - 1) * tally->atomic_requests ? demand_ns(met, per_s) : 0;
        return (struct waste){0, ns, all_meet ? ns : 0, ns > 0 ? demand_ns(tally->atomic_requests, per_s) : 0};
    }
    const double per_s = (double)demand->roofs->contended_atomics_per_s;
    const double sectors = resource->footprint_bytes > 0 ? ceil(resource->footprint_bytes / CAPTURE_SECTOR_BYTES)
                                                         : fmax(tally->atomics, ATOMIC_UNITS);
    const double within_ns = met >= tally->atomic_requests ? demand_ns(met / fmin(sectors, ATOMIC_UNITS), per_s) : 0;
    const double fewest = fmin(demand->workgroups, tally->atomic_requests);
    const double across_ns = sectors < ATOMIC_UNITS ? demand_ns((tally->atomic_requests - fewest) / sectors, per_s) : 0;
    const double ns = within_ns + across_ns, doubtful_ns = all_meet ? within_ns : 0;
    return (struct waste){(ns - doubtful_ns) / 2, ns, doubtful_ns, ns > 0 ? demand_ns(fewest / sectors, per_s) : 0};
}

/* The lanes that a workgroup's size leaves idle everywhere belong to inefficient_workgroups. A division, a root or an
 * integer product takes several times as long as the fastest instruction. */
static struct waste divergence(const struct demand *demand, const struct report_site *site) {
    const struct report_tally *tally = &site->tally;
    const double size = demand->subgroup_size;
    const double filled = demand->threads > 0 && size > 0 ? demand->threads / (ceil(demand->threads / size) * size) : 1;
    const double active = share_of(tally->lanes, tally->offered_lanes * filled);
    if (active <= 0 || active * NEARLY > 0.5)
        return (struct waste){0};
    const double operations_ns = demand_arithmetic_ns(demand->roofs, tally) / active;
    const double instructions_ns = demand_instructions_ns(demand->roofs, tally);
    return (struct waste){.least_ns = operations_ns * (1 - active),
                          .most_ns = fmax(operations_ns, 2 * instructions_ns) * (1 - active),
                          .left_ns = operations_ns * active};
}

struct waste waste_of_site(const struct demand *demand, enum waste_kind kind, const struct report_site *site) {
    static struct waste (*const measures[WASTE_COUNT])(const struct demand *, const struct report_site *) = {
        scattered, repeated, banks, atomics, divergence};
    return measures[kind](demand, site);
}

/* A kernel that stages its loads in shared memory, or computes much from each, has done what the advice would say. */
static bool repeats_loads(const struct demand *demand) {
    const struct report_tally *tally = &demand->counts->tally;
    return tally->needed_sectors * CAPTURE_SECTOR_BYTES >= MIN_REPEATS * demand->counts->footprint_bytes &&
           tally->shared_bytes < tally->loaded_bytes && demand->operations < REUSED_OPERATIONS * tally->loaded_bytes;
}

/* The last steps of a reduction, and a store by one lane, are a small part of a kernel's instructions. */
static bool diverges(const struct demand *demand) {
    double offered = 0;
    ARRAY_EACH (site, &demand->counts->sites)
        offered += divergence(demand, site).most_ns > 0 ? site->tally.offered_lanes : 0;
    return offered >= demand->counts->tally.offered_lanes / 2;
}

struct waste waste_of_kernel(const struct demand *demand, enum waste_kind kind) {
    struct waste sum = {0};
    if ((kind == WASTE_REPEATED && !repeats_loads(demand)) || (kind == WASTE_DIVERGENCE && !diverges(demand)))
        return sum;
    ARRAY_EACH (site, &demand->counts->sites) {
        const struct waste waste = waste_of_site(demand, kind, site);
        sum.least_ns += waste.least_ns;
        sum.most_ns += waste.most_ns;
        sum.doubtful_ns += waste.doubtful_ns;
        sum.left_ns += waste.left_ns;
    }
    if (kind == WASTE_SCATTERED && sum.most_ns > 0)
        sum.left_ns = demand->memory_ns;
    return sum;
}
