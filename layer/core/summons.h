/* How the rest of the layer calls on the collector, which stands above it. collect/collector.c answers. */
#ifndef VKLAP_LAYER_CORE_SUMMONS_H
#define VKLAP_LAYER_CORE_SUMMONS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "core/device.h"

struct kernel;

struct summons {
    atomic_bool asleep;   /* the thread no longer comes by itself */
    atomic_bool exiting;  /* the process is exiting, so there is no thread */
    atomic_bool given_up; /* the exit could not wait for the thread, and the driver may be going */
    /* NULL once the capture is on disk. Comes before a submission of work, with no lock held. */
    void (*_Atomic before_work)(void);
    void (*rouse)(void);   /* makes the thread come now */
    void (*collect)(void); /* collects what has finished on the caller's thread, and waits for no GPU work */
    void (*persist)(void); /* the same, and gives the disk a moment to take it */
    bool (*passes_filter)(struct device *device, const struct kernel *kernel); /* takes the sink's lock */
    void (*_Atomic after_wait)(void); /* NULL in most processes. A wait has found that more work is finished. */
};

extern struct summons summons;
extern _Thread_local bool summons_knows_caller; /* this thread counts among those that keep ours alive */

/* There is something new to collect. Costs two loads, unless the thread is asleep, must `hurry`, or has not met the
 * caller. */
static inline void summon_collector(bool hurry) {
    if ((summons.asleep && atomic_exchange(&summons.asleep, false)) || hurry || !summons_knows_caller)
        summons.rouse();
}

/* Passes on a result on its way to the program, with no lock held. Many programs abort when they hear that the device
 * is lost, so what was lost with it is written first. */
static inline VkResult summon_if_lost(struct device *device, VkResult result) {
    if (device_watch(device, result) == VK_ERROR_DEVICE_LOST)
        summons.persist();
    return result;
}

#endif
