/* Random streams in which work depends on earlier work, checked against the same sums on the host. They fail if the
 * layer makes a driver lose a barrier, or disturbs what the program has bound. Only a real GPU can show the first.
 *
 * VKLAP_TEST_PLANT_STAMPS=1 shows that they can: the program then writes a TOP_OF_PIPE timestamp between unordered
 * dispatches, which makes NVIDIA's driver lose barriers under llama.cpp's application name.
 *
 * That driver (580) gets two kinds of stream wrong with no layer at all. Stamps happen to hide both faults, so the
 * streams leave each out, on that driver, only in the runs that have no stamp there. */
#include "pattern.h"

#include <stdio.h>

#include "mix.comp.h"

#define PLANT_VARIABLE "VKLAP_TEST_PLANT_STAMPS"
#define AVOID_VARIABLE "VKLAP_TEST_AVOID"
/* Under llama.cpp's name, a fill, an event or a barrier that orders nothing does the same harm as a planted stamp. */
#define ASIDES "asides"
/* On a queue that only computes, a barrier next to a secondary buffer can miss the dispatches beyond its edge. */
#define SECONDARIES "secondaries"

enum {
    STREAMS_ON_A_GPU = 200,
    STREAMS_ON_A_CPU = 24,
    STREAMS_ON_SWIFTSHADER = 6,
    GROUPS = 16, /* in a stream */
    MAX_GROUP_WORKS = 6,
    MAX_WORKS = GROUPS * MAX_GROUP_WORKS,
    KERNELS = 3,
    BUFFERS = 12,
    LANES = 64,
    MAX_WORKGROUPS = 64,
    WORDS = LANES * MAX_WORKGROUPS, /* in a buffer */
    BUFFER_BYTES = WORDS * sizeof(uint32_t),
};

static const char *const application_names[] = {"dependencies", "ggml-vulkan"};
static const uint32_t grids[][3] = {{1, 1, 1}, {2, 1, 1}, {7, 1, 1}, {MAX_WORKGROUPS, 1, 1}};

enum push_word {
    FACTOR,
    SALT,
    SHIFT,
    ROUNDS,
    PUSH_WORDS,
};

struct work {
    enum work_kind {
        DISPATCH,
        INDIRECT,
        COPY,
        FILL,
        WORK_KINDS,
    } kind;
    uint32_t from, to; /* buffers; a fill has no use for `from` */
    uint32_t grid;     /* a place in `grids`; a copy or a fill covers as many words as a dispatch would */
    uint32_t kernel, push[PUSH_WORDS];
};

/* Works of which none touches what another writes. */
struct group {
    uint32_t count;
    VkPipelineStageFlags stages;
    struct work works[MAX_GROUP_WORKS];
};

/* The ways in which one group is ordered after another. */
enum order {
    MEMORY_BARRIER,
    BUFFER_BARRIERS,
    EVENT,
    MEMORY_BARRIER_2,
    BUFFER_BARRIERS_2,
    EVENT_2,
    ORDERS,
};

struct bench {
    struct gpu *gpu;
    struct gpu_kernel kernels[KERNELS]; /* on one layout */
    struct gpu_buffer buffers[BUFFERS], grids, results;
    VkDescriptorSet sets[BUFFERS][BUFFERS];
    VkQueryPool planted_stamps; /* or null */
    bool avoids_asides, avoids_secondaries;
    uint64_t dispatch_count;
    uint32_t expected[BUFFERS][WORDS];
};

struct stream {
    struct bench *bench;
    unsigned short random[3];
    VkCommandPool pool;
    VkCommandBufferUsageFlags usage;

    /* Each stream keeps to some of the choices, since a driver may leave its fast path at the first unusual command. */
    uint32_t work_kinds, orders; /* a bit for each */
    bool has_narrow_stages, has_asides, changes_buffers, plants_once;
    VkCommandBufferLevel next_level; /* of the buffers that it changes to */

    VkCommandBuffer commands; /* the last of `primaries`, or a secondary buffer that it will execute */
    VkCommandBuffer primaries[1 + GROUPS + MAX_WORKS];
    VkEvent events[GROUPS + MAX_WORKS];
    uint32_t primary_count, event_count, stamp_count, dispatch_count;
    struct work drawn, bound; /* the last work, and the last dispatch */
    bool is_bound;
};

