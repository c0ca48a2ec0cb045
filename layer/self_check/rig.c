#include "self_check/rig.h"

#include <stdlib.h>

#include "base/clock.h"
#include "self_check.comp.h"

#define PATIENCE_NS NS_PER_S
/* Stamps have a safe fallback, but inside mode is lost for the whole run if its clock cannot be checked. */
#define INSIDE_PATIENCE_NS (10 * NS_PER_S)
/* A failed call leaves its output undefined, and rig_destroy() must not be given that. */
#define CREATED(command, info, object)                                                                                 \
    (RIG_DOES(command(rig->device->handle, info, NULL, &(object))) || ((object) = VK_NULL_HANDLE, false))

static bool make_image(struct check_rig *rig) {
    VkDevice device = rig->device->handle;
    const VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    .imageType = VK_IMAGE_TYPE_2D,
                                    .format = VK_FORMAT_R32_UINT,
                                    .extent = {16, 16, 1},
                                    .mipLevels = 1,
                                    .arrayLayers = 1,
                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_STORAGE_BIT};
    VkMemoryRequirements requirements;
    if (!CREATED(CreateImage, &info, rig->image))
        return false;
    rig->device->vk.GetImageMemoryRequirements(device, rig->image, &requirements);
    rig->image_memory = device_allocate(rig->device, &requirements, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, false);
    return rig->image_memory && RIG_DOES(BindImageMemory(device, rig->image, rig->image_memory, 0));
}

static bool make_descriptors(struct check_rig *rig, VkDeviceSize bound_bytes) {
    VkDevice device = rig->device->handle;
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1,
        &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
    const VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &(VkDescriptorPoolSize){type, 1}};
    if (!CREATED(CreateDescriptorSetLayout, &layout, rig->set_layout) ||
        !CREATED(CreateDescriptorPool, &pool, rig->set_pool))
        return false;
    const VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, rig->set_pool, 1,
                                             &rig->set_layout};
    if (!RIG_DOES(AllocateDescriptorSets(device, &set, &rig->set)))
        return false;
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = rig->set,
                                        .descriptorCount = 1,
                                        .descriptorType = type,
                                        .pBufferInfo = &(VkDescriptorBufferInfo){rig->buffer.handle, 0, bound_bytes}};
    rig->device->vk.UpdateDescriptorSets(device, 1, &write, 0, NULL);
    return true;
}

static const VkPushConstantRange push_range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 3 * sizeof(uint32_t)};

static VkComputePipelineCreateInfo pipeline_info(const struct check_rig *rig, VkShaderModule module) {
    return (VkComputePipelineCreateInfo){.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, NULL, 0,
                                                   VK_SHADER_STAGE_COMPUTE_BIT, module, "main", NULL},
                                         .layout = rig->layout};
}

static bool make_layout(struct check_rig *rig) {
    struct widened_ranges widened;
    const bool is_widened = push_ranges_widen(rig->device, &push_range, 1, &widened);
    const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .setLayoutCount = 1,
                                               .pSetLayouts = &rig->set_layout,
                                               .pushConstantRangeCount = 1,
                                               .pPushConstantRanges = is_widened ? widened.ranges : &push_range};
    return CREATED(CreatePipelineLayout, &layout, rig->layout);
}

bool rig_use_kernel(struct check_rig *rig, const struct rig_kernel *kernel) {
    VkDevice device = rig->device->handle;
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, kernel->bytes,
                                           kernel->words};
    VkShaderModule module;
    if (rig->timed_out || !RIG_DOES(CreateShaderModule(device, &code, NULL, &module)))
        return false;
    rig->device->vk.DestroyPipeline(device, rig->pipeline, NULL);
    const VkSpecializationMapEntry entry = {0, 0, sizeof kernel->constant};
    const VkSpecializationInfo constant = {1, &entry, sizeof kernel->constant, &kernel->constant};
    VkComputePipelineCreateInfo info = pipeline_info(rig, module);
    info.stage.flags = kernel->flags;
    info.stage.pSpecializationInfo = kernel->constant ? &constant : NULL;
    rig->pipeline = VK_NULL_HANDLE;
    const bool made = RIG_DOES(CreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &rig->pipeline));
    rig->device->vk.DestroyShaderModule(device, module, NULL);
    return made;
}

