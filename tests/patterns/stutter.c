/* A faulty layer for the canary: it writes every timestamp twice. */
#include <string.h>

#include "test_layer.h"

static PFN_vkCmdWriteTimestamp next_write_timestamp;

static VKAPI_ATTR void VKAPI_CALL write_timestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                                                  VkQueryPool pool, uint32_t query) {
    next_write_timestamp(commands, stage, pool, query);
    next_write_timestamp(commands, stage, pool, query);
}

void test_layer_begin(VkDevice device, PFN_vkGetDeviceProcAddr below) {
    next_write_timestamp = (PFN_vkCmdWriteTimestamp)below(device, "vkCmdWriteTimestamp");
}

PFN_vkVoidFunction test_layer_hook(const char *name) {
    return strcmp(name, "vkCmdWriteTimestamp") == 0 ? (PFN_vkVoidFunction)write_timestamp : NULL;
}
