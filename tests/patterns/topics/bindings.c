/* memory_bytes, for every way to write and bind a descriptor that Vulkan 1.3 has. */
#include "pattern.h"

enum {
    BUFFER_BYTES = 16 * RIG_BYTES
};

static const struct gpu_work_push one_round = {.rounds = 1};

/* The work shader on one binding of the given type, and a buffer with room for many ranges. */
static struct gpu_work work_with(struct gpu *gpu, VkDescriptorType type, VkDescriptorSetLayoutCreateFlags flags) {
    return (struct gpu_work){.kernel = rig_kernel_with(gpu, "a", type, flags, 0),
                             .buffer = gpu_buffer(gpu, BUFFER_BYTES, GPU_MEMORY_HOST)};
}

/* Block `index` of RIG_BYTES has had that many rounds. */
static void block_check(const struct gpu_work *work, size_t index, uint32_t rounds) {
    REQUIRE(work->buffer.words[index * GPU_WORK_LANES] == gpu_work_result(rounds));
}

SCENARIO(ranges_copies_and_rewrites) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = work_with(gpu, STORAGE, 0);
    const VkDescriptorBufferInfo ranges[] = {{work.buffer.handle, 0, VK_WHOLE_SIZE},
                                             {work.buffer.handle, RIG_BYTES, VK_WHOLE_SIZE},
                                             {work.buffer.handle, 2 * RIG_BYTES, 3 * RIG_BYTES}};
    VkDescriptorSet written = work.set = gpu_set_empty(gpu, work.kernel.set_layout, 0);
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        gpu_set_write(gpu, written, 0, STORAGE, ranges[i]);
        rig_run_step(gpu, &work);
    }
    work.set = gpu_set_empty(gpu, work.kernel.set_layout, 0);
    VkCopyDescriptorSet copy = {
        .sType = VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, .srcSet = written, .dstSet = work.set, .descriptorCount = 1};
    vkUpdateDescriptorSets(gpu->device, 0, NULL, 1, &copy);
    gpu_set_write(gpu, written, 0, STORAGE, ranges[0]);
    rig_run_step(gpu, &work);
    block_check(&work, 1, 1);
    block_check(&work, 2, 2);
    gpu_close(gpu);
}

TEST(ranges_copies_and_rewrites) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, BUFFER_BYTES, BUFFER_BYTES - RIG_BYTES, 3 * RIG_BYTES, 3 * RIG_BYTES);
}

/* Sets stay bound when the pipeline changes, and the handles of sets and buffers come back with other contents. */
SCENARIO(handles_with_a_new_meaning) {
    struct rig rig = rig_open(NULL);
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){STORAGE, 1}};
    VkDescriptorSetAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &rig.a.kernel.set_layout};
    GPU_CHECK(vkCreateDescriptorPool(rig.gpu->device, &pool, NULL, &one.descriptorPool));
    gpu_own(rig.gpu, VK_OBJECT_TYPE_DESCRIPTOR_POOL, (uint64_t)one.descriptorPool);
    for (VkDeviceSize turn = 1; turn <= 3; turn++) {
        struct gpu_work work = {rig.a.kernel, gpu_buffer(rig.gpu, turn * RIG_BYTES, GPU_MEMORY_HOST), VK_NULL_HANDLE};
        GPU_CHECK(vkAllocateDescriptorSets(rig.gpu->device, &one, &work.set));
        gpu_set_write(rig.gpu, work.set, 0, STORAGE, (VkDescriptorBufferInfo){work.buffer.handle, 0, VK_WHOLE_SIZE});
        VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
        rig_step(commands, &work);
        gpu_bind(commands, &rig.b.kernel, VK_NULL_HANDLE, NULL);
        rig_step_bound(commands);
        rig_run(rig.gpu, commands);
        block_check(&work, 0, 2);
        GPU_CHECK(turn % 2 ? vkFreeDescriptorSets(rig.gpu->device, one.descriptorPool, 1, &work.set)
                           : vkResetDescriptorPool(rig.gpu->device, one.descriptorPool, 0));
        gpu_destroy(rig.gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)work.buffer.handle);
    }
    rig_close(&rig, 0, 0);
}

TEST(handles_with_a_new_meaning) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, RIG_BYTES, RIG_BYTES, 2 * RIG_BYTES, 2 * RIG_BYTES, 3 * RIG_BYTES,
                3 * RIG_BYTES);
}

SCENARIO(dynamic_offsets) {
    struct gpu *gpu = gpu_open(NULL);
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    struct gpu_work work = work_with(gpu, type, 0);
    VkDescriptorSet set = gpu_set_empty(gpu, work.kernel.set_layout, 0);
    gpu_set_write(gpu, set, 0, type, (VkDescriptorBufferInfo){work.buffer.handle, 0, 2 * RIG_BYTES});
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_bind(commands, &work.kernel, VK_NULL_HANDLE, &one_round);
    for (uint32_t offset = 0; offset <= 4 * RIG_BYTES; offset += 4 * RIG_BYTES) {
        vkCmdBindDescriptorSets(commands, COMPUTE, work.kernel.layout, 0, 1, &set, 1, &offset);
        rig_step_bound(commands);
    }
    rig_run(gpu, commands);
    block_check(&work, 0, 1);
    block_check(&work, 4, 1);
    gpu_close(gpu);
}

TEST(dynamic_offsets) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, 2 * RIG_BYTES, 2 * RIG_BYTES);
}

SCENARIO(update_template) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = work_with(gpu, STORAGE, 0);
    work.set = gpu_set_empty(gpu, work.kernel.set_layout, 0);
    vkUpdateDescriptorSetWithTemplate(
        gpu->device, work.set, rig_template(gpu, &work.kernel, VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET),
        &(struct rig_template_data){.range = {work.buffer.handle, 6 * RIG_BYTES, VK_WHOLE_SIZE}});
    rig_run_step(gpu, &work);
    block_check(&work, 6, 1);
    gpu_close(gpu);
}

TEST(update_template) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, BUFFER_BYTES - 6 * RIG_BYTES);
}

SCENARIO(push_descriptors) {
    struct rig rig = rig_open(&(struct gpu_options){.extensions = GPU_NAMES(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)});
    struct gpu *gpu = rig.gpu;
    struct gpu_work work = work_with(gpu, STORAGE, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_step(commands, &rig.b);
    gpu_bind(commands, &work.kernel, VK_NULL_HANDLE, &one_round);
    for (VkDeviceSize blocks = 2; blocks <= 3; blocks++) {
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .descriptorCount = 1,
                                      .descriptorType = STORAGE,
                                      .pBufferInfo =
                                          &(VkDescriptorBufferInfo){work.buffer.handle, 0, blocks * RIG_BYTES}};
        GPU_PROC(gpu, vkCmdPushDescriptorSetKHR)(commands, COMPUTE, work.kernel.layout, 0, 1, &write);
        rig_step_bound(commands);
    }
    VkDescriptorUpdateTemplate pusher =
        rig_template(gpu, &work.kernel, VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR);
    struct rig_template_data data = {.range = {work.buffer.handle, 0, 5 * RIG_BYTES}};
    GPU_PROC(gpu, vkCmdPushDescriptorSetWithTemplateKHR)(commands, pusher, work.kernel.layout, 0, &data);
    rig_step_bound(commands);
    rig_step(commands, &rig.b);
    rig_run(gpu, commands);
    block_check(&work, 0, 3);
    rig_close(&rig, 0, 2);
}

TEST(push_descriptors) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, RIG_BYTES, 2 * RIG_BYTES, 3 * RIG_BYTES, 5 * RIG_BYTES, RIG_BYTES);
}
