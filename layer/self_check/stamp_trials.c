#include "self_check/stamp_trials.h"

#include "base/array.h"
#include "base/clock.h"
#include "measure/boundary.h"

#define END_STAMP VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
#define LAUNCH_STAMP VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
#define MAX_LONG_NS 2e6

enum {
    PAIRS = 5, /* of a long and a short group, in each trial */
    ATTEMPTS = 4,
    FIRST_ROUNDS = 4096,
    MAX_ROUNDS = 16384,
    WIDE_GROUPS = 16384, /* many times what any GPU holds at once */
};

enum outcome {
    OUTCOME_UNCLEAR,
    OUTCOME_WRONG,
    OUTCOME_RIGHT,
    OUTCOME_UNSAFE, /* the kernels computed wrongly */
};

/* Long and short groups by turns. A launch stamp that latches early or late moves time from one kind to the other. Each
 * group reads counters that the one before wrote, so a stamp that costs the program a barrier makes them fall short. */
struct trial {
    uint32_t trait;
    enum {
        LONG_KERNEL,
        LONG_GROUP,
        LONG_WIDE
    } work; /* what the long group is, unless the trait says */
};

struct reading {
    double long_ns, short_ns;
};

struct checker {
    struct check_rig *rig;
    uint32_t rounds; /* of a long kernel */
    struct check_result *result;
};

