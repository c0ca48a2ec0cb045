/* Where a fault lies, what shows it, and what to change. */
#include <math.h>

#include "base/numbers.h"
#include "base/units.h"
#include "report/inspection/strain.h"

struct telling {
    const struct demand *demand;
    const struct report_site *site;
    const struct report_resource *resource; /* NULL only for code */
    struct report_fault *fault;
    struct pool *pool;
};

static struct units_text whole(double count) {
    return units_count((uint64_t)fmin(round(count), 1e18));
}

static const char *access_of(const struct report_site *site) {
    return site->kind == CAPTURE_SITE_LOAD ? "load from" : "store to";
}

static void tell_scattered(const struct telling *telling) {
    const struct report_tally *tally = &telling->site->tally;
    telling->fault->evidence = pool_format(
        telling->pool, "A subgroup's %s %s touches %s sectors of %d bytes, where %s would hold its data.",
        access_of(telling->site), telling->resource->title, whole(share_of(tally->sectors, tally->requests)).text,
        CAPTURE_SECTOR_BYTES, whole(share_of(tally->needed_sectors, tally->requests)).text);
    telling->fault->action = "Have neighbouring invocations touch neighbouring addresses: swap the indices, give each "
                             "member an array of its "
                             "own, sort the lookups, or turn a tile in shared memory.";
}

static void tell_repeated(const struct telling *telling) {
    const struct report_resource *resource = telling->resource;
    telling->fault->evidence = pool_format(
        telling->pool, "A call loads %s from %s, and only %s of it is distinct: each byte %s times.",
        units_bytes(resource->tally.loaded_bytes).text, resource->title, units_bytes(resource->footprint_bytes).text,
        whole(share_of(resource->tally.loaded_bytes, resource->footprint_bytes)).text);
    telling->fault->action = "Use each loaded value more often: have an invocation compute several results from it, or "
                             "have a workgroup load a tile into shared memory once.";
}

static void tell_banks(const struct telling *telling) {
    const struct report_tally *tally = &telling->site->tally;
    telling->fault->evidence = pool_format(
        telling->pool, "A subgroup's %s %s takes %s turns where %s would do, since its lanes meet in the same banks.",
        access_of(telling->site), telling->resource->title,
        whole(share_of(tally->bank_turns, tally->shared_requests)).text,
        whole(share_of(tally->needed_bank_turns, tally->shared_requests)).text);
    telling->fault->action = "Pad each row of the shared array by one element, or index it so that neighbouring "
                             "invocations touch neighbouring words.";
}

static void tell_atomics(const struct telling *telling) {
    const struct report_tally *tally = &telling->site->tally;
    const double met = share_of(tally->atomic_turns, tally->atomic_requests);
    const char *crowd = met >= 2
                            ? pool_format(telling->pool, "%s lanes of a subgroup meet at one address", whole(met).text)
                            : pool_format(telling->pool, "they all fall within %s",
                                          units_bytes(telling->resource->footprint_bytes).text);
    telling->fault->evidence = pool_format(telling->pool, "A call makes %s atomics on %s, and %s, so they take turns.",
                                           whole(tally->atomics).text, telling->resource->title, crowd);
    telling->fault->action =
        telling->resource->space == CAPTURE_SPACE_SHARED
            ? "Combine the values first in each invocation, or with a subgroup operation, and let one lane do the "
              "atomic."
            : "Combine the values first, with a subgroup operation and in shared memory, and do one atomic for each "
              "workgroup and address.";
}

static void tell_divergence(const struct telling *telling) {
    const struct report_tally *tally = &telling->site->tally;
    telling->fault->evidence = pool_format(
        telling->pool, "Only %s of a subgroup's %s lanes are active on average, and %s over the whole kernel.",
        whole(share_of(tally->lanes, tally->instructions)).text, whole(telling->demand->subgroup_size).text,
        units_percent(telling->demand->counts->lane_efficiency).text);
    telling->fault->action =
        "Give a subgroup's lanes the same branch and equally long loops: sort or compact the items "
        "first, or share one item's work among the lanes.";
}

static const char *where_of(const struct telling *telling) {
    const struct report_site *site = telling->site;
    const char *slash = strrchr(site->file, '/');
    if (site->line)
        return pool_format(telling->pool, "%s%s%u", slash ? slash + 1 : site->file, *site->file ? ":" : "line ",
                           site->line);
    const char *what =
        telling->resource ? telling->resource->title : pool_format(telling->pool, "word %u", site->offset);
    return site->loop ? pool_format(telling->pool, "%s in loop %u", what, site->loop)
                      : pool_format(telling->pool, "%s outside all loops", what);
}

void strain_describe(const struct demand *demand, enum strain_kind kind, const struct report_site *site,
                     struct report_fault *fault, struct pool *pool) {
    static void (*const tellers[STRAIN_COUNT])(const struct telling *) = {tell_scattered, tell_repeated, tell_banks,
                                                                          tell_atomics, tell_divergence};
    const struct telling telling = {
        demand, site, site->resource == REPORT_NO_INDEX ? NULL : &demand->counts->resources.items[site->resource],
        fault, pool};
    fault->file = pool_text(pool, site->file);
    fault->line = site->line;
    fault->where = where_of(&telling);
    tellers[kind](&telling);
}
