/* The requests that time the host's side of a call. Each answers with a median. */
#include "bench_gpu.h"

#include <pthread.h>

#include "base/array.h"
#include "base/clock.h"
#include "median.h"

#include "blend.comp.h"

enum {
    BINDINGS = 3,
    SETS = 256, /* one for each dispatch of a buffer */
    RANGE_BYTES = 256,
    MAX_SAMPLES = 1024,
    POLLS_A_SAMPLE = 200,
};

struct samples {
    int64_t ns[MAX_SAMPLES];
    uint32_t count;
};

/* One recording thread's own objects. */
struct recorder {
    const struct bench *bench;
    struct gpu_kernel kernel;
    VkCommandBuffer commands;
    VkQueryPool queries;
    VkDescriptorSet sets[SETS];
    pthread_barrier_t *start;
    uint32_t buffer_count;
    struct samples samples;
};

static void add_sample(struct samples *samples, int64_t start_ns) {
    samples->ns[samples->count++] = clock_now_ns() - start_ns;
}

static double median_ns(struct samples *samples) {
    return (double)median_of(samples->ns, samples->count);
}

static void allocate_sets(struct gpu *gpu, struct recorder *recorder) {
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, SETS * BINDINGS};
    const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = SETS,
                                             .poolSizeCount = 1,
                                             .pPoolSizes = &size};
    VkDescriptorSetAllocateInfo one_set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &recorder->kernel.set_layout};
    GPU_CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &one_set.descriptorPool));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_POOL, (uint64_t)one_set.descriptorPool);
    for (size_t i = 0; i < SETS; i++)
        GPU_CHECK(vkAllocateDescriptorSets(gpu->device, &one_set, &recorder->sets[i]));
}

static void make_recorders(struct bench *bench) {
    struct gpu *gpu = bench->gpu;
    const struct gpu_kernel kernel =
        gpu_kernel(gpu, &(struct gpu_kernel_options){
                            .name = "blend", GPU_CODE(blend_comp), .buffer_count = BINDINGS, .push_bytes = 64});
    bench->recorders = calloc(BENCH_MAX_THREADS, sizeof *bench->recorders);
    if (!bench->recorders)
        gpu_fail("out of memory");
    for (struct recorder *recorder = bench->recorders; recorder < bench->recorders + BENCH_MAX_THREADS; recorder++) {
        VkCommandPool pool = gpu_pool(gpu, gpu->queues[0].family, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
        recorder->bench = bench;
        recorder->kernel = kernel;
        recorder->commands = gpu_commands_in(gpu, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        recorder->queries = bench_query_pool(gpu, 2 * SETS);
        allocate_sets(gpu, recorder);
    }
}

static void record_dispatch(const struct recorder *recorder, uint32_t index) {
    const struct bench *bench = recorder->bench;
    VkDescriptorBufferInfo ranges[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++)
        ranges[i] =
            (VkDescriptorBufferInfo){bench->buffer.handle, (VkDeviceSize)(index + i) * RANGE_BYTES, RANGE_BYTES};
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = recorder->sets[index],
                                        .descriptorCount = BINDINGS,
                                        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                        .pBufferInfo = ranges};
    vkUpdateDescriptorSets(bench->gpu->device, 1, &write, 0, NULL);
    const uint32_t shape[16] = {index % 16};
    gpu_bind(recorder->commands, &recorder->kernel, recorder->sets[index], shape);
    bench_dispatch(bench, recorder->commands, recorder->queries, index, 1);
    gpu_barrier(recorder->commands);
}

static void *record_buffers(void *argument) {
    struct recorder *recorder = argument;
    pthread_barrier_wait(recorder->start);
    for (recorder->samples.count = 0; recorder->samples.count < recorder->buffer_count;) {
        const int64_t start_ns = clock_now_ns();
        gpu_begin(recorder->commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        if (recorder->bench->stamps != BENCH_STAMPS_NONE)
            vkCmdResetQueryPool(recorder->commands, recorder->queries, 0, 2 * SETS);
        for (uint32_t i = 0; i < SETS; i++)
            record_dispatch(recorder, i);
        gpu_end(recorder->commands);
        add_sample(&recorder->samples, start_ns);
    }
    return NULL;
}

struct answer bench_record(void *context, const uint32_t *numbers) {
    struct bench *bench = context;
    const uint32_t thread_count = numbers[0];
    if (thread_count == 0 || thread_count > BENCH_MAX_THREADS || numbers[1] == 0 || numbers[1] > MAX_SAMPLES)
        gpu_fail("record takes up to %d threads and %d buffers", BENCH_MAX_THREADS, MAX_SAMPLES);
    if (!bench->recorders)
        make_recorders(bench);
    pthread_t threads[BENCH_MAX_THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, thread_count);
    for (uint32_t i = 0; i < thread_count; i++) {
        bench->recorders[i].start = &start;
        bench->recorders[i].buffer_count = numbers[1];
        if (pthread_create(&threads[i], NULL, record_buffers, &bench->recorders[i]) != 0)
            gpu_fail("cannot start a thread");
    }
    struct answer answer = {0};
    for (uint32_t i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        answer.wall_ns += median_ns(&bench->recorders[i].samples) / SETS / thread_count;
    }
    pthread_barrier_destroy(&start);
    bench_run(bench, bench->recorders[0].commands); /* so that a profiler has something to show for it */
    return answer;
}

static void record_one_dispatch(struct bench *bench) {
    gpu_begin(bench->commands, 0);
    if (bench->stamps != BENCH_STAMPS_NONE)
        vkCmdResetQueryPool(bench->commands, bench->queries, 0, 2);
    gpu_work_bind(bench->commands, bench_kernel(bench, "single", 1, 1), 1);
    bench_dispatch(bench, bench->commands, bench->queries, 0, 1);
    gpu_end(bench->commands);
}

struct answer bench_round_trip(void *context, const uint32_t *numbers) {
    struct bench *bench = context;
    record_one_dispatch(bench);
    struct samples samples = {0};
    do {
        const int64_t start_ns = clock_now_ns();
        bench_run(bench, bench->commands);
        add_sample(&samples, start_ns);
    } while (samples.count < numbers[0] && samples.count < MAX_SAMPLES);
    return (struct answer){.wall_ns = median_ns(&samples)};
}

struct answer bench_poll(void *context, const uint32_t *numbers) {
    (void)numbers;
    struct bench *bench = context;
    record_one_dispatch(bench);
    bench_submit_held(bench);
    struct samples samples = {0};
    for (const int64_t end_ns = clock_now_ns() + 10 * NS_PER_MS; samples.count < MAX_SAMPLES;) {
        const int64_t start_ns = clock_now_ns();
        for (int i = 0; i < POLLS_A_SAMPLE; i++)
            if (vkGetFenceStatus(bench->gpu->device, bench->fence) != VK_NOT_READY)
                gpu_fail("the fence was signalled early");
        add_sample(&samples, start_ns);
        if (start_ns > end_ns)
            break;
    }
    bench_release_held(bench);
    return (struct answer){.wall_ns = median_ns(&samples) / POLLS_A_SAMPLE};
}
