/* memory_bytes, for every kind of resource, and where it cannot be known. */
#include "pattern.h"

#include "address.comp.h"
#include "resources.comp.h"

enum {
    BUFFER_BYTES = 16 * RIG_BYTES
};

static VkDescriptorSetLayout layout_create(struct gpu *gpu, const VkDescriptorSetLayoutCreateInfo *info) {
    VkDescriptorSetLayout layout;
    GPU_CHECK(vkCreateDescriptorSetLayout(gpu->device, info, NULL, &layout));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, (uint64_t)layout);
    return layout;
}

/* An array of two storage buffers, a uniform buffer, and a storage buffer that the shader does not declare. */
static VkDescriptorSet buffers_set(struct gpu *gpu, VkBuffer buffer, VkDescriptorSetLayout *layout) {
    const VkDescriptorSetLayoutBinding bindings[] = {
        {2, STORAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
        {0, STORAGE, 2, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
        {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
    };
    *layout = layout_create(
        gpu, &(VkDescriptorSetLayoutCreateInfo){.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .bindingCount = COUNT_OF(bindings),
                                                .pBindings = bindings});
    VkDescriptorSet set = gpu_set_empty(gpu, *layout, 0);
    VkWriteDescriptorSet array = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .descriptorCount = 2,
                                  .descriptorType = STORAGE,
                                  .pBufferInfo = (VkDescriptorBufferInfo[]){{buffer, 0, 4}, {buffer, RIG_BYTES, 8}}};
    vkUpdateDescriptorSets(gpu->device, 1, &array, 0, NULL);
    gpu_set_write(gpu, set, 1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, (VkDescriptorBufferInfo){buffer, 2 * RIG_BYTES, 16});
    gpu_set_write(gpu, set, 2, STORAGE,
                  (VkDescriptorBufferInfo){gpu_buffer(gpu, 1 << 20, GPU_MEMORY_DEVICE).handle, 0, VK_WHOLE_SIZE});
    return set;
}

/* A texel buffer and an image. */
static VkDescriptorSet views_set(struct gpu *gpu, VkBuffer buffer, VkImageView image, VkDescriptorSetLayout *layout) {
    const VkDescriptorType types[] = {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    *layout = gpu_set_layout(gpu, 0, COUNT_OF(types), types);
    VkDescriptorSet set = gpu_set_empty(gpu, *layout, 0);
    VkBufferViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                   .buffer = buffer,
                                   .format = VK_FORMAT_R32_UINT,
                                   .offset = BUFFER_BYTES - RIG_BYTES,
                                   .range = VK_WHOLE_SIZE};
    VkBufferView texels;
    GPU_CHECK(vkCreateBufferView(gpu->device, &info, NULL, &texels));
    gpu_own(gpu, VK_OBJECT_TYPE_BUFFER_VIEW, (uint64_t)texels);
    for (uint32_t i = 0; i < COUNT_OF(types); i++) {
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = types[i],
                                      .pImageInfo = &(VkDescriptorImageInfo){NULL, image, VK_IMAGE_LAYOUT_GENERAL},
                                      .pTexelBufferView = &texels};
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
    return set;
}

SCENARIO(every_kind_of_resource) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_buffer buffer =
        gpu_buffer_for(gpu, BUFFER_BYTES, GPU_MEMORY_HOST, VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT);
    buffer.words[2 * GPU_WORK_LANES] = 40;
    struct rig_image image = rig_image(gpu, VK_IMAGE_USAGE_STORAGE_BIT, 1);
    scenario_tell("image memory", (int64_t)image.memory_bytes);
    VkDescriptorSetLayout layouts[2];
    const VkDescriptorSet sets[] = {buffers_set(gpu, buffer.handle, &layouts[0]),
                                    views_set(gpu, buffer.handle, image.view, &layouts[1])};
    struct gpu_kernel kernel = gpu_kernel(
        gpu, &(struct gpu_kernel_options){GPU_CODE(resources_comp), .layout = gpu_pipeline_layout(gpu, 2, layouts, 0)});
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_image_prepare(commands, &image);
    vkCmdBindDescriptorSets(commands, COMPUTE, kernel.layout, 1, 1, &sets[1], 0, NULL);
    gpu_bind(commands, &kernel, sets[0], NULL);
    rig_step_bound(commands);
    rig_run(gpu, commands);
    REQUIRE(buffer.words[GPU_WORK_LANES] == 41 && buffer.words[15 * GPU_WORK_LANES] == 42);
    gpu_close(gpu);
}

/* An image counts for at least its texels, and at most its memory. */
TEST(every_kind_of_resource) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    assert_int_equal(run->captured.works.count, 1);
    const struct capture_work *work = &run->captured.works.items[0].record;
    assert_in_range(work->memory_bytes - (4 + 8 + 16 + RIG_BYTES), RIG_IMAGE_BYTES, scenario_told(run, "image memory"));
    assert_int_equal(work->push_bytes, 0);
}

