/* Each figure is the least of a few, since other work on the GPU can only add to it. */
#include "self_check/costs.h"

#include "base/array.h"
#include "self_check/trial.h"

enum {
    REPEATS = 3,
    FLUSH_BUFFERS = (RIG_BUFFERS - 3) / 2, /* with stamps, and as many without */
};

/* A chain of empty kernels with the given stamp, or none, at each link. Returns the stamp at its end. */
static uint32_t record_floor(struct check_rig *rig, enum capture_placement ends, uint32_t links,
                             VkPipelineStageFlagBits stamp) {
    const bool is_before_barrier = stamp == LAUNCH_STAMP || ends == CAPTURE_PLACEMENT_BEFORE_BARRIER;
    for (uint32_t i = 0; i < links; i++) {
        if (stamp && !is_before_barrier && i)
            rig_stamp(rig, stamp);
        rig_dispatch(rig, 1, 1, 0);
        if (stamp && is_before_barrier)
            rig_stamp(rig, stamp);
        rig_barrier(rig, TRAIT_DISPATCH);
    }
    return stamp_trial_mark(rig, ends);
}

static uint32_t whole_ns(double ns) {
    return ns > 0 && ns < UINT32_MAX ? (uint32_t)ns : 0;
}

static double least_positive(double so_far, double next) {
    return next > 0 && (next < so_far || !(so_far > 0)) ? next : so_far;
}

static void measure_chains(struct check_rig *rig, enum capture_placement placement, uint32_t rounds,
                           struct capture_check *check) {
    static const VkPipelineStageFlagBits stamps[] = {0, END_STAMP, LAUNCH_STAMP};
    const uint32_t links = rig->device->record.is_cpu ? 8 : 128;
    double link_ns[COUNT_OF(stamps)] = {0}, copy_ns = 0, first_ns = 0, second_ns = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        if (!rig_begin(rig))
            return;
        uint32_t ends[COUNT_OF(stamps) + 1] = {stamp_trial_mark(rig, placement)};
        for (size_t i = 0; i < COUNT_OF(stamps); i++)
            ends[i + 1] = record_floor(rig, placement, links, stamps[i]);
        rig_barrier(rig, TRAIT_COPY);
        const uint32_t copy = stamp_trial_mark(rig, placement);
        rig_copy(rig);
        rig_barrier(rig, TRAIT_COPY);
        const uint32_t pair = stamp_trial_mark(rig, placement);
        for (int i = 0; i < 2; i++) { /* with no barrier: they overlap unless the stamp between them drains */
            rig_dispatch(rig, 1, rounds, 0);
            stamp_trial_mark(rig, placement);
        }
        if (!rig_run(rig))
            return;
        for (size_t i = 0; i < COUNT_OF(stamps); i++)
            link_ns[i] = least_positive(link_ns[i], rig_elapsed_ns(rig, ends[i], ends[i + 1]) / links);
        copy_ns = least_positive(copy_ns, rig_elapsed_ns(rig, copy, pair));
        first_ns = least_positive(first_ns, rig_elapsed_ns(rig, pair, pair + 1));
        second_ns = least_positive(second_ns, rig_elapsed_ns(rig, pair + 1, pair + 2));
    }
    check->launch_floor_ns = whole_ns(link_ns[0]);
    check->end_stamp_ns = whole_ns(link_ns[1] - link_ns[0]);
    check->launch_stamp_ns = whole_ns(link_ns[2] - link_ns[0]);
    check->copy_bytes_per_s =
        copy_ns > link_ns[1] ? (uint64_t)(2e9 * (double)rig->copy_bytes / (copy_ns - link_ns[1])) : 0;
    check->stamps_priced = !rig->device->record.is_cpu && link_ns[0] > 0;
    check->end_stamp_drains = second_ns > 0.75 * first_ns;
}

/* Command buffers of one empty kernel each, and then one with only a stamp, which goes in `*end`. */
static bool record_buffers(struct check_rig *rig, enum capture_placement ends, bool with_stamps, uint32_t *end) {
    for (int i = 0; i < FLUSH_BUFFERS; i++) {
        if (!rig_next_buffer(rig))
            return false;
        if (with_stamps)
            stamp_trial_mark(rig, ends);
        rig_dispatch(rig, 1, 1, 0);
        rig_barrier(rig, TRAIT_DISPATCH);
        if (with_stamps)
            rig_stamp(rig, END_STAMP);
    }
    if (!rig_next_buffer(rig))
        return false;
    *end = rig_stamp(rig, END_STAMP);
    return true;
}

/* RADV ends a buffer that holds any stamp with a wait and a flush of its caches, after the last stamp. That shows only
 * from one buffer to the next. Less than a launch is within the error of the difference, and is not stated. */
static void measure_flush(struct check_rig *rig, enum capture_placement ends, struct capture_check *check) {
    double plain_ns = 0, stamped_ns = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        if (!rig_begin(rig))
            return;
        uint32_t first = rig_stamp(rig, END_STAMP), middle, last;
        if (!record_buffers(rig, ends, false, &middle) || !record_buffers(rig, ends, true, &last) || !rig_run(rig))
            return;
        plain_ns = least_positive(plain_ns, rig_elapsed_ns(rig, first, middle));
        stamped_ns = least_positive(stamped_ns, rig_elapsed_ns(rig, middle, last));
    }
    const uint32_t flush_ns = whole_ns((stamped_ns - plain_ns) / FLUSH_BUFFERS - 2.0 * check->end_stamp_ns);
    check->buffer_flush_ns = flush_ns > check->launch_floor_ns ? flush_ns : 0;
}

void costs_measure(struct check_rig *rig, enum capture_placement ends, uint32_t rounds, struct capture_check *check) {
    measure_chains(rig, ends, rounds, check);
    if (check->stamps_priced)
        measure_flush(rig, ends, check);
}
