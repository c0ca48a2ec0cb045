#include "submit/paused.h"

#include "core/summons.h"
#include "record/command_buffer.h"
#include "submit/flight.h"
#include "submit/pending.h"
#include "waits/waitable.h"

bool paused_can_pass(const struct device *device, const struct submit_infos *infos, uint64_t *dispatches) {
    *dispatches = 0;
    for (uint32_t which = 0; which < infos->count; which++) {
        for (uint32_t i = 0, count = info_size(infos, which).buffers; i < count; i++) {
            const struct recorded *recorded = &command_buffer_find(info_buffer(infos, which, i))->recorded;
            if (recorded->recording)
                return false;
            *dispatches += recorded_missed(recorded);
        }
    }
    return !device->flight->is_inherited;
}

/* Work after the pause may wait for one of these signals, and must not take a later one for it. */
static void follow_semaphores(struct device *device, const struct submit_infos *infos, uint32_t which) {
    struct handle_map *semaphores = &device->waits->semaphores;
    const struct info_size size = info_size(infos, which);
    for (uint32_t i = 0; i < size.waits; i++) {
        const struct info_semaphore wait = info_wait(infos, which, i);
        semaphore_release(semaphore_add_wait(handle_map_get(semaphores, HANDLE(wait.handle)), wait.value).semaphore);
    }
    for (uint32_t i = 0; i < size.signals; i++) {
        const struct info_semaphore signal = info_signal(infos, which, i);
        semaphore_add_outside_signal(waitable_of(device, semaphores, HANDLE(signal.handle)), signal.value,
                                     SIGNAL_UNTIMED);
    }
}

VkResult paused_conclude(struct device *device, const struct submit_infos *infos, uint64_t dispatches,
                         VkResult result) {
    for (uint32_t which = 0; result == VK_SUCCESS && which < infos->count; which++)
        follow_semaphores(device, infos, which);
    if (dispatches && (result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST)) {
        pending_pass_over(dispatches, true);
        device->flight->paused_dispatches += dispatches;
        summon_collector(false);
    }
    return summon_if_lost(device, result);
}
