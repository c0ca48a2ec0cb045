/* vkCmdExecuteCommands: a secondary's laps become part of the recording that executes it. */
#include "record/groups.h"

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
        commands->meter.missed[reason] += secondary->meter.missed[reason];
    if (secondary->suspension != SUSPENSION_UNCHANGED)
        commands->suspension = secondary->suspension;
    struct recording *from = secondary->meter.recording;
    if (!from)
        return;
    /* Nothing may stand between a suspended pass and its resumption, so these stamps cannot be copied out. */
    const bool stranded = from->resets_itself && commands->suspension == SUSPENSION_BEGUN;
    *(stranded ? &commands->meter.missed[CAPTURE_MISS_IN_RENDER_PASS] : &commands->meter.dispatches) +=
        secondary->meter.dispatches;

    struct recording *into = meter_recording(&commands->meter);
    if (!into)
        return;
    const size_t first_work = into->works.count;
    const bool adds_work = commands->meter.timed && from->laps.count && !stranded;
    if ((from->stamp_count && !hold_queries(into, from)) || !recording_add_marks(into, from, adds_work) ||
        (adds_work && !recording_add_secondary(into, from, commands->meter.handle)))
        meter_fail(&commands->meter);
    for (size_t i = first_work; commands->bound.conditional && i < into->works.count; i++)
        if (capture_work_is_dispatch(into->works.items[i].kind))
            into->works.items[i].flags |= CAPTURE_WORK_CONDITIONAL;
}

void hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries) {
    struct command_buffer *commands = command_buffer_find(handle);
    const PFN_vkCmdExecuteCommands execute = commands->device->vk.CmdExecuteCommands;
    if (commands->in_pass) {
        execute(handle, count, secondaries);
    } else {
        groups_close(commands);
        commands->groups.order = (struct order){0};
        commands->groups.work_count++;
    }
    commands->bound.is_twin_bound = false; /* nothing is bound afterwards */
    /* One at a time, since the next may overwrite the stamps of the last. */
    for (uint32_t i = 0; i < count; i++) {
        if (!commands->in_pass)
            execute(handle, 1, &secondaries[i]);
        absorb(commands, command_buffer_find(secondaries[i]));
    }
}
