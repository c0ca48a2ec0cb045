/* Where a fault lies, what shows it, and what to change. */
#include <math.h>

#include "base/numbers.h"
#include "base/units.h"
#include "report/inspection/waste.h"

struct fault_scene {
    const struct demand *demand;
    const struct report_site *site;
    const struct report_resource *resource; /* NULL only for code */
    struct report_fault *fault;
    struct pool *pool;
};

static const char *access_of(const struct report_site *site) {
    return site->kind == CAPTURE_SITE_LOAD ? "load from" : "store to";
}

static void describe_scattered(const struct fault_scene *scene) {
    const struct report_tally *tally = &scene->site->tally;
    scene->fault->evidence = pool_format(
        scene->pool, "A subgroup's %s %s touches %s sectors of %d bytes, where %s would hold its data.",
        access_of(scene->site), scene->resource->title, report_whole(share_of(tally->sectors, tally->requests)).text,
        CAPTURE_SECTOR_BYTES, report_whole(share_of(tally->needed_sectors, tally->requests)).text);
    scene->fault->action = "Have neighbouring invocations touch neighbouring addresses: swap the indices, give each "
                           "member an array of its own, sort the lookups, or turn a tile in shared memory.";
}

static void describe_repeated(const struct fault_scene *scene) {
    const struct report_resource *resource = scene->resource;
    scene->fault->evidence = pool_format(
        scene->pool, "A call loads %s from %s, and only %s of it is distinct: each byte %s times.",
        units_bytes(resource->tally.loaded_bytes).text, resource->title, units_bytes(resource->footprint_bytes).text,
        report_whole(share_of(resource->tally.loaded_bytes, resource->footprint_bytes)).text);
    scene->fault->action = "Use each loaded value more often: have an invocation compute several results from it, or "
                           "have a workgroup load a tile into shared memory once.";
}

static void describe_banks(const struct fault_scene *scene) {
    const struct report_tally *tally = &scene->site->tally;
    scene->fault->evidence = pool_format(
        scene->pool, "A subgroup's %s %s takes %s turns where %s would do, since its lanes meet in the same banks.",
        access_of(scene->site), scene->resource->title,
        report_whole(share_of(tally->bank_turns, tally->shared_requests)).text,
        report_whole(share_of(tally->needed_bank_turns, tally->shared_requests)).text);
    scene->fault->action = "Pad each row of the shared array by one element, or index it so that neighbouring "
                           "invocations touch neighbouring words.";
}

static void describe_atomics(const struct fault_scene *scene) {
    const struct report_tally *tally = &scene->site->tally;
    const double met = share_of(tally->atomic_turns, tally->atomic_requests);
    const char *crowd =
        met >= 2
            ? pool_format(scene->pool, "%s lanes of a subgroup meet at one address", report_whole(met).text)
            : pool_format(scene->pool, "they all fall within %s", units_bytes(scene->resource->footprint_bytes).text);
    scene->fault->evidence = pool_format(scene->pool, "A call makes %s atomics on %s, and %s, so they take turns.",
                                         report_whole(tally->atomics).text, scene->resource->title, crowd);
    scene->fault->action =
        scene->resource->space == CAPTURE_SPACE_SHARED
            ? "Combine the values first in each invocation, or with a subgroup operation, and let one lane do the "
              "atomic."
            : "Combine the values first, with a subgroup operation and in shared memory, and do one atomic for each "
              "workgroup and address.";
}

static void describe_divergence(const struct fault_scene *scene) {
    const struct report_tally *tally = &scene->site->tally;
    scene->fault->evidence = pool_format(
        scene->pool, "Only %s of a subgroup's %s lanes are active on average, and %s over the whole kernel.",
        report_whole(share_of(tally->lanes, tally->instructions)).text, report_whole(scene->demand->subgroup_size).text,
        units_percent(scene->demand->counts->lane_efficiency).text);
    scene->fault->action = "Give a subgroup's lanes the same branch and equally long loops: sort or compact the items "
                           "first, or share one item's work among the lanes.";
}

static const char *where_of(const struct fault_scene *scene) {
    const struct report_site *site = scene->site;
    const char *slash = strrchr(site->file, '/');
    if (site->line)
        return pool_format(scene->pool, "%s%s%u", slash ? slash + 1 : site->file, *site->file ? ":" : "line ",
                           site->line);
    const char *what = scene->resource ? scene->resource->title : pool_format(scene->pool, "word %u", site->offset);
    return site->loop ? pool_format(scene->pool, "%s in loop %u", what, site->loop)
                      : pool_format(scene->pool, "%s outside all loops", what);
}

void waste_describe(const struct demand *demand, enum waste_kind kind, const struct report_site *site,
                    struct report_fault *fault, struct pool *pool) {
    static void (*const describers[WASTE_COUNT])(const struct fault_scene *) = {
        describe_scattered, describe_repeated, describe_banks, describe_atomics, describe_divergence};
    const struct fault_scene scene = {
        demand, site, site->resource == REPORT_NO_INDEX ? NULL : &demand->counts->resources.items[site->resource],
        fault, pool};
    fault->file = pool_text(pool, site->file);
    fault->line = site->line;
    fault->where = where_of(&scene);
    describers[kind](&scene);
}
