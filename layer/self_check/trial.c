#include "self_check/trial.h"

#include "base/numbers.h"

enum {
    PAIRS = 5,           /* of a long and a short group */
    WIDE_GROUPS = 16384, /* many times what any GPU holds at once */
};

static int compare_doubles(const void *left, const void *right) {
    return SMALLER_FIRST(*(const double *)left, *(const double *)right);
}

/* The median of the laps from stamps `first`, `first + stride`, ... to the stamps after them. */
static double median_lap_ns(const struct check_rig *rig, uint32_t first, uint32_t stride) {
    double laps[PAIRS];
    for (uint32_t i = 0; i < PAIRS; i++)
        laps[i] = rig_elapsed_ns(rig, first + i * stride, first + i * stride + 1);
    qsort(laps, PAIRS, sizeof *laps, compare_doubles);
    return laps[PAIRS / 2];
}

/* The counter that a group's nth kernel raises. Groups with no barrier between them have none. */
static uint32_t link_of(const struct stamp_trial *trial, uint32_t nth) {
    const bool launch = trial->placement == CAPTURE_PLACEMENT_LAUNCH;
    return trial->trait == TRAIT_OPENING ? 0 : 1 + launch * MAX_LAUNCH_WORKS + nth;
}

static void record_group(struct check_rig *rig, const struct stamp_trial *trial, bool is_long) {
    if (trial->placement == CAPTURE_PLACEMENT_END)
        rig_stamp(rig, END_STAMP);
    if (is_long && trial->trait == TRAIT_COPY)
        rig_copy(rig);
    else if (is_long && trial->work == LONG_WIDE)
        rig_dispatch(rig, WIDE_GROUPS, trial->rounds / 32, link_of(trial, 0));
    else
        rig_dispatch(rig, trial->trait != TRAIT_INDIRECT, is_long ? trial->rounds : 1, link_of(trial, 0));
    for (uint32_t nth = 1; is_long && trial->work != LONG_KERNEL && nth < MAX_LAUNCH_WORKS; nth++)
        rig_dispatch(rig, 1, 1, link_of(trial, nth));
    if (trial->placement != CAPTURE_PLACEMENT_END)
        rig_stamp(rig, trial->placement == CAPTURE_PLACEMENT_LAUNCH ? LAUNCH_STAMP : END_STAMP);
    if (trial->trait != TRAIT_OPENING)
        rig_barrier(rig, trial->trait);
    else
        rig_stamp(rig, END_STAMP);
}

uint32_t stamp_trial_mark(struct check_rig *rig, enum capture_placement placement) {
    const uint32_t stamp = rig_stamp(rig, END_STAMP);
    if (placement == CAPTURE_PLACEMENT_BEFORE_BARRIER)
        rig_full_barrier(rig);
    return stamp;
}

uint32_t stamp_trial_record(struct check_rig *rig, const struct stamp_trial *trial) {
    const uint32_t first = rig->stamp_count;
    if (trial->placement == CAPTURE_PLACEMENT_BEFORE_BARRIER)
        stamp_trial_mark(rig, trial->placement);
    for (uint32_t i = 0; i < 2 * PAIRS + 1; i++)
        record_group(rig, trial, i % 2 == 0);
    return first;
}

struct reading stamp_trial_read(const struct check_rig *rig, const struct stamp_trial *trial, uint32_t first) {
    const uint32_t per_group = trial->trait == TRAIT_OPENING ? 2 : 1;
    return (struct reading){median_lap_ns(rig, first, 2 * per_group),
                            median_lap_ns(rig, first + per_group, 2 * per_group)};
}

bool stamp_trial_computed_rightly(const struct check_rig *rig, const struct stamp_trial *trial) {
    const uint32_t long_count = trial->trait == TRAIT_COPY ? 0 : PAIRS + 1;
    const uint32_t kernels = trial->trait == TRAIT_OPENING ? 0 : trial->work == LONG_KERNEL ? 1 : MAX_LAUNCH_WORKS;
    for (uint32_t nth = 0; nth < kernels; nth++)
        if (rig_link(rig, link_of(trial, nth)) != long_count + (nth ? 0 : PAIRS))
            return false;
    return true;
}

enum outcome stamp_trial_judge(struct check_rig *rig, struct stamp_trial *trial, stamp_trial_attempt *attempt) {
    enum outcome previous = OUTCOME_UNCLEAR;
    for (int i = 0; i < TRIAL_ATTEMPTS; i++) {
        const enum outcome outcome = attempt(rig, trial);
        if (outcome >= OUTCOME_RIGHT || (outcome == OUTCOME_WRONG && previous == OUTCOME_WRONG))
            return outcome;
        previous = outcome;
    }
    return OUTCOME_UNCLEAR;
}
