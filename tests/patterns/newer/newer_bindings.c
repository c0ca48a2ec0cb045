/* The ways to bind that came after Vulkan 1.3. */
#include "pattern.h"

static void push_one_round(const struct gpu *gpu, VkCommandBuffer commands, VkPipelineLayout layout, uint32_t base) {
    VkPushConstantsInfo info = {.sType = VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO,
                                .layout = layout,
                                .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                .size = sizeof(struct gpu_work_push),
                                .pValues = &(struct gpu_work_push){base, 1}};
    GPU_PROC(gpu, vkCmdPushConstants2)(commands, &info);
}

SCENARIO(commands_of_vulkan_1_4) {
    VkPhysicalDeviceVulkan14Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
                                                 .maintenance6 = VK_TRUE,
                                                 .pushDescriptor = VK_TRUE};
    struct gpu *gpu = gpu_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_4, .device_next = &features});
    struct gpu_work work = gpu_work(gpu, "bound", 4);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_bind(commands, &work.kernel, VK_NULL_HANDLE, NULL);
    VkBindDescriptorSetsInfo bind = {.sType = VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO,
                                     .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                     .layout = work.kernel.layout,
                                     .descriptorSetCount = 1,
                                     .pDescriptorSets = &work.set};
    GPU_PROC(gpu, vkCmdBindDescriptorSets2)(commands, &bind);
    push_one_round(gpu, commands, work.kernel.layout, 3 * GPU_WORK_LANES);
    rig_step_bound(commands);

    struct gpu_kernel pushed =
        rig_kernel_with(gpu, "pushed", STORAGE, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, 0);
    gpu_bind(commands, &pushed, VK_NULL_HANDLE, NULL);
    VkDescriptorBufferInfo range = {work.buffer.handle, 2 * RIG_BYTES, VK_WHOLE_SIZE};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .descriptorCount = 1,
                                  .descriptorType = STORAGE,
                                  .pBufferInfo = &range};
    push_one_round(gpu, commands, pushed.layout, 0);
    GPU_PROC(gpu, vkCmdPushDescriptorSet)(commands, COMPUTE, pushed.layout, 0, 1, &write);
    rig_step_bound(commands);

    range.offset = RIG_BYTES;
    VkPushDescriptorSetInfo push = {.sType = VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_INFO,
                                    .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                    .layout = pushed.layout,
                                    .descriptorWriteCount = 1,
                                    .pDescriptorWrites = &write};
    GPU_PROC(gpu, vkCmdPushDescriptorSet2)(commands, &push);
    rig_step_bound(commands);

    VkPushDescriptorSetWithTemplateInfo from_template = {
        .sType = VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO,
        .descriptorUpdateTemplate = rig_template(gpu, &pushed, VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS),
        .layout = pushed.layout,
        .pData = &(struct rig_template_data){.range = {work.buffer.handle, 0, RIG_BYTES}}};
    GPU_PROC(gpu, vkCmdPushDescriptorSetWithTemplate2)(commands, &from_template);
    rig_step_bound(commands);
    rig_run(gpu, commands);
    gpu_work_check(&work, 1);
    gpu_close(gpu);
}

TEST(commands_of_vulkan_1_4) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "bound pushed*3");
    EXPECT_EACH(captured, record.memory_bytes, 4 * RIG_BYTES, 2 * RIG_BYTES, 3 * RIG_BYTES, RIG_BYTES);
    assert_int_equal(work_push(&captured->works.items[0]).base, 3 * GPU_WORK_LANES);
    assert_int_equal(work_push(&captured->works.items[1]).base, 0);
    assert_int_equal(captured->notes.count, 0);
}

static void descriptor_write(const struct gpu *gpu, const struct gpu_work *work, const struct gpu_buffer *descriptors) {
    VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
    vkGetPhysicalDeviceProperties2(
        gpu->physical,
        &(VkPhysicalDeviceProperties2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &sizes});
    VkDeviceSize offset;
    GPU_PROC(gpu, vkGetDescriptorSetLayoutBindingOffsetEXT)(gpu->device, work->kernel.set_layout, 0, &offset);
    VkDescriptorAddressInfoEXT range = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT,
                                        .address = rig_address(gpu, &work->buffer),
                                        .range = work->buffer.bytes};
    VkDescriptorGetInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, .type = STORAGE, .data.pStorageBuffer = &range};
    char *place = (char *)descriptors->words + offset;
    GPU_PROC(gpu, vkGetDescriptorEXT)(gpu->device, &info, sizes.storageBufferDescriptorSize, place);
}

/* The set that was bound before must not be taken for the kernel's memory. */
SCENARIO(descriptor_buffers) {
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, .bufferDeviceAddress = VK_TRUE};
    VkPhysicalDeviceDescriptorBufferFeaturesEXT feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
        .pNext = &addresses,
        .descriptorBuffer = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3,
                                                    .extensions = GPU_NAMES(VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME),
                                                    .device_next = &feature});
    struct gpu *gpu = rig.gpu;
    struct gpu_work work = {
        .kernel = rig_kernel_with(gpu, "described", STORAGE, VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT,
                                  VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT),
        .buffer = gpu_buffer_for(gpu, RIG_BYTES, GPU_MEMORY_HOST, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)};
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
    struct gpu_buffer descriptors =
        gpu_buffer_for(gpu, 4096, GPU_MEMORY_HOST, usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    descriptor_write(gpu, &work, &descriptors);

    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_step(commands, &rig.a);
    VkDescriptorBufferBindingInfoEXT binding = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT,
                                                .address = rig_address(gpu, &descriptors),
                                                .usage = usage};
    GPU_PROC(gpu, vkCmdBindDescriptorBuffersEXT)(commands, 1, &binding);
    PFN_vkCmdSetDescriptorBufferOffsetsEXT offsets_set = GPU_PROC(gpu, vkCmdSetDescriptorBufferOffsetsEXT);
    offsets_set(commands, COMPUTE, work.kernel.layout, 0, 1, &(uint32_t){0}, &(VkDeviceSize){0});
    rig_step(commands, &work);
    rig_step(commands, &rig.b);
    rig_run(gpu, commands);
    gpu_work_check(&work, 1);
    rig_close(&rig, 1, 1);
}

TEST(descriptor_buffers) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a described b");
    EXPECT_EACH(captured, record.memory_bytes, RIG_BYTES, CAPTURE_UNKNOWN_BYTES, RIG_BYTES);
}
