/* Programs with one fault each. With `faulty` false, a program does the same work the way that its finding advises.
 *
 * Each fault is far larger than the delays of a busy host, and each twin keeps work queued where it can. A round of
 * the kernel takes about 10 ns, on a large GPU as on the mock. */
#ifndef VKLAP_FINDINGS_PLANTED_H
#define VKLAP_FINDINGS_PLANTED_H

#include "gpu.h"

enum {
    WORKGROUPS = 256, /* one wave */
    ROUNDS_PER_US = 100,
    ROUNDS_PER_MS = 1000 * ROUNDS_PER_US,
};

struct stage {
    struct gpu *gpu;
    struct gpu_work work; /* for WORKGROUPS, in the device's memory */
    VkFence fence;
    bool faulty;
    int64_t start_ns, end_ns; /* of the first submission, and of the last wait */
};

struct stage stage_open(const struct gpu_options *options, bool faulty);

/* An ended buffer of `count` dispatches, each with a barrier before it. */
VkCommandBuffer stage_chain(const struct stage *stage, uint32_t count, uint32_t rounds);

void stage_submit(struct stage *stage, VkCommandBuffer commands, VkFence fence);

/* Waits for the stage's fence, and resets it. */
void stage_wait(struct stage *stage);

/* Submits with the stage's fence, and waits. */
void stage_run(struct stage *stage, VkCommandBuffer commands);

/* The GPU is left idle. */
void plant_gpu_starved(struct stage *stage);
void plant_sync_round_trip(struct stage *stage);
void plant_slow_poll(struct stage *stage);
void plant_compile_stall(struct stage *stage);
void plant_device_imbalance(struct stage *stage);

/* The GPU is busy, but it or the host works wastefully. */
void plant_tiny_dispatches(struct stage *stage);
void plant_barrier_gaps(struct stage *stage);
void plant_transfer_heavy(struct stage *stage);
void plant_inefficient_workgroups(struct stage *stage);
void plant_service(struct stage *stage);
void plant_busy_poll(struct stage *stage);
void plant_long_kernel(struct stage *stage);

#endif
