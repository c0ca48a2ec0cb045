#include "report/inspection/join.h"

#include <math.h>

#include "capture/format/counters.h"

/* Counted calls may lend their counts to another shape if they differ by no more than this share. */
#define LENDING_SPREAD 0.10
/* Past this share, the mean of one shape's counted calls says too little of its timed ones. */
#define JUDGING_SPREAD 0.25
/* Times within this factor may be of the same work. */
#define SAME_TIME 1.5

/* The parts of a shape that calls must have in common. */
struct matching {
    bool has_grid;
    uint64_t free_words; /* a bit for each word of push constants that may differ */
};

static uint64_t key_of_matching(const struct names_kernel *kernel, struct matching matching) {
    return map_key_number(map_key_number(map_key_number(0, kernel->index), matching.has_grid), matching.free_words);
}

static uint64_t key_of_shape(uint64_t key, const struct timeline_device *device, const struct capture_work *facts,
                             struct matching matching) {
    key = map_key_bytes(map_key_number(key, device->index), facts->grid, matching.has_grid ? sizeof facts->grid : 0);
    for (uint32_t place = 0; place < COUNTERS_PUSH_WORDS; place++)
        key = map_key_number(key, matching.free_words >> place & 1 ? 0 : counters_push_word(facts, place));
    return key;
}

static struct capture_work shape_of(const struct timeline_counted *call) {
    struct capture_work facts = {.push_bytes = call->facts.push_bytes, .push = call->facts.push};
    memcpy(facts.grid, call->facts.grid, sizeof facts.grid);
    return facts;
}

static void compare_calls(struct join_source *source) {
    source->spread = blend_spread(source->calls.items, source->calls.count);
    ARRAY_EACH (part, &source->calls) {
        const struct capture_work first = shape_of(source->calls.items[0].call), other = shape_of(part->call);
        source->idle_words |= counters_push_difference(&first, &other);
    }
}

/* Sorts a kernel's counted calls into sources by one way of matching. */
static bool sort_calls(struct join *join, const struct timeline_inspected *inspected, uint64_t matching_key,
                       struct matching matching) {
    const size_t first = join->sources.count;
    ARRAY_EACH (call, &inspected->calls) {
        const struct capture_work facts = shape_of(call);
        const uint64_t key = key_of_shape(matching_key, call->device, &facts, matching);
        size_t place = join->sources.count;
        if (!map_find(&join->places, key, &place)) {
            struct join_source *source = pool_zeroed(&join->pool, 1, sizeof *source);
            if (!source || !ARRAY_PUSH(&join->sources, source) || !map_put(&join->places, key, place))
                return false;
        }
        if (!ARRAY_PUSH(&join->sources.items[place]->calls, (struct blend_part){call, 1}))
            return false;
    }
    for (size_t i = first; i < join->sources.count; i++)
        compare_calls(join->sources.items[i]);
    return map_put(&join->places, matching_key, 0);
}

/* The counted calls that are like the shape, but for `free_words` and what its own record lacks. NULL if there are
 * none. */
static struct join_source *find_source(struct join *join, const struct timeline_run *run,
                                       const struct shape_times *shape, uint64_t free_words) {
    const struct timeline_work *work = shape->work;
    const uint32_t flags = work->facts.flags;
    if (work->kernel->index >= run->inspected.count)
        return NULL;
    const struct matching matching = {
        .has_grid = !(flags & CAPTURE_WORK_INDIRECT),
        .free_words = flags & CAPTURE_WORK_PUSH_OMITTED ? UINT64_MAX : free_words | work->facts.counter_words};
    const uint64_t key = key_of_matching(work->kernel, matching);
    size_t place;
    if (!map_find(&join->places, key, &place))
        join->pool.failed |= !sort_calls(join, &run->inspected.items[work->kernel->index], key, matching);
    const bool is_found = map_find(&join->places, key_of_shape(key, shape->device, &work->facts, matching), &place);
    return is_found && !join->pool.failed ? join->sources.items[place] : NULL;
}

/* A push constant may be a loop's length. So the borrower may differ only in words that made no difference to the
 * lenders, or in counters if it takes as long as a lender. */
static bool may_borrow(const struct shape_times *shape, const struct join_source *source, uint64_t counter_words) {
    if (!source || source->spread > LENDING_SPREAD)
        return false;
    const double ns = times_typical(shape).median_ns;
    const bool has_times = source->most_ns > 0 && shape->company != TIMES_NO_TIME;
    if (has_times && (ns * SAME_TIME < source->least_ns || ns > source->most_ns * SAME_TIME))
        return false;
    const struct capture_work first = shape_of(source->calls.items[0].call);
    const uint64_t free_words = source->idle_words | shape->work->facts.counter_words | (has_times ? counter_words : 0);
    return !(counters_push_difference(&first, &shape->work->facts) & ~free_words);
}

static void note_lender(struct join_source *source, const struct shape_times *shape) {
    if (!source || shape->company == TIMES_NO_TIME)
        return;
    const double ns = times_typical(shape).median_ns;
    source->least_ns = source->most_ns > 0 ? fmin(source->least_ns, ns) : ns;
    source->most_ns = fmax(source->most_ns, ns);
}

