/* Vulkan 1.0 to 1.4, commands under their extensions' names, and the features that the layer turns on for itself. */
#include "pattern.h"

#include <sys/mman.h>

static void two_steps(const struct gpu_options *options) {
    struct rig rig = rig_open(options);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    rig_step(commands, &rig.a);
    rig_step(commands, &rig.b);
    rig_end(commands);
    for (int turn = 0; turn < 2; turn++) {
        rig_submit(rig.gpu, 1, &commands);
        gpu_idle(rig.gpu);
    }
    rig_close(&rig, 2, 2);
}

static void expect_two_steps(const struct pattern *test, const char *scenario, const char *argument) {
    const struct harness_options options = {.scenario = scenario, .argument = argument};
    expect_laps(&pattern_run_with(test, options)->captured, "a b | a b");
}

SCENARIO(minor_version) {
    two_steps(
        &(struct gpu_options){.api_version = VK_MAKE_API_VERSION(0, 1, *argument - '0', 0), .own_features = true});
}

TEST(vulkan_1_0) {
    expect_two_steps(test, "minor_version", "0");
}

TEST(vulkan_1_1) {
    expect_two_steps(test, "minor_version", "1");
}

TEST(vulkan_1_3) {
    expect_two_steps(test, "minor_version", "3");
}

TEST(vulkan_1_4) {
    expect_two_steps(test, "minor_version", "4");
}

/* The layer wants hostQueryReset, and more in inside mode. It may neither add a second structure for one nor write to
 * the program's, which is behind another one in read-only memory. The argument says which structure the program has. */
SCENARIO(features_say_no) {
    struct chain {
        VkPhysicalDeviceFeatures2 first;
        VkPhysicalDeviceVulkan12Features all;
        VkPhysicalDeviceHostQueryResetFeatures one;
    } *chain = mmap(NULL, sizeof *chain, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(chain != MAP_FAILED);
    *chain = (struct chain){
        .first = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                  .pNext = strcmp(argument, "all") == 0 ? (void *)&chain->all : (void *)&chain->one},
        .all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES},
        .one = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES},
    };
    REQUIRE(mprotect(chain, sizeof *chain, PROT_READ) == 0);
    two_steps(&(struct gpu_options){.device_next = chain, .own_features = true});
}

TEST(features_say_no) {
    expect_two_steps(test, "features_say_no", "all");
    expect_two_steps(test, "features_say_no", "one");
}

SCENARIO(what_the_layer_wants_is_on_already) {
    VkPhysicalDeviceHostQueryResetFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, .hostQueryReset = VK_TRUE};
    two_steps(&(struct gpu_options){
        .api_version = VK_API_VERSION_1_1,
        .extensions = GPU_NAMES(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME),
        .device_next = &feature});
}

TEST_ONCE(what_the_layer_wants_is_on_already) {
    expect_two_steps(test, test->name, NULL);
}

SCENARIO(names_from_extensions) {
    VkPhysicalDeviceSynchronization2Features feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES, .synchronization2 = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){
        .api_version = VK_API_VERSION_1_1,
        .extensions = GPU_NAMES(VK_KHR_SYNCHRONIZATION_2_EXTENSION_NAME, VK_KHR_DEVICE_GROUP_EXTENSION_NAME,
                                VK_KHR_COPY_COMMANDS_2_EXTENSION_NAME),
        .instance_extensions = GPU_NAMES(VK_KHR_DEVICE_GROUP_CREATION_EXTENSION_NAME),
        .device_next = &feature});
    struct gpu *gpu = rig.gpu;
    VkMemoryBarrier2 all = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                            .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                            .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkDependencyInfo dependency = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &all};
    VkEvent event = gpu_event(gpu);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_bind(commands, &rig.a, 1);
    GPU_PROC(gpu, vkCmdDispatchBaseKHR)(commands, 0, 0, 0, 1, 1, 1);
    GPU_PROC(gpu, vkCmdPipelineBarrier2KHR)(commands, &dependency);
    VkCopyBufferInfo2 copy = {.sType = VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2,
                              .srcBuffer = gpu_buffer(gpu, 4, GPU_MEMORY_DEVICE).handle,
                              .dstBuffer = gpu_buffer(gpu, 4, GPU_MEMORY_DEVICE).handle,
                              .regionCount = 1,
                              .pRegions = &(VkBufferCopy2){.sType = VK_STRUCTURE_TYPE_BUFFER_COPY_2, .size = 4}};
    GPU_PROC(gpu, vkCmdCopyBuffer2KHR)(commands, &copy);
    GPU_PROC(gpu, vkCmdSetEvent2KHR)(commands, event, &dependency);
    GPU_PROC(gpu, vkCmdWaitEvents2KHR)(commands, 1, &event, &dependency);
    rig_step(commands, &rig.b);
    rig_end(commands);
    VkCommandBufferSubmitInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                        .commandBuffer = commands};
    VkSubmitInfo2 batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, .pCommandBufferInfos = &buffer};
    GPU_CHECK(GPU_PROC(gpu, vkQueueSubmit2KHR)(gpu->queues[0].handle, 1, &batch, VK_NULL_HANDLE));
    gpu_idle(gpu);
    rig_close(&rig, 1, 1);
}

TEST(names_from_extensions) {
    expect_laps(pattern_run(test), "a copy b");
}

/* Programs look a command up to learn whether they may use it. The last few come with extensions that the layer adds.
 * The argument is the minor version. */
SCENARIO(commands_on_offer) {
    static const char *const names[] = {
        "vkCmdDispatch",
        "vkCmdDispatchBase",
        "vkCmdDispatchBaseKHR",
        "vkQueueSubmit2",
        "vkQueueSubmit2KHR",
        "vkCmdPipelineBarrier2KHR",
        "vkWaitSemaphoresKHR",
        "vkCmdPushDescriptorSetKHR",
        "vkCmdBindShadersEXT",
        "vkCmdBeginRenderingKHR",
        "vkCmdTraceRaysKHR",
        "vkCmdExecuteGeneratedCommandsEXT",
        "vkCmdPushConstants2",
        "vkQueuePresentKHR",
        "vkCmdNoSuchCommand",
        "vkGetBufferDeviceAddressKHR",
        "vkResetQueryPoolEXT",
        "vkGetCalibratedTimestampsEXT",
        "vkGetCalibratedTimestampsKHR",
        "vkCmdSetDeviceMaskKHR",
    };
    struct gpu *gpu = gpu_open(&(struct gpu_options){.api_version = VK_MAKE_API_VERSION(0, 1, *argument - '0', 0)});
    int64_t offered = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        offered |= (int64_t)(vkGetDeviceProcAddr(gpu->device, names[i]) != NULL) << i;
    scenario_tell("offered", offered);
    gpu_close(gpu);
}

TEST(commands_on_offer) {
    for (const char *const *minor = GPU_NAMES("0", "1"); *minor; minor++) {
        struct harness_options options = {
            .argument = *minor, .no_validation = true, .environment = GPU_NAMES(HARNESS_CAPTURES_IDLE)};
        const struct harness_run *with = pattern_run_with(test, options);
        options.environment = GPU_NAMES("VKLAP_ENABLE");
        const struct harness_run *without = harness_run(pattern_options(test, options));
        assert_int_equal(without->captured.files.count, 0);
        assert_int_equal(scenario_told(with, "offered"), scenario_told(without, "offered"));
    }
}
