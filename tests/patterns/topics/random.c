/* Random valid command streams against a model. The scenario and the test draw the same stream from one seed: the
 * first plays it on a device, and the second works out which records it must leave. */
#include "pattern.h"

#include <stdio.h>

enum {
    KERNELS = 3,
    SECONDARIES = 3,
    BUFFERS = SECONDARIES + 5, /* the secondaries, then the primaries */
    MAX_OPERATIONS = 12,
    MAX_BATCH = 4,
    MOVES = 400,
};

static const char *const kernel_names[KERNELS] = {"k0", "k1", "k2"};

struct operation {
    enum operation_kind {
        DISPATCH,
        BARRIER,       /* orders dispatches */
        FALSE_BARRIER, /* orders nothing */
        FILL,          /* between barriers over all commands */
        EXECUTE,
    } kind;
    uint32_t which; /* a kernel, or a secondary buffer */
    uint32_t tag;   /* a dispatch's push constant: no two have the same */
    uint32_t groups;
};

struct buffer {
    bool executable, pending;
    VkCommandBufferUsageFlags usage;
    uint32_t operation_count;
    struct operation operations[MAX_OPERATIONS];
    VkCommandBuffer handle;
};

struct stream {
    unsigned short random[3];
    uint32_t tag_count;
    struct buffer buffers[BUFFERS];

    struct gpu *gpu; /* the scenario's side */
    struct gpu_kernel kernels[KERNELS];
    struct gpu_buffer filled;

    const struct captured *captured; /* the test's side */
    bool isolates;
    size_t work_count;
    bool lap_ended, batch_ended;
};

static uint32_t draw(struct stream *stream, uint32_t below) {
    return (uint32_t)nrand48(stream->random) / 16 % below;
}

/* The model */

static void work_expect(struct stream *stream, const char *name, const struct operation *dispatch) {
    const struct captured *captured = stream->captured;
    assert_true(stream->work_count < captured->works.count);
    const struct captured_work *work = &captured->works.items[stream->work_count];
    assert_string_equal(work->name, name);
    if (dispatch) {
        assert_int_equal(work_push(work).base, dispatch->tag);
        assert_int_equal(work->record.compute_units, dispatch->groups);
    }
    if (stream->work_count++ > 0) {
        assert_int_equal(work->lap != work[-1].lap, stream->lap_ended);
        assert_int_equal(work_submission(captured, work) != work_submission(captured, work - 1), stream->batch_ended);
    }
    stream->lap_ended = stream->isolates || !dispatch;
    stream->batch_ended = false;
}

/* A lap ends at a barrier, and at the ends of a buffer that has work. */
static void buffer_expect(struct stream *stream, const struct buffer *buffer) {
    stream->lap_ended = true;
    for (const struct operation *next = buffer->operations; next < buffer->operations + buffer->operation_count;
         next++) {
        stream->lap_ended |= next->kind == BARRIER || next->kind == FILL;
        if (next->kind == DISPATCH)
            work_expect(stream, kernel_names[next->which], next);
        else if (next->kind == FILL)
            work_expect(stream, "fill", NULL);
        else if (next->kind == EXECUTE)
            buffer_expect(stream, &stream->buffers[next->which]);
    }
    stream->lap_ended = true;
}

/* The player */

