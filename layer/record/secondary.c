/* vkCmdExecuteCommands: a secondary's laps become part of the recording that executes it. */
#include "record/counting.h"
#include "record/groups.h"
#include "record/heaps.h"

/* The executing buffer must hold, and reset, every query that will be written, even if it is not timed itself. */
static bool hold_queries(struct recording *recording, struct recording *secondary) {
    if (!ARRAY_RESERVE(&recording->secondaries, secondary->secondaries.count + 1))
        return false;
    for (size_t i = 0; i <= secondary->secondaries.count; i++)
        recording->secondaries.items[recording->secondaries.count++] = recording_hold(recording_part(secondary, i));
    return true;
}

/* Called once `recorder` has executed `secondary`. */
static void absorb(struct recorder *recorder, const struct recorded *secondary) {
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        recorder->meter.missed[reason] += secondary->missed[reason];
    if (secondary->suspension != SUSPENSION_UNCHANGED)
        recorder->suspension = secondary->suspension;
    if (recorder->in_pass)
        pass_shaders_add(&recorder->drawing.shaders, secondary->shaders);
    struct recording *from = secondary->recording;
    if (!from)
        return;
    /* Nothing may stand between a suspended pass and its resumption, so these stamps cannot be copied out. */
    const bool stranded = from->resets_itself && recorder->suspension == SUSPENSION_BEGUN;
    *(stranded ? &recorder->meter.missed[CAPTURE_MISS_IN_RENDER_PASS] : &recorder->meter.dispatches) +=
        secondary->dispatches;

    struct recording *into = meter_recording(&recorder->meter);
    if (!into)
        return;
    const size_t first_work = into->works.count;
    const bool adds_work = recorder->meter.timed && from->laps.count && !stranded;
    if ((from->stamp_count && !hold_queries(into, from)) || !recording_add_marks(into, from, adds_work) ||
        (adds_work && !(recording_add_secondary(into, from, recorder->meter.handle) &&
                        counting_add_secondary(into, from, first_work))))
        meter_fail(&recorder->meter);
    for (size_t i = first_work; recorder->bound.conditional && i < into->works.count; i++)
        if (capture_work_is_dispatch(into->works.items[i].kind))
            into->works.items[i].flags |= CAPTURE_WORK_CONDITIONAL;
}

/* The heaps that secondary `i` inherits, and that the one before it unbinds if each is executed by itself. */
static uint8_t heaps_lost_before(const VkCommandBuffer *secondaries, uint32_t i) {
    const uint8_t needed = i ? command_buffer_find(secondaries[i])->inherited_heaps : 0;
    return needed ? needed & (uint8_t)~command_buffer_find(secondaries[i - 1])->inherited_heaps : 0;
}

/* A buffer that inherits a heap itself may not bind it again. */
static bool can_split(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries) {
    const uint8_t inherited = count > 1 ? command_buffer_find(handle)->inherited_heaps : 0;
    for (uint32_t i = 0; inherited && i < count; i++)
        if (heaps_lost_before(secondaries, i) & inherited)
            return false;
    return true;
}

static bool comes_earlier(const VkCommandBuffer *secondaries, uint32_t i) {
    for (uint32_t earlier = 0; earlier < i; earlier++)
        if (secondaries[earlier] == secondaries[i])
            return true;
    return false;
}

void hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries) {
    struct recorder *recorder = recorder_find(handle);
    const PFN_vkCmdExecuteCommands execute = recorder->device->vk.CmdExecuteCommands;
    const bool splits = !recorder->in_pass && can_split(handle, count, secondaries);
    if (!recorder->in_pass) {
        groups_close(recorder);
        recorder->groups.order = (struct order){0};
        recorder->groups.work_count++;
    }
    if (!splits)
        execute(handle, count, secondaries);
    recorder->bound.is_twin_bound = recorder->is_push_data_whole = false; /* nothing is bound afterwards */
    recorder->drawing.bound = NULL;
    /* One at a time, since the next may overwrite the stamps of the last. */
    for (uint32_t i = 0; i < count; i++) {
        const struct recorded *secondary = &command_buffer_find(secondaries[i])->recorded;
        if (secondary->recording)
            counting_before_secondary(recorder, secondary->recording);
        if (splits) {
            heaps_bind_again(recorder, heaps_lost_before(secondaries, i));
            execute(handle, 1, &secondaries[i]);
        } else if (!recorder->in_pass && comes_earlier(secondaries, i)) {
            meter_fail(&recorder->meter);
        }
        absorb(recorder, secondary);
    }
}
