#include "self_check/self_check.h"

#include "base/clock.h"
#include "core/run.h"
#include "self_check/first_stamp.h"
#include "self_check/kernel_clock.h"
#include "self_check/stamp_trials.h"

static bool is_settled(const struct device *device, const struct check_result *result) {
    const enum capture_verdict verdict = result->check.verdict;
    return verdict == CAPTURE_VERDICT_REFUSED || verdict == CAPTURE_VERDICT_UNSAFE ||
           (verdict == CAPTURE_VERDICT_PROVED && !(stamp_trials_traits(device) & ~result->tried_traits));
}

/* Runs what the cache has no answer to, and stores what comes of it. */
static void find_result(const struct queue *queue, struct check_result *result) {
    struct device *device = queue->device;
    struct capture_check *check = &result->check;
    memset(result, 0, sizeof *result);
    check_cache_load(device, queue->family->index, result);
    const enum capture_kernel_clock clock = check->kernel_clock;
    const bool needs_stamps = !is_settled(device, result);
    const bool needs_clock = (device->features & FEATURE_INSIDE) &&
                             (clock == CAPTURE_KERNEL_CLOCK_NOT_CHECKED || clock == CAPTURE_KERNEL_CLOCK_COULD_NOT_RUN);
    if (needs_stamps)
        *check = (struct capture_check){.verdict = CAPTURE_VERDICT_INCONCLUSIVE, .kernel_clock = clock};
    if (needs_stamps || needs_clock) {
        const int64_t start_ns = clock_now_ns();
        struct check_rig *rig = rig_create(device, queue);
        if (rig && needs_stamps)
            stamp_trials_run(rig, result);
        if (needs_clock)
            check->kernel_clock =
                rig ? kernel_clock_check(rig, &result->is_kernel_clock_narrow) : CAPTURE_KERNEL_CLOCK_COULD_NOT_RUN;
        if (rig)
            rig_destroy(rig);
        check->took_ns += clock_now_ns() - start_ns;
        check_cache_store(device, queue->family->index, result);
    }
    check->cached = !needs_stamps;
}

static void check_family(const struct queue *queue, struct family *family) {
    struct device *device = queue->device;
    struct check_result result;
    find_result(queue, &result);
    family->check = result.check;
    device->has_narrow_kernel_clock |= result.is_kernel_clock_narrow;
    family->check.has_inside_features = device->offers_inside;
    if (run.settings.mode == CAPTURE_MODE_INSIDE && !(device->features & FEATURE_INSIDE))
        family->check.kernel_clock = CAPTURE_KERNEL_CLOCK_LACKS_FEATURE;
    /* The few works that stamps time among kernels that time themselves get end stamps. */
    const bool is_clocked =
        run.settings.mode == CAPTURE_MODE_INSIDE && family->check.kernel_clock == CAPTURE_KERNEL_CLOCK_GOOD;
    const enum capture_end_stamps ends = result.check.end_stamps;
    family->are_end_stamps_unsafe = ends == CAPTURE_END_STAMPS_WRONG || ends == CAPTURE_END_STAMPS_UNSAFE;
    family->do_stamps_land_late = ends == CAPTURE_END_STAMPS_WRONG || ends == CAPTURE_END_STAMPS_LATE;
    if (family->are_end_stamps_unsafe) {
        family->placement = CAPTURE_PLACEMENT_BUFFER;
    } else if (family->do_stamps_land_late && family->placement == CAPTURE_PLACEMENT_END) {
        family->placement = CAPTURE_PLACEMENT_BEFORE_BARRIER;
    } else if (run.settings.placement == SETTINGS_PLACEMENT_AUTO && run.settings.mode != CAPTURE_MODE_ISOLATE &&
               !is_clocked && result.check.proved_shapes) {
        family->placement = CAPTURE_PLACEMENT_LAUNCH;
        family->launch_traits = result.check.proved_shapes;
    }
}

static bool can_check(const struct device *device, const struct family *family) {
    return (family->flags & VK_QUEUE_COMPUTE_BIT) && family->valid_bits && !device->is_group && !device->stuck_rig;
}

void self_check_device(struct device *device) {
    bool has_good_clock = false;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        struct family *family = &device->families[device->queues[i].family->index];
        if (run.settings.placement == SETTINGS_PLACEMENT_BUFFER && run.settings.mode != CAPTURE_MODE_ISOLATE)
            family->placement = CAPTURE_PLACEMENT_BUFFER;
        if (can_check(device, family) && family->check.verdict == CAPTURE_VERDICT_NOT_RUN)
            check_family(&device->queues[i], family);
        if (can_check(device, family) && !(device->features & FEATURE_CALIBRATION) && !device->first_stamp.ticks)
            first_stamp_take(&device->queues[i]);
        has_good_clock |= family->check.kernel_clock == CAPTURE_KERNEL_CLOCK_GOOD;
    }
    if (!device->stuck_rig)
        slots_destroy(device); /* the program may never need the kinds that the check did */
    if (!has_good_clock)
        device->features &= ~FEATURE_INSIDE;
}

void self_check_clean_up(struct device *device) {
    struct check_rig *rig = device->stuck_rig;
    if (!rig)
        return;
    device->vk.WaitForFences(device->handle, 1, &rig->fence, VK_TRUE, 10 * NS_PER_S);
    rig_destroy(rig);
}
