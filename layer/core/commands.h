/* Every Vulkan command that the layer hooks or calls, each listed once.
 *
 * A command's second argument is the suffix of its alias, if it has one. Both names get the one hook and slot. */
#ifndef VKLAP_LAYER_CORE_COMMANDS_H
#define VKLAP_LAYER_CORE_COMMANDS_H

#include "core/heap_api.h"

// clang-format off
#define INSTANCE_CALLS(X) \
    X(DestroyInstance, ) X(EnumerateDeviceExtensionProperties, ) X(GetPhysicalDeviceProperties, ) \
    X(GetPhysicalDeviceProperties2, KHR) X(GetPhysicalDeviceMemoryProperties, ) \
    X(GetPhysicalDeviceQueueFamilyProperties, ) X(GetPhysicalDeviceFeatures2, KHR)

/* Hooked device commands of an instance extension. Where the driver lacks it, only the instance's chain has them. */
#define DEBUG_UTILS_HOOKS(X) \
    X(SetDebugUtilsObjectNameEXT) X(QueueBeginDebugUtilsLabelEXT) X(QueueEndDebugUtilsLabelEXT) \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT)

/* Called, and not hooked. */
#define DEVICE_CALLS(X) \
    X(GetDeviceProcAddr, ) X(DestroyDevice, ) X(GetDeviceQueue, ) X(GetDeviceQueue2, ) X(ResetQueryPool, EXT) \
    X(GetBufferMemoryRequirements, ) X(GetImageMemoryRequirements, ) X(BindImageMemory, ) X(MapMemory, ) \
    X(CreateFence, ) X(CreateQueryPool, ) X(CreateEvent, ) X(ResetEvent, ) X(GetBufferDeviceAddress, KHR) \
    X(GetPipelineExecutablePropertiesKHR, ) X(GetPipelineExecutableStatisticsKHR, ) \
    X(GetPipelineExecutableInternalRepresentationsKHR, ) X(CreatePipelineCache, ) X(DestroyPipelineCache, )

