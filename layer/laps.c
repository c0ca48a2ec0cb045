#include "laps.h"

#include "run.h"

enum {
    STAMPS_PER_LAP = 3, /* at most: an end stamp, a launch stamp, and another end stamp */
    FULL_WARINESS = 32,
};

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
static void end_lap(struct command_buffer *commands, uint16_t flags) {
    struct lap *lap = newest_lap(commands->recording);
    lap->close_stamp = commands->recording->stamp_count;
    lap->flags |= flags;
    commands->laps.open = false;
}

static void write_barrier(struct command_buffer *commands, VkPipelineStageFlags stages, VkAccessFlags access) {
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, access, access};
    commands->device->vk.CmdPipelineBarrier(commands->handle, stages, stages, 0, access != 0, &memory, 0, NULL, 0,
                                            NULL);
}

static void write_full_barrier(struct command_buffer *commands) {
    write_barrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    commands->laps.has_bare_launch = false;
}

static bool is_launch_due(const struct lap_state *state) {
    return state->launch == LAUNCH_OPTIONAL || state->launch == LAUNCH_OWED;
}

/* The kernel that the open group begins with, or a stand-in if that is a copy. */
static struct kernel *leader(const struct recording *recording) {
    struct kernel *kernel = recording->items.items[recording->items.count - newest_lap(recording)->member_count].kernel;
    return kernel ? kernel : &kernel_unknown;
}

static uint8_t wariness(const struct kernel *kernel) {
    return atomic_load_explicit(&(kernel ? kernel : &kernel_unknown)->wariness, memory_order_relaxed);
}

/* A barrier or an end stamp must come next. Between two dispatches that nothing orders, a launch stamp makes NVIDIA's
 * driver lose the program's own barriers, in the mode that it uses for llama.cpp, and so changes results. */
static void write_launch_stamp(struct command_buffer *commands) {
    struct recording *recording = commands->recording;
    struct kernel *kernel = leader(recording);
    const uint8_t wary = wariness(kernel);
    if (wary)
        atomic_store_explicit(&kernel->wariness, wary - 1, memory_order_relaxed);
    newest_lap(recording)->open_stamp = recording->stamp_count;
    newest_lap(recording)->launched = commands->laps.group_shapes == SHAPE_DISPATCH;
    commands->laps.launch = LAUNCH_WRITTEN;
    commands->laps.has_bare_launch = true;
    write_stamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
}

/* A stamp that is owed cannot wait, and cannot stand alone. The kernel's next groups get an end stamp for a start, so
 * that the barrier stays a rarity. */
void laps_interrupt(struct command_buffer *commands) {
    const enum launch launch = commands->laps.launch;
    if (launch == LAUNCH_OWED) {
        write_launch_stamp(commands);
        write_full_barrier(commands);
    }
    if (launch == LAUNCH_OWED || launch == LAUNCH_OPTIONAL)
        atomic_store_explicit(&leader(commands->recording)->wariness, FULL_WARINESS, memory_order_relaxed);
    commands->laps.launch = LAUNCH_NONE;
}

void laps_before_barrier(struct command_buffer *commands) {
    const struct lap_state *state = &commands->laps;
    if (!is_launch_due(state))
        return;
    const enum stage stage = state->group_shapes & SHAPE_COPY ? STAGE_TRANSFER : STAGE_COMPUTE;
    /* After a barrier that holds back no dispatch, one may join the group, at the price of a barrier of ours. */
    const bool is_final = state->order.direct[stage] >> STAGE_COMPUTE & 1;
    const bool suits = is_final || (state->order.direct[stage] && !wariness(leader(commands->recording)));
    if (suits && !(state->barrier_shapes & ~commands->family->launch_shapes))
        write_launch_stamp(commands);
    else
        laps_interrupt(commands);
}

void laps_close(struct command_buffer *commands) {
    const bool launches = is_launch_due(&commands->laps);
    if (launches)
        write_launch_stamp(commands);
    commands->laps.launch = LAUNCH_NONE;
    if (commands->laps.open && !commands->in_pass) {
        end_lap(commands, CAPTURE_LAP_END_STAMP);
        write_stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    }
    if (launches && !commands->timed) /* there was no query for the end stamp */
        write_full_barrier(commands);
}

/* One stamp ends the open lap, if there is one, and starts the next. It can be a launch stamp only if one stands before
 * the barrier between them too: a driver may otherwise leave the waiting to the GPU, and write the stamp early. */
static void begin_lap(struct command_buffer *commands, enum relation relation, const struct item *item,
                      uint32_t shape) {
    struct lap_state *state = &commands->laps;
    struct recording *recording = commands->recording;
    if (recording->resets_itself && free_slots(recording) < STAMPS_PER_LAP) { /* a reset takes time: not in a lap */
        laps_close(commands);
        if (!add_block(commands))
            command_buffer_fail(commands);
    }
    if (!commands->timed || !ARRAY_RESERVE(&recording->laps, 1)) {
        command_buffer_fail(commands);
        return;
    }
    const uint32_t unproved = ~commands->family->launch_shapes;
    const bool launch = state->launch == LAUNCH_WRITTEN && relation == RELATION_DIRECTLY_AFTER &&
                        !((shape | state->barrier_shapes) & unproved) && !wariness(item->kernel);
    if (state->open)
        end_lap(commands, launch ? 0 : CAPTURE_LAP_END_STAMP);
    recording->laps.items[recording->laps.count++] = (struct lap){
        .open_stamp = recording->stamp_count,
        .flags = relation < RELATION_AFTER ? CAPTURE_LAP_UNCERTAIN : 0,
    };
    state->open = true;
    state->has_bare_launch = false;
    state->launch = launch ? LAUNCH_OWED : (shape | SHAPE_OPENING) & unproved ? LAUNCH_NONE : LAUNCH_OPTIONAL;
    state->order = (struct order){0};
    state->group_shapes = 0;
    if (!launch)
        write_stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

static void join_lap(struct command_buffer *commands, enum stage stage, uint32_t shape) {
    const struct lap_state *state = &commands->laps;
    if (state->has_bare_launch && stage == STAGE_COMPUTE) { /* the barrier after the stamp was for other stages */
        write_full_barrier(commands);
        atomic_store_explicit(&leader(commands->recording)->wariness, FULL_WARINESS, memory_order_relaxed);
    }
    if (!is_launch_due(state) || (shape | state->group_shapes) != SHAPE_DISPATCH ||
        newest_lap(commands->recording)->member_count == MAX_LAUNCH_WORKS)
        laps_interrupt(commands);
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
        write_barrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0);
        relation = RELATION_AFTER;
    }
    if (state->open && relation == RELATION_UNORDERED)
        join_lap(commands, stage, shape);
    else
        begin_lap(commands, relation, item, shape);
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
    if (run.settings.mode == CAPTURE_MODE_ISOLATE)
        laps_close(commands);
}