bool rig_make_twin(struct check_rig *rig) {
    const VkComputePipelineCreateInfo info = pipeline_info(rig, VK_NULL_HANDLE);
    struct kernel_source source = {.pipeline = &info,
                                   .module = module_create(rig->device, self_check_comp, sizeof self_check_comp),
                                   .owns_module = true,
                                   .entry_point = info.stage.pName};
    push_ranges_widen(rig->device, &push_range, 1, &source.widened);
    rig->twin = twin_create(rig->device, &source, (const uint32_t[3]){0});
    source_release(&source);
    rig->deadline_ns = clock_now_ns() + INSIDE_PATIENCE_NS;
    rig->grace_ns = 0;
    return rig->twin.handle;
}

struct check_rig *rig_create_empty(struct device *device, const struct queue *queue) {
    struct check_rig *rig = calloc(1, sizeof *rig);
    if (!rig)
        return NULL;
    rig->device = device;
    rig->queue = queue;
    rig->deadline_ns = clock_now_ns() + PATIENCE_NS;
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = RIG_STAMPS};
    if (CREATED(CreateFence, &fence, rig->fence) && CREATED(CreateQueryPool, &queries, rig->queries))
        return rig;
    rig_destroy(rig);
    return NULL;
}

struct check_rig *rig_create_bare(struct device *device, const struct queue *queue, VkDeviceSize buffer_bytes,
                                  VkDeviceSize bound_bytes) {
    struct check_rig *rig = rig_create_empty(device, queue);
    if (!rig)
        return NULL;
    const struct buffer_request buffer = {buffer_bytes,
                                          VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT, 0,
                                          VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
    if (device_make_buffer(device, &buffer, &rig->buffer) && make_descriptors(rig, bound_bytes) && make_layout(rig) &&
        slots_take(device, BLOCK_COPIES, &rig->blocks)) {
        rig->readback = rig->blocks;
        return rig;
    }
    rig_destroy(rig);
    return NULL;
}

struct check_rig *rig_create(struct device *device, const struct queue *queue) {
    /* Larger than a discrete GPU's caches, and still quick on the others. */
    const bool is_discrete = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    const VkDeviceSize copy_bytes = (VkDeviceSize)(is_discrete ? 64 : 4) << 20;
    struct check_rig *rig = rig_create_bare(device, queue, RIG_HALVES_AT + 2 * copy_bytes, RIG_GRID_AT);
    if (!rig)
        return NULL;
    rig->copy_bytes = copy_bytes;
    rig->grace_ns = device->features & FEATURE_INSIDE ? INSIDE_PATIENCE_NS : 0;
    if (make_image(rig) && rig_use_kernel(rig, &(struct rig_kernel){self_check_comp, sizeof self_check_comp, 0, 0})) {
        rig->deadline_ns = clock_now_ns() + PATIENCE_NS;
        if (rig_warm_up(rig))
            return rig;
    }
    rig_destroy(rig);
    return NULL;
}

void rig_destroy(struct check_rig *rig) {
    if (rig->timed_out) { /* still in use, so it must last as long as the device */
        rig->timed_out = false;
        rig->device->stuck_rig = rig;
        return;
    }
    const device_table *vk = &rig->device->vk;
    VkDevice device = rig->device->handle;
    twin_destroy(rig->device, &rig->twin);
    slots_give_back(rig->device, &rig->blocks);
    vk->DestroyCommandPool(device, rig->pool, NULL);
    vk->DestroyFence(device, rig->fence, NULL);
    vk->DestroyQueryPool(device, rig->queries, NULL);
    vk->DestroyPipeline(device, rig->pipeline, NULL);
    vk->DestroyPipelineLayout(device, rig->layout, NULL);
    vk->DestroyDescriptorPool(device, rig->set_pool, NULL);
    vk->DestroyDescriptorSetLayout(device, rig->set_layout, NULL);
    device_destroy_buffer(rig->device, &rig->buffer);
    vk->DestroyImage(device, rig->image, NULL);
    vk->FreeMemory(device, rig->image_memory, NULL);
    free(rig);
}
