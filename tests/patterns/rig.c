#include "rig.h"

#include "idle.comp.h"

struct rig rig_open(const struct gpu_options *options) {
    struct rig rig = {.gpu = gpu_open(options)};
    rig.a = gpu_work(rig.gpu, "a", 1);
    rig.b = gpu_work(rig.gpu, "b", 1);
    return rig;
}

void rig_close(const struct rig *rig, uint64_t a_rounds, uint64_t b_rounds) {
    gpu_work_check(&rig->a, a_rounds);
    gpu_work_check(&rig->b, b_rounds);
    gpu_close(rig->gpu);
}

void rig_step_bound(VkCommandBuffer commands) {
    vkCmdDispatch(commands, 1, 1, 1);
    gpu_barrier(commands);
}

void rig_step(VkCommandBuffer commands, const struct gpu_work *work) {
    gpu_work_bind(commands, work, 1);
    rig_step_bound(commands);
}

void rig_end(VkCommandBuffer commands) {
    gpu_barrier_all(commands);
    gpu_end(commands);
}

void rig_run(const struct gpu *gpu, VkCommandBuffer commands) {
    gpu_barrier_all(commands);
    gpu_run(gpu, commands);
}

void rig_record(VkCommandBuffer commands, const struct gpu_work *work, VkCommandBufferUsageFlags usage) {
    gpu_begin(commands, usage);
    rig_step(commands, work);
    rig_end(commands);
}

VkCommandBuffer rig_primary(const struct gpu *gpu, const struct gpu_work *work, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    rig_record(commands, work, usage);
    return commands;
}

VkCommandBuffer rig_secondary(const struct gpu *gpu, const struct gpu_work *work, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    rig_record(commands, work, usage);
    return commands;
}

void rig_run_step(const struct gpu *gpu, const struct gpu_work *work) {
    gpu_submit(gpu, &(struct gpu_batch){.commands = rig_primary(gpu, work, 0)});
    gpu_idle(gpu);
}

void rig_submit(const struct gpu *gpu, uint32_t count, const VkCommandBuffer *buffers) {
    VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count, .pCommandBuffers = buffers};
    GPU_CHECK(vkQueueSubmit(gpu->queues[0].handle, 1, &batch, VK_NULL_HANDLE));
}

struct gpu_kernel rig_idle_kernel(struct gpu *gpu, const char *name, uint32_t variant) {
    return gpu_kernel(gpu, &(struct gpu_kernel_options){.name = name,
                                                        GPU_CODE(idle_comp),
                                                        .push_bytes = sizeof(struct gpu_work_push),
                                                        .constant_count = 1,
                                                        .constants = &variant,
                                                        .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT});
}

struct gpu_kernel rig_kernel_on(struct gpu *gpu, const char *name, VkPipelineLayout layout,
                                VkPipelineCreateFlags flags) {
    return gpu_kernel(gpu, &(struct gpu_kernel_options){.name = name,
                                                        .code = gpu_work_code,
                                                        .code_bytes = gpu_work_code_bytes,
                                                        .push_bytes = sizeof(struct gpu_work_push),
                                                        .layout = layout,
                                                        .flags = flags});
}

struct gpu_kernel rig_kernel_with(struct gpu *gpu, const char *name, VkDescriptorType type,
                                  VkDescriptorSetLayoutCreateFlags set_flags, VkPipelineCreateFlags flags) {
    VkDescriptorSetLayout set_layout = gpu_set_layout(gpu, set_flags, 1, &type);
    struct gpu_kernel kernel =
        rig_kernel_on(gpu, name, gpu_pipeline_layout(gpu, 1, &set_layout, sizeof(struct gpu_work_push)), flags);
    kernel.set_layout = set_layout;
    return kernel;
}

VkDescriptorUpdateTemplate rig_template(struct gpu *gpu, const struct gpu_kernel *kernel,
                                        VkDescriptorUpdateTemplateType type) {
    VkDescriptorUpdateTemplateEntry entry = {
        .descriptorCount = 1, .descriptorType = STORAGE, .offset = offsetof(struct rig_template_data, range)};
    VkDescriptorUpdateTemplateCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                                 .descriptorUpdateEntryCount = 1,
                                                 .pDescriptorUpdateEntries = &entry,
                                                 .templateType = type,
                                                 .descriptorSetLayout = kernel->set_layout,
                                                 .pipelineBindPoint = COMPUTE,
                                                 .pipelineLayout = kernel->layout};
    VkDescriptorUpdateTemplate made;
    GPU_CHECK(vkCreateDescriptorUpdateTemplate(gpu->device, &info, NULL, &made));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE, (uint64_t)made);
    return made;
}

VkQueryPool rig_query_pool(struct gpu *gpu, VkQueryType type, uint32_t count) {
    VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = type, .queryCount = count};
    if (type == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        info.pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
    VkQueryPool pool;
    GPU_CHECK(vkCreateQueryPool(gpu->device, &info, NULL, &pool));
    gpu_own(gpu, VK_OBJECT_TYPE_QUERY_POOL, (uint64_t)pool);
    return pool;
}

VkDeviceAddress rig_address(const struct gpu *gpu, const struct gpu_buffer *buffer) {
    VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer->handle};
    return vkGetBufferDeviceAddress(gpu->device, &info);
}

struct rig_image rig_image(struct gpu *gpu, VkImageUsageFlags usage, uint32_t layers) {
    struct rig_image image;
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = RIG_IMAGE_FORMAT,
                              .extent = {RIG_IMAGE_SIDE, RIG_IMAGE_SIDE, 1},
                              .mipLevels = 1,
                              .arrayLayers = layers,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    GPU_CHECK(vkCreateImage(gpu->device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.handle, &needs);
    image.memory_bytes = needs.size;
    GPU_CHECK(vkBindImageMemory(gpu->device, image.handle, gpu_allocate(gpu, needs, GPU_MEMORY_DEVICE, NULL), 0));
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)image.handle);

    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = image.handle,
                                  .viewType = layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
                                  .format = RIG_IMAGE_FORMAT,
                                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers}};
    GPU_CHECK(vkCreateImageView(gpu->device, &view, NULL, &image.view));
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE_VIEW, (uint64_t)image.view);
    return image;
}

void rig_image_move(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS},
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
}

void rig_image_prepare(VkCommandBuffer commands, const struct rig_image *image) {
    rig_image_move(commands, image->handle, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
}

VkBufferImageCopy rig_image_region(uint32_t layers) {
    return (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, layers},
                               .imageExtent = {RIG_IMAGE_SIDE, RIG_IMAGE_SIDE, 1}};
}