static int by_value(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median of the laps from stamps `first`, `first + stride`, ... to the stamps after them. */
static double median_lap_ns(const struct check_rig *rig, uint32_t first, uint32_t stride) {
    double laps[PAIRS];
    for (uint32_t i = 0; i < PAIRS; i++)
        laps[i] = rig_elapsed_ns(rig, first + i * stride, first + i * stride + 1);
    qsort(laps, PAIRS, sizeof *laps, by_value);
    return laps[PAIRS / 2];
}

/* The counter that a group's nth kernel raises. Groups with only a stamp between them are not ordered, and have none.
 */
static uint32_t link_of(struct trial trial, bool launch, uint32_t nth) {
    return trial.trait == TRAIT_OPENING ? 0 : 1 + launch * MAX_LAUNCH_WORKS + nth;
}

static void record_group(const struct checker *checker, struct trial trial, bool is_long, bool launch) {
    struct check_rig *rig = checker->rig;
    if (!launch)
        rig_stamp(rig, END_STAMP);
    if (is_long && trial.trait == TRAIT_COPY)
        rig_copy(rig);
    else if (is_long && trial.work == LONG_WIDE)
        rig_dispatch(rig, WIDE_GROUPS, checker->rounds / 32, link_of(trial, launch, 0));
    else
        rig_dispatch(rig, trial.trait != TRAIT_INDIRECT, is_long ? checker->rounds : 1, link_of(trial, launch, 0));
    for (uint32_t nth = 1; is_long && trial.work != LONG_KERNEL && nth < MAX_LAUNCH_WORKS; nth++)
        rig_dispatch(rig, 1, 1, link_of(trial, launch, nth));
    if (launch)
        rig_stamp(rig, LAUNCH_STAMP);
    if (trial.trait != TRAIT_OPENING)
        rig_barrier(rig, trial.trait);
    else
        rig_stamp(rig, END_STAMP);
}

/* Returns the first stamp. */
static uint32_t record_chain(const struct checker *checker, struct trial trial, bool launch) {
    const uint32_t first = checker->rig->stamp_count;
    for (uint32_t i = 0; i < 2 * PAIRS + 1; i++)
        record_group(checker, trial, i % 2 == 0, launch);
    return first;
}

static struct reading read_chain(const struct check_rig *rig, struct trial trial, uint32_t first) {
    const uint32_t per_group = trial.trait == TRAIT_OPENING ? 2 : 1;
    return (struct reading){median_lap_ns(rig, first, 2 * per_group),
                            median_lap_ns(rig, first + per_group, 2 * per_group)};
}

static bool computed_rightly(const struct check_rig *rig, struct trial trial, bool launch) {
    const uint32_t long_count = trial.trait == TRAIT_COPY ? 0 : PAIRS + 1;
    const uint32_t kernels = trial.trait == TRAIT_OPENING ? 0 : trial.work == LONG_KERNEL ? 1 : MAX_LAUNCH_WORKS;
    for (uint32_t nth = 0; nth < kernels; nth++)
        if (rig_link(rig, link_of(trial, launch, nth)) != long_count + (nth ? 0 : PAIRS))
            return false;
    return true;
}

/* Each member of a group delays its launch stamp a little, which counts for less beside a longer kernel. */
static enum outcome lengthen(struct checker *checker, struct reading end) {
    if (end.short_ns > 0 && end.long_ns < MAX_LONG_NS && checker->rounds < MAX_ROUNDS)
        checker->rounds *= 4;
    return OUTCOME_UNCLEAR;
}

static enum outcome attempt(struct checker *checker, struct trial trial) {
    struct check_rig *rig = checker->rig;
    if (!rig_begin(rig))
        return OUTCOME_UNCLEAR;
    const struct trial plain = {trial.trait == TRAIT_OPENING ? TRAIT_DISPATCH : trial.trait, trial.work};
    rig_clear_links(rig);
    const uint32_t reference = record_chain(checker, plain, false);
    rig_stamp(rig, END_STAMP);
    const uint32_t tested = record_chain(checker, trial, true);
    rig_save_links(rig);
    if (!rig_run(rig))
        return OUTCOME_UNCLEAR;
    checker->result->are_end_stamps_unsafe = !computed_rightly(rig, plain, false);
    if (checker->result->are_end_stamps_unsafe || !computed_rightly(rig, trial, true))
        return OUTCOME_UNSAFE;
    const struct reading end = read_chain(rig, plain, reference);
    const struct reading launch = read_chain(rig, trial, tested);
    const double contrast_ns = end.long_ns - end.short_ns;
    if (end.short_ns <= 0 || contrast_ns < end.short_ns)
        return lengthen(checker, end);
    /* An end stamp's own cost is in both of its readings, so the difference between long and short is compared. */
    const double share = (launch.long_ns - launch.short_ns) / contrast_ns;
    if (share > 0.9 && share < 1.1 && launch.short_ns > 0 && launch.short_ns < end.short_ns + 0.1 * contrast_ns)
        return OUTCOME_RIGHT;
    return share < 0.5 ? OUTCOME_WRONG : lengthen(checker, end);
}

/* Another process's work can make right stamps look wrong, and a refusal is kept, so it must be seen twice running. */
static enum outcome judge(struct checker *checker, struct trial trial) {
    enum outcome previous = OUTCOME_UNCLEAR;
    for (int i = 0; i < ATTEMPTS; i++) {
        const enum outcome outcome = attempt(checker, trial);
        if (outcome >= OUTCOME_RIGHT || (outcome == OUTCOME_WRONG && previous == OUTCOME_WRONG))
            return outcome;
        previous = outcome;
    }
    return OUTCOME_UNCLEAR;
}

uint32_t stamp_trials_traits(const struct device *device) {
    return TRAIT_DISPATCH | TRAIT_INDIRECT | TRAIT_COPY | TRAIT_EXECUTION_BARRIER | TRAIT_BUFFER_BARRIER |
           TRAIT_IMAGE_BARRIER | TRAIT_OPENING |
           ((device->features & FEATURE_SYNCHRONIZATION2) && device->vk.CmdPipelineBarrier2 ? TRAIT_SYNCHRONIZATION2
                                                                                            : 0);
}

static enum capture_verdict prove_traits(struct checker *checker, struct check_result *result) {
    static const enum capture_verdict verdicts[] = {[OUTCOME_UNCLEAR] = CAPTURE_VERDICT_INCONCLUSIVE,
                                                    [OUTCOME_WRONG] = CAPTURE_VERDICT_REFUSED,
                                                    [OUTCOME_UNSAFE] = CAPTURE_VERDICT_UNSAFE};
    for (int work = LONG_KERNEL; work <= LONG_WIDE; work++) {
        const enum outcome outcome = judge(checker, (struct trial){TRAIT_DISPATCH, work});
        if (outcome != OUTCOME_RIGHT)
            return verdicts[outcome];
    }
    result->check.proved_shapes = TRAIT_DISPATCH;
    for (uint32_t trait = TRAIT_DISPATCH << 1; trait <= result->tried_traits; trait <<= 1) {
        const enum outcome outcome =
            trait & result->tried_traits ? judge(checker, (struct trial){trait, LONG_KERNEL}) : OUTCOME_UNCLEAR;
        if (outcome == OUTCOME_UNSAFE) /* a driver that does this once is trusted with no launch stamp at all */
            return CAPTURE_VERDICT_UNSAFE;
        if (outcome == OUTCOME_RIGHT)
            result->check.proved_shapes |= trait;
    }
    return clock_now_ns() < checker->rig->deadline_ns ? CAPTURE_VERDICT_PROVED : CAPTURE_VERDICT_INCONCLUSIVE;
}

/* A verdict against launch stamps comes early, before the end stamps that take their place have met most barriers. */
static void try_end_stamps(const struct checker *checker, struct check_result *result) {
    struct check_rig *rig = checker->rig;
    for (uint32_t trait = TRAIT_DISPATCH << 1; trait < TRAIT_OPENING && !result->are_end_stamps_unsafe; trait <<= 1) {
        const struct trial trial = {trait, LONG_KERNEL};
        if (!(trait & result->tried_traits) || !rig_begin(rig))
            continue;
        rig_clear_links(rig);
        record_chain(checker, trial, false);
        rig_save_links(rig);
        result->are_end_stamps_unsafe = rig_run(rig) && !computed_rightly(rig, trial, false);
    }
    if (result->are_end_stamps_unsafe)
        result->check.verdict = CAPTURE_VERDICT_UNSAFE;
    else if (result->check.verdict == CAPTURE_VERDICT_REFUSED && clock_now_ns() >= rig->deadline_ns)
        result->check.verdict = CAPTURE_VERDICT_INCONCLUSIVE;
}

/* A chain of empty kernels with the given stamp, or none, at each link. Returns the stamp at its end. */
static uint32_t record_floor(struct check_rig *rig, uint32_t links, VkPipelineStageFlagBits stamp) {
    for (uint32_t i = 0; i < links; i++) {
        if (stamp == END_STAMP && i)
            rig_stamp(rig, stamp);
        rig_dispatch(rig, 1, 1, 0);
        if (stamp == LAUNCH_STAMP)
            rig_stamp(rig, stamp);
        rig_barrier(rig, TRAIT_DISPATCH);
    }
    return rig_stamp(rig, END_STAMP);
}

static uint32_t whole_ns(double ns) {
    return ns > 0 && ns < UINT32_MAX ? (uint32_t)ns : 0;
}

static double least(double so_far, double next) {
    return next > 0 && (next < so_far || !(so_far > 0)) ? next : so_far;
}

/* Each figure is the least of a few, since other work on the GPU can only add to it. */
static void measure_costs(const struct checker *checker, struct capture_check *check) {
    static const VkPipelineStageFlagBits stamps[] = {0, END_STAMP, LAUNCH_STAMP};
    struct check_rig *rig = checker->rig;
    const uint32_t links = rig->device->record.is_cpu ? 8 : 128;
    double link_ns[COUNT_OF(stamps)] = {0}, copy_ns = 0, first_ns = 0, second_ns = 0;
    for (int repeat = 0; repeat < 3; repeat++) {
        if (!rig_begin(rig))
            return;
        uint32_t ends[COUNT_OF(stamps) + 1] = {rig_stamp(rig, END_STAMP)};
        for (size_t i = 0; i < COUNT_OF(stamps); i++)
            ends[i + 1] = record_floor(rig, links, stamps[i]);
        rig_barrier(rig, TRAIT_COPY);
        const uint32_t copy = rig_stamp(rig, END_STAMP);
        rig_copy(rig);
        rig_barrier(rig, TRAIT_COPY);
        const uint32_t pair = rig_stamp(rig, END_STAMP);
        for (int i = 0; i < 2; i++) { /* with no barrier: they overlap unless the stamp between them drains */
            rig_dispatch(rig, 1, checker->rounds, 0);
            rig_stamp(rig, END_STAMP);
        }
        if (!rig_run(rig))
            return;
        for (size_t i = 0; i < COUNT_OF(stamps); i++)
            link_ns[i] = least(link_ns[i], rig_elapsed_ns(rig, ends[i], ends[i + 1]) / links);
        copy_ns = least(copy_ns, rig_elapsed_ns(rig, copy, pair));
        first_ns = least(first_ns, rig_elapsed_ns(rig, pair, pair + 1));
        second_ns = least(second_ns, rig_elapsed_ns(rig, pair + 1, pair + 2));
    }
    check->launch_floor_ns = whole_ns(link_ns[0]);
    check->end_stamp_ns = whole_ns(link_ns[1] - link_ns[0]);
    check->launch_stamp_ns = whole_ns(link_ns[2] - link_ns[0]);
    check->copy_bytes_per_s =
        copy_ns > link_ns[1] ? (uint64_t)(2e9 * (double)rig->copy_bytes / (copy_ns - link_ns[1])) : 0;
    check->stamps_priced = !rig->device->record.is_cpu && link_ns[0] > 0;
    check->end_stamp_drains = second_ns > 0.75 * first_ns;
}

void stamp_trials_run(struct check_rig *rig, struct check_result *result) {
    struct checker checker = {.rig = rig, .rounds = FIRST_ROUNDS, .result = result};
    result->tried_traits = stamp_trials_traits(rig->device);
    result->check.verdict = prove_traits(&checker, result);
    if (result->check.verdict != CAPTURE_VERDICT_PROVED)
        try_end_stamps(&checker, result);
    measure_costs(&checker, &result->check);
    if (result->check.verdict != CAPTURE_VERDICT_PROVED)
        result->check.proved_shapes = 0;
}