/* Hooked by a function hook_NAME. */
#define DEVICE_HOOKS(X) \
    /* submit/ */ \
    X(QueueSubmit, ) X(QueueSubmit2, KHR) X(QueueBeginDebugUtilsLabelEXT, ) X(QueueEndDebugUtilsLabelEXT, ) \
    /* waits/waitable.c */ \
    X(DestroyFence, ) X(ResetFences, ) X(DestroyEvent, ) X(SetEvent, ) X(DestroyQueryPool, ) \
    X(CreateSemaphore, ) X(DestroySemaphore, ) X(SignalSemaphore, KHR) \
    /* waits/polls.c */ \
    X(GetFenceStatus, ) X(WaitForFences, ) X(GetSemaphoreCounterValue, KHR) X(WaitSemaphores, KHR) \
    X(GetEventStatus, ) X(GetQueryPoolResults, ) X(QueueWaitIdle, ) X(DeviceWaitIdle, ) \
    /* kernels/ */ \
    X(CreateShaderModule, ) X(DestroyShaderModule, ) X(CreateComputePipelines, ) X(CreateGraphicsPipelines, ) \
    X(DestroyPipeline, ) X(SetDebugUtilsObjectNameEXT, ) X(DebugMarkerSetObjectNameEXT, ) \
    /* objects/resource.c */ \
    X(AllocateMemory, ) X(FreeMemory, ) X(CreateBuffer, ) X(DestroyBuffer, ) X(BindBufferMemory, ) \
    X(BindBufferMemory2, KHR) X(CreateBufferView, ) X(DestroyBufferView, ) X(CreateImage, ) X(DestroyImage, ) \
    X(CreateImageView, ) X(DestroyImageView, ) \
    /* objects/layout.c */ \
    X(CreateDescriptorSetLayout, ) X(DestroyDescriptorSetLayout, ) X(CreatePipelineLayout, ) \
    X(DestroyPipelineLayout, ) \
    /* objects/descriptor_set.c, descriptor_update.c */ \
    X(CreateDescriptorPool, ) X(DestroyDescriptorPool, ) X(ResetDescriptorPool, ) X(AllocateDescriptorSets, ) \
    X(FreeDescriptorSets, ) X(UpdateDescriptorSets, ) X(CreateDescriptorUpdateTemplate, KHR) \
    X(DestroyDescriptorUpdateTemplate, KHR) X(UpdateDescriptorSetWithTemplate, KHR) \
    /* record/life.c, secondary.c */ \
    X(CreateCommandPool, ) X(DestroyCommandPool, ) X(ResetCommandPool, ) X(AllocateCommandBuffers, ) \
    X(FreeCommandBuffers, ) X(BeginCommandBuffer, ) X(EndCommandBuffer, ) X(ResetCommandBuffer, ) \
    X(CmdExecuteCommands, ) \
    /* record/handover.c */ \
    X(CmdBindPipeline, ) X(CmdBindDescriptorSets, ) X(CmdPushConstants, ) X(CmdPipelineBarrier, ) X(CmdDispatch, ) \
    /* record/state.c */ \
    X(CmdPushDescriptorSetKHR, ) \
    X(CmdPushDescriptorSetWithTemplateKHR, ) X(CmdSetDescriptorBufferOffsetsEXT, ) \
    X(CmdBeginConditionalRenderingEXT, ) X(CmdEndConditionalRenderingEXT, ) X(CmdBeginDebugUtilsLabelEXT, ) \
    X(CmdEndDebugUtilsLabelEXT, ) X(CmdDebugMarkerBeginEXT, ) X(CmdDebugMarkerEndEXT, ) \
    /* record/dispatch.c */ \
    X(CmdDispatchBase, KHR) X(CmdDispatchIndirect, ) X(CmdExecuteGeneratedCommandsNV, ) \
    /* record/transfer.c */ \
    X(CmdCopyBuffer, ) X(CmdCopyBuffer2, KHR) X(CmdCopyBufferToImage, ) X(CmdCopyBufferToImage2, KHR) \
    X(CmdCopyImageToBuffer, ) X(CmdCopyImageToBuffer2, KHR) X(CmdCopyImage, ) X(CmdCopyImage2, KHR) \
    X(CmdFillBuffer, ) X(CmdUpdateBuffer, ) \
    /* record/sync.c */ \
    X(CmdPipelineBarrier2, KHR) X(CmdSetEvent, ) X(CmdSetEvent2, KHR) X(CmdWaitEvents, ) \
    X(CmdWaitEvents2, KHR) \
    /* record/query.c */ \
    X(CmdResetQueryPool, ) X(CmdCopyQueryPoolResults, ) X(CmdWriteTimestamp, ) X(CmdWriteTimestamp2, KHR) \
    X(CmdEndQuery, ) \
    /* record/render_pass.c */ \
    X(CreateRenderPass, ) X(CreateRenderPass2, KHR) X(DestroyRenderPass, ) X(CmdBeginRenderPass, ) \
    X(CmdBeginRenderPass2, KHR) X(CmdEndRenderPass, ) X(CmdEndRenderPass2, KHR) X(CmdBeginRendering, KHR) \
    X(CmdEndRendering, KHR) X(CmdBeginVideoCodingKHR, ) X(CmdEndVideoCodingKHR, )

/* Hooked commands that the 1.3.239 table lacks: X(name, alias, result, parameters). */
#define NEWER_HOOKS(X) \
    X(CreateShadersEXT, "", VkResult, \
      (VkDevice, uint32_t, const struct shader_info *, const VkAllocationCallbacks *, uint64_t *)) \
    X(DestroyShaderEXT, "", void, (VkDevice, uint64_t, const VkAllocationCallbacks *)) \
    X(CmdBindShadersEXT, "", void, (VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *, const uint64_t *)) \
    X(CmdBindDescriptorSets2, "vkCmdBindDescriptorSets2KHR", void, (VkCommandBuffer, const struct bind_sets_info *)) \
    X(CmdSetDescriptorBufferOffsets2EXT, "", void, (VkCommandBuffer, const struct bind_sets_info *)) \
    X(CmdPushConstants2, "vkCmdPushConstants2KHR", void, (VkCommandBuffer, const struct push_constants_info *)) \
    X(CmdPushDescriptorSet2, "vkCmdPushDescriptorSet2KHR", void, (VkCommandBuffer, const struct push_set_info *)) \
    X(CmdPushDescriptorSetWithTemplate2, "vkCmdPushDescriptorSetWithTemplate2KHR", void, \
      (VkCommandBuffer, const struct push_template_info *)) \
    X(CmdBindSamplerHeapEXT, "", void, (VkCommandBuffer, const struct bind_heap_info *)) \
    X(CmdBindResourceHeapEXT, "", void, (VkCommandBuffer, const struct bind_heap_info *)) \
    X(CmdPushDataEXT, "", void, (VkCommandBuffer, const struct push_data_info *)) \
    X(CmdBeginConditionalRendering2EXT, "", void, (VkCommandBuffer, const void *)) \
    X(CmdDispatchIndirect2KHR, "", void, (VkCommandBuffer, const void *)) \
    X(CmdDispatchTileQCOM, "", void, (VkCommandBuffer, const void *)) \
    X(CmdExecuteGeneratedCommandsEXT, "", void, (VkCommandBuffer, VkBool32, const struct generated_commands_info *)) \
    X(CmdPreprocessGeneratedCommandsEXT, "", void, (VkCommandBuffer, const void *, VkCommandBuffer)) \
    X(CmdEndRendering2KHR, "vkCmdEndRendering2EXT", void, (VkCommandBuffer, const void *))