/* A kernel's registers and shared memory may leave room for far fewer invocations than an empty kernel's do. */
static double room_for(const struct timeline_run *run, const struct shape_times *shape) {
    const struct timeline_device *device = shape->device;
    const struct capture_compiler *compiler = timeline_find_compiler(run, shape->work->kernel->index, device);
    const double own =
        compiler ? (double)device->facts.size.cores * compiler->core_subgroups * compiler->subgroup_size : 0;
    const double any = device->roofs ? device->roofs->resident_invocations : 0;
    return own > 0 ? fmin(own, any) : any;
}

struct verdict_basis join_basis(const struct names_kernel *kernel, const struct blend_part *parts, size_t count,
                                const struct report_inspection *mean) {
    const uint32_t *size = kernel->facts.workgroup;
    struct demand demand = {.counts = mean,
                            .roofs = parts->call->device->roofs,
                            .threads = (double)size[0] * size[1] * size[2],
                            .subgroup_size = parts->call->facts.subgroup_size};
    double weight = 0;
    for (const struct blend_part *part = parts; part < parts + count; part++) {
        demand.workgroups += part->weight * blend_workgroups(&part->call->facts);
        weight += part->weight;
    }
    demand.workgroups /= weight;
    return verdict_prepare(demand, parts->call->device->facts.is_cpu);
}

static void prepare(struct join *join, const struct timeline_run *run, const struct shape_times *shape,
                    struct join_source *source) {
    source->is_prepared = true;
    blend_calls(&source->mean, source->calls.items, source->calls.count, &join->pool);
    if (!join->pool.failed)
        source->basis = join_basis(shape->work->kernel, source->calls.items, source->calls.count, &source->mean);
    source->basis.demand.room = room_for(run, shape);
}

static struct verdict judge_shape(const struct shape_times *shape, const struct join_source *source) {
    if (shape->company == TIMES_NO_TIME)
        return (struct verdict){VERDICT_NO_TIME, REPORT_NO_LIMITER};
    const struct times_typical typical = times_typical(shape);
    const struct capture_work *facts = &shape->work->facts;
    const bool may_vary = facts->counter_words || (facts->flags & (CAPTURE_WORK_INDIRECT | CAPTURE_WORK_CONDITIONAL |
                                                                   CAPTURE_WORK_PUSH_OMITTED | CAPTURE_WORK_PUSH_CUT));
    /* The limit of a short call with little to do is its launch, whatever its counts. */
    const bool is_launch = typical.median_ns < VERDICT_MIN_FLOORS * shape->floor_ns &&
                           source->basis.demand.bound_ns < LENDING_SPREAD * shape->floor_ns;
    if ((source->spread > JUDGING_SPREAD && !is_launch) || (may_vary && typical.high_ns > SAME_TIME * typical.low_ns))
        return (struct verdict){VERDICT_CALLS_DIFFER, REPORT_NO_LIMITER};
    return verdict_reach(
        &source->basis,
        (struct verdict_times){.time_ns = typical.median_ns,
                               .running_ns = typical.median_ns * share_of(shape->running_ns, shape->crowded_ns),
                               .launch_ns = shape->launch_ns / (double)shape->sampled_calls,
                               .floor_ns = shape->floor_ns});
}

static uint64_t family_of(const struct shape_times *shape) {
    return counters_family(shape->work->kernel->index, &shape->work->facts);
}

void join_shapes(struct join *join, const struct times *times, const struct timeline_run *run) {
    struct counters counters = {0};
    if (!(join->shapes = pool_zeroed(&join->pool, times->shapes.count, sizeof *join->shapes)))
        return;
    join->shape_count = times->shapes.count;
    for (size_t i = 0; i < join->shape_count; i++) {
        const struct shape_times *shape = join->shapes[i].times = &times->shapes.items[i];
        if (shape->work->facts.push_bytes)
            join->pool.failed |= !counters_add(&counters, family_of(shape), &shape->work->facts);
    }
    for (size_t i = 0; i < join->shape_count; i++) {
        const struct shape_times *shape = &times->shapes.items[i];
        if ((join->shapes[i].source = find_source(join, run, shape, 0))) {
            note_lender(find_source(join, run, shape, counters_find(&counters, family_of(shape))), shape);
            note_lender(find_source(join, run, shape, UINT64_MAX), shape);
        }
    }
    for (struct join_shape *shape = join->shapes; shape < join->shapes + times->shapes.count; shape++) {
        /* First from calls that differ only in counters, and then from any with the same grid. */
        const uint64_t freedoms[] = {counters_find(&counters, family_of(shape->times)), UINT64_MAX};
        for (size_t i = 0; !shape->source && i < COUNT_OF(freedoms); i++) {
            struct join_source *lender = find_source(join, run, shape->times, freedoms[i]);
            shape->source = may_borrow(shape->times, lender, freedoms[0]) ? lender : NULL;
        }
        if (shape->source && !shape->source->is_prepared)
            prepare(join, run, shape->times, shape->source);
        if (shape->source && !join->pool.failed)
            shape->verdict = judge_shape(shape->times, shape->source);
    }
    counters_free(&counters);
}

void join_free(struct join *join) {
    ARRAY_EACH (source, &join->sources)
        ARRAY_FREE(&(*source)->calls);
    ARRAY_FREE(&join->sources);
    map_free(&join->places);
    pool_free(&join->pool);
}
