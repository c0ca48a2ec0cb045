#include "roofs/trial.h"

#include "base/clock.h"
#include "base/guest.h"

#define ENOUGH_NS 0.7e6 /* far above a launch, and short enough to fall between another program's turns */
#define PATIENCE_NS (10 * NS_PER_S)

enum {
    ROW_GROUPS = 32768, /* every device allows a grid this wide */
    MOST_GROUPS = 1 << 22,
    RUNS = 4,
};

void trials_use(struct trials *trials, struct rig_kernel kernel) {
    trials->has_failed = trials->has_failed || !rig_use_kernel(trials->rig, &kernel);
}

bool trials_begin(struct trials *trials) {
    trials->rig->deadline_ns = clock_now_ns() + PATIENCE_NS;
    trials->has_failed = trials->has_failed || !rig_begin(trials->rig);
    if (!trials->has_failed)
        rig_full_barrier(trials->rig);
    return !trials->has_failed;
}

bool trials_finish(struct trials *trials) {
    rig_stamp(trials->rig, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    trials->has_failed = !rig_run(trials->rig);
    return !trials->has_failed;
}

double trial_time_ns(struct trials *trials, const struct roof_trial *trial, uint32_t groups, uint32_t calls) {
    struct check_rig *rig = trials->rig;
    const device_table *vk = &rig->device->vk;
    const uint32_t push[] = {0, trial->rounds, trial->argument};
    const uint32_t width = groups < ROW_GROUPS ? groups : ROW_GROUPS;
    if (!trials_begin(trials))
        return 0;
    vk->CmdPushConstants(rig->commands, rig->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, push);
    rig_stamp(rig, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    for (uint32_t call = 0; call < calls; call++) {
        if (call == 0) /* or the work could start before a late stamp, and seem faster than it can be */
            rig_full_barrier(rig);
        else
            rig_barrier(rig, 0);
        vk->CmdDispatch(rig->commands, width, groups / width, 1);
    }
    trials->has_failed = !trials_finish(trials) || rig_elapsed_ns(rig, 0, 1) < 0;
    return trials->has_failed ? 0 : rig_elapsed_ns(rig, 0, 1);
}

/* A trial is noisy if no other run comes near its best. */
double trial_best_ns(struct trials *trials, const struct roof_trial *trial, uint32_t groups, uint32_t calls) {
    double best_ns = 0, second_ns = 0;
    for (int run = 0; run < RUNS; run++) {
        const double ns = trial_time_ns(trials, trial, groups, calls);
        if (run == 0 || ns < best_ns) {
            second_ns = best_ns;
            best_ns = ns;
        } else if (run == 1 || ns < second_ns) {
            second_ns = ns;
        }
    }
    trials->count++;
    trials->noisy_count += second_ns > 1.05 * best_ns;
    trials->has_failed |= best_ns <= 0;
    return trials->has_failed ? 0 : best_ns;
}

/* One long run may be a delay, or the driver's first use of the kernel, so it takes two in a row. */
uint32_t trial_fit_groups(struct trials *trials, const struct roof_trial *trial) {
    uint32_t groups = trial->least_groups ? trial->least_groups : 1;
    for (int long_runs = 0; long_runs < 2 && groups < MOST_GROUPS && !trials->has_failed;) {
        const double ns = trial_time_ns(trials, trial, groups, 1);
        long_runs = ns < ENOUGH_NS ? 0 : long_runs + 1;
        groups *= long_runs ? 1 : ns < ENOUGH_NS / 8 ? 8 : 2;
    }
    return groups;
}

void trial_raise(struct trials *trials, const struct roof_trial *trial, uint64_t *roof_per_s) {
    uint32_t groups = trial_fit_groups(trials, trial);
    double best_ns = trial_best_ns(trials, trial, groups, 1);
    /* On a busy GPU, delays can make a grid that is too small seem large enough. */
    while (!trials->has_failed && best_ns < ENOUGH_NS * 0.75 && groups < MOST_GROUPS) {
        groups *= 2;
        best_ns = trial_best_ns(trials, trial, groups, 1);
    }
    if (trials->has_failed)
        return;
    const double per_s = trial->work * groups * 1e9 / best_ns;
    if (trials->is_loud)
        guest_say("roofs: %-36s %12.3f G/s, %u workgroups in %.0f us", trial->name, per_s / 1e9, groups, best_ns / 1e3);
    if (per_s > (double)*roof_per_s)
        *roof_per_s = per_s < 1e19 ? (uint64_t)per_s : UINT64_MAX;
}
