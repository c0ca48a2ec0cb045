#include "report/inspection/summary.h"

#include <math.h>

#include "base/units.h"

/* A site is marked with a fault if it wastes this share of what the worst site does. */
#define MARKED_SHARE 0.25
/* A row has a fault, or a failing model, if that concerns this share of its time. */
#define NOTABLE_SHARE 0.10
/* The evidence names its shape if that shape's time differs from the row's by this share. */
#define OTHER_TIME 0.05

#define EACH_SHAPE(shape, row)                                                                                         \
    for (const struct join_shape *shape, *const *next = (row)->shapes;                                                 \
         next != (row)->shapes + (row)->shape_count && (shape = *next); next++)

static double calls_of(const struct join_shape *shape) {
    return (double)shape->times->calls;
}

/* Each counted call with the number of calls that it stands for. The caller frees them. */
typedef ARRAY(struct blend_part) blend_parts;

static bool weigh_calls(const struct summary_row *row, blend_parts *parts) {
    ARRAY(struct join_source *) sources = {0};
    struct map places = {0};
    bool fine = true;
    EACH_SHAPE (shape, row) {
        struct join_source *source = shape->source;
        if (source && source->visit != row->visit) {
            source->visit = row->visit;
            source->weight = 0;
            fine &= ARRAY_PUSH(&sources, source);
        }
        if (source)
            source->weight += calls_of(shape);
    }
    for (size_t i = 0; row->counted && i < row->counted->calls.count; i++) {
        const struct timeline_counted *call = &row->counted->calls.items[i];
        if (call->in_window)
            fine &= map_put(&places, map_key_number(0, (uintptr_t)call), parts->count) &&
                    ARRAY_PUSH(parts, (struct blend_part){call, 1});
    }
    ARRAY_EACH (source, &sources) {
        ARRAY_EACH (part, &(*source)->calls) {
            const uint64_t key = map_key_number(0, (uintptr_t)part->call);
            size_t place = parts->count;
            fine = fine && (map_find(&places, key, &place) ||
                            (map_put(&places, key, place) && ARRAY_PUSH(parts, (struct blend_part){part->call, 0})));
            if (fine && place < parts->count)
                parts->items[place].weight += (*source)->weight / (double)(*source)->calls.count;
        }
    }
    ARRAY_FREE(&sources);
    map_free(&places);
    return fine;
}

static void add_coverage(const struct summary_row *row, struct report_inspection *inspection) {
    double spent_ns = 0, inspected_ns = 0, spread = 0;
    EACH_SHAPE (shape, row) {
        spent_ns += (double)shape->times->spent_ns;
        if (!shape->source)
            continue;
        inspection->timed_calls += shape->times->calls;
        inspected_ns += (double)shape->times->spent_ns;
        spread += shape->source->spread * calls_of(shape);
    }
    inspection->inspected_share = spent_ns > 0 ? inspected_ns / spent_ns : NAN;
    inspection->sampling_error =
        fmax(inspection->sampling_error, share_of(spread / 2, (double)inspection->timed_calls));
}

/* Sums over the shapes that have a verdict, each as often as it was called. */
struct sums {
    double calls, time_ns, limit_ns, flops, moved_bytes, arithmetic_ns, memory_ns;
    double limiters_ns[REPORT_NO_LIMITER];
    double failed_ns;
};

static struct sums sum_verdicts(const struct summary_row *row) {
    struct sums sums = {0};
    EACH_SHAPE (shape, row) {
        const struct verdict *verdict = &shape->verdict;
        const double calls = calls_of(shape);
        sums.failed_ns += verdict->reason == VERDICT_MODEL_FAILS ? calls * verdict->time_ns : 0;
        if (!verdict_is_given(verdict))
            continue;
        const struct demand *demand = &shape->source->basis.demand;
        sums.calls += calls;
        sums.time_ns += calls * verdict->time_ns;
        sums.limit_ns += calls * verdict->limit_ns;
        sums.flops += calls * demand->counts->tally.flops;
        sums.moved_bytes += calls * demand->moved_bytes;
        sums.arithmetic_ns += calls * demand->arithmetic_ns;
        sums.memory_ns += calls * demand_ns(demand->moved_bytes, demand->bytes_per_s);
        sums.limiters_ns[verdict->limiter] += calls * verdict->time_ns;
    }
    return sums;
}

