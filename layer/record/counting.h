/* Inspection's part in recording: runs a counter twin in place of a chosen dispatch, or behind a gate before it.
 * measure/counting/probe.h explains both. */
#ifndef VKLAP_LAYER_RECORD_COUNTING_H
#define VKLAP_LAYER_RECORD_COUNTING_H

#include "record/recorder.h"

/* Any of the commands that dispatch the bound kernel. */
struct dispatch_call {
    uint8_t flags; /* CAPTURE_WORK_INDIRECT, or 0 */
    uint32_t base[3], grid[3];
    VkBuffer buffer; /* of vkCmdDispatchIndirect */
    VkDeviceSize offset;
    const void *info; /* of vkCmdDispatchIndirect2KHR */
};

/* At the start of a command buffer, once the policy has said whether it is timed. */
void counting_begin(struct recorder *recorder, const VkCommandBufferBeginInfo *info, bool is_secondary);

/* Records the call's counter twin, if it is chosen. Unless the probe has a gate, that is all of the call. */
const struct call_probe *counting_probe(struct recorder *recorder, const struct dispatch_call *call);

/* Passes the call on, as the timed side of the probe's gate. With no probe, it passes it on as it is. */
void counting_pass_on(struct recorder *recorder, const struct dispatch_call *call, const struct call_probe *probe);

/* Before a secondary is executed, and after its works were appended from `first_work` on. */
void counting_before_secondary(struct recorder *recorder, const struct recording *secondary);
bool counting_add_secondary(struct recording *recording, const struct recording *secondary, size_t first_work);

#endif
