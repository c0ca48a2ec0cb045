extern "C" {
#include "vkfft_plan.h"
}

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

#define VKFFT_BACKEND 0
#include <vkFFT.h>

static VkFFTApplication plan;

static void check(VkFFTResult result) {
    if (result != VKFFT_SUCCESS)
        gpu_fail("VkFFT gave error %d", result);
}

void vkfft_plan_make(struct gpu *gpu, VkFence *fence, struct gpu_buffer *image, uint64_t side) {
    VkFFTConfiguration wanted = {};
    wanted.FFTdim = 2;
    wanted.size[0] = wanted.size[1] = side;
    wanted.normalize = 1;
    wanted.physicalDevice = &gpu->physical;
    wanted.device = &gpu->device;
    wanted.queue = &gpu->queues[0].handle;
    wanted.commandPool = &gpu->queues[0].pool;
    wanted.fence = fence;
    wanted.buffer = &image->handle;
    wanted.bufferSize = &image->bytes;
    check(initializeVkFFT(&plan, wanted));
}

void vkfft_plan_record(VkCommandBuffer commands, bool inverse) {
    VkFFTLaunchParams launch = {};
    launch.commandBuffer = &commands;
    check(VkFFTAppend(&plan, inverse ? 1 : -1, &launch));
}

void vkfft_plan_free(void) {
    deleteVkFFT(&plan);
}