static uint32_t draw(struct stream *stream, uint32_t below) {
    return (uint32_t)nrand48(stream->random) / 16 % below;
}

static uint32_t draw_bit(struct stream *stream, uint32_t bits) {
    for (;;) {
        const uint32_t bit = draw(stream, 16);
        if (bits >> bit & 1)
            return bit;
    }
}

static bool is_dispatch(const struct work *work) {
    return work->kind == DISPATCH || work->kind == INDIRECT;
}

/* Drawing */

/* Much stays as it was in the work before, so that the stream relies on state that it bound earlier. */
static struct work work_draw(struct stream *stream, uint32_t readable, uint32_t writable) {
    static const uint32_t rounds[] = {1, 1, 30, 1000, 8000};
    struct work work = stream->drawn;
    work.kind = draw(stream, 2) ? DISPATCH : draw_bit(stream, stream->work_kinds);
    work.kernel = draw(stream, 2) ? work.kernel : draw(stream, KERNELS);
    if (!(writable >> work.to & 1) || draw(stream, 4))
        work.to = draw_bit(stream, writable);
    readable &= ~(1U << work.to);
    if (!(readable >> work.from & 1) || draw(stream, 4))
        work.from = draw_bit(stream, readable);
    for (size_t word = 0; word < ROUNDS; word++)
        if (!work.push[word] || draw(stream, 2))
            work.push[word] = draw(stream, 1 << 24) | 1; /* an odd factor loses no bit */
    work.push[ROUNDS] = rounds[draw(stream, COUNT_OF(rounds))];
    /* The widest grid is never the longest too, which would take a CPU too long. */
    work.grid = draw(stream, COUNT_OF(grids) - (work.push[ROUNDS] > 1000));
    return stream->drawn = work;
}

static struct group group_draw(struct stream *stream) {
    static const uint32_t counts[] = {1, 1, 2, 2, 2, 3, 4, MAX_GROUP_WORKS};
    struct group group = {.count = counts[draw(stream, COUNT_OF(counts))]};
    uint32_t readable = (1U << BUFFERS) - 1, writable = readable;
    for (struct work *work = group.works; work < group.works + group.count; work++) {
        *work = work_draw(stream, readable, writable);
        readable &= ~(1U << work->to);
        writable &= ~(1U << work->to | 1U << work->from);
        group.stages |= is_dispatch(work) ? VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT : VK_PIPELINE_STAGE_TRANSFER_BIT;
    }
    return group;
}

/* The host's sums */

static void work_compute(struct bench *bench, const struct work *work) {
    const uint32_t count = grids[work->grid][0] * LANES, *from = bench->expected[work->from];
    uint32_t *to = bench->expected[work->to], factor = 1, sum = 0;
    for (uint32_t turn = 0; turn < work->push[ROUNDS]; turn++) {
        factor *= work->push[FACTOR];
        sum = sum * work->push[FACTOR] + work->push[SALT];
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t word = (to[i] * 3 + from[(i + work->push[SHIFT]) % count] + i + work->kernel) * factor + sum;
        to[i] = work->kind == COPY ? from[i] : work->kind == FILL ? work->push[SALT] : word ^ (word >> 15);
    }
}

/* Recording */

static VkEvent event_new(struct stream *stream) {
    return stream->events[stream->event_count++] = gpu_event(stream->bench->gpu);
}

static void commands_begin(struct stream *stream, VkCommandBufferLevel level) {
    stream->commands = gpu_commands_in(stream->bench->gpu, stream->pool, level);
    gpu_begin(stream->commands, stream->usage);
    if (level == VK_COMMAND_BUFFER_LEVEL_PRIMARY)
        stream->primaries[stream->primary_count++] = stream->commands;
    stream->is_bound = false;
}

