/* Command buffers of ours that ride in one of the program's submit calls and copy stamps out, so that the next
 * execution can reuse the queries. Each sets an event when its copies may be read, and a fence of ours says when all
 * can be used again. Every call needs the flight's lock. */
#ifndef VKLAP_LAYER_SUBMIT_EPILOGUE_H
#define VKLAP_LAYER_SUBMIT_EPILOGUE_H

#include "submit/execution.h"
#include "submit/flight.h"
#include "submit/infos.h"

struct epilogue_buffer {
    VkCommandBuffer commands;
    VkEvent copied;
};

struct epilogue {
    struct epilogue *prev, *next; /* among the queue's spares */
    struct queue *queue;
    uint32_t references;
    enum {
        EPILOGUE_IDLE,
        EPILOGUE_PENDING,
        EPILOGUE_DONE,
        EPILOGUE_UNFENCED
    } state;
    VkFence fence;
    ARRAY(struct epilogue_buffer) buffers;
    ARRAY(struct insertion) insertions; /* one for each buffer in use */
    struct block *readback;
    span_array spans;
};

/* An idle epilogue with one reference, or NULL. */
struct epilogue *epilogue_take(struct queue *queue);
void epilogue_release(struct epilogue *epilogue);

/* Adds a buffer, to run after buffer `after` of the call's submission `which`, that copies out the stamps of those of
 * the executions that need it. Those that it cannot serve become untimed. `epilogue` may be NULL. */
void epilogue_copy(struct epilogue *epilogue, uint32_t which, uint32_t after, struct execution *executions,
                   size_t count);

/* Adds two buffers that turn the gates of those probes that count in the execution, before buffer `index` of the call's
 * submission `which`, and back after it. Adds neither and returns false on failure. */
bool epilogue_turn_gates(struct epilogue *epilogue, uint32_t which, uint32_t index, const struct execution *execution);

/* Whether the first `count` insertions have run, or were not submitted after all. Never waits. */
bool epilogue_has_copied(struct epilogue *epilogue, size_t count);

/* Once the program's work is over. No lock needed. */
void epilogues_destroy(struct queue *queue);

#endif