/* The shape with the most time among those that bear the row's verdict out. NULL if no shape has counts. */
static const struct join_shape *find_witness(const struct summary_row *row,
                                             const struct report_inspection *inspection) {
    const struct join_shape *witness = NULL;
    EACH_SHAPE (shape, row)
        if (shape->source && shape->verdict.limiter == inspection->limiter &&
            (shape->verdict.reason == VERDICT_MODEL_FAILS) == inspection->model_fails &&
            (!witness || shape->times->spent_ns > witness->times->spent_ns))
            witness = shape;
    return witness;
}

static double rate_of(double amount, double ns) {
    return ns > 0 ? amount * NS_PER_S / ns : NAN;
}

static void add_figures(const struct sums *sums, struct report_inspection *inspection) {
    inspection->model_fails = sums->failed_ns > NOTABLE_SHARE * (sums->failed_ns + sums->time_ns);
    const bool is_given = sums->calls > 0 && !inspection->model_fails;
    const double calls = is_given ? sums->calls : NAN, time_ns = is_given ? sums->time_ns : NAN;
    inspection->time_ns = time_ns / calls;
    inspection->limit_ns = sums->limit_ns / calls;
    inspection->efficiency = sums->limit_ns / time_ns;
    inspection->is_near_limit = inspection->efficiency >= REPORT_NEAR_LIMIT;
    inspection->flops_per_s = rate_of(sums->flops, time_ns);
    inspection->bytes_per_s = rate_of(sums->moved_bytes, time_ns);
    inspection->roof_flops_per_s = rate_of(sums->flops, is_given ? sums->arithmetic_ns : 0);
    inspection->roof_bytes_per_s = rate_of(sums->moved_bytes, is_given ? sums->memory_ns : 0);
    inspection->limiter = is_given ? 0 : REPORT_NO_LIMITER;
    for (enum report_limiter limiter = 0; is_given && limiter < REPORT_NO_LIMITER; limiter++)
        if (sums->limiters_ns[limiter] > sums->limiters_ns[inspection->limiter])
            inspection->limiter = limiter;
}

/* Marks the row's sites that have a large part in the fault of `source`, whose own sites are among them and in the same
 * order. Returns the worst of the source's. */
static const struct report_site *mark_sites(const struct join_source *source, enum strain_kind kind,
                                            struct report_inspection *inspection, struct report_fault *fault) {
    const struct demand *demand = &source->basis.on_gpu;
    const struct report_site *worst = source->mean.sites.items;
    double worst_ns = 0;
    ARRAY_EACH (site, &source->mean.sites) {
        const double ns = strain_of_site(demand, kind, site).most_ns;
        worst = ns > worst_ns ? site : worst;
        worst_ns = fmax(worst_ns, ns);
    }
    uint32_t place = 0;
    ARRAY_EACH (site, &source->mean.sites) {
        const struct report_site *own = inspection->sites.items;
        while (place + 1 < inspection->sites.count &&
               (own[place].offset != site->offset || own[place].kind != site->kind))
            place++;
        if (strain_of_site(demand, kind, site).most_ns >= MARKED_SHARE * worst_ns)
            inspection->sites.items[place].faults |= 1U << fault->kind;
        fault->site = site == worst ? place : fault->site;
    }
    return worst;
}

/* A CPU's savings are proportions, which stand here for their part of the shape's time. */
static double weight_of(const struct join_shape *shape, enum strain_kind kind) {
    const struct verdict *verdict = &shape->verdict;
    double all_ns = 0;
    for (enum strain_kind each = 0; each < STRAIN_COUNT; each++)
        all_ns += verdict->savings_ns[each];
    const double scale = shape->times->device->facts.is_cpu ? share_of(verdict->time_ns, all_ns) : 1;
    return calls_of(shape) * verdict->savings_ns[kind] * scale;
}