/* Core names of hooked commands that the 1.3.239 table knows by their extension's name: X(name, core name). */
#define PROMOTED_HOOKS(X) \
    X(CmdPushDescriptorSetKHR, CmdPushDescriptorSet) \
    X(CmdPushDescriptorSetWithTemplateKHR, CmdPushDescriptorSetWithTemplate)

/* Action commands that are timed with no look at their arguments: X(name, suffix, kind, argument types...).
 * Those of kind NO_WORK only hold the queue up. P is a pointer, W a 32-bit value,
 * and L a 64-bit value or non-dispatchable handle. */
#define PLAIN_ACTIONS(X) \
    X(CmdBlitImage, , COPY, L, W, L, W, W, P, W) X(CmdBlitImage2, KHR, COPY, P) \
    X(CmdResolveImage, , COPY, L, W, L, W, W, P) X(CmdResolveImage2, KHR, COPY, P) \
    X(CmdClearColorImage, , FILL, L, W, P, W, P) X(CmdClearDepthStencilImage, , FILL, L, W, P, W, P) \
    X(CmdCopyMemoryIndirectNV, , COPY, L, W, W) X(CmdCopyMemoryIndirectKHR, , COPY, P) \
    X(CmdCopyMemoryToImageIndirectNV, , COPY, L, W, W, L, W, P) X(CmdCopyMemoryToImageIndirectKHR, , COPY, P) \
    X(CmdCopyMemoryKHR, , COPY, P) X(CmdCopyMemoryToImageKHR, , COPY, P) X(CmdCopyImageToMemoryKHR, , COPY, P) \
    X(CmdUpdateMemoryKHR, , UPLOAD, P, W, L, P) X(CmdFillMemoryKHR, , FILL, P, W, W) X(CmdCopyTensorARM, , COPY, P) \
    X(CmdCopyQueryPoolResultsToMemoryKHR, , COPY, L, W, W, P, W, W) \
    X(CmdUpdatePipelineIndirectBufferNV, , COPY, W, L) X(CmdCopyGpaSessionResultsAMD, , COPY, L) \
    X(CmdPreprocessGeneratedCommandsNV, , OTHER, P) \
    X(CmdBuildAccelerationStructureNV, , OTHER, P, L, L, W, L, L, L, L) \
    X(CmdBuildAccelerationStructuresKHR, , OTHER, W, P, P) \
    X(CmdBuildAccelerationStructuresIndirectKHR, , OTHER, W, P, P, P, P) \
    X(CmdBuildClusterAccelerationStructureIndirectNV, , OTHER, P) \
    X(CmdBuildPartitionedAccelerationStructuresNV, , OTHER, P) \
    X(CmdCopyAccelerationStructureNV, , OTHER, L, L, W) X(CmdCopyAccelerationStructureKHR, , OTHER, P) \
    X(CmdCopyAccelerationStructureToMemoryKHR, , OTHER, P) X(CmdCopyMemoryToAccelerationStructureKHR, , OTHER, P) \
    X(CmdWriteAccelerationStructuresPropertiesNV, , OTHER, W, P, W, L, W) \
    X(CmdWriteAccelerationStructuresPropertiesKHR, , OTHER, W, P, W, L, W) \
    X(CmdTraceRaysNV, , OTHER, L, L, L, L, L, L, L, L, L, L, L, W, W, W) \
    X(CmdTraceRaysKHR, , OTHER, P, P, P, P, W, W, W) X(CmdTraceRaysIndirectKHR, , OTHER, P, P, P, P, L) \
    X(CmdTraceRaysIndirect2KHR, , OTHER, L) \
    X(CmdBuildMicromapsEXT, , OTHER, W, P) X(CmdCopyMicromapEXT, , OTHER, P) \
    X(CmdCopyMicromapToMemoryEXT, , OTHER, P) X(CmdCopyMemoryToMicromapEXT, , OTHER, P) \
    X(CmdWriteMicromapsPropertiesEXT, , OTHER, W, P, W, L, W) \
    X(CmdDecompressMemoryNV, , OTHER, W, P) X(CmdDecompressMemoryIndirectCountNV, , OTHER, L, L, W) \
    X(CmdDecompressMemoryEXT, , OTHER, P) X(CmdDecompressMemoryIndirectCountEXT, , OTHER, L, L, L, W, W) \
    X(CmdCuLaunchKernelNVX, , OTHER, P) X(CmdCudaLaunchKernelNV, , OTHER, P) \
    X(CmdOpticalFlowExecuteNV, , OTHER, L, P) X(CmdConvertCooperativeVectorMatrixNV, , OTHER, W, P) \
    X(CmdInitializeGraphScratchMemoryAMDX, , OTHER, L, L, L) X(CmdDispatchGraphAMDX, , OTHER, L, L, P) \
    X(CmdDispatchGraphIndirectAMDX, , OTHER, L, L, P) X(CmdDispatchGraphIndirectCountAMDX, , OTHER, L, L, L) \
    X(CmdDispatchDataGraphARM, , OTHER, L, P) \
    X(CmdResetEvent, , NO_WORK, L, W) X(CmdResetEvent2, KHR, NO_WORK, L, L) X(CmdBeginQuery, , NO_WORK, L, W, W) \
    X(CmdBeginQueryIndexedEXT, , NO_WORK, L, W, W, W) X(CmdEndQueryIndexedEXT, , NO_WORK, L, W, W) \
    X(CmdWriteBufferMarkerAMD, , NO_WORK, W, L, L, W) X(CmdWriteBufferMarker2AMD, , NO_WORK, L, L, L, W) \
    X(CmdWriteMarkerToMemoryAMD, , NO_WORK, P) X(CmdSetCheckpointNV, , NO_WORK, P) \
    X(CmdBindDescriptorBuffersEXT, , NO_WORK, W, P)

