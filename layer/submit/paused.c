#include "submit/paused.h"

#include "core/summons.h"
#include "record/command_buffer.h"
#include "submit/flight.h"
#include "submit/pending.h"

bool paused_can_pass(const struct device *device, const struct submit_infos *infos, uint64_t *dispatches) {
    *dispatches = 0;
    for (uint32_t which = 0; which < infos->count; which++) {
        for (uint32_t i = 0, count = info_size(infos, which).buffers; i < count; i++) {
            const struct recorded *recorded = &command_buffer_find(info_buffer(infos, which, i))->recorded;
            if (recorded->recording)
                return false;
            for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
                *dispatches += recorded->missed[reason];
        }
    }
    return !device->flight->is_inherited;
}

VkResult paused_count(struct device *device, VkResult result, uint64_t dispatches) {
    if (dispatches && (result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST)) {
        pending_pass_over(dispatches);
        device->flight->paused_dispatches += dispatches;
        summon_collector(false);
    }
    return summon_if_lost(device, result);
}
