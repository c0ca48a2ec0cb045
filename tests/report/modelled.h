/* Scripts inspected runs on a made-up GPU, whose roofs are about those of a large one. */
#ifndef VKLAP_TESTS_REPORT_MODELLED_H
#define VKLAP_TESTS_REPORT_MODELLED_H

#include "judge.h"

#define MIB (UINT64_C(1) << 20)

enum {
    MODELLED_MAX_SITES = 8,
    MODELLED_CALLS = 12,
};

/* The resources that sites name. */
enum {
    INPUT = 1,
    SECOND_INPUT,
    OUTPUT,
    SHARED,
};

/* One call of a kernel. Its sites end at the first that never ran, and each has the line of its place, from 1. */
struct modelled {
    const char *name;
    int64_t time_ns;
    uint32_t workgroups, threads;
    uint64_t footprints[SHARED + 1]; /* by resource */
    struct capture_site sites[MODELLED_MAX_SITES];
    uint32_t push; /* its one push constant, or 0 for none */
    bool has_no_lines;
    uint64_t steps_variance_ppb;
};

/* Sites that `count` subgroups of 32 run. The figures after `count` are of one such request. */
#define ACCESS(what, where, count, lane_bytes, step_count, needed)                                                     \
    {                                                                                                                  \
        .kind = CAPTURE_SITE_##what, .resource = (where), .requests = (count), .lanes = 32 * (uint64_t)(count),        \
        .bytes = 32 * (uint64_t)(count) * (lane_bytes), .steps = (uint64_t)(count) * (step_count),                     \
        .needed_steps = (uint64_t)(count) * (needed)                                                                   \
    }
#define ATOMICS(where, count, active, turns)                                                                           \
    {                                                                                                                  \
        .kind = CAPTURE_SITE_ATOMIC, .resource = (where), .requests = (count), .lanes = (uint64_t)(count) * (active),  \
        .bytes = 4 * (uint64_t)(count) * (active), .steps = (uint64_t)(count) * (turns), .needed_steps = (count)       \
    }
#define CODE(count, active, instruction_count, arithmetic, lane_operations)                                            \
    {                                                                                                                  \
        .requests = (count), .lanes = (uint64_t)(count) * (active), .instructions = (instruction_count),               \
        .operations[CAPTURE_ARITHMETIC_##arithmetic] = (uint64_t)(count) * (active) * (lane_operations)                \
    }

/* An inspected script whose devices have roofs. */
struct synthetic *modelled_script(struct synthetic_options options);

/* The first writes a counted call on the device of the latest submission, and the second one timed call. */
void modelled_count(struct synthetic *script, uint32_t kernel, const struct modelled *call);
void modelled_time(struct synthetic *script, uint32_t kernel, const struct modelled *call);
struct capture_work modelled_work(uint32_t kernel, const struct modelled *call); /* it points into `call` */

/* Defines the kernel, counts one call and times MODELLED_CALLS, in one submission. Returns the kernel's id. */
uint32_t modelled_run(struct synthetic *script, const struct modelled *call);

/* Both close a script, judge its run and remove it. The second makes a whole run of one kernel. */
const struct report *modelled_end(struct synthetic *script);
const struct report *modelled_report(const struct modelled *call, struct synthetic_options options);

/* It fails the test if the kernel has none. */
const struct report_inspection *modelled_inspection(const struct report *report, const char *name);

/* A copy at 90% of the memory's rate, and a transposition that writes each word to a sector of its own. */
extern const struct modelled modelled_copy, modelled_transposition;

#endif
