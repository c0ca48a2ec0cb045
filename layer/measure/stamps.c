/* An end stamp stands before its group. A launch stamp stands after its group's last work, so it is written late, when
 * we see the barrier that ends the group. `meter->launch` says where the open lap stands with that:
 *
 *   NONE      It began at an end stamp, and gets no launch stamp.
 *   OPTIONAL  It began at an end stamp. A launch stamp would be a truer start, and lets the next lap have one too.
 *   OWED      It has no start yet, and the lap before has no end: both are its launch stamp.
 *   WRITTEN   Its launch stamp stands before the program's barrier.
 *
 *   What comes next              | NONE    | OPTIONAL          | OWED                      | WRITTEN
 *   -----------------------------+---------+-------------------+---------------------------+-------------------------
 *   a dispatch joins, up to four | stay    | stay              | stay                      | our barrier; NONE, wary
 *   other work joins; interrupt  | stay    | NONE, wary        | launch stamp and our      | NONE
 *   a barrier that does not suit | stay    | NONE, wary        |   barrier; NONE, wary     | stay
 *   a barrier that suits         | stay    | launch; WRITTEN   | launch; WRITTEN           | stay
 *   a new lap, at a launch stamp | never   | never             | never                     | OWED
 *   a new lap, at an end stamp   | end (*) | never             | never                     | end (*)
 *   the lap is closed            | end     | launch, end; NONE | launch, end; NONE         | end; NONE
 *
 *   (*) The new lap is OPTIONAL if the self-check proved launch stamps for its first work, and else NONE.
 *
 * Two rules hold in every row. A launch stamp is directly followed by a barrier or an end stamp: between two dispatches
 * that nothing orders, it makes NVIDIA's driver lose the program's own barriers, in the mode that it uses for
 * llama.cpp, and so changes results. And a lap begins at a launch stamp only if one stands before the barrier ahead of
 * it: otherwise a driver may leave the waiting to the GPU, and write the stamp early.
 *
 * "Wary" means that the next 32 groups which begin with the same kernel get an end stamp, so that a barrier of ours
 * stays a rarity.
 *
 * Some drivers write any stamp only when they next meet a barrier or a stamp, so one before a group lands after it.
 * They get no launch stamps, and two other states:
 *
 *   END_DUE      The lap's end stamp goes before the next barrier that may end the group.
 *   END_WRITTEN  It stands there, and the next lap begins at it. A work that joins the group makes it END_DUE again.
 *
 * Any other lap there begins at an end stamp with a barrier of ours behind it. */
#include "measure/stamps.h"

enum {
    STAMPS_PER_LAP = 3, /* at most: an end stamp, a launch stamp, and another end stamp */
    FULL_WARINESS = 32,
    MANY_BLOCKS = 1024, /* with so many in use, most of each is going to waste */
};

static uint32_t free_slots(const struct recording *recording) {
    return recording->queries ? recording->queries->capacity - recording->queries->used : 0;
}

/* A buffer that resets its own queries does so between laps, since a reset takes time. */
static bool must_reset_first(const struct recording *recording) {
    return recording->resets_itself && free_slots(recording) < STAMPS_PER_LAP;
}

__attribute__((noinline)) static bool add_block(struct meter *meter) {
    struct device *device = meter->device;
    struct recording *recording = meter->recording;
    const bool is_thrifty =
        recording->stamp_count < 8 && RELAXED(device->stores->kinds[BLOCK_QUERIES].taken) >= MANY_BLOCKS;
    if (!slots_take(device, is_thrifty ? BLOCK_FEW_QUERIES : BLOCK_QUERIES, &recording->queries))
        return false;
    if (recording->resets_itself)
        device->vk.CmdResetQueryPool(meter->handle, recording->queries->pool, recording->queries->first,
                                     recording->queries->capacity);
    return true;
}

/* Writes the recording's next stamp, or gives up on timing it. */
static void write_stamp(struct meter *meter, VkPipelineStageFlagBits stage) {
    struct recording *recording = meter->recording;
    if ((__builtin_expect(!free_slots(recording), false) && !add_block(meter)) ||
        !slots_use(recording->queries, 1, &recording->spans)) {
        meter_fail(meter);
        return;
    }
    const struct block *block = recording->queries;
    recording->stamp_count++;
    meter->device->vk.CmdWriteTimestamp(meter->handle, stage, block->pool, block->first + block->used - 1);
}