static int compare_faults(const void *left, const void *right) {
    const struct report_fault *a = left, *b = right;
    return a->saving_ns != b->saving_ns ? LARGER_FIRST(a->saving_ns, b->saving_ns) : SMALLER_FIRST(a->kind, b->kind);
}

static void add_faults(const struct summary_row *row, const struct sums *sums, struct report_inspection *inspection,
                       struct pool *pool) {
    bool is_priced[REPORT_KIND_COUNT] = {0};
    if (inspection->is_near_limit || !POOL_LIST(pool, &inspection->faults, STRAIN_COUNT))
        return;
    for (enum strain_kind kind = 0; kind < STRAIN_COUNT; kind++) {
        const struct join_shape *worst = NULL;
        double saving_ns = 0;
        EACH_SHAPE (shape, row) {
            saving_ns += weight_of(shape, kind);
            worst = weight_of(shape, kind) > (worst ? weight_of(worst, kind) : 0) ? shape : worst;
        }
        const bool is_cpu = worst && worst->times->device->facts.is_cpu;
        if (!worst || (inspection->model_fails && !is_cpu) ||
            saving_ns < NOTABLE_SHARE * NOTABLE_SHARE * (sums->time_ns + sums->failed_ns))
            continue;
        struct report_fault *fault = &inspection->faults.items[inspection->faults.count++];
        *fault = (struct report_fault){.kind = strain_finding(kind), .saving_ns = saving_ns / fmax(sums->calls, 1)};
        is_priced[fault->kind] = !is_cpu;
        strain_describe(&worst->source->basis.on_gpu, kind, mark_sites(worst->source, kind, inspection, fault), fault,
                        pool);
    }
    ARRAY_SORT(&inspection->faults, compare_faults);
    ARRAY_EACH (fault, &inspection->faults)
        fault->saving_ns = is_priced[fault->kind] ? fault->saving_ns : NAN;
}

static const char *describe(const struct join_shape *witness, const struct sums *sums,
                            const struct report_inspection *inspection, struct pool *pool) {
    if (!witness)
        return verdict_describe(&(struct verdict_basis){0}, &(struct verdict){VERDICT_NO_TIME}, pool);
    const char *words = witness->verdict.reason == VERDICT_FAULT && inspection->faults.count
                            ? inspection->faults.items[0].evidence
                            : verdict_describe(&witness->source->basis, &witness->verdict, pool);
    if (verdict_is_given(&witness->verdict) && fabs(witness->verdict.time_ns / inspection->time_ns - 1) > OTHER_TIME) {
        const uint32_t *grid = witness->times->work->facts.grid;
        words = pool_format(pool, "On a grid of %ux%ux%u: %s", grid[0], grid[1], grid[2], words);
    }
    if (sums->failed_ns > 0 && !inspection->model_fails)
        words = pool_format(pool, "%s The model fails for %s of its time, which is left out.", words,
                            units_percent(sums->failed_ns / (sums->failed_ns + sums->time_ns)).text);
    return words;
}

const struct report_inspection *summary_make(const struct summary_row *row, struct pool *pool) {
    blend_parts parts = {0};
    pool->failed |= !weigh_calls(row, &parts);
    struct report_inspection *inspection = parts.count ? pool_zeroed(pool, 1, sizeof *inspection) : NULL;
    if (inspection && !pool->failed) {
        blend_calls(inspection, parts.items, parts.count, pool);
        inspection->device = parts.items[0].call->device->index;
    }
    ARRAY_FREE(&parts);
    if (!inspection || pool->failed)
        return NULL;
    const struct sums sums = sum_verdicts(row);
    add_coverage(row, inspection);
    add_figures(&sums, inspection);
    add_faults(row, &sums, inspection, pool);
    const struct join_shape *witness = find_witness(row, inspection);
    inspection->device = witness ? witness->times->device->index : inspection->device;
    inspection->evidence = describe(witness, &sums, inspection, pool);
    blend_sum_sites(inspection, pool);
    return inspection;
}
