/* Cuts a command buffer's work into groups, as the program's own barriers order it, and tells measure/ of each step. */
#ifndef VKLAP_LAYER_RECORD_GROUPS_H
#define VKLAP_LAYER_RECORD_GROUPS_H

#include "measure/policy.h"
#include "measure/stamps.h"
#include "record/recorder.h"

/* Around every action command. `traits` is the command's own enum trait. */
void groups_before_work(struct recorder *recorder, const struct work *work, uint32_t traits);
void groups_after_work(struct recorder *recorder);

/* Adds one dependency of a barrier, event or render pass. Those of one command do not chain with each other, so each
 * is given the order as it was `before` that command. */
static inline void groups_add_dependency(struct recorder *recorder, const struct order *before, struct scopes scopes,
                                         uint32_t traits) {
    if (!recorder->in_pass) {
        order_add_dependency(&recorder->groups.order, before, &recorder->groups.last_dependency, scopes);
        recorder->groups.barrier_traits |= traits;
    }
}

/* Before a pipeline barrier is passed on, once its dependencies are added. */
static inline void groups_before_barrier(struct recorder *recorder) {
    if (stamps_await_barrier(&recorder->meter) && !recorder->in_pass)
        stamps_before_barrier(&recorder->meter, order_barred(&recorder->groups.order), recorder->groups.barrier_traits);
}

/* Two shortcuts for a chain of dispatches under launch stamps. Each has the effect of the functions above, or returns
 * false and has none. The first is for a barrier that has no traits, and leaves its launch stamp to the caller. */
static inline bool groups_end_at_usual_barrier(struct recorder *recorder, struct scopes scopes) {
    struct groups *groups = &recorder->groups;
    const struct dependency *last = &groups->last_dependency;
    if (!stamps_dispatches_await_launch(&recorder->meter) || last->source != scopes.source ||
        last->destination != scopes.destination || !(last->from & last->to & 1 << STAGE_COMPUTE))
        return false;
    groups->order.after[STAGE_COMPUTE] = last->to_later;
    groups->order.direct[STAGE_COMPUTE] = last->to;
    return true;
}

static inline bool groups_take_usual_dispatch(struct recorder *recorder, struct kernel *kernel) {
    struct groups *groups = &recorder->groups;
    const bool is_directly_after = groups->order.direct[STAGE_COMPUTE] & 1 << STAGE_COMPUTE;
    if (groups->order.pending != 1 << STAGE_COMPUTE ||
        !policy_take_usual_dispatch(&recorder->meter, kernel, is_directly_after, groups->barrier_traits))
        return false;
    order_add_work(&groups->order, STAGE_COMPUTE);
    groups->barrier_traits = 0;
    groups->work_count++;
    return true;
}

/* Before any other command that can hold a queue up. */
static inline void groups_interrupt(struct recorder *recorder) {
    stamps_interrupt(&recorder->meter);
}

/* Ends the open group and its lap, before something that takes time and is nobody's work: a wait, a layout
 * transition, the end of the buffer. */
static inline void groups_close(struct recorder *recorder) {
    if (!recorder->in_pass) {
        recorder->groups.is_open = false;
        stamps_close_lap(&recorder->meter);
    }
}

#endif
