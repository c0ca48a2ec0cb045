/* The hooks of the five commands in handlers.h, and the choice of what they hand over to. */
#include "core/run.h"
#include "record/recorder.h"

const struct handlers handlers_for_any = {handle_bind_pipeline, handle_bind_sets, handle_push_constants, handle_barrier,
                                          handle_dispatch};

/* A command that tells us nothing that we would use goes straight to the driver. */
void recorder_choose_handlers(struct recorder *recorder) {
    const struct meter *meter = &recorder->meter;
    const device_table *driver = &recorder->device->vk;
    struct seat *seat = recorder_seat(meter->handle);
    if (recorder != &seat->recorder || meter->inspects || *run.settings.replace)
        return;
    if (!meter->timed)
        seat->handlers =
            (struct handlers){driver->CmdBindPipeline, driver->CmdBindDescriptorSets, driver->CmdPushConstants,
                              driver->CmdPipelineBarrier, handle_untimed_dispatch};
    else if (meter->is_outside_sample)
        seat->handlers =
            (struct handlers){handle_plain_bind_pipeline, driver->CmdBindDescriptorSets, driver->CmdPushConstants,
                              driver->CmdPipelineBarrier, handle_dispatch_outside_sample};
    else if (!(recorder->device->features & FEATURE_INSIDE))
        seat->handlers = (struct handlers){handle_plain_bind_pipeline, handle_bind_sets, handle_plain_push_constants,
                                           handle_barrier, handle_plain_dispatch};
}

static inline const struct handlers *handlers_of(VkCommandBuffer handle) {
    const struct seat *seat = recorder_seat(handle);
    return __builtin_expect(RELAXED(seat->owner) == handle, true) ? &seat->handlers : &handlers_for_any;
}

SHORT_HANDLER void hook_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
    handlers_of(handle)->bind_pipeline(handle, point, pipeline);
}

SHORT_HANDLER void hook_CmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint point,
                                              VkPipelineLayout layout, uint32_t first, uint32_t count,
                                              const VkDescriptorSet *sets, uint32_t offset_count,
                                              const uint32_t *offsets) {
    handlers_of(handle)->bind_sets(handle, point, layout, first, count, sets, offset_count, offsets);
}

SHORT_HANDLER void hook_CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages,
                                         uint32_t offset, uint32_t bytes, const void *values) {
    handlers_of(handle)->push_constants(handle, layout, stages, offset, bytes, values);
}

SHORT_HANDLER void hook_CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags source,
                                           VkPipelineStageFlags destination, VkDependencyFlags flags,
                                           uint32_t memory_count, const VkMemoryBarrier *memory, uint32_t buffer_count,
                                           const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                                           const VkImageMemoryBarrier *images) {
    handlers_of(handle)->barrier(handle, source, destination, flags, memory_count, memory, buffer_count, buffers,
                                 image_count, images);
}

SHORT_HANDLER void hook_CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
    handlers_of(handle)->dispatch(handle, x, y, z);
}