/* How the names of the other commands that we know begin. They set state, or run only inside a pass,
 * which is timed as a whole. */
#define QUIET_COMMANDS \
    "vkCmdBind", "vkCmdSet", "vkCmdPush", "vkCmdDraw", "vkCmdNextSubpass", "vkCmdClearAttachments", \
    "vkCmdSubpassShading", "vkCmdBeginCustomResolve", \
    "vkCmdBeginTransformFeedback", "vkCmdEndTransformFeedback", "vkCmdBeginPerTile", "vkCmdEndPerTile", \
    "vkCmdDecodeVideo", "vkCmdEncodeVideo", "vkCmdControlVideo", \
    "vkCmdInsertDebugUtilsLabel", "vkCmdDebugMarkerInsert", "vkCmdBeginGpa", "vkCmdEndGpa", \
    "vkCmdBeginShaderInstrumentation", "vkCmdEndShaderInstrumentation"
// clang-format on

#define X(name, suffix) __typeof__(*(PFN_vk##name)0) hook_##name;
DEVICE_HOOKS(X)
X(CreateInstance, )
X(DestroyInstance, )
X(CreateDevice, )
X(DestroyDevice, )
#undef X

#define X(name, alias, result, parameters) result hook_##name parameters;
NEWER_HOOKS(X)
#undef X

enum plain_action {
#define X(name, ...) PLAIN_##name,
    PLAIN_ACTIONS(X)
#undef X
    PLAIN_ACTION_COUNT
};

/* The hook of each plain action. */
extern const PFN_vkVoidFunction plain_action_hooks[PLAIN_ACTION_COUNT];

/* The next layer's commands that `device_table` may have no slot for. */
struct newer_table {
#define X(name, alias, result, parameters) __typeof__(hook_##name) *(name);
    NEWER_HOOKS(X)
#undef X
    PFN_vkGetCalibratedTimestampsEXT GetCalibratedTimestamps;
    PFN_vkVoidFunction plain[PLAIN_ACTION_COUNT];
};

#endif
