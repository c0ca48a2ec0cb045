#include "measure/policy.h"

#include "base/hash.h"
#include "core/run.h"
#include "measure/stamps.h"

/* One of each `sample` buffers in a row, so that a short run has a sample too. A hash says which, so that no rhythm of
 * the program's can keep a buffer in or out. */
static bool falls_in_sample(void) {
    static _Atomic uint64_t count;
    const uint64_t turn = count++, round = turn / run.settings.sample;
    return XXH3_64bits(&round, sizeof round) % run.settings.sample == turn % run.settings.sample;
}

void policy_begin(struct meter *meter, VkCommandBufferUsageFlags usage) {
    const struct family *family = meter->family;
    /* The host cannot reset queries between two executions that are in flight together. */
    meter->resets_itself =
        !(meter->device->features & FEATURE_HOST_QUERY_RESET) || (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    const bool can_reset = family->flags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
    if (run_is_paused())
        meter->miss = CAPTURE_MISS_PAUSED;
    else if (meter->is_protected)
        meter->miss = CAPTURE_MISS_PROTECTED;
    else if (meter->device->is_group)
        meter->miss = CAPTURE_MISS_DEVICE_GROUP;
    else if (!family->valid_bits || (meter->resets_itself && !can_reset))
        meter->miss = CAPTURE_MISS_NO_TIMESTAMPS;
    else
        meter->timed = true;
    const bool is_candidate =
        meter->timed && run.settings.sample > 1 && (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    meter->is_in_sample = is_candidate && falls_in_sample();
    meter->is_outside_sample = is_candidate && !meter->is_in_sample;
    meter->clocks_kernels = meter->timed && !meter->is_outside_sample && (meter->device->features & FEATURE_INSIDE) &&
                            family->check.kernel_clock == CAPTURE_KERNEL_CLOCK_GOOD && !family->are_end_stamps_unsafe;
}

static bool isolates(const struct meter *meter) {
    return run.settings.mode == CAPTURE_MODE_ISOLATE && !meter->is_outside_sample &&
           !meter->family->are_end_stamps_unsafe;
}

enum choice {
    CHOICE_SAME_GROUP,   /* the work may run beside the open group, so it shares its lap */
    CHOICE_SAME_LAP,     /* it begins a group, but no stamp stands here: the lap holds several ordered groups */
    CHOICE_LAUNCH_STAMP, /* a new lap, which begins at the group's launch stamp */
    CHOICE_END_STAMP,    /* a new lap, which begins at an end stamp */
    CHOICE_ISOLATE,      /* the same, behind a barrier of ours */
};

/* What happens at the boundary before one work, in a buffer that is timed in full. */
static enum choice choose(const struct meter *meter, const struct work *work, const struct boundary *boundary) {
    if (isolates(meter))
        return CHOICE_ISOLATE;
    if (!boundary->begins_group)
        return CHOICE_SAME_GROUP;
    /* Kernels that time themselves need no stamp between them. The collector cuts their lap into one for each group.
     * But a copy that the kernel does not wait for must end in its own lap, or the last kernel would pay for it. */
    const bool is_clocked = meter->is_lap_open && (recording_newest_lap(meter->recording)->flags & CAPTURE_LAP_CLOCKED);
    if (work->end_count ? is_clocked && boundary->relation >= RELATION_AFTER
                        : meter->is_lap_open && !is_clocked && meter->family->placement == CAPTURE_PLACEMENT_BUFFER)
        return CHOICE_SAME_LAP;
    const bool is_proved = !((boundary->work_traits | boundary->barrier_traits) & ~meter->family->launch_traits);
    if (is_proved && boundary->relation == RELATION_DIRECTLY_AFTER && stamps_can_launch(meter, work->kernel))
        return CHOICE_LAUNCH_STAMP;
    return CHOICE_END_STAMP;
}

static void add_outside_sample(struct meter *meter, const struct work *work) {
    if (!meter->is_lap_open)
        stamps_begin_outer_lap(meter);
    struct work counted = *work;
    counted.push_bytes = 0;
    if (meter->timed && recording_add_work(meter->recording, &counted, NULL))
        recording_newest_lap(meter->recording)->work_count++;
    else
        meter_fail(meter);
}

void policy_before_work(struct meter *meter, const struct work *work, const uint8_t *push,
                        const struct boundary *boundary) {
    if (!meter->recording && !meter_recording(meter))
        return;
    if (__builtin_expect(RELAXED(open_sessions_board) != NULL, false))
        recording_follow_sessions(meter->recording);
    if (meter->is_outside_sample) {
        add_outside_sample(meter, work);
        return;
    }
    const enum choice choice = choose(meter, work, boundary);
    if (choice == CHOICE_ISOLATE)
        stamps_isolate(meter);
    if (choice == CHOICE_SAME_GROUP)
        stamps_join_group(meter, work, boundary->work_traits);
    else if (choice != CHOICE_SAME_LAP)
        stamps_begin_lap(meter, choice == CHOICE_LAUNCH_STAMP, boundary->work_traits);
    struct work *added = meter->timed ? recording_add_work(meter->recording, work, push) : NULL;
    if (!added) {
        meter_fail(meter);
        return;
    }
    struct lap *lap = recording_newest_lap(meter->recording);
    lap->work_count++;
    meter->lap_traits |= boundary->work_traits;
    added->begins_group = choice == CHOICE_SAME_LAP;
    if (added->begins_group || work->end_count)
        lap->has_details = meter->recording->has_details = true;
    meter->has_new_clocks |= work->end_count > 0;
    if (choice == CHOICE_END_STAMP && work->end_count)
        lap->flags |= CAPTURE_LAP_CLOCKED;
    if (choice == CHOICE_END_STAMP && boundary->relation < RELATION_AFTER)
        lap->flags |= CAPTURE_LAP_UNCERTAIN;
}

bool policy_take_usual_dispatch(struct meter *meter, struct kernel *kernel, bool is_directly_after,
                                uint32_t barrier_traits) {
    if (!is_directly_after) {
        if (!stamps_dispatches_await_launch(meter) ||
            recording_newest_lap(meter->recording)->work_count == MAX_LAUNCH_WORKS)
            return false;
    } else if (((barrier_traits | TRAIT_DISPATCH) & ~meter->family->launch_traits) ||
               !stamps_can_launch(meter, kernel) || !stamps_begin_launched_lap(meter)) {
        return false;
    }
    recording_newest_lap(meter->recording)->work_count++;
    meter->lap_traits = TRAIT_DISPATCH;
    return true;
}

void policy_after_work(struct meter *meter) {
    if (isolates(meter))
        stamps_close_lap(meter);
}