SCENARIO(device_addresses) {
    VkPhysicalDeviceBufferDeviceAddressFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, .bufferDeviceAddress = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){.device_next = &feature});
    struct gpu_buffer input = gpu_buffer_for(rig.gpu, 16, GPU_MEMORY_HOST, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    struct gpu_buffer output = gpu_buffer(rig.gpu, 16, GPU_MEMORY_HOST);
    input.words[0] = 41;
    VkDeviceAddress address = rig_address(rig.gpu, &input);
    struct gpu_kernel kernel = gpu_kernel(
        rig.gpu, &(struct gpu_kernel_options){GPU_CODE(address_comp), .buffer_count = 1, .push_bytes = sizeof address});
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    gpu_bind(commands, &kernel, gpu_set(rig.gpu, &kernel, &output), &address);
    rig_step_bound(commands);
    rig_step(commands, &rig.a);
    rig_run(rig.gpu, commands);
    REQUIRE(output.words[0] == 42);
    rig_close(&rig, 1, 0);
}

TEST(device_addresses) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, CAPTURE_UNKNOWN_BYTES, RIG_BYTES);
}

SCENARIO(updated_after_the_bind) {
    VkPhysicalDeviceDescriptorIndexingFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES,
        .descriptorBindingStorageBufferUpdateAfterBind = VK_TRUE};
    struct gpu *gpu = gpu_open(&(struct gpu_options){.device_next = &feature});
    VkDescriptorSetLayoutBindingFlagsCreateInfo late = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
        .bindingCount = 1,
        .pBindingFlags = &(VkDescriptorBindingFlags){VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT}};
    VkDescriptorSetLayout layout = layout_create(
        gpu, &(VkDescriptorSetLayoutCreateInfo){
                 .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                 .pNext = &late,
                 .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT,
                 .bindingCount = 1,
                 .pBindings = &(VkDescriptorSetLayoutBinding){0, STORAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}});
    struct gpu_work work = {
        .kernel = rig_kernel_on(gpu, "a", gpu_pipeline_layout(gpu, 1, &layout, sizeof(struct gpu_work_push)), 0),
        .buffer = gpu_buffer(gpu, BUFFER_BYTES, GPU_MEMORY_HOST),
        .set = gpu_set_empty(gpu, layout, VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT)};
    gpu_set_write(gpu, work.set, 0, STORAGE, (VkDescriptorBufferInfo){work.buffer.handle, 0, RIG_BYTES});
    VkCommandBuffer commands = rig_primary(gpu, &work, 0);
    gpu_set_write(gpu, work.set, 0, STORAGE, (VkDescriptorBufferInfo){work.buffer.handle, RIG_BYTES, VK_WHOLE_SIZE});
    rig_submit(gpu, 1, &commands);
    gpu_idle(gpu);
    REQUIRE(work.buffer.words[GPU_WORK_LANES] == gpu_work_result(1));
    gpu_close(gpu);
}

TEST(updated_after_the_bind) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, CAPTURE_UNKNOWN_BYTES);
}