static void operation_play(const struct stream *stream, VkCommandBuffer commands, const struct operation *operation) {
    switch (operation->kind) {
    case DISPATCH:
        gpu_bind(commands, &stream->kernels[operation->which], VK_NULL_HANDLE,
                 &(struct gpu_work_push){.base = operation->tag});
        vkCmdDispatch(commands, operation->groups, 1, 1);
        break;
    case BARRIER:
        gpu_barrier(commands);
        break;
    case FALSE_BARRIER:
        gpu_barrier_between(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
        break;
    case FILL:
        gpu_barrier_all(commands);
        vkCmdFillBuffer(commands, stream->filled.handle, 0, VK_WHOLE_SIZE, 0);
        gpu_barrier_all(commands);
        break;
    case EXECUTE:
        vkCmdExecuteCommands(commands, 1, &stream->buffers[operation->which].handle);
        break;
    }
}

static void buffer_play(const struct stream *stream, struct buffer *buffer, bool anew) {
    const struct gpu *gpu = stream->gpu;
    bool is_primary = buffer >= stream->buffers + SECONDARIES;
    if (anew)
        vkFreeCommandBuffers(gpu->device, gpu->queues[0].pool, 1, &buffer->handle);
    if (anew || !buffer->handle)
        buffer->handle = gpu_commands_in(
            gpu, gpu->queues[0].pool, is_primary ? VK_COMMAND_BUFFER_LEVEL_PRIMARY : VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    gpu_begin(buffer->handle, buffer->usage);
    for (uint32_t i = 0; i < buffer->operation_count; i++)
        operation_play(stream, buffer->handle, &buffer->operations[i]);
    gpu_end(buffer->handle);
}

/* The generator */

static void stream_wait(struct stream *stream) {
    for (size_t i = 0; i < BUFFERS; i++)
        stream->buffers[i].pending = false;
    if (stream->gpu)
        gpu_idle(stream->gpu);
}

/* The primaries that hold a secondary become invalid when it changes, or if it is not shared, when another takes it. */
static void secondary_withdraw(struct stream *stream, uint32_t secondary) {
    for (struct buffer *primary = stream->buffers + SECONDARIES; primary < stream->buffers + BUFFERS; primary++) {
        for (uint32_t i = 0; i < primary->operation_count; i++) {
            if (primary->operations[i].kind != EXECUTE || primary->operations[i].which != secondary)
                continue;
            if (primary->pending)
                stream_wait(stream);
            primary->executable = false;
            primary->operation_count = 0;
        }
    }
}

static bool has_work(const struct buffer *buffer) {
    for (uint32_t i = 0; i < buffer->operation_count; i++)
        if (buffer->operations[i].kind == DISPATCH || buffer->operations[i].kind == FILL)
            return true;
    return false;
}

/* `taken` has a bit for each secondary that `buffer` holds already. */
static struct operation operation_draw(struct stream *stream, const struct buffer *buffer, uint32_t *taken) {
    static const enum operation_kind kinds[] = {DISPATCH, DISPATCH,      DISPATCH, DISPATCH, BARRIER,
                                                BARRIER,  FALSE_BARRIER, FILL,     EXECUTE,  EXECUTE};
    enum operation_kind kind = kinds[draw(stream, COUNT_OF(kinds))];
    uint32_t which = draw(stream, kind == EXECUTE ? SECONDARIES : KERNELS);
    if (kind == EXECUTE) {
        const struct buffer *secondary = &stream->buffers[which];
        bool is_shared = secondary->usage & SIMULTANEOUS;
        if (buffer < stream->buffers + SECONDARIES || !secondary->executable || !has_work(secondary) ||
            (!is_shared && ((*taken >> which & 1) || (buffer->usage & SIMULTANEOUS))))
            return (struct operation){.kind = BARRIER};
        if (!is_shared)
            secondary_withdraw(stream, which);
        *taken |= 1U << which;
    }
    return (struct operation){kind, which, ++stream->tag_count, draw(stream, 4)};
}

static void stream_record(struct stream *stream) {
    static const VkCommandBufferUsageFlags usages[] = {0, SIMULTANEOUS, ONE_TIME};
    uint32_t index = draw(stream, BUFFERS), taken = 0;
    struct buffer *buffer = &stream->buffers[index];
    if (buffer->pending)
        stream_wait(stream);
    if (index < SECONDARIES)
        secondary_withdraw(stream, index);
    buffer->usage = usages[draw(stream, index < SECONDARIES ? 2 : 3)];
    buffer->operation_count = 0;
    for (uint32_t left = draw(stream, MAX_OPERATIONS + 1); left > 0; left--) {
        struct operation operation = operation_draw(stream, buffer, &taken);
        buffer->operations[buffer->operation_count++] = operation;
    }
    buffer->executable = true;
    bool anew = draw(stream, 3) == 0;
    if (stream->gpu)
        buffer_play(stream, buffer, anew);
}

static void stream_submit(struct stream *stream) {
    VkCommandBuffer handles[MAX_BATCH];
    uint32_t count = 0;
    stream->batch_ended = true;
    for (uint32_t tries = draw(stream, MAX_BATCH + 1); tries > 0; tries--) {
        struct buffer *buffer = &stream->buffers[SECONDARIES + draw(stream, BUFFERS - SECONDARIES)];
        if (!buffer->executable || (buffer->pending && !(buffer->usage & SIMULTANEOUS)))
            continue;
        buffer->pending = true;
        buffer->executable = !(buffer->usage & ONE_TIME);
        handles[count++] = buffer->handle;
        if (stream->captured)
            buffer_expect(stream, buffer);
    }
    if (stream->gpu)
        rig_submit(stream->gpu, count, handles);
}

static void stream_reset_pool(struct stream *stream) {
    stream_wait(stream);
    for (size_t i = 0; i < BUFFERS; i++)
        stream->buffers[i] = (struct buffer){.handle = stream->buffers[i].handle};
    if (stream->gpu)
        GPU_CHECK(vkResetCommandPool(stream->gpu->device, stream->gpu->queues[0].pool, 0));
}

static void stream_run(struct stream *stream, const char *seed) {
    stream->random[2] = (unsigned short)strtoul(seed, NULL, 10);
    for (int move = 0; move < MOVES; move++) {
        uint32_t percent = draw(stream, 100);
        if (percent < 45)
            stream_record(stream);
        else if (percent < 90)
            stream_submit(stream);
        else if (percent < 99)
            stream_wait(stream);
        else
            stream_reset_pool(stream);
    }
    stream_wait(stream);
}

SCENARIO(streams) {
    struct stream stream = {.gpu = gpu_open(NULL)};
    for (uint32_t i = 0; i < KERNELS; i++)
        stream.kernels[i] = rig_idle_kernel(stream.gpu, kernel_names[i], i);
    stream.filled = gpu_buffer(stream.gpu, RIG_BYTES, GPU_MEMORY_DEVICE);
    stream_run(&stream, argument);
    gpu_close(stream.gpu);
}

/* VKLAP_TEST_SEEDS asks for more seeds than the usual few. */
static void expect_streams(const struct pattern *test,
                           const struct captured *(*run)(const struct pattern *, const char *)) {
    const char *wish = getenv("VKLAP_TEST_SEEDS");
    for (unsigned long number = 1; number <= (wish ? strtoul(wish, NULL, 10) : 4); number++) {
        char seed[24];
        snprintf(seed, sizeof seed, "%lu", number);
        print_message("seed %s\n", seed);
        struct stream model = {.captured = run(test, seed), .isolates = test->mode == CAPTURE_MODE_ISOLATE};
        expect_all_timed(model.captured);
        stream_run(&model, seed);
        assert_true(model.work_count > 100);
        assert_int_equal(model.captured->works.count, model.work_count);
    }
}

TEST(streams) {
    expect_streams(test, pattern_run_sharing_secondaries);
}

static const struct captured *run_on_the_mock(const struct pattern *test, const char *seed) {
    const struct harness_options options = {.scenario = "streams", .argument = seed};
    return &pattern_run_with(test, pattern_on_the_mock(options))->captured;
}

/* Lavapipe gets end stamps, copied out on the device. The mock gets launch stamps, read by the host, as a GPU does. */
TEST(streams_on_the_mock) {
    expect_streams(test, run_on_the_mock);
}
