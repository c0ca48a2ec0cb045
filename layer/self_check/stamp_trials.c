#include "self_check/stamp_trials.h"

#include "base/clock.h"
#include "self_check/costs.h"
#include "self_check/end_trials.h"

enum {
    FIRST_ROUNDS = 4096,
    MAX_ROUNDS = 16384,
};

/* Makes the long kernel longer for the next attempt. Each member of a group delays its launch stamp a little, which
 * then counts for less. */
static enum outcome lengthen(struct stamp_trial *trial, struct reading end) {
    if (end.short_ns > 0 && end.long_ns < MAX_LONG_NS && trial->rounds < MAX_ROUNDS)
        trial->rounds *= 4;
    return OUTCOME_UNCLEAR;
}

/* Launch stamps are compared with end stamps around the same work. */
static enum outcome attempt(struct check_rig *rig, struct stamp_trial *trial) {
    if (!rig_begin(rig))
        return OUTCOME_UNCLEAR;
    const struct stamp_trial plain = {CAPTURE_PLACEMENT_END,
                                      trial->trait == TRAIT_OPENING ? TRAIT_DISPATCH : trial->trait, trial->work,
                                      trial->rounds};
    rig_clear_links(rig);
    const uint32_t reference = stamp_trial_record(rig, &plain);
    rig_stamp(rig, END_STAMP);
    const uint32_t tested = stamp_trial_record(rig, trial);
    rig_save_links(rig);
    if (!rig_run(rig))
        return OUTCOME_UNCLEAR;
    if (!stamp_trial_computed_rightly(rig, &plain))
        return OUTCOME_END_UNSAFE;
    if (!stamp_trial_computed_rightly(rig, trial))
        return OUTCOME_UNSAFE;
    const struct reading end = stamp_trial_read(rig, &plain, reference);
    const struct reading launch = stamp_trial_read(rig, trial, tested);
    if (!reading_has_contrast(end))
        return lengthen(trial, end);
    /* An end stamp's own cost is in both of its readings, so the difference between long and short is compared. */
    const double contrast_ns = end.long_ns - end.short_ns, share = (launch.long_ns - launch.short_ns) / contrast_ns;
    if (share > 0.9 && share < 1.1 && launch.short_ns > 0 && launch.short_ns < end.short_ns + 0.1 * contrast_ns)
        return OUTCOME_RIGHT;
    return share < 0.5 ? OUTCOME_WRONG : lengthen(trial, end);
}

uint32_t stamp_trials_traits(const struct device *device) {
    return TRAIT_DISPATCH | TRAIT_INDIRECT | TRAIT_COPY | TRAIT_EXECUTION_BARRIER | TRAIT_BUFFER_BARRIER |
           TRAIT_IMAGE_BARRIER | TRAIT_OPENING |
           ((device->features & FEATURE_SYNCHRONIZATION2) && device->vk.CmdPipelineBarrier2 ? TRAIT_SYNCHRONIZATION2
                                                                                            : 0);
}

/* Every run of launch stamps begins after an end stamp, so without TRAIT_OPENING none would ever be written. A driver
 * that computes wrongly once is trusted with no launch stamp at all. */
static enum outcome prove_launch_stamps(struct check_rig *rig, struct stamp_trial *trial, struct check_result *result) {
    for (trial->work = LONG_KERNEL; trial->work <= LONG_WIDE; trial->work++) {
        const enum outcome outcome = stamp_trial_judge(rig, trial, attempt);
        if (outcome != OUTCOME_RIGHT)
            return outcome;
    }
    trial->work = LONG_KERNEL;
    uint32_t proved = TRAIT_DISPATCH;
    for (trial->trait <<= 1; trial->trait <= result->tried_traits; trial->trait <<= 1) {
        const enum outcome outcome =
            trial->trait & result->tried_traits ? stamp_trial_judge(rig, trial, attempt) : OUTCOME_UNCLEAR;
        if (outcome == OUTCOME_RIGHT)
            proved |= trial->trait;
        else if (outcome >= OUTCOME_UNSAFE || trial->trait == TRAIT_OPENING)
            return outcome;
    }
    if (clock_now_ns() >= rig->deadline_ns)
        return OUTCOME_UNCLEAR;
    result->check.proved_shapes = proved;
    return OUTCOME_RIGHT;
}

/* If end stamps after a barrier are wrong, they are tried before it. The verdict on launch stamps decides whether the
 * result is kept, so it is settled only if this one is. */
static void prove_fallback(struct check_rig *rig, uint32_t rounds, struct check_result *result) {
    struct capture_check *check = &result->check;
    enum outcome outcome = end_trials_run(rig, CAPTURE_PLACEMENT_END, rounds, result->tried_traits);
    check->end_stamps = outcome == OUTCOME_RIGHT ? CAPTURE_END_STAMPS_RIGHT : CAPTURE_END_STAMPS_UNPROVED;
    if (outcome == OUTCOME_WRONG) {
        outcome = end_trials_run(rig, CAPTURE_PLACEMENT_BEFORE_BARRIER, rounds, result->tried_traits);
        check->end_stamps = outcome == OUTCOME_RIGHT ? CAPTURE_END_STAMPS_LATE : CAPTURE_END_STAMPS_WRONG;
        check->verdict = outcome == OUTCOME_UNCLEAR ? CAPTURE_VERDICT_INCONCLUSIVE : CAPTURE_VERDICT_REFUSED;
    }
    if (outcome == OUTCOME_UNSAFE) {
        check->end_stamps = CAPTURE_END_STAMPS_UNSAFE;
        check->verdict = CAPTURE_VERDICT_UNSAFE;
    } else if (check->verdict == CAPTURE_VERDICT_REFUSED && clock_now_ns() >= rig->deadline_ns) {
        check->verdict = CAPTURE_VERDICT_INCONCLUSIVE;
    }
}

void stamp_trials_run(struct check_rig *rig, struct check_result *result) {
    static const enum capture_verdict verdicts[] = {[OUTCOME_UNCLEAR] = CAPTURE_VERDICT_INCONCLUSIVE,
                                                    [OUTCOME_WRONG] = CAPTURE_VERDICT_REFUSED,
                                                    [OUTCOME_RIGHT] = CAPTURE_VERDICT_PROVED,
                                                    [OUTCOME_UNSAFE] = CAPTURE_VERDICT_UNSAFE,
                                                    [OUTCOME_END_UNSAFE] = CAPTURE_VERDICT_UNSAFE};
    struct capture_check *check = &result->check;
    struct stamp_trial trial = {CAPTURE_PLACEMENT_LAUNCH, TRAIT_DISPATCH, LONG_KERNEL, FIRST_ROUNDS};
    result->tried_traits = stamp_trials_traits(rig->device);
    const enum outcome outcome = prove_launch_stamps(rig, &trial, result);
    check->verdict = verdicts[outcome];
    if (outcome == OUTCOME_RIGHT) /* end stamps told long from short in each of those trials */
        check->end_stamps = CAPTURE_END_STAMPS_RIGHT;
    else if (outcome == OUTCOME_END_UNSAFE)
        check->end_stamps = CAPTURE_END_STAMPS_UNSAFE;
    else
        prove_fallback(rig, trial.rounds, result);
    const bool is_late = check->end_stamps == CAPTURE_END_STAMPS_LATE;
    if (check->end_stamps != CAPTURE_END_STAMPS_WRONG) /* wrong stamps can measure nothing */
        costs_measure(rig, is_late ? CAPTURE_PLACEMENT_BEFORE_BARRIER : CAPTURE_PLACEMENT_END, trial.rounds, check);
}
