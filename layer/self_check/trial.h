/* A trial: long and short groups by turns, with stamps in one placement. A stamp that latches early or late moves time
 * from one kind to the other. Each group reads counters that the one before wrote, so a stamp that costs the program a
 * barrier makes them fall short. */
#ifndef VKLAP_LAYER_SELF_CHECK_TRIAL_H
#define VKLAP_LAYER_SELF_CHECK_TRIAL_H

#include "measure/boundary.h"
#include "self_check/rig.h"

#define END_STAMP VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
#define LAUNCH_STAMP VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
#define MAX_LONG_NS 2e6 /* a long kernel that takes more is not made longer */

enum {
    TRIAL_ATTEMPTS = 4
};

enum outcome {
    OUTCOME_UNCLEAR,
    OUTCOME_WRONG,
    OUTCOME_RIGHT,
    OUTCOME_UNSAFE,     /* the kernels computed wrongly */
    OUTCOME_END_UNSAFE, /* they did so even between the end stamps that launch stamps were compared with */
};

struct stamp_trial {
    enum capture_placement placement;
    uint32_t trait;
    enum {
        LONG_KERNEL,
        LONG_GROUP,
        LONG_WIDE
    } work;          /* what the long group is, unless the trait says */
    uint32_t rounds; /* of a long kernel */
};

/* The median laps. */
struct reading {
    double long_ns, short_ns;
};

/* An end stamp that no later work can delay. Returns its index. */
uint32_t stamp_trial_mark(struct check_rig *rig, enum capture_placement placement);

/* Returns the first stamp. */
uint32_t stamp_trial_record(struct check_rig *rig, const struct stamp_trial *trial);

/* Once it has run. */
struct reading stamp_trial_read(const struct check_rig *rig, const struct stamp_trial *trial, uint32_t first);
bool stamp_trial_computed_rightly(const struct check_rig *rig, const struct stamp_trial *trial);

static inline bool reading_has_contrast(struct reading reading) {
    return reading.short_ns > 0 && reading.long_ns >= 2 * reading.short_ns;
}

/* Repeats `attempt` until it is sure. Another process's work can make right stamps look wrong, and a refusal is kept,
 * so it must be seen twice running. An attempt may lengthen the trial. */
typedef enum outcome stamp_trial_attempt(struct check_rig *rig, struct stamp_trial *trial);
enum outcome stamp_trial_judge(struct check_rig *rig, struct stamp_trial *trial, stamp_trial_attempt *attempt);

#endif
