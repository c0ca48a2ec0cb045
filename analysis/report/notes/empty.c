/* Why a run is empty. */
#include "report/notes/notes.h"
#include "report/pause/stretches.h"

const char *notes_why_empty(const struct draft *draft, const char **key) {
    const struct report *report = draft->report;
    const char *paused = stretches_why_empty(draft, key);
    if (paused)
        return paused;
    bool has_device = false;
    ARRAY_EACH (device, &report->devices)
        has_device |= !device->identity.is_own;
    bool is_cut = false;
    ARRAY_EACH (entry, &draft->run->notes)
        is_cut |= entry->kind == TIMELINE_NOTE_FILE;
    const struct timeline_options *filters = draft->filters;
    const bool is_narrowed = filters->from_ns || filters->to_ns || filters->kernel_filter || filters->label_filter;
    const struct {
        bool holds;
        const char *key, *reason;
    } reasons[] = {
        {!report->processes.count && draft->run->unusable_file_count, "unreadable", "no capture could be read"},
        {!*report->folder, "no_sessions", "no session was recorded"},
        {report->counts.missed[CAPTURE_MISS_NO_TIMESTAMPS] > 0, "no_timestamps",
         "the program's queues do not support timestamps"},
        {report->unfinished.count && !report->untimed && !report->excluded, "unfinished",
         "the program submitted work, but it is unfinished"},
        {report->untimed || report->dropped, "untimed", "every dispatch was untimed or dropped"},
        {report->excluded && filters->kernel_filter && strpbrk(filters->kernel_filter, "[(@"), "excluded",
         "the filters left nothing. A name with [constants], a (size) or an @hash must be whole, and have no * or ?"},
        {report->excluded || (is_narrowed && report->processes.count), "excluded",
         "the filters or the time range left nothing"},
        {strcmp(report->mode, "none") == 0, "layer_not_loaded",
         "no process started Vulkan with the layer (see `vklap doctor`)"},
        {report->operations.count > 0, "no_dispatches", "the program only drew or copied, and made no dispatches"},
        {is_cut, "incomplete", "the capture ends before any work (see the warning)"},
        {!has_device, "no_device", "the program started Vulkan, but created no device"},
        {true, "no_dispatches", "the program created a device, but submitted no compute work"},
    };
    size_t first = 0;
    while (!reasons[first].holds)
        first++;
    *key = reasons[first].key;
    return reasons[first].reason;
}
