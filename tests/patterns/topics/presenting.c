/* A program that presents, on a surface with no window. */
#include "pattern.h"

enum {
    FRAMES = 6,
    MAX_IMAGES = 16,
};

static VkSwapchainKHR swapchain_create(const struct gpu *gpu, VkSurfaceKHR surface) {
    VkBool32 presents;
    GPU_CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(gpu->physical, gpu->queues[0].family, surface, &presents));
    if (!presents)
        gpu_unsupported("presentation on this queue family");
    VkSurfaceCapabilitiesKHR limits;
    GPU_CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu->physical, surface, &limits));
    VkSurfaceFormatKHR format;
    REQUIRE(vkGetPhysicalDeviceSurfaceFormatsKHR(gpu->physical, surface, &(uint32_t){1}, &format) >= 0);
    VkSwapchainCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                     .surface = surface,
                                     .minImageCount = limits.minImageCount,
                                     .imageFormat = format.format,
                                     .imageColorSpace = format.colorSpace,
                                     .imageExtent = {RIG_IMAGE_SIDE, RIG_IMAGE_SIDE},
                                     .imageArrayLayers = 1,
                                     .imageUsage =
                                         VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                     .preTransform = limits.currentTransform,
                                     .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                     .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    VkSwapchainKHR swapchain;
    GPU_CHECK(vkCreateSwapchainKHR(gpu->device, &info, NULL, &swapchain));
    return swapchain;
}

static void frame_present(const struct rig *rig, VkSwapchainKHR swapchain) {
    struct gpu *gpu = rig->gpu;
    VkImage images[MAX_IMAGES];
    GPU_CHECK(vkGetSwapchainImagesKHR(gpu->device, swapchain, &(uint32_t){MAX_IMAGES}, images));
    VkSemaphore acquired = gpu_semaphore(gpu), painted = gpu_semaphore(gpu);
    uint32_t index;
    GPU_CHECK(vkAcquireNextImageKHR(gpu->device, swapchain, UINT64_MAX, acquired, VK_NULL_HANDLE, &index));

    VkCommandBuffer commands = gpu_commands(gpu, ONE_TIME);
    rig_step(commands, &rig->a);
    rig_image_move(commands, images[index], VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdClearColorImage(commands, images[index], VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){0}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    rig_image_move(commands, images[index], VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    rig_end(commands);
    gpu_submit(gpu, &(struct gpu_batch){.commands = commands, .wait = acquired, .signal = painted});
    GPU_CHECK(vkQueuePresentKHR(gpu->queues[0].handle, &(VkPresentInfoKHR){.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                                                           .waitSemaphoreCount = 1,
                                                                           .pWaitSemaphores = &painted,
                                                                           .swapchainCount = 1,
                                                                           .pSwapchains = &swapchain,
                                                                           .pImageIndices = &index}));
}

SCENARIO(frames) {
    struct rig rig = rig_open(&(struct gpu_options){
        .instance_extensions = GPU_NAMES(VK_KHR_SURFACE_EXTENSION_NAME, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME),
        .extensions = GPU_NAMES(VK_KHR_SWAPCHAIN_EXTENSION_NAME)});
    VkHeadlessSurfaceCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface;
    GPU_CHECK(vkCreateHeadlessSurfaceEXT(rig.gpu->instance, &info, NULL, &surface));
    VkSwapchainKHR swapchain = swapchain_create(rig.gpu, surface);
    for (int frame = 0; frame < FRAMES; frame++)
        frame_present(&rig, swapchain);
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    vkDestroySwapchainKHR(rig.gpu->device, swapchain, NULL);
    vkDestroySurfaceKHR(rig.gpu->instance, surface, NULL);
    rig_close(&rig, FRAMES, 0);
}

TEST(frames) {
    expect_laps_repeated(pattern_run(test), "a fill", FRAMES);
}
