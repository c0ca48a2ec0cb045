#include "self_check/rig.h"

#include <stdlib.h>

#include "base/clock.h"
#include "measure/boundary.h"
#include "self_check.comp.h"

#define PATIENCE_NS NS_PER_S
#define MADE(call) (rig->device->vk.call == VK_SUCCESS)
/* A failed call leaves its output undefined, and rig_destroy() must not be given that. */
#define CREATED(command, info, object)                                                                                 \
    (MADE(command(rig->device->handle, info, NULL, &(object))) || ((object) = VK_NULL_HANDLE, false))

/* The buffer holds the kernel's counters, an indirect grid, and the two halves of a copy. */
enum {
    GRID_AT = 256,
    HALVES_AT = 512
};

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static bool make_buffer(struct check_rig *rig, VkDeviceSize bytes) {
    VkDevice device = rig->device->handle;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = bytes,
                                     .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryRequirements requirements;
    if (!CREATED(CreateBuffer, &info, rig->buffer))
        return false;
    rig->device->vk.GetBufferMemoryRequirements(device, rig->buffer, &requirements);
    rig->buffer_memory = device_allocate(rig->device, &requirements, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, false);
    return rig->buffer_memory && MADE(BindBufferMemory(device, rig->buffer, rig->buffer_memory, 0));
}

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
    return rig->image_memory && MADE(BindImageMemory(device, rig->image, rig->image_memory, 0));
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
    if (!MADE(AllocateDescriptorSets(device, &set, &rig->set)))
        return false;
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = rig->set,
                                        .descriptorCount = 1,
                                        .descriptorType = type,
                                        .pBufferInfo = &(VkDescriptorBufferInfo){rig->buffer, 0, bound_bytes}};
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
    struct stretched_ranges stretched;
    const bool is_stretched = push_ranges_stretch(rig->device, &push_range, 1, &stretched);
    const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .setLayoutCount = 1,
                                               .pSetLayouts = &rig->set_layout,
                                               .pushConstantRangeCount = 1,
                                               .pPushConstantRanges = is_stretched ? stretched.ranges : &push_range};
    return CREATED(CreatePipelineLayout, &layout, rig->layout);
}

bool rig_use_kernel(struct check_rig *rig, const struct rig_kernel *kernel) {
    VkDevice device = rig->device->handle;
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, kernel->bytes,
                                           kernel->words};
    VkShaderModule module;
    if (rig->timed_out || !MADE(CreateShaderModule(device, &code, NULL, &module)))
        return false;
    rig->device->vk.DestroyPipeline(device, rig->pipeline, NULL);
    const VkSpecializationMapEntry entry = {0, 0, sizeof kernel->constant};
    const VkSpecializationInfo constant = {1, &entry, sizeof kernel->constant, &kernel->constant};
    VkComputePipelineCreateInfo info = pipeline_info(rig, module);
    info.stage.flags = kernel->flags;
    info.stage.pSpecializationInfo = kernel->constant ? &constant : NULL;
    rig->pipeline = VK_NULL_HANDLE;
    const bool made = MADE(CreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &rig->pipeline));
    rig->device->vk.DestroyShaderModule(device, module, NULL);
    return made;
}

bool rig_make_twin(struct check_rig *rig) {
    const VkComputePipelineCreateInfo info = pipeline_info(rig, VK_NULL_HANDLE);
    struct kernel_source source = {.pipeline = &info,
                                   .module = module_create(rig->device, self_check_comp, sizeof self_check_comp),
                                   .owns_module = true,
                                   .entry_point = info.stage.pName};
    push_ranges_stretch(rig->device, &push_range, 1, &source.stretched);
    rig->twin = twin_create(rig->device, &source, (const uint32_t[3]){0});
    source_release(&source);
    rig->deadline_ns = clock_now_ns() + PATIENCE_NS;
    return rig->twin.handle;
}

static bool make_commands(struct check_rig *rig) {
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = RIG_STAMPS};
    return CREATED(CreateFence, &fence, rig->fence) && CREATED(CreateQueryPool, &queries, rig->queries);
}

static VkImageMemoryBarrier image_barrier(const struct check_rig *rig, VkImageLayout from, VkAccessFlags source) {
    return (VkImageMemoryBarrier){.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                  .srcAccessMask = source,
                                  .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
                                  .oldLayout = from,
                                  .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                  .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .image = rig->image,
                                  .subresourceRange = whole_image};
}

