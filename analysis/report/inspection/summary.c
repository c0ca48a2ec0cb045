#include "report/inspection/summary.h"

#include <math.h>

#include "base/units.h"
#include "report/inspection/faults.h"

/* A row has a failing model if that concerns this share of its time. */
#define NOTABLE_SHARE 0.10
/* The evidence names its shape if that shape's time differs from the row's by this share. */
#define OTHER_TIME 0.05

static double calls_of(const struct join_shape *shape) {
    return (double)shape->times->calls;
}

/* Each counted call with the number of calls that it stands for. The caller frees them. */
typedef ARRAY(struct blend_part) blend_parts;

static bool weigh_calls(const struct join_row *row, blend_parts *parts) {
    ARRAY(struct join_source *) sources = {0};
    struct map places = {0};
    bool has_memory = true;
    JOIN_EACH_SHAPE (shape, row) {
        struct join_source *source = shape->source;
        if (source && source->visit != row->visit) {
            source->visit = row->visit;
            source->weight = 0;
            has_memory &= ARRAY_PUSH(&sources, source);
        }
        if (source)
            source->weight += calls_of(shape);
    }
    for (size_t i = 0; row->counted && i < row->counted->calls.count; i++) {
        const struct timeline_counted *call = &row->counted->calls.items[i];
        if (call->in_window)
            has_memory &=
                map_put(&places, (uintptr_t)call, parts->count) && ARRAY_PUSH(parts, (struct blend_part){call, 1});
    }
    ARRAY_EACH (source, &sources) {
        ARRAY_EACH (part, &(*source)->calls) {
            const uint64_t key = (uintptr_t)part->call;
            size_t place = parts->count;
            has_memory =
                has_memory && (map_find(&places, key, &place) ||
                               (map_put(&places, key, place) && ARRAY_PUSH(parts, (struct blend_part){part->call, 0})));
            if (has_memory && place < parts->count)
                parts->items[place].weight += (*source)->weight / (double)(*source)->calls.count;
        }
    }
    ARRAY_FREE(&sources);
    map_free(&places);
    return has_memory;
}

static void add_coverage(const struct join_row *row, struct report_inspection *inspection) {
    double spent_ns = 0, inspected_ns = 0, spread = 0;
    JOIN_EACH_SHAPE (shape, row) {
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

static struct sums sum_verdicts(const struct join_row *row) {
    struct sums sums = {0};
    JOIN_EACH_SHAPE (shape, row) {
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
static const struct join_shape *find_example(const struct join_row *row, const struct report_inspection *inspection) {
    const struct join_shape *example = NULL;
    JOIN_EACH_SHAPE (shape, row)
        if (shape->source && shape->verdict.limiter == inspection->limiter &&
            (shape->verdict.reason == VERDICT_MODEL_FAILS) == inspection->model_fails &&
            (!example || shape->times->spent_ns > example->times->spent_ns))
            example = shape;
    return example;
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

static const char *describe(const struct join_shape *example, const struct sums *sums,
                            const struct report_inspection *inspection, struct pool *pool) {
    if (!example)
        return verdict_describe(&(struct verdict_basis){0}, &(struct verdict){VERDICT_NO_TIME}, pool);
    const char *words = example->verdict.reason == VERDICT_FAULT && inspection->faults.count
                            ? inspection->faults.items[0].evidence
                            : verdict_describe(&example->source->basis, &example->verdict, pool);
    if (verdict_is_given(&example->verdict) && fabs(example->verdict.time_ns / inspection->time_ns - 1) > OTHER_TIME) {
        const uint32_t *grid = example->times->work->facts.grid;
        words = pool_format(pool, "On a grid of %ux%ux%u: %s", grid[0], grid[1], grid[2], words);
    }
    if (verdict_is_given(&example->verdict) && inspection->timed_calls == 1)
        words = pool_format(pool, "%s Only one call was timed, which may hold warm-up.", words);
    if (sums->failed_ns > 0 && !inspection->model_fails)
        words = pool_format(pool, "%s The model fails for %s of its time, which is left out.", words,
                            units_percent(sums->failed_ns / (sums->failed_ns + sums->time_ns)).text);
    return words;
}

/* Many shapes may borrow from one source, and their rows then share its lists, which are large. Those hold the marks of
 * faults, so only rows with the same faults do. NULL for any other row. */
static const struct report_inspection **alike_row(const struct join_row *row) {
    if (row->shape_count != 1 || row->counted || !row->shapes[0]->source)
        return NULL;
    const struct verdict *verdict = &row->shapes[0]->verdict;
    size_t place = verdict->reason >= VERDICT_MODEL_FAILS;
    for (enum waste_kind kind = 0; kind < WASTE_COUNT; kind++)
        place = 2 * place + (verdict->savings_ns[kind] > 0);
    return &row->shapes[0]->source->rows[place];
}

static void judge(const struct join_row *row, const blend_parts *parts, struct report_inspection *inspection,
                  struct pool *pool) {
    const struct sums sums = sum_verdicts(row);
    add_coverage(row, inspection);
    add_figures(&sums, inspection);
    if (sums.calls > 0 || inspection->model_fails) {
        faults_of_shapes(row, sums.calls, sums.time_ns + sums.failed_ns, inspection, pool);
    } else {
        const struct verdict_basis basis = join_basis(row->kernel, parts->items, parts->count, inspection);
        faults_of_counts(&basis, inspection, pool);
    }
    const struct join_shape *example = find_example(row, inspection);
    inspection->device = example ? example->times->device->index : parts->items[0].call->device->index;
    inspection->evidence = describe(example, &sums, inspection, pool);
}

const struct report_inspection *summary_make(const struct join_row *row, struct pool *pool) {
    blend_parts parts = {0};
    pool->failed |= !weigh_calls(row, &parts);
    struct report_inspection *inspection = parts.count ? pool_zeroed(pool, 1, sizeof *inspection) : NULL;
    const struct report_inspection **alike = alike_row(row), *earlier = alike ? *alike : NULL;
    if (inspection && earlier)
        *inspection = *earlier;
    else if (inspection && !pool->failed)
        blend_calls(inspection, parts.items, parts.count, pool);
    if (inspection && !pool->failed)
        judge(row, &parts, inspection, pool);
    ARRAY_FREE(&parts);
    if (!inspection || pool->failed)
        return NULL;
    if (!earlier)
        blend_sum_sites(inspection, pool);
    if (alike)
        *alike = inspection;
    return inspection;
}
