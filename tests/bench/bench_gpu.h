/* The requests of bench_gpu. See requests.h. Each takes a `struct bench`. */
#ifndef VKLAP_BENCH_BENCH_GPU_H
#define VKLAP_BENCH_BENCH_GPU_H

#include "gpu.h"
#include "requests.h"

enum {
    BENCH_LANES = 256,
    BENCH_MAX_CHAIN = 4096,
    BENCH_MAX_KERNELS = 64,
    BENCH_MAX_THREADS = 8,
};

/* Stamps that the program itself writes with each dispatch, as a peer or a baseline. */
enum bench_stamps {
    BENCH_STAMPS_NONE,
    BENCH_STAMPS_LAUNCH,
    BENCH_STAMPS_END,
    BENCH_STAMPS_PAIR,
};

struct bench {
    struct gpu *gpu;
    enum bench_stamps stamps;
    struct gpu_buffer buffer, results; /* the start of `buffer` is copied to `results` for a checksum */
    VkQueryPool queries;
    VkCommandBuffer commands;
    VkFence fence;
    VkEvent event;
    VkSemaphore timeline;
    uint64_t timeline_value;
    uint32_t kernel_count;
    struct bench_kernel {
        char name[48];
        struct gpu_work work;
    } kernels[BENCH_MAX_KERNELS];
    struct recorder *recorders; /* made on first use */
};

/* The kernel "PREFIX_GROUPS_ROUNDS", made on first use. */
const struct gpu_work *bench_kernel(struct bench *bench, const char *prefix, uint32_t groups, uint32_t rounds);
VkQueryPool bench_query_pool(struct gpu *gpu, uint32_t count);
/* Dispatches with the chosen stamps, in queries 2 * `index` and the next. */
void bench_dispatch(const struct bench *bench, VkCommandBuffer commands, VkQueryPool queries, uint32_t index,
                    uint32_t groups);
/* Submits `commands`, which have been ended, and waits for them. */
void bench_run(const struct bench *bench, VkCommandBuffer commands);
/* Submits `bench->commands` to wait until the host signals `bench->timeline_value`. */
void bench_submit_held(struct bench *bench);
void bench_release_held(const struct bench *bench);

/* chain COUNT GROUPS SPAN RERECORD ROUNDS...: up to three kernels by turns, with a barrier after each SPAN of them. */
struct answer bench_chain(void *context, const uint32_t *numbers);
/* positions GROUPS ROUNDS: one kernel in each place where a stamp might mislead. Only a profiler sees the times. */
struct answer bench_positions(void *context, const uint32_t *numbers);
/* pace DISPATCHES MILLISECONDS: that many each millisecond, re-recorded. */
struct answer bench_pace(void *context, const uint32_t *numbers);
/* record THREADS BUFFERS: the host's time for a dispatch with its descriptor update, binds and barrier. */
struct answer bench_record(void *context, const uint32_t *numbers);
/* round_trip COUNT: submitting one dispatch and waiting for it. */
struct answer bench_round_trip(void *context, const uint32_t *numbers);
/* poll: vkGetFenceStatus on a pending fence. */
struct answer bench_poll(void *context, const uint32_t *numbers);

#endif