/* False if the stream is in a primary buffer already. */
static bool secondary_leave(struct stream *stream) {
    VkCommandBuffer primary = stream->primaries[stream->primary_count - 1];
    if (stream->commands == primary)
        return false;
    gpu_end(stream->commands);
    vkCmdExecuteCommands(primary, 1, &stream->commands);
    stream->commands = primary;
    stream->is_bound = false;
    return true;
}

/* The ends of command buffers order nothing, so they may fall anywhere. */
static void commands_perhaps_change(struct stream *stream) {
    if (!stream->changes_buffers || draw(stream, 6) || secondary_leave(stream))
        return;
    if (stream->next_level == VK_COMMAND_BUFFER_LEVEL_PRIMARY)
        gpu_end(stream->commands);
    commands_begin(stream, stream->next_level);
}

static void dispatch_bind(struct stream *stream, const struct work *work) {
    const struct bench *bench = stream->bench;
    const struct gpu_kernel *kernel = &bench->kernels[work->kernel];
    const struct work *bound = stream->is_bound ? &stream->bound : NULL;
    for (uint32_t word = 0; word < PUSH_WORDS; word++)
        if (!bound || bound->push[word] != work->push[word])
            vkCmdPushConstants(stream->commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, word * sizeof(uint32_t),
                               sizeof(uint32_t), &work->push[word]);
    if (!bound || bound->from != work->from || bound->to != work->to)
        vkCmdBindDescriptorSets(stream->commands, COMPUTE, kernel->layout, 0, 1, &bench->sets[work->from][work->to], 0,
                                NULL);
    if (!bound || bound->kernel != work->kernel)
        vkCmdBindPipeline(stream->commands, COMPUTE, kernel->pipeline);
    stream->bound = *work;
    stream->is_bound = true;
}

static void work_record(struct stream *stream, const struct work *work) {
    const struct bench *bench = stream->bench;
    VkBuffer from = bench->buffers[work->from].handle, to = bench->buffers[work->to].handle;
    const VkBufferCopy region = {.size = sizeof(uint32_t) * LANES * grids[work->grid][0]};
    if (is_dispatch(work)) {
        dispatch_bind(stream, work);
        stream->dispatch_count++;
    }
    if (work->kind == DISPATCH)
        vkCmdDispatch(stream->commands, grids[work->grid][0], 1, 1);
    else if (work->kind == INDIRECT)
        vkCmdDispatchIndirect(stream->commands, bench->grids.handle, work->grid * sizeof *grids);
    else if (work->kind == COPY)
        vkCmdCopyBuffer(stream->commands, from, to, 1, &region);
    else
        vkCmdFillBuffer(stream->commands, to, 0, region.size, work->push[SALT]);
}

