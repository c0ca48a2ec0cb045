#include "laps.h"

#include "run.h"

static enum stage stage_of(enum capture_work_kind kind) {
    if (capture_work_is_dispatch(kind))
        return STAGE_COMPUTE;
    if (kind == CAPTURE_WORK_DRAW)
        return STAGE_GRAPHICS;
    return kind == CAPTURE_WORK_OTHER ? STAGE_OTHER : STAGE_TRANSFER;
}

static uint32_t free_slots(const struct recording *recording) {
    return recording->queries ? BLOCK_SLOTS - recording->queries->used : 0;
}

static bool add_block(struct command_buffer *commands) {
    struct device *device = commands->device;
    struct recording *recording = commands->recording;
    if (!slots_take(device, &device->queries, &recording->queries))
        return false;
    if (recording->resets_itself)
        device->vk.CmdResetQueryPool(commands->handle, recording->queries->pool, recording->queries->first,
                                     BLOCK_SLOTS);
    return true;
}

/* Writes the recording's next stamp, or gives up on timing it. */
static void write_stamp(struct command_buffer *commands, VkPipelineStageFlagBits stage) {
    struct recording *recording = commands->recording;
    if ((!free_slots(recording) && !add_block(commands)) || !ARRAY_RESERVE(&recording->spans, 1)) {
        command_buffer_fail(commands);
        return;
    }
    struct block *block = recording->queries;
    const uint32_t slot = block->first + block->used++;
    struct span *next = &recording->spans.items[recording->spans.count];
    if (recording->spans.count && next[-1].block == block) {
        next[-1].count++;
    } else {
        *next = (struct span){block, slot, 1};
        recording->spans.count++;
    }
    recording->stamp_count++;
    commands->device->vk.CmdWriteTimestamp(commands->handle, stage, block->pool, slot);
}

static struct lap *newest_lap(const struct recording *recording) {
    return &recording->laps.items[recording->laps.count - 1];
}

/* Makes the next stamp the end of the open lap. */
static void end_lap(struct command_buffer *commands, uint32_t flags) {
    struct lap *lap = newest_lap(commands->recording);
    lap->close_stamp = commands->recording->stamp_count;
    lap->flags |= flags;
    commands->laps.open = false;
}

void laps_close(struct command_buffer *commands) {
    commands->laps.barrier_shapes |= SHAPE_UNPROVED;
    if (commands->laps.open && !commands->in_pass) {
        end_lap(commands, CAPTURE_LAP_END_STAMP);
        write_stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    }
}

static void isolate(struct command_buffer *commands) {
    laps_close(commands);
    commands->device->vk.CmdPipelineBarrier(commands->handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
}

/* One stamp ends the open lap, if there is one, and starts the next. */
static void begin_lap(struct command_buffer *commands, enum relation relation, uint32_t shape) {
    struct lap_state *state = &commands->laps;
    struct recording *recording = commands->recording;
    if (recording->resets_itself && free_slots(recording) < 2) { /* resetting a block takes time: not within a lap */
        laps_close(commands);
        if (!add_block(commands))
            command_buffer_fail(commands);
    }
    if (!commands->timed || !ARRAY_RESERVE(&recording->laps, 1)) {
        command_buffer_fail(commands);
        return;
    }
    const uint32_t shapes = shape | state->barrier_shapes | (state->open ? state->group_shapes : SHAPE_OPENING);
    const bool launch = relation == RELATION_DIRECTLY_AFTER && !(shapes & ~commands->family->launch_shapes);
    if (state->open)
        end_lap(commands, launch ? 0 : CAPTURE_LAP_END_STAMP);
    recording->laps.items[recording->laps.count++] = (struct lap){
        .open_stamp = recording->stamp_count,
        .flags = relation < RELATION_AFTER ? CAPTURE_LAP_UNCERTAIN : 0,
        .event = state->awaited,
    };
    state->open = true;
    state->launch_due = launch;
    state->order = (struct order){0};
    state->group_shapes = 0;
    state->awaited = VK_NULL_HANDLE;
    if (!launch)
        write_stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

void laps_before_work(struct command_buffer *commands, const struct item *item, uint32_t shape) {
    const bool is_dispatch = capture_work_is_dispatch(item->kind);
    if (commands->in_pass) {
        commands->missed[CAPTURE_MISS_IN_RENDER_PASS] += is_dispatch;
        return;
    }
    commands->dispatches += is_dispatch;
    if (!commands->timed || (!commands->recording && !command_buffer_recording(commands)))
        return;

    struct lap_state *state = &commands->laps;
    const enum stage stage = stage_of(item->kind);
    enum relation relation = order_relation(&state->order, stage);
    if (run.settings.mode == CAPTURE_MODE_ISOLATE) {
        isolate(commands);
        relation = RELATION_AFTER;
    }
    if (!state->open || relation != RELATION_UNORDERED)
        begin_lap(commands, relation, shape);
    if (!commands->timed ||
        !recording_add_item(commands->recording, item, commands->bound.push_constants + commands->bound.push.offset)) {
        command_buffer_fail(commands);
        return;
    }
    newest_lap(commands->recording)->member_count++;
    order_add_work(&state->order, stage);
    state->group_shapes |= shape;
    state->barrier_shapes = 0;
    state->work_count++;
}

void laps_after_work(struct command_buffer *commands) {
    if (commands->laps.launch_due) {
        commands->laps.launch_due = false;
        write_stamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
    } else if (run.settings.mode == CAPTURE_MODE_ISOLATE) {
        laps_close(commands);
    }
}
