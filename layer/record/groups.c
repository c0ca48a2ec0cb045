#include "record/groups.h"

static enum stage stage_of(enum capture_work_kind kind) {
    if (capture_work_is_dispatch(kind))
        return STAGE_COMPUTE;
    if (kind == CAPTURE_WORK_DRAW)
        return STAGE_GRAPHICS;
    return kind == CAPTURE_WORK_OTHER ? STAGE_OTHER : STAGE_TRANSFER;
}

void groups_before_work(struct recorder *recorder, const struct work *work, uint32_t traits) {
    struct meter *meter = &recorder->meter;
    const bool is_dispatch = capture_work_is_dispatch(work->kind);
    if (recorder->in_pass) {
        meter->missed[CAPTURE_MISS_IN_RENDER_PASS] += is_dispatch;
        return;
    }
    meter->dispatches += is_dispatch;
    if (!meter->timed)
        return;

    struct groups *groups = &recorder->groups;
    const enum stage stage = stage_of(work->kind);
    const enum relation relation = order_relation(&groups->order, stage);
    const struct boundary boundary = {.relation = relation,
                                      .begins_group = !groups->is_open || relation != RELATION_UNORDERED,
                                      .work_traits = traits,
                                      .barrier_traits = groups->barrier_traits};
    if (boundary.begins_group)
        groups->order = (struct order){0};
    order_add_work(&groups->order, stage);
    groups->is_open = true;
    groups->barrier_traits = 0;
    groups->work_count++;
    policy_before_work(meter, work, recorder->bound.push_constants + recorder->bound.push.offset, &boundary);
}

void groups_after_work(struct recorder *recorder) {
    if (!recorder->in_pass)
        policy_after_work(&recorder->meter);
}
