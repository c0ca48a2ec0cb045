/* End stamps have no other stamps to be compared with. But other work on the device can only lengthen a lap, so one
 * that is shorter than its kernel can possibly be is wrong, however busy the machine is. */
#include "self_check/end_trials.h"

#define LEAST_ROUND_NS 1.0 /* a round is four instructions, each of which waits for the last */

enum {
    MOST_ROUNDS = 65000, /* lavapipe leaves a loop after 65,535 */
    SWAPPED_RATIO = 4,
};

/* The long and the short kernel have changed places. This catches late stamps that cost too much to look impossible.
 * Other work could bring it about, so it counts only against the first placement, and not among a CPU's threads. */
static bool is_swapped(const struct check_rig *rig, const struct stamp_trial *trial, struct reading reading) {
    return trial->placement == CAPTURE_PLACEMENT_END && !rig->device->record.is_cpu &&
           (trial->rounds == MOST_ROUNDS || reading.short_ns > MAX_LONG_NS) &&
           reading.short_ns > SWAPPED_RATIO * reading.long_ns;
}

static enum outcome run_once(struct check_rig *rig, const struct stamp_trial *trial, struct reading *reading) {
    if (!rig_begin(rig))
        return OUTCOME_UNCLEAR;
    rig_clear_links(rig);
    const uint32_t first = stamp_trial_record(rig, trial);
    rig_save_links(rig);
    if (!rig_run(rig))
        return OUTCOME_UNCLEAR;
    if (!stamp_trial_computed_rightly(rig, trial))
        return OUTCOME_UNSAFE;
    *reading = stamp_trial_read(rig, trial, first);
    if (reading_has_contrast(*reading))
        return OUTCOME_RIGHT;
    if (!rig->stamps[first] || reading->long_ns < 0 || trial->trait == TRAIT_COPY)
        return OUTCOME_UNCLEAR; /* stamps that are not written, or go backwards, are a fault of another kind */
    const bool is_impossible = reading->long_ns < LEAST_ROUND_NS * trial->rounds;
    return is_impossible || is_swapped(rig, trial, *reading) ? OUTCOME_WRONG : OUTCOME_UNCLEAR;
}

static enum outcome attempt(struct check_rig *rig, struct stamp_trial *trial) {
    struct reading reading = {0};
    const enum outcome outcome = run_once(rig, trial, &reading);
    if (outcome == OUTCOME_UNCLEAR && reading.long_ns < MAX_LONG_NS && reading.short_ns < MAX_LONG_NS)
        trial->rounds = trial->rounds < MOST_ROUNDS / 4 ? 4 * trial->rounds : MOST_ROUNDS;
    return outcome;
}

/* The plain barrier must read right. Each other kind is run once, and has only to do no harm and not to read wrong. */
enum outcome end_trials_run(struct check_rig *rig, enum capture_placement placement, uint32_t rounds, uint32_t traits) {
    struct stamp_trial trial = {placement, TRAIT_DISPATCH, LONG_KERNEL, rounds};
    enum outcome outcome = stamp_trial_judge(rig, &trial, attempt);
    trial.rounds = rounds;
    for (trial.trait <<= 1; trial.trait < TRAIT_OPENING && outcome != OUTCOME_UNSAFE; trial.trait <<= 1) {
        struct reading reading;
        enum outcome beside = trial.trait & traits ? run_once(rig, &trial, &reading) : OUTCOME_UNCLEAR;
        if (beside == OUTCOME_WRONG && outcome != OUTCOME_WRONG)
            beside = run_once(rig, &trial, &reading);
        if (beside == OUTCOME_WRONG || beside == OUTCOME_UNSAFE)
            outcome = beside;
    }
    return outcome;
}
