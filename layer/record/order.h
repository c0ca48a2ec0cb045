/* Whether the dependencies recorded so far order new work after the work of the open group. */
#ifndef VKLAP_LAYER_RECORD_ORDER_H
#define VKLAP_LAYER_RECORD_ORDER_H

#include <stdbool.h>

#include "core/api.h"
#include "measure/boundary.h"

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

struct scopes {
    VkPipelineStageFlags2 source, destination;
};

/* Two stage masks, and the sets of stages that they name outright and that their scopes take in. */
struct dependency {
    VkPipelineStageFlags2 source, destination;
    uint16_t from, to, from_earlier, to_later;
};

struct dependency dependency_between(VkPipelineStageFlags2 source, VkPipelineStageFlags2 destination);

/* Adds to `order` what a dependency makes of the order `before` it, which may be the same.
 * `last` remembers the dependency, since a program tends to repeat it. A zeroed one is valid. */
static inline void order_add_dependency(struct order *order, const struct order *before, struct dependency *last,
                                        struct scopes scopes) {
    if (last->source != scopes.source || last->destination != scopes.destination)
        *last = dependency_between(scopes.source, scopes.destination);
    for (unsigned pending = before->pending; pending; pending &= pending - 1) {
        const int stage = __builtin_ctz(pending);
        if (last->from_earlier & (1U << stage | (before->after[stage] & ~(1U << STAGE_TRANSFER))))
            order->after[stage] |= last->to_later;
        if (last->from >> stage & 1)
            order->direct[stage] |= last->to;
    }
}

/* For a group whose work all runs in one stage. */
static inline enum barred order_barred(const struct order *order) {
    const unsigned direct = order->direct[__builtin_ctz(order->pending)];
    return direct >> STAGE_COMPUTE & 1 ? BARRED_DISPATCHES : direct ? BARRED_OTHER_WORK : BARRED_NOTHING;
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