/* Makes the next stamp the end of the open lap, or the last one if that was written for it. */
static void end_lap(struct meter *meter, bool at_end_stamp) {
    struct lap *lap = recording_newest_lap(meter->recording);
    lap->close_stamp = meter->recording->stamp_count - (meter->launch == LAUNCH_END_WRITTEN);
    if (at_end_stamp)
        lap->flags |= CAPTURE_LAP_END_STAMP | (lap->has_launch_stamp ? CAPTURE_LAP_LAUNCH_TO_END : 0);
    meter->is_lap_open = false;
}

static void write_barrier(struct meter *meter, VkAccessFlags access) {
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, access, access};
    meter->device->vk.CmdPipelineBarrier(meter->handle, all, all, 0, access != 0, &memory, 0, NULL, 0, NULL);
}

void stamps_isolate(struct meter *meter) {
    write_barrier(meter, 0);
}

static void write_full_barrier(struct meter *meter) {
    write_barrier(meter, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    meter->has_bare_launch = false;
}

/* All works that have no kernel share one wariness. */
static _Atomic uint8_t *wariness_of(struct kernel *kernel) {
    return &(kernel ? kernel : &kernel_unknown)->wariness;
}

/* The wariness of the work that the open lap begins with. */
static _Atomic uint8_t *lap_wariness(const struct meter *meter) {
    const struct recording *recording = meter->recording;
    return wariness_of(
        recording->works.items[recording->works.count - recording_newest_lap(recording)->work_count].kernel);
}

static void become_wary(const struct meter *meter) {
    atomic_store_explicit(lap_wariness(meter), FULL_WARINESS, memory_order_relaxed);
}

/* Each launch stamp that went well makes us less wary of its kernel. */
void stamps_write_launch(struct meter *meter) {
    _Atomic uint8_t *wariness = lap_wariness(meter);
    const uint8_t before = RELAXED(*wariness);
    if (before)
        atomic_store_explicit(wariness, before - 1, memory_order_relaxed);
    struct lap *lap = recording_newest_lap(meter->recording);
    lap->open_stamp = meter->recording->stamp_count;
    lap->has_launch_stamp = true;
    lap->launched = meter->lap_traits == TRAIT_DISPATCH;
    meter->launch = LAUNCH_WRITTEN;
    meter->has_bare_launch = true;
    write_stamp(meter, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
}

void stamps_interrupt(struct meter *meter) {
    const bool was_due = stamps_is_launch_due(meter);
    if (meter->launch == LAUNCH_OWED) {
        stamps_write_launch(meter);
        write_full_barrier(meter);
    }
    if (was_due)
        become_wary(meter);
    if (meter->launch < LAUNCH_END_DUE) /* an end stamp may follow anything */
        meter->launch = LAUNCH_NONE;
}

static void end_before_barrier(struct meter *meter, enum barred barred) {
    if (barred == BARRED_NOTHING || (recording_newest_lap(meter->recording)->flags & CAPTURE_LAP_CLOCKED))
        return;
    meter->launch = LAUNCH_END_WRITTEN;
    write_stamp(meter, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

/* A barrier suits a launch stamp if it was proved and ends the group. One that bars only other work may still be
 * followed by a dispatch of the same group, which then costs a barrier of ours, so it does not suit a wary kernel. */
void stamps_before_barrier(struct meter *meter, enum barred barred, uint32_t barrier_traits) {
    if (meter->launch == LAUNCH_END_DUE) {
        end_before_barrier(meter, barred);
        return;
    }
    const bool ends_group =
        barred == BARRED_DISPATCHES || (barred == BARRED_OTHER_WORK && !RELAXED(*lap_wariness(meter)));
    if (ends_group && !(barrier_traits & ~meter->family->launch_traits))
        stamps_write_launch(meter);
    else
        stamps_interrupt(meter);
}

/* The host reads the clocks once it sees the buffer's last stamp, so they must reach it first. */
static void show_clocks(struct meter *meter) {
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
                                    VK_ACCESS_HOST_READ_BIT};
    meter->device->vk.CmdPipelineBarrier(meter->handle, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                         VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 0, NULL);
    meter->has_new_clocks = false;
}

void stamps_close_lap(struct meter *meter) {
    if (meter->has_new_clocks)
        show_clocks(meter);
    const bool launches = stamps_is_launch_due(meter);
    if (launches)
        stamps_write_launch(meter);
    if (meter->is_lap_open) {
        end_lap(meter, true);
        if (meter->launch != LAUNCH_END_WRITTEN)
            write_stamp(meter, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    }
    meter->launch = LAUNCH_NONE;
    if (launches && !meter->timed) /* there was no query for the end stamp */
        write_full_barrier(meter);
}

bool stamps_can_launch(const struct meter *meter, struct kernel *kernel) {
    return meter->launch == LAUNCH_WRITTEN && !RELAXED(*wariness_of(kernel)) && !must_reset_first(meter->recording);
}

/* Gives a new lap its first stamp, where stamps land late. */
static void open_before_barrier(struct meter *meter, bool is_written) {
    meter->launch = meter->family->placement == CAPTURE_PLACEMENT_BEFORE_BARRIER ? LAUNCH_END_DUE : LAUNCH_NONE;
    if (is_written)
        return;
    write_stamp(meter, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    write_full_barrier(meter);
}

/* The recording has room for it. */
static void add_lap(struct meter *meter, enum launch launch) {
    struct recording *recording = meter->recording;
    const uint32_t open_stamp = recording->stamp_count - (meter->launch == LAUNCH_END_WRITTEN);
    if (meter->is_lap_open)
        end_lap(meter, launch != LAUNCH_OWED);
    recording->laps.items[recording->laps.count++] =
        (struct lap){.open_stamp = open_stamp, .flags = meter->is_in_sample ? CAPTURE_LAP_IN_SAMPLE : 0};
    meter->launch = launch;
    meter->is_lap_open = true;
    meter->has_bare_launch = false;
    meter->lap_traits = 0;
}

bool stamps_begin_launched_lap(struct meter *meter) {
    if (meter->recording->laps.count == meter->recording->laps.capacity)
        return false;
    add_lap(meter, LAUNCH_OWED);
    return true;
}

void stamps_begin_lap(struct meter *meter, bool launch, uint32_t work_traits) {
    struct recording *recording = meter->recording;
    if (must_reset_first(recording)) {
        stamps_close_lap(meter);
        if (!add_block(meter))
            meter_fail(meter);
    }
    if (!meter->timed || !ARRAY_RESERVE(&recording->laps, 1)) {
        meter_fail(meter);
        return;
    }
    const bool is_written = meter->launch == LAUNCH_END_WRITTEN;
    const bool could_launch = !((work_traits | TRAIT_OPENING) & ~meter->family->launch_traits);
    add_lap(meter, launch ? LAUNCH_OWED : could_launch ? LAUNCH_OPTIONAL : LAUNCH_NONE);
    if (launch)
        return;
    if (meter->family->do_stamps_land_late)
        open_before_barrier(meter, is_written);
    else
        write_stamp(meter, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

void stamps_begin_outer_lap(struct meter *meter) {
    stamps_begin_lap(meter, false, TRAIT_UNPROVED);
    meter->launch = LAUNCH_NONE;
    if (meter->is_lap_open)
        recording_newest_lap(meter->recording)->flags = CAPTURE_LAP_OUTSIDE_SAMPLE;
}

void stamps_join_group(struct meter *meter, const struct work *work, uint32_t work_traits) {
    if (meter->launch >= LAUNCH_END_DUE) {
        meter->launch = LAUNCH_END_DUE;
        return;
    }
    if (meter->has_bare_launch && capture_work_is_dispatch(work->kind)) {
        write_full_barrier(meter);
        become_wary(meter);
    }
    if (!stamps_is_launch_due(meter) || (work_traits | meter->lap_traits) != TRAIT_DISPATCH ||
        recording_newest_lap(meter->recording)->work_count == MAX_LAUNCH_WORKS)
        stamps_interrupt(meter);
}
