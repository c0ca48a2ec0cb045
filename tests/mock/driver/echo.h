/* Commands that the mock only echoes: it notes their arguments, and spends MOCK_ECHO_NS on them. It offers them when
 * the script has `echo`. The list is kept apart from the layer's, so that it can catch a mistake there. */
#ifndef VKLAP_MOCK_ECHO_H
#define VKLAP_MOCK_ECHO_H

#include <stdint.h>
#include <vulkan/vulkan_core.h>

/* X(name, suffix of its alias, parameters, work). The parameters are those after the command buffer: P is a pointer,
 * W a 32-bit value, and L a 64-bit value or handle. `work` is the kind of work that the command is, as captured.h names
 * it, or "" if it does none and only holds up the queue's front end. */
// clang-format off
#define ECHOED_COMMANDS(X) \
    X(vkCmdUpdateMemoryKHR, "", "PWLP", "upload") \
    X(vkCmdBlitImage, "", "LWLWWPW", "copy") \
    X(vkCmdBlitImage2, "KHR", "P", "copy") \
    X(vkCmdCopyGpaSessionResultsAMD, "", "L", "copy") \
    X(vkCmdCopyImageToMemoryKHR, "", "P", "copy") \
    X(vkCmdCopyMemoryIndirectKHR, "", "P", "copy") \
    X(vkCmdCopyMemoryIndirectNV, "", "LWW", "copy") \
    X(vkCmdCopyMemoryKHR, "", "P", "copy") \
    X(vkCmdCopyMemoryToImageIndirectKHR, "", "P", "copy") \
    X(vkCmdCopyMemoryToImageIndirectNV, "", "LWWLWP", "copy") \
    X(vkCmdCopyMemoryToImageKHR, "", "P", "copy") \
    X(vkCmdCopyQueryPoolResultsToMemoryKHR, "", "LWWPWW", "copy") \
    X(vkCmdCopyTensorARM, "", "P", "copy") \
    X(vkCmdResolveImage, "", "LWLWWP", "copy") \
    X(vkCmdResolveImage2, "KHR", "P", "copy") \
    X(vkCmdUpdatePipelineIndirectBufferNV, "", "WL", "copy") \
    X(vkCmdClearColorImage, "", "LWPWP", "fill") \
    X(vkCmdClearDepthStencilImage, "", "LWPWP", "fill") \
    X(vkCmdFillMemoryKHR, "", "PWW", "fill") \
    X(vkCmdBuildAccelerationStructureNV, "", "PLLWLLLL", "other") \
    X(vkCmdBuildAccelerationStructuresIndirectKHR, "", "WPPPP", "other") \
    X(vkCmdBuildAccelerationStructuresKHR, "", "WPP", "other") \
    X(vkCmdBuildClusterAccelerationStructureIndirectNV, "", "P", "other") \
    X(vkCmdBuildMicromapsEXT, "", "WP", "other") \
    X(vkCmdBuildPartitionedAccelerationStructuresNV, "", "P", "other") \
    X(vkCmdConvertCooperativeVectorMatrixNV, "", "WP", "other") \
    X(vkCmdCopyAccelerationStructureKHR, "", "P", "other") \
    X(vkCmdCopyAccelerationStructureNV, "", "LLW", "other") \
    X(vkCmdCopyAccelerationStructureToMemoryKHR, "", "P", "other") \
    X(vkCmdCopyMemoryToAccelerationStructureKHR, "", "P", "other") \
    X(vkCmdCopyMemoryToMicromapEXT, "", "P", "other") \
    X(vkCmdCopyMicromapEXT, "", "P", "other") \
    X(vkCmdCopyMicromapToMemoryEXT, "", "P", "other") \
    X(vkCmdCuLaunchKernelNVX, "", "P", "other") \
    X(vkCmdCudaLaunchKernelNV, "", "P", "other") \
    X(vkCmdDecompressMemoryEXT, "", "P", "other") \
    X(vkCmdDecompressMemoryIndirectCountEXT, "", "LLLWW", "other") \
    X(vkCmdDecompressMemoryIndirectCountNV, "", "LLW", "other") \
    X(vkCmdDecompressMemoryNV, "", "WP", "other") \
    X(vkCmdDispatchDataGraphARM, "", "LP", "other") \
    X(vkCmdDispatchGraphAMDX, "", "LLP", "other") \
    X(vkCmdDispatchGraphIndirectAMDX, "", "LLP", "other") \
    X(vkCmdDispatchGraphIndirectCountAMDX, "", "LLL", "other") \
    X(vkCmdInitializeGraphScratchMemoryAMDX, "", "LLL", "other") \
    X(vkCmdOpticalFlowExecuteNV, "", "LP", "other") \
    X(vkCmdPreprocessGeneratedCommandsEXT, "", "PP", "other") \
    X(vkCmdPreprocessGeneratedCommandsNV, "", "P", "other") \
    X(vkCmdTraceRaysIndirect2KHR, "", "L", "other") \
    X(vkCmdTraceRaysIndirectKHR, "", "PPPPL", "other") \
    X(vkCmdTraceRaysKHR, "", "PPPPWWW", "other") \
    X(vkCmdTraceRaysNV, "", "LLLLLLLLLLLWWW", "other") \
    X(vkCmdWriteAccelerationStructuresPropertiesKHR, "", "WPWLW", "other") \
    X(vkCmdWriteAccelerationStructuresPropertiesNV, "", "WPWLW", "other") \
    X(vkCmdWriteMicromapsPropertiesEXT, "", "WPWLW", "other") \
    X(vkCmdBeginQuery, "", "LWW", "") \
    X(vkCmdBeginQueryIndexedEXT, "", "LWWW", "") \
    X(vkCmdBindDescriptorBuffersEXT, "", "WP", "") \
    X(vkCmdEndQuery, "", "LW", "") \
    X(vkCmdEndQueryIndexedEXT, "", "LWW", "") \
    X(vkCmdResetEvent, "", "LW", "") \
    X(vkCmdResetEvent2, "KHR", "LL", "") \
    X(vkCmdSetCheckpointNV, "", "P", "") \
    X(vkCmdWriteBufferMarker2AMD, "", "LLLW", "") \
    X(vkCmdWriteBufferMarkerAMD, "", "WLLW", "") \
    X(vkCmdWriteMarkerToMemoryAMD, "", "P", "")
// clang-format on

enum {
    MOCK_ECHO_NS = 7000,
    MOCK_ECHO_MAX_ARGUMENTS = 14,
};

struct mock_echo {
    const char *name; /* without the suffix of an alias */
    uint32_t calls;
    uint64_t arguments[MOCK_ECHO_MAX_ARGUMENTS];
};

/* The last echoed command that reached the driver in this buffer, and how many did, since this was last asked. */
typedef struct mock_echo(VKAPI_PTR *PFN_vkTakeEchoMOCK)(VkCommandBuffer commands);

#endif
