/* What tests expect of runs of the rig. A failed expectation fails the test. */
#ifndef VKLAP_MOCK_EXPECT_H
#define VKLAP_MOCK_EXPECT_H

#include "rig.h"

/* One test in one mode, with one script. The test's `*state` points to it. */
struct trial {
    enum capture_mode mode;
    const char *script;
    const char *argument; /* for the scenario */
};

#define TRIAL_IN(mode, mode_name, test, script, argument)                                                              \
    {                                                                                                                  \
#test " (" mode_name ") " script " " argument, test, NULL, NULL, &(struct trial) {                             \
            mode, script, argument                                                                                     \
        }                                                                                                              \
    }
#define TRIAL(test, script, argument) TRIAL_IN(CAPTURE_MODE_AUTO, "auto", test, script, argument)
#define INSIDE_TRIAL(test, script, argument) TRIAL_IN(CAPTURE_MODE_INSIDE, "inside", test, script, argument)
#define ISOLATE_TRIAL(test, script, argument) TRIAL_IN(CAPTURE_MODE_ISOLATE, "isolate", test, script, argument)
/* In the modes that time with stamps, and in all. */
#define STAMP_TRIALS(test, script, argument) TRIAL(test, script, argument), ISOLATE_TRIAL(test, script, argument)
#define TRIALS(test, script, argument) STAMP_TRIALS(test, script, argument), INSIDE_TRIAL(test, script, argument)

struct harness_options trial_options(const struct trial *trial, const char *scenario);

/* A clean run of the scenario, as the trial says. */
const struct harness_run *trial_run(const struct trial *trial, const char *scenario);

/* Each lap holds one piece, and lasts as long as that piece and its end stamp, if it has one, to within a tick. It
 * starts after its submission, and after the lap before it on its queue. Where kernels have a good clock, each has its
 * own running time too, or a reason why not. */
void expect_true_laps(const struct harness_run *run);

/* The same, where an end stamp costs `end_stamp_ns`. */
void expect_true_laps_with(const struct harness_run *run, int64_t end_stamp_ns);

/* The capture and the report agree on these counts, and have no others. */
void expect_counts(const struct harness_run *run, uint64_t timed, enum capture_miss_reason reason, uint64_t missed);

/* All `dispatches` are timed, and their laps are true. */
void expect_all_true(const struct harness_run *run, uint64_t dispatches);

/* As recording_describe() puts them. */
void expect_laps(const struct harness_run *run, const char *description);

/* The queue of the first lap. */
const struct capture_queue *first_queue(const struct harness_run *run);

/* How far a time may be off for being counted in the first device's ticks. */
int64_t tick_slack_ns(const struct captured *captured);

/* The largest error in placing the GPU's times on the host's clock that the capture admits to. */
int64_t clock_error_ns(const struct captured *captured);

size_t laps_with_flag(const struct harness_run *run, enum capture_lap_flag flag);

#endif