/* A command that stands between the works of a group, and does not order them. */
static void aside_record(struct stream *stream) {
    if (draw(stream, 2))
        vkCmdSetEvent(stream->commands, event_new(stream), VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    else
        vkCmdPipelineBarrier(stream->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                             0, 0, NULL, 0, NULL, 0, NULL);
}

static void group_record(struct stream *stream, const struct group *group) {
    VkQueryPool stamps = stream->bench->planted_stamps;
    for (uint32_t i = 0; i < group->count; i++) {
        const struct work *work = &group->works[i];
        commands_perhaps_change(stream);
        if (i > 0 && stream->has_asides && draw(stream, 4) == 0)
            aside_record(stream);
        if (stamps && i > 0 && (i == 1 || !stream->plants_once) && is_dispatch(work - 1) && is_dispatch(work))
            vkCmdWriteTimestamp(stream->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, stamps, stream->stamp_count++);
        work_record(stream, work);
        work_compute(stream->bench, work);
    }
}

static VkAccessFlags writes_in(VkPipelineStageFlags stages) {
    return (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_WRITE_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
}

static VkAccessFlags uses_in(VkPipelineStageFlags stages) {
    return writes_in(stages) | (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_READ_BIT : 0) |
           (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_READ_BIT : 0);
}

static void order_record_1(struct stream *stream, enum order order, VkPipelineStageFlags before,
                           VkPipelineStageFlags after) {
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, writes_in(before), uses_in(after)};
    VkBufferMemoryBarrier buffers[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = (VkBufferMemoryBarrier){.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                             .srcAccessMask = memory.srcAccessMask,
                                             .dstAccessMask = memory.dstAccessMask,
                                             .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                             .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                             .buffer = stream->bench->buffers[i].handle,
                                             .size = VK_WHOLE_SIZE};
    if (order == EVENT) {
        VkEvent event = event_new(stream);
        vkCmdSetEvent(stream->commands, event, before);
        vkCmdWaitEvents(stream->commands, 1, &event, before, after, 1, &memory, 0, NULL, 0, NULL);
    } else {
        vkCmdPipelineBarrier(stream->commands, before, after, 0, order == MEMORY_BARRIER, &memory,
                             order == MEMORY_BARRIER ? 0 : BUFFERS, buffers, 0, NULL);
    }
}

static void order_record_2(struct stream *stream, enum order order, VkPipelineStageFlags before,
                           VkPipelineStageFlags after) {
    const VkMemoryBarrier2 memory = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, NULL, before, writes_in(before), after, uses_in(after)};
    VkBufferMemoryBarrier2 buffers[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = (VkBufferMemoryBarrier2){.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,
                                              .srcStageMask = before,
                                              .srcAccessMask = memory.srcAccessMask,
                                              .dstStageMask = after,
                                              .dstAccessMask = memory.dstAccessMask,
                                              .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                              .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                              .buffer = stream->bench->buffers[i].handle,
                                              .size = VK_WHOLE_SIZE};
    const VkDependencyInfo dependency = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                         .memoryBarrierCount = order != BUFFER_BARRIERS_2,
                                         .pMemoryBarriers = &memory,
                                         .bufferMemoryBarrierCount = order == BUFFER_BARRIERS_2 ? BUFFERS : 0,
                                         .pBufferMemoryBarriers = buffers};
    if (order == EVENT_2) {
        VkEvent event = event_new(stream);
        vkCmdSetEvent2(stream->commands, event, &dependency);
        vkCmdWaitEvents2(stream->commands, 1, &event, &dependency);
    } else {
        vkCmdPipelineBarrier2(stream->commands, &dependency);
    }
}

static void order_record(struct stream *stream, VkPipelineStageFlags before, VkPipelineStageFlags after) {
    if (!stream->has_narrow_stages)
        before = after = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    commands_perhaps_change(stream);
    const enum order order = draw_bit(stream, stream->orders);
    (order < MEMORY_BARRIER_2 ? order_record_1 : order_record_2)(stream, order, before, after);
}

/* A stream writes all that it will read, so no buffer has to pass from one queue family to another. */
static void stream_record(struct stream *stream) {
    struct bench *bench = stream->bench;
    commands_begin(stream, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    if (bench->planted_stamps)
        vkCmdResetQueryPool(stream->commands, bench->planted_stamps, 0, MAX_WORKS);
    vkCmdUpdateBuffer(stream->commands, bench->grids.handle, 0, sizeof grids, grids);
    for (size_t i = 0; i < BUFFERS; i++)
        vkCmdFillBuffer(stream->commands, bench->buffers[i].handle, 0, VK_WHOLE_SIZE, 0);
    memset(bench->expected, 0, sizeof bench->expected);
    gpu_barrier_all(stream->commands);

    VkPipelineStageFlags before = 0;
    for (int i = 0; i < GROUPS; i++) {
        const struct group group = group_draw(stream);
        if (before)
            order_record(stream, before, group.stages);
        group_record(stream, &group);
        before = group.stages;
    }

    secondary_leave(stream);
    gpu_barrier_all(stream->commands);
    for (size_t i = 0; i < BUFFERS; i++)
        vkCmdCopyBuffer(stream->commands, bench->buffers[i].handle, bench->results.handle, 1,
                        &(VkBufferCopy){.dstOffset = i * BUFFER_BYTES, .size = BUFFER_BYTES});
    rig_end(stream->commands);
}

/* Running */

static bool stream_execute(const struct stream *stream, VkQueue queue) {
    struct bench *bench = stream->bench;
    memset(bench->results.words, 0, sizeof bench->expected);
    const VkSubmitInfo submission = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                     .commandBufferCount = stream->primary_count,
                                     .pCommandBuffers = stream->primaries};
    GPU_CHECK(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
    GPU_CHECK(vkQueueWaitIdle(queue));
    for (uint32_t i = 0; i < stream->event_count; i++)
        GPU_CHECK(vkResetEvent(bench->gpu->device, stream->events[i]));
    bench->dispatch_count += stream->dispatch_count;
    return memcmp(bench->results.words, bench->expected, sizeof bench->expected) == 0;
}

/* One stream in three has only the commands that llama.cpp uses most, and one in three changes command buffers. */
static bool stream_is_right(struct bench *bench, const struct gpu_queue *queue, uint32_t seed) {
    struct stream stream = {.bench = bench};
    memcpy(stream.random, &(uint64_t){seed * UINT64_C(0x9e3779b97f4a7c15)}, sizeof stream.random);
    const bool is_plain = seed % 3 == 0;
    stream.pool = gpu_pool(bench->gpu, queue->family, 0);
    stream.usage = draw(&stream, 4) ? ONE_TIME : 0;
    stream.work_kinds = is_plain ? 1U << DISPATCH : 1 + draw(&stream, (1U << WORK_KINDS) - 1);
    if (bench->avoids_asides)
        stream.work_kinds = (stream.work_kinds & ~(1U << FILL)) | 1U << DISPATCH;
    stream.orders = is_plain ? 1U << MEMORY_BARRIER : 1 + draw(&stream, (1U << ORDERS) - 1);
    stream.has_narrow_stages = draw(&stream, 2);
    stream.has_asides = !is_plain && draw(&stream, 2) && !bench->avoids_asides;
    stream.changes_buffers = seed % 3 == 2;
    /* In a stream of several command buffers, the validation layer loses track of waits for events, and of a secondary
     * buffer's barriers against another primary's work. */
    stream.next_level = seed % 2 ? VK_COMMAND_BUFFER_LEVEL_PRIMARY : VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    if (bench->avoids_secondaries && !(queue->properties.queueFlags & VK_QUEUE_GRAPHICS_BIT))
        stream.next_level = VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    if (stream.changes_buffers)
        stream.orders = (stream.orders & ~(1U << EVENT | 1U << EVENT_2)) | 1U << MEMORY_BARRIER;
    stream.plants_once = draw(&stream, 2);
    stream_record(&stream);
    bool is_right = stream_execute(&stream, queue->handle);
    if (stream.usage != ONE_TIME)
        is_right &= stream_execute(&stream, queue->handle);
    gpu_destroy(bench->gpu, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)stream.pool);
    for (uint32_t i = 0; i < stream.event_count; i++)
        gpu_destroy(bench->gpu, VK_OBJECT_TYPE_EVENT, (uint64_t)stream.events[i]);
    return is_right;
}

static void bench_open(struct bench *bench, const char *application_name) {
    struct gpu *gpu = bench->gpu = gpu_open(&(struct gpu_options){
        .api_version = VK_API_VERSION_1_3, .application_name = application_name, .every_family = true});
    for (uint32_t i = 0; i < KERNELS; i++)
        bench->kernels[i] = gpu_kernel(gpu, &(struct gpu_kernel_options){GPU_CODE(mix_comp), .buffer_count = 2,
                                                                         .push_bytes = PUSH_WORDS * sizeof(uint32_t),
                                                                         .constant_count = 1, .constants = &i,
                                                                         .layout = bench->kernels[0].layout});
    for (size_t i = 0; i < BUFFERS; i++)
        bench->buffers[i] = gpu_buffer(gpu, BUFFER_BYTES, GPU_MEMORY_DEVICE);
    for (size_t from = 0; from < BUFFERS; from++)
        for (size_t to = 0; to < BUFFERS; to++)
            bench->sets[from][to] =
                gpu_set(gpu, bench->kernels, (struct gpu_buffer[]){bench->buffers[from], bench->buffers[to]});
    bench->grids = gpu_buffer(gpu, sizeof grids, GPU_MEMORY_DEVICE);
    bench->results = gpu_buffer(gpu, sizeof bench->expected, GPU_MEMORY_HOST);
    const char *plants = getenv(PLANT_VARIABLE), *avoided = getenv(AVOID_VARIABLE);
    if (avoided && gpu->properties.vendorID == GPU_VENDOR_NVIDIA) {
        bench->avoids_asides = strstr(avoided, ASIDES) && strcmp(application_name, "ggml-vulkan") == 0;
        bench->avoids_secondaries = strstr(avoided, SECONDARIES);
    }
    if (plants && strcmp(plants, "1") == 0)
        bench->planted_stamps = rig_query_pool(gpu, VK_QUERY_TYPE_TIMESTAMP, MAX_WORKS);
}

/* The argument is the application's name. The queue families that can compute take turns. */
SCENARIO(dependent_streams) {
    static struct bench bench;
    bench_open(&bench, argument);
    const struct gpu *gpu = bench.gpu;
    const uint32_t count = gpu->properties.vendorID == GPU_VENDOR_SWIFTSHADER          ? STREAMS_ON_SWIFTSHADER
                           : gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? STREAMS_ON_A_CPU
                                                                                       : STREAMS_ON_A_GPU;
    uint32_t wrong_count = 0, first_wrong = 0;
    for (uint32_t seed = 0, turn = 0; seed < count; turn++) {
        const struct gpu_queue *queue = &gpu->queues[turn % gpu->queue_count];
        if (!(queue->properties.queueFlags & VK_QUEUE_COMPUTE_BIT))
            continue;
        if (!stream_is_right(&bench, queue, ++seed) && wrong_count++ == 0)
            first_wrong = seed;
    }
    if (wrong_count)
        gpu_fail("%u of %u streams gave wrong results, the first with seed %u", wrong_count, count, first_wrong);
    scenario_tell("dispatches", (int64_t)bench.dispatch_count);
    gpu_close(bench.gpu);
}

TEST(dependent_streams) {
    char placement[HARNESS_CHOICE_BYTES], variable[2 * HARNESS_CHOICE_BYTES];
    for (size_t place = 0; harness_choice(SETTING_PLACEMENT, place, placement); place++) {
        if (place > 0 && test->mode != CAPTURE_MODE_AUTO) /* only that mode chooses between placements */
            break;
        snprintf(variable, sizeof variable, "VK_VKLAP_PROFILER_PLACEMENT=%s", placement);
        const bool has_few_stamps = test->mode == CAPTURE_MODE_INSIDE || strcmp(placement, "buffer") == 0;
        const char *const *environment = GPU_NAMES(variable, has_few_stamps ? AVOID_VARIABLE "=" ASIDES : NULL);
        for (size_t i = 0; i < COUNT_OF(application_names); i++) {
            print_message("as %s, with placement %s\n", application_names[i], placement);
            const struct harness_run *run = pattern_run_with(
                test, (struct harness_options){.argument = application_names[i], .environment = environment});
            expect_all_timed(&run->captured);
            expect_timed_inside(&run->captured, NULL);
            assert_int_equal(run->captured.timed, scenario_told(run, "dispatches"));
        }
    }
}

static void expect_right_without_the_layer(const struct pattern *test, const char *application_name,
                                           const char *variable) {
    print_message("as %s\n", application_name);
    const struct harness_options options = {
        .scenario = "dependent_streams",
        .argument = application_name,
        .environment = GPU_NAMES("VKLAP_ENABLE", AVOID_VARIABLE "=" ASIDES "," SECONDARIES, variable)};
    const struct harness_run *run = harness_run(pattern_options(test, options));
    harness_expect_exit(run, EXIT_SUCCESS);
    assert_int_equal(run->captured.files.count, 0);
}

/* If this fails too, the fault is not the layer's. The layer's own stamps can also hide the effect of planted ones. */
TEST_ONCE(dependent_streams_without_the_layer) {
    for (size_t i = 0; i < COUNT_OF(application_names); i++)
        expect_right_without_the_layer(test, application_names[i], NULL);
}

TEST_ONCE(planted_stamps_are_valid_vulkan) {
    expect_right_without_the_layer(test, application_names[0], PLANT_VARIABLE "=1");
}
