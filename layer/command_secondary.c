/* vkCmdExecuteCommands: a secondary's laps become part of the recording that executes it. */
#include "laps.h"

/* The executing buffer must hold, and reset, every query that will be written, even if it is not timed itself. */
static bool hold_queries(struct recording *recording, struct recording *secondary) {
    if (!ARRAY_RESERVE(&recording->secondaries, secondary->secondaries.count + 1))
        return false;
    for (size_t i = 0; i <= secondary->secondaries.count; i++)
        recording->secondaries.items[recording->secondaries.count++] = recording_hold(recording_part(secondary, i));
    return true;
}

/* Called once `commands` has executed `secondary`. */
static void absorb(struct command_buffer *commands, const struct command_buffer *secondary) {
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        commands->missed[reason] += secondary->missed[reason];
    if (secondary->suspension != SUSPENSION_UNCHANGED)
        commands->suspension = secondary->suspension;
    struct recording *from = secondary->recording;
    if (!from)
        return;
    /* Nothing may stand between a suspended pass and its resumption, so these stamps cannot be copied out. */
    const bool stranded = from->resets_itself && commands->suspension == SUSPENSION_BEGUN;
    *(stranded ? &commands->missed[CAPTURE_MISS_IN_RENDER_PASS] : &commands->dispatches) += secondary->dispatches;

    struct recording *into = command_buffer_recording(commands);
    if (!into)
        return;
    const size_t first_item = into->items.count;
    const bool adds_work = commands->timed && from->laps.count && !stranded;
    if ((from->stamp_count && !hold_queries(into, from)) || !recording_add_marks(into, from, adds_work) ||
        (adds_work && !recording_add_work(into, from, commands->handle)))
        command_buffer_fail(commands);
    for (size_t i = first_item; commands->bound.conditional && i < into->items.count; i++)
        if (capture_work_is_dispatch(into->items.items[i].kind))
            into->items.items[i].flags |= CAPTURE_WORK_CONDITIONAL;
}

void hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries) {
    struct command_buffer *commands = command_buffer_find(handle);
    const PFN_vkCmdExecuteCommands execute = commands->device->vk.CmdExecuteCommands;
    if (commands->in_pass) {
        execute(handle, count, secondaries);
    } else {
        laps_close(commands);
        commands->laps.order = (struct order){0};
        commands->laps.work_count++;
    }
    /* One at a time, since the next may overwrite the stamps of the last. */
    for (uint32_t i = 0; i < count; i++) {
        if (!commands->in_pass)
            execute(handle, 1, &secondaries[i]);
        absorb(commands, command_buffer_find(secondaries[i]));
    }
}
