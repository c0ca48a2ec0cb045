/* Runs one small benchmark: it grows from a tiny size until it lasts long enough to time, and the best run counts. */
#ifndef VKLAP_LAYER_ROOFS_TRIAL_H
#define VKLAP_LAYER_ROOFS_TRIAL_H

#include "self_check/rig.h"

enum {
    TRIAL_LANES = 128, /* in a workgroup of kernels/trial.glsl */
};

struct trials {
    struct check_rig *rig;
    VkDeviceSize buffer_bytes;
    bool is_loud; /* each result is printed */
    bool has_failed;
    uint32_t count, noisy_count;
};

struct roof_trial {
    const char *name;
    uint32_t rounds, argument; /* the push constants */
    double work;               /* of one workgroup */
    uint32_t least_groups;
};

/* Each of these does nothing once one has failed, and gives 0. */
void trials_use(struct trials *trials, struct rig_kernel kernel);

/* Begin and run a command buffer. Each returns false after a failure. */
bool trials_begin(struct trials *trials);
bool trials_finish(struct trials *trials);

/* How long `calls` dispatches take, each after a barrier. `groups` is a power of two. */
double trial_time_ns(struct trials *trials, const struct roof_trial *trial, uint32_t groups, uint32_t calls);

/* The least of several such times. */
double trial_best_ns(struct trials *trials, const struct roof_trial *trial, uint32_t groups, uint32_t calls);

/* A number of workgroups that takes long enough to time. */
uint32_t trial_fit_groups(struct trials *trials, const struct roof_trial *trial);

/* Raises `*roof_per_s` to the trial's work a second, if that is more. */
void trial_raise(struct trials *trials, const struct roof_trial *trial, uint64_t *roof_per_s);

#define TRIAL_KERNEL(code, constant) ((struct rig_kernel){code, sizeof(code), constant, 0})

#endif
