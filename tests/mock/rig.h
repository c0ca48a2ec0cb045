/* For scenarios on the mock: a device with a few pieces of work, each of a different, exactly known length. */
#ifndef VKLAP_MOCK_RIG_H
#define VKLAP_MOCK_RIG_H

#include "on_mock.h"

enum piece {
    PIECE_SHORT,
    PIECE_LONG,
    PIECE_WIDE, /* many times the GPU's size */
    PIECE_INDIRECT,
    PIECE_SLOW, /* 5 ms */
    PIECE_COPY,
    PIECE_KERNEL_COUNT = PIECE_COPY,
};

enum dependency {
    BY_MEMORY,
    BY_EXECUTION,
    BY_BUFFER,
    BY_IMAGE,
    BY_SYNC2,
    BY_EVENT,
    DEPENDENCY_COUNT
};

enum {
    TURN_DISPATCHES = 3,
    CHAIN_TURNS = 10,
    CHAIN_DISPATCHES = CHAIN_TURNS * TURN_DISPATCHES,
};

struct rig {
    struct gpu *gpu;
    struct gpu_work kernels[PIECE_KERNEL_COUNT];
    struct gpu_buffer grid, source, target;
};

/* How long the piece that a recording calls `name` takes. Fails the test if there is no such piece. */
int64_t piece_ns(const char *name);

uint32_t piece_rounds(enum piece piece);

/* Applies `words` of the script as soon as the device exists, so that they spare the layer's self-check. */
struct rig rig_open(const struct gpu_options *options, const char *words);

/* A begun primary buffer for one of the rig's queues. */
VkCommandBuffer rig_commands(const struct rig *rig, uint32_t queue, VkCommandBufferUsageFlags usage);

void rig_record(const struct rig *rig, VkCommandBuffer commands, enum piece piece);

/* Orders every earlier piece before every later one. BY_SYNC2 needs Vulkan 1.3. */
void rig_depend(const struct rig *rig, VkCommandBuffer commands, enum dependency by);

/* Records `count` times a compute barrier and the piece. */
void rig_repeat(const struct rig *rig, VkCommandBuffer commands, enum piece piece, uint32_t count);

/* Records "short", "long" and "wide" by turns, each after a barrier, and ends the buffer. Gives `commands`. */
VkCommandBuffer rig_chain(const struct rig *rig, VkCommandBuffer commands, uint32_t turns);

/* Records what letters spell, up to a space or the end, and gives that place. A piece is the first letter of its name,
 * so 's' is the short kernel. '|' is a barrier, 'e' an event that is set and waited for, and '-' a barrier that orders
 * no kernels. */
const char *rig_spell(const struct rig *rig, VkCommandBuffer commands, const char *letters);

/* A pool of timestamp queries, which the rig's `gpu` owns. */
VkQueryPool rig_queries(const struct rig *rig, uint32_t count);

/* Submits an ended buffer, and waits for its queue. */
void rig_run(const struct rig *rig, uint32_t queue, VkCommandBuffer commands);

/* The scenario "chain" runs one chain of CHAIN_TURNS. Its argument is rig_open()'s `words`.
 * The scenario "spelled" runs and traces one buffer for each word of its argument, as rig_spell() reads it. */

#endif
