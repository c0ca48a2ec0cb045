/* Device-generated commands, and secondary buffers within secondary buffers. */
#include "pattern.h"

enum {
    SEQUENCES = 3
};

static VkIndirectCommandsLayoutEXT layout_create(const struct gpu *gpu) {
    VkIndirectCommandsLayoutTokenEXT token = {.sType = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT,
                                              .type = VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT};
    VkIndirectCommandsLayoutCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT,
                                                  .shaderStages = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .indirectStride = sizeof(VkDispatchIndirectCommand),
                                                  .tokenCount = 1,
                                                  .pTokens = &token};
    VkIndirectCommandsLayoutEXT layout;
    GPU_CHECK(GPU_PROC(gpu, vkCreateIndirectCommandsLayoutEXT)(gpu->device, &info, NULL, &layout));
    return layout;
}

/* Gives `commands` the scratch memory that the driver asks for. */
static void scratch_provide(struct gpu *gpu, VkGeneratedCommandsInfoEXT *commands) {
    VkGeneratedCommandsMemoryRequirementsInfoEXT question = {
        .sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_MEMORY_REQUIREMENTS_INFO_EXT,
        .pNext = commands->pNext,
        .indirectCommandsLayout = commands->indirectCommandsLayout,
        .maxSequenceCount = commands->maxSequenceCount};
    VkMemoryRequirements2 answer = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    GPU_PROC(gpu, vkGetGeneratedCommandsMemoryRequirementsEXT)(gpu->device, &question, &answer);
    if (answer.memoryRequirements.size == 0)
        return;
    VkBufferUsageFlags2CreateInfo usage = {.sType = VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO,
                                           .usage = VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT |
                                                    VK_BUFFER_USAGE_2_SHADER_DEVICE_ADDRESS_BIT};
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .pNext = &usage, .size = answer.memoryRequirements.size};
    struct gpu_buffer scratch = {.bytes = info.size};
    GPU_CHECK(vkCreateBuffer(gpu->device, &info, NULL, &scratch.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, scratch.handle, &needs);
    needs.memoryTypeBits &= answer.memoryRequirements.memoryTypeBits;
    scratch.memory = gpu_allocate(gpu, needs, GPU_MEMORY_DEVICE,
                                  &(VkMemoryAllocateFlagsInfo){.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                               .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT});
    gpu_own(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)scratch.handle);
    GPU_CHECK(vkBindBufferMemory(gpu->device, scratch.handle, scratch.memory, 0));
    commands->preprocessAddress = rig_address(gpu, &scratch);
    commands->preprocessSize = scratch.bytes;
}

/* Three sequences, of which the last alone has a grid that is not empty. */
SCENARIO(generated_commands) {
    VkPhysicalDeviceMaintenance5Features usages = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES,
                                                   .maintenance5 = VK_TRUE};
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
        .pNext = &usages,
        .bufferDeviceAddress = VK_TRUE};
    VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT,
        .pNext = &addresses,
        .deviceGeneratedCommands = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){
        .api_version = VK_API_VERSION_1_3,
        .extensions = GPU_NAMES(VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME, VK_KHR_MAINTENANCE_5_EXTENSION_NAME),
        .device_next = &feature});
    struct gpu *gpu = rig.gpu;
    struct gpu_buffer grids = gpu_buffer_for(gpu, SEQUENCES * sizeof(VkDispatchIndirectCommand), GPU_MEMORY_HOST,
                                             VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    ((VkDispatchIndirectCommand *)grids.words)[SEQUENCES - 1] = (VkDispatchIndirectCommand){1, 1, 1};
    VkGeneratedCommandsPipelineInfoEXT pipeline = {.sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_PIPELINE_INFO_EXT,
                                                   .pipeline = rig.b.kernel.pipeline};
    VkGeneratedCommandsInfoEXT generated = {.sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_EXT,
                                            .pNext = &pipeline,
                                            .shaderStages = VK_SHADER_STAGE_COMPUTE_BIT,
                                            .indirectCommandsLayout = layout_create(gpu),
                                            .indirectAddress = rig_address(gpu, &grids),
                                            .indirectAddressSize = grids.bytes,
                                            .maxSequenceCount = SEQUENCES};
    scratch_provide(gpu, &generated);

    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &rig.a, 1, 1);
    gpu_barrier_all(commands);
    gpu_work_bind(commands, &rig.b, 1);
    GPU_PROC(gpu, vkCmdExecuteGeneratedCommandsEXT)(commands, VK_FALSE, &generated);
    gpu_barrier_all(commands);
    rig_step(commands, &rig.a);
    rig_run(gpu, commands);
    GPU_PROC(gpu, vkDestroyIndirectCommandsLayoutEXT)(gpu->device, generated.indirectCommandsLayout, NULL);
    rig_close(&rig, 2, 1);
}

TEST(generated_commands) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->laps.count, 3);
    EXPECT_EACH(captured, record.kind, CAPTURE_WORK_DISPATCH, CAPTURE_WORK_GENERATED, CAPTURE_WORK_DISPATCH);
    const struct captured_work *works = captured->works.items;
    assert_true(works[1].kernel->id != 0 && works[1].kernel->hash != works[0].kernel->hash);
    assert_string_equal(works[2].name, "a");
}

SCENARIO(nested_secondaries) {
    VkPhysicalDeviceNestedCommandBufferFeaturesEXT feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NESTED_COMMAND_BUFFER_FEATURES_EXT,
        .nestedCommandBuffer = VK_TRUE,
        .nestedCommandBufferSimultaneousUse = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){
        .extensions = GPU_NAMES(VK_EXT_NESTED_COMMAND_BUFFER_EXTENSION_NAME), .device_next = &feature});
    VkCommandBuffer inner = rig_secondary(rig.gpu, &rig.a, SIMULTANEOUS);
    VkCommandBuffer outer = gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    gpu_begin(outer, SIMULTANEOUS);
    vkCmdExecuteCommands(outer, 2, (VkCommandBuffer[]){inner, inner});
    rig_step(outer, &rig.b);
    gpu_end(outer);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    vkCmdExecuteCommands(commands, 3, (VkCommandBuffer[]){outer, inner, outer});
    rig_run(rig.gpu, commands);
    rig_close(&rig, 5, 2);
}

TEST(nested_secondaries) {
    expect_laps(pattern_run(test), "a a b a a a b");
}
