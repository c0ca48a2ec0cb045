/* Copies, fills and clears: their kinds, directions and sizes. */
#include "pattern.h"

enum {
    BYTES = 4096
};

/* Where all memory is both the host's and the device's, a copy has no direction. */
static void tell_sides(const struct gpu *gpu) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
    bool has_sides = false;
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        has_sides |= !(memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT);
    scenario_tell("has sides", has_sides);
}

static const struct captured *run_expecting(const struct pattern *test, const char *with_sides, const char *without) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    expect_all_timed(&run->captured);
    expect_laps(&run->captured, scenario_told(run, "has sides") ? with_sides : without);
    return &run->captured;
}

SCENARIO(between_buffers) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3});
    tell_sides(rig.gpu);
    struct gpu_buffer source = gpu_buffer(rig.gpu, BYTES, GPU_MEMORY_HOST);
    struct gpu_buffer first = gpu_buffer(rig.gpu, BYTES, GPU_MEMORY_DEVICE);
    struct gpu_buffer second = gpu_buffer(rig.gpu, BYTES, GPU_MEMORY_DEVICE);
    struct gpu_buffer result = gpu_buffer(rig.gpu, BYTES, GPU_MEMORY_HOST);
    source.words[0] = 41;
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    gpu_copy(commands, &source, &first);
    gpu_barrier_all(commands);
    vkCmdFillBuffer(commands, second.handle, 1024, VK_WHOLE_SIZE, 7);
    gpu_barrier_all(commands);
    vkCmdCopyBuffer(commands, first.handle, second.handle, 2, (VkBufferCopy[]){{0, 0, 100}, {512, 512, 28}});
    gpu_barrier_all(commands);
    rig_step(commands, &rig.a);
    gpu_barrier_all(commands);
    vkCmdUpdateBuffer(commands, second.handle, 4, 8, (uint32_t[]){42, 43});
    gpu_barrier_all(commands);
    VkBufferCopy2 region = {.sType = VK_STRUCTURE_TYPE_BUFFER_COPY_2, .size = 2048};
    vkCmdCopyBuffer2(commands, &(VkCopyBufferInfo2){.sType = VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2,
                                                    .srcBuffer = second.handle,
                                                    .dstBuffer = result.handle,
                                                    .regionCount = 1,
                                                    .pRegions = &region});
    rig_run(rig.gpu, commands);
    REQUIRE(result.words[0] == 41 && result.words[2] == 43 && result.words[256] == 7);
    rig_close(&rig, 1, 0);
}

TEST(between_buffers) {
    const struct captured *captured =
        run_expecting(test, "upload fill copy a upload download", "copy fill copy a upload copy");
    EXPECT_EACH(captured, record.memory_bytes, BYTES, BYTES - 1024, 128, RIG_BYTES, 8, 2048);
    assert_int_equal(captured->timed, 1);
}

SCENARIO(with_images) {
    struct gpu *gpu = gpu_open(NULL);
    tell_sides(gpu);
    struct gpu_buffer source = gpu_buffer(gpu, RIG_IMAGE_BYTES, GPU_MEMORY_HOST);
    struct gpu_buffer result = gpu_buffer(gpu, 2 * RIG_IMAGE_BYTES, GPU_MEMORY_HOST);
    struct rig_image first = rig_image(gpu, VK_IMAGE_USAGE_STORAGE_BIT, 1);
    struct rig_image second = rig_image(gpu, VK_IMAGE_USAGE_STORAGE_BIT, 2);
    source.words[0] = 41;
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    const VkBufferImageCopy one_layer = rig_image_region(1), two_layers = rig_image_region(2);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_image_prepare(commands, &first);
    rig_image_prepare(commands, &second);
    vkCmdCopyBufferToImage(commands, source.handle, first.handle, general, 1, &one_layer);
    gpu_barrier_all(commands);
    vkCmdClearColorImage(commands, second.handle, general, &(VkClearColorValue){.float32 = {1, 1, 1, 1}}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 2});
    gpu_barrier_all(commands);
    VkImageCopy corner = {.srcSubresource = one_layer.imageSubresource,
                          .dstSubresource = one_layer.imageSubresource,
                          .extent = {4, 4, 1}};
    vkCmdCopyImage(commands, first.handle, general, second.handle, general, 1, &corner);
    gpu_barrier_all(commands);
    vkCmdCopyImageToBuffer(commands, second.handle, general, result.handle, 1, &two_layers);
    rig_run(gpu, commands);
    REQUIRE(result.words[0] == 41 && result.words[4] == UINT32_MAX);
    gpu_close(gpu);
}

/* The size of a transfer is exact or unknown, never a guess. */
TEST(with_images) {
    const struct captured *captured = run_expecting(test, "upload fill copy download", "copy fill copy copy");
    const uint64_t bytes[] = {RIG_IMAGE_BYTES, 2 * RIG_IMAGE_BYTES, 4 * 4 * 4, 2 * RIG_IMAGE_BYTES};
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        if (captured->works.items[i].record.memory_bytes != CAPTURE_UNKNOWN_BYTES)
            assert_int_equal(captured->works.items[i].record.memory_bytes, bytes[i]);
}
