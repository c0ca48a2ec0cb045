/* A probe is a dispatch that is recorded with its counter twin, and the memory for what that counts.
 *
 * In a command buffer that runs once, the counter twin simply takes the dispatch's place. In one that can run again,
 * both are recorded, and a gate lets one of them run. The gate is two grids in memory, of which one is zeros. It lets
 * the timed dispatch run, unless commands of ours around one execution have turned it. */
#ifndef VKLAP_LAYER_MEASURE_COUNTING_PROBE_H
#define VKLAP_LAYER_MEASURE_COUNTING_PROBE_H

#include "kernels/counter_twin.h"
#include "kernels/kernel.h"
#include "measure/counting/choice.h"

enum gate_side {
    GATE_TIMED,
    GATE_COUNTED
};

/* The device's memory for probes. Thread-safe. What is given back stays, for the next. */
struct probe_store {
    pthread_mutex_t lock;
    struct probe_memory *spare;
    uint64_t bytes;
    int64_t retry_ns; /* after the driver refused, when to ask again */
};

struct execution;

struct call_probe {
    atomic_uint references;
    struct device *device;
    struct kernel *kernel;
    struct counter_twin *counter;
    struct probe_memory *memory;
    struct shape_keys keys;
    const void *recorded_in; /* only to tell a recording's own probes from its secondaries' */
    bool has_gate;
    uint32_t grid[3]; /* what a gate lets through */
    struct push_range push;
    uint8_t push_constants[CAPTURE_MAX_PUSH_BYTES];

    /* These belong to submit/counting.c. */
    uint64_t tallied_calls;                      /* while it was recorded, for its first execution */
    _Atomic(const struct execution *) counts_in; /* whose counts its memory is for, until they are read */
};

/* A copy of `wanted` with its memory and one reference, or NULL. Its counter twin must be compiled. */
struct call_probe *probe_create(const struct call_probe *wanted);
void probe_release(struct call_probe *probe);

/* Tells the capture, once for each pipeline, why a call is not counted. It needs only a probe's device, kernel and
 * twin. */
void probe_say_obstacle(const struct call_probe *probe, enum capture_obstacle obstacle);

/* What the counter twin is pushed. */
VkDeviceAddress probe_address(const struct call_probe *probe);

/* The grid of one side. Its first word also serves as a condition. */
VkBuffer probe_gate(const struct call_probe *probe, enum gate_side side, VkDeviceSize *offset);

/* The commands before a counted call, and after it. Each stands between two full barriers. */
void probe_record_opening(const struct call_probe *probe, VkCommandBuffer commands);
void probe_record_closing(const struct call_probe *probe, VkCommandBuffer commands);

/* Turns the gate back, and leaves the counts as they are. */
void probe_record_shutting(const struct call_probe *probe, VkCommandBuffer commands);

/* The counts, once the closing commands have run. */
const void *probe_slot(const struct call_probe *probe);

/* No probe may be left. */
void probe_store_destroy(struct device *device);

#endif
