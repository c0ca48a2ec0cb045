/* Whether the dependencies recorded so far order new work after the work of the open group. */
#ifndef VKLAP_LAYER_ORDER_H
#define VKLAP_LAYER_ORDER_H

#include <stdbool.h>

#include "api.h"

/* Pipeline stages, as coarsely as grouping needs. Work runs in one of the first four. */
enum stage {
    STAGE_COMPUTE,
    STAGE_TRANSFER,
    STAGE_GRAPHICS,
    STAGE_OTHER,
    STAGE_WORK_COUNT
};

/* All members are sets of stages. A zeroed order has no work. */
struct order {
    uint8_t pending;                   /* where the group's work runs */
    uint16_t after[STAGE_WORK_COUNT];  /* what waits for the group's work in each stage, by any chain */
    uint16_t direct[STAGE_WORK_COUNT]; /* the same, by one dependency that names both stages outright */
};

enum relation {
    RELATION_UNORDERED,
    RELATION_AFTER_DISPATCHES, /* a dispatch that follows the group's dispatches, but not its other work */
    RELATION_AFTER,
    RELATION_DIRECTLY_AFTER, /* also when there is no work */
};

/* Two stage masks, and the sets of stages that they name outright and that their scopes take in. */
struct dependency {
    VkPipelineStageFlags2 source, destination;
    uint16_t from, to, from_earlier, to_later;
};

struct dependency dependency_between(VkPipelineStageFlags2 source, VkPipelineStageFlags2 destination);

/* `last` remembers the dependency, since a program tends to repeat it. A zeroed one is valid. */
static inline void order_add_dependency(struct order *order, struct dependency *last, VkPipelineStageFlags2 source,
                                        VkPipelineStageFlags2 destination) {
    if (last->source != source || last->destination != destination)
        *last = dependency_between(source, destination);
    for (unsigned pending = order->pending; pending; pending &= pending - 1) {
        const int stage = __builtin_ctz(pending);
        if (last->from_earlier & (1U << stage | (order->after[stage] & ~(1U << STAGE_TRANSFER))))
            order->after[stage] |= last->to_later;
        if (last->from >> stage & 1)
            order->direct[stage] |= last->to;
    }
}

static inline enum relation order_relation(const struct order *order, enum stage stage) {
    unsigned after = 1, direct = 1;
    for (unsigned pending = order->pending; pending; pending &= pending - 1) {
        after &= order->after[__builtin_ctz(pending)] >> stage;
        direct &= order->direct[__builtin_ctz(pending)] >> stage;
    }
    if (after)
        return direct ? RELATION_DIRECTLY_AFTER : RELATION_AFTER;
    return stage == STAGE_COMPUTE && (order->after[STAGE_COMPUTE] >> stage & 1) ? RELATION_AFTER_DISPATCHES
                                                                                : RELATION_UNORDERED;
}

static inline void order_add_work(struct order *order, enum stage stage) {
    order->pending |= (uint8_t)(1 << stage);
    order->after[stage] = 0;
    order->direct[stage] = 0;
}

#endif
