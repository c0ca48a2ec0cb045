#include "rig.h"

#include <string.h>

#define ORDERED_STAGES                                                                                                 \
    (VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)

enum {
    COPY_BYTES = 48 << 20
};

static const struct {
    const char *name;
    uint32_t workgroups, rounds;
} kernels[PIECE_KERNEL_COUNT] = {
    [PIECE_SHORT] = {"short", 1, 100},
    [PIECE_LONG] = {"long", 16, 2000},
    [PIECE_WIDE] = {"wide", 20 * MOCK_WIDTH, 500},
    [PIECE_INDIRECT] = {"indirect", 8, 900},
    [PIECE_SLOW] = {"slow", 1, 500000},
};

int64_t piece_ns(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (strcmp(name, kernels[i].name) == 0)
            return mock_dispatch_ns(kernels[i].workgroups, kernels[i].rounds);
    assert_string_equal(name, "copy");
    return mock_copy_ns(COPY_BYTES, MOCK_COPY_BYTES_PER_NS);
}

uint32_t piece_rounds(enum piece piece) {
    return kernels[piece].rounds;
}

struct rig rig_open(const struct gpu_options *options, const char *words) {
    struct gpu *gpu = gpu_open(options);
    mock_script(gpu, words);
    struct rig rig = {.gpu = gpu,
                      .grid = gpu_buffer(gpu, sizeof(VkDispatchIndirectCommand), GPU_MEMORY_HOST),
                      .source = gpu_buffer(gpu, COPY_BYTES, GPU_MEMORY_DEVICE),
                      .target = gpu_buffer(gpu, COPY_BYTES, GPU_MEMORY_DEVICE)};
    *(VkDispatchIndirectCommand *)rig.grid.words =
        (VkDispatchIndirectCommand){kernels[PIECE_INDIRECT].workgroups, 1, 1};
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        rig.kernels[i] = gpu_work(gpu, kernels[i].name, kernels[i].workgroups);
    return rig;
}

VkCommandBuffer rig_commands(const struct rig *rig, uint32_t queue, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = gpu_commands_in(rig->gpu, rig->gpu->queues[queue].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin(commands, usage);
    return commands;
}

void rig_record(const struct rig *rig, VkCommandBuffer commands, enum piece piece) {
    if (piece == PIECE_COPY) {
        gpu_copy(commands, &rig->source, &rig->target);
        return;
    }
    gpu_work_bind(commands, &rig->kernels[piece], kernels[piece].rounds);
    if (piece == PIECE_INDIRECT)
        vkCmdDispatchIndirect(commands, rig->grid.handle, 0);
    else
        vkCmdDispatch(commands, kernels[piece].workgroups, 1, 1);
}

static VkImage image_create(struct gpu *gpu) {
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = VK_FORMAT_R32_UINT,
                              .extent = {1, 1, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_STORAGE_BIT};
    VkImage image;
    GPU_CHECK(vkCreateImage(gpu->device, &info, NULL, &image));
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)image);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image, &needs);
    GPU_CHECK(vkBindImageMemory(gpu->device, image, gpu_allocate(gpu, needs, GPU_MEMORY_DEVICE, NULL), 0));
    return image;
}

void rig_depend(const struct rig *rig, VkCommandBuffer commands, enum dependency by) {
    if (by == BY_MEMORY) {
        gpu_barrier_between(commands, ORDERED_STAGES, ORDERED_STAGES);
    } else if (by == BY_SYNC2) {
        VkMemoryBarrier2 memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                   .srcStageMask = ORDERED_STAGES,
                                   .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                   .dstStageMask = ORDERED_STAGES};
        vkCmdPipelineBarrier2(commands, &(VkDependencyInfo){.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                                            .memoryBarrierCount = 1,
                                                            .pMemoryBarriers = &memory});
    } else if (by == BY_EVENT) {
        VkEvent event = gpu_event(rig->gpu);
        vkCmdSetEvent(commands, event, ORDERED_STAGES);
        vkCmdWaitEvents(commands, 1, &event, ORDERED_STAGES, ORDERED_STAGES, 0, NULL, 0, NULL, 0, NULL);
    } else {
        VkBufferMemoryBarrier buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                        .buffer = rig->target.handle,
                                        .size = VK_WHOLE_SIZE};
        VkImageMemoryBarrier image = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                      .oldLayout = VK_IMAGE_LAYOUT_GENERAL,
                                      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                      .image = by == BY_IMAGE ? image_create(rig->gpu) : VK_NULL_HANDLE,
                                      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        vkCmdPipelineBarrier(commands, ORDERED_STAGES, ORDERED_STAGES, 0, 0, NULL, by == BY_BUFFER, &buffer,
                             by == BY_IMAGE, &image);
    }
}

void rig_repeat(const struct rig *rig, VkCommandBuffer commands, enum piece piece, uint32_t count) {
    while (count--) {
        gpu_barrier(commands);
        rig_record(rig, commands, piece);
    }
}

VkCommandBuffer rig_chain(const struct rig *rig, VkCommandBuffer commands, uint32_t turns) {
    for (uint32_t i = 0; i < turns * TURN_DISPATCHES; i++)
        rig_repeat(rig, commands, i % TURN_DISPATCHES, 1);
    gpu_end(commands);
    return commands;
}

static enum piece piece_of(char letter) {
    for (enum piece piece = 0; piece < PIECE_KERNEL_COUNT; piece++)
        if (kernels[piece].name[0] == letter)
            return piece;
    if (letter != 'c')
        gpu_fail("no piece begins with '%c'", letter);
    return PIECE_COPY;
}

const char *rig_spell(const struct rig *rig, VkCommandBuffer commands, const char *letters) {
    for (; *letters && *letters != ' '; letters++) {
        if (*letters == '|' || *letters == 'e')
            rig_depend(rig, commands, *letters == 'e' ? BY_EVENT : BY_MEMORY);
        else if (*letters == '-')
            gpu_barrier_between(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
        else
            rig_record(rig, commands, piece_of(*letters));
    }
    return letters;
}

VkQueryPool rig_queries(const struct rig *rig, uint32_t count) {
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = count};
    VkQueryPool pool;
    GPU_CHECK(vkCreateQueryPool(rig->gpu->device, &info, NULL, &pool));
    gpu_own(rig->gpu, VK_OBJECT_TYPE_QUERY_POOL, (uint64_t)pool);
    return pool;
}

void rig_run(const struct rig *rig, uint32_t queue, VkCommandBuffer commands) {
    gpu_submit(rig->gpu, &(struct gpu_batch){.queue = queue, .commands = commands});
    GPU_CHECK(vkQueueWaitIdle(rig->gpu->queues[queue].handle));
}

SCENARIO(chain) {
    struct rig rig = rig_open(NULL, argument);
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

SCENARIO(spelled) {
    struct rig rig = rig_open(NULL, "trace=1");
    for (const char *rest = argument; *rest; rest += *rest == ' ') {
        VkCommandBuffer commands = rig_commands(&rig, 0, 0);
        rest = rig_spell(&rig, commands, rest);
        gpu_run(rig.gpu, commands);
    }
    gpu_close(rig.gpu);
}
