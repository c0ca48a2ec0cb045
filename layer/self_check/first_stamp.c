#include "self_check/first_stamp.h"

#include "base/clock.h"
#include "self_check/rig.h"

enum {
    TRIES = 4 /* the first wakes the device, and any may be held up */
};

void first_stamp_take(const struct queue *queue) {
    struct device *device = queue->device;
    struct check_rig *rig = rig_create_empty(device, queue);
    if (!rig)
        return;
    struct first_stamp *best = &device->first_stamp;
    for (int i = 0; i < TRIES && rig_begin(rig); i++) {
        rig_stamp(rig, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
        const int64_t earliest_ns = clock_now_ns();
        if (!rig_run(rig))
            break;
        const int64_t within_ns = clock_now_ns() - earliest_ns;
        if (rig->stamps[0] && (!best->ticks || within_ns < best->within_ns))
            *best = (struct first_stamp){rig->stamps[0], earliest_ns, within_ns};
    }
    rig_destroy(rig);
}