/* Also pays for whatever a driver does on first use: compiling, paging memory in, waking the GPU. */
static bool initialise(struct check_rig *rig) {
    if (!rig_begin(rig))
        return false;
    const device_table *vk = &rig->device->vk;
    const VkImageMemoryBarrier image = image_barrier(rig, VK_IMAGE_LAYOUT_UNDEFINED, 0);
    const VkMemoryBarrier grid = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vk->CmdUpdateBuffer(rig->commands, rig->buffer, GRID_AT, sizeof(VkDispatchIndirectCommand),
                        &(VkDispatchIndirectCommand){1, 1, 1});
    rig_copy(rig);
    vk->CmdPipelineBarrier(rig->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                           &grid, 0, NULL, 1, &image);
    rig_dispatch(rig, 1, 1, 0);
    rig_stamp(rig, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    return rig_run(rig);
}

struct check_rig *rig_create_empty(struct device *device, const struct queue *queue) {
    struct check_rig *rig = calloc(1, sizeof *rig);
    if (!rig)
        return NULL;
    rig->device = device;
    rig->queue = queue;
    rig->deadline_ns = clock_now_ns() + PATIENCE_NS;
    if (make_commands(rig))
        return rig;
    rig_destroy(rig);
    return NULL;
}

struct check_rig *rig_create_bare(struct device *device, const struct queue *queue, VkDeviceSize buffer_bytes,
                                  VkDeviceSize bound_bytes) {
    struct check_rig *rig = rig_create_empty(device, queue);
    if (!rig)
        return NULL;
    if (make_buffer(rig, buffer_bytes) && make_descriptors(rig, bound_bytes) && make_layout(rig) &&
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
    struct check_rig *rig = rig_create_bare(device, queue, HALVES_AT + 2 * copy_bytes, GRID_AT);
    if (!rig)
        return NULL;
    rig->copy_bytes = copy_bytes;
    if (make_image(rig) && rig_use_kernel(rig, &(struct rig_kernel){self_check_comp, sizeof self_check_comp, 0, 0})) {
        rig->deadline_ns = clock_now_ns() + PATIENCE_NS;
        if (initialise(rig))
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
    vk->DestroyBuffer(device, rig->buffer, NULL);
    vk->DestroyImage(device, rig->image, NULL);
    vk->FreeMemory(device, rig->buffer_memory, NULL);
    vk->FreeMemory(device, rig->image_memory, NULL);
    free(rig);
}

static bool begin_buffer(struct check_rig *rig) {
    const device_table *vk = &rig->device->vk;
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    VkCommandBuffer *buffer = &rig->buffers[rig->buffer_count++];
    if (!*buffer)
        *buffer = device_own_commands(rig->device, rig->queue->family->index, &rig->pool);
    rig->commands = *buffer;
    if (!rig->commands || !MADE(BeginCommandBuffer(rig->commands, &info)))
        return false;
    if (rig->pipeline) {
        vk->CmdBindPipeline(rig->commands, VK_PIPELINE_BIND_POINT_COMPUTE, rig->pipeline);
        vk->CmdBindDescriptorSets(rig->commands, VK_PIPELINE_BIND_POINT_COMPUTE, rig->layout, 0, 1, &rig->set, 0, NULL);
    }
    return true;
}

bool rig_begin(struct check_rig *rig) {
    if (rig->timed_out || clock_now_ns() > rig->deadline_ns)
        return false;
    rig->stamp_count = rig->buffer_count = 0;
    if (!begin_buffer(rig))
        return false;
    rig->device->vk.CmdResetQueryPool(rig->commands, rig->queries, 0, rig->pipeline ? RIG_STAMPS : 1);
    return true;
}

bool rig_next_buffer(struct check_rig *rig) {
    return MADE(EndCommandBuffer(rig->commands)) && begin_buffer(rig);
}

void rig_dispatch(struct check_rig *rig, uint32_t groups, uint32_t rounds, uint32_t link) {
    const device_table *vk = &rig->device->vk;
    const uint32_t push[] = {0, rounds, link};
    vk->CmdPushConstants(rig->commands, rig->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, push);
    if (groups)
        vk->CmdDispatch(rig->commands, groups, 1, 1);
    else
        vk->CmdDispatchIndirect(rig->commands, rig->buffer, GRID_AT);
}

void rig_copy(struct check_rig *rig) {
    rig->device->vk.CmdCopyBuffer(rig->commands, rig->buffer, rig->buffer, 1,
                                  &(VkBufferCopy){HALVES_AT, HALVES_AT + rig->copy_bytes, rig->copy_bytes});
}

void rig_barrier(struct check_rig *rig, uint32_t trait) {
    const bool copies = trait == TRAIT_COPY;
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | (copies ? VK_PIPELINE_STAGE_TRANSFER_BIT : 0);
    const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | (copies ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
    const VkAccessFlags uses = writes | VK_ACCESS_SHADER_READ_BIT | (copies ? VK_ACCESS_TRANSFER_READ_BIT : 0);
    if (trait == TRAIT_SYNCHRONIZATION2) {
        const VkMemoryBarrier2 memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, NULL, stages, writes, stages, uses};
        rig->device->vk.CmdPipelineBarrier2(rig->commands,
                                            &(VkDependencyInfo){.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                                                .memoryBarrierCount = 1,
                                                                .pMemoryBarriers = &memory});
        return;
    }
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, writes, uses};
    const VkBufferMemoryBarrier buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                          .srcAccessMask = writes,
                                          .dstAccessMask = uses,
                                          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .buffer = rig->buffer,
                                          .size = GRID_AT};
    const VkImageMemoryBarrier image = image_barrier(rig, VK_IMAGE_LAYOUT_GENERAL, writes);
    const bool is_memory = !(trait & (TRAIT_EXECUTION_BARRIER | TRAIT_BUFFER_BARRIER | TRAIT_IMAGE_BARRIER));
    rig->device->vk.CmdPipelineBarrier(rig->commands, stages, stages, 0, is_memory, &memory,
                                       trait == TRAIT_BUFFER_BARRIER, &buffer, trait == TRAIT_IMAGE_BARRIER, &image);
}

void rig_full_barrier(struct check_rig *rig) {
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                    VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    rig->device->vk.CmdPipelineBarrier(rig->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory,
                                       0, NULL, 0, NULL);
}

void rig_clear_links(struct check_rig *rig) {
    rig->device->vk.CmdFillBuffer(rig->commands, rig->buffer, 0, RIG_LINKS * sizeof(uint32_t), 0);
    rig_full_barrier(rig);
}

void rig_save_links(struct check_rig *rig) {
    const struct block *block = rig->readback;
    rig_full_barrier(rig);
    rig->device->vk.CmdCopyBuffer(rig->commands, rig->buffer, block->buffer, 1,
                                  &(VkBufferCopy){0, block->first * sizeof(uint64_t), RIG_LINKS * sizeof(uint32_t)});
    rig_full_barrier(rig);
}

uint32_t rig_link(const struct check_rig *rig, uint32_t link) {
    uint32_t links[RIG_LINKS];
    memcpy(links, rig->readback->mapped + rig->readback->first, sizeof links);
    return links[link];
}

void rig_dispatch_twin(struct check_rig *rig, uint32_t groups, uint32_t rounds, VkDeviceAddress slot) {
    rig->device->vk.CmdBindPipeline(rig->commands, VK_PIPELINE_BIND_POINT_COMPUTE, (VkPipeline)rig->twin.handle);
    rig->device->vk.CmdPushConstants(rig->commands, rig->twin.layout, rig->twin.address_stages,
                                     push_address_offset(rig->device), sizeof slot, &slot);
    rig_dispatch(rig, groups, rounds, 0);
}

uint32_t rig_stamp(struct check_rig *rig, VkPipelineStageFlagBits stage) {
    rig->device->vk.CmdWriteTimestamp(rig->commands, stage, rig->queries, rig->stamp_count);
    return rig->stamp_count++;
}

bool rig_run(struct check_rig *rig) {
    VkDevice device = rig->device->handle;
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = rig->buffer_count,
                               .pCommandBuffers = rig->buffers};
    if (!MADE(EndCommandBuffer(rig->commands)) || !MADE(QueueSubmit(rig->queue->handle, 1, &info, rig->fence)))
        return false;
    const int64_t left_ns = rig->deadline_ns - clock_now_ns();
    const VkResult result = rig->device->vk.WaitForFences(device, 1, &rig->fence, VK_TRUE, left_ns > 0 ? left_ns : 0);
    rig->timed_out = result == VK_TIMEOUT;
    return result == VK_SUCCESS && MADE(ResetFences(device, 1, &rig->fence)) &&
           MADE(GetQueryPoolResults(device, rig->queries, 0, rig->stamp_count, sizeof rig->stamps, rig->stamps,
                                    sizeof *rig->stamps, VK_QUERY_RESULT_64_BIT));
}

double rig_elapsed_ns(const struct check_rig *rig, uint32_t from, uint32_t to) {
    const uint64_t mask = family_tick_mask(rig->queue->family);
    const uint64_t ticks = (rig->stamps[to] - rig->stamps[from]) & mask;
    return ticks > mask / 2 ? -1 : (double)ticks * rig->device->record.tick_ns;
}
