#include "api/entry.h"

#include "api/labels.h"

static uint32_t writer_label(struct entry_sink *sink, uint32_t label) {
    if (!label || (label < sink->labels.count && sink->labels.items[label]))
        return label ? sink->labels.items[label] : 0;
    const uint32_t id = labels_is_merged(label) ? capture_intern_merged_label(sink->writer, labels_name(label))
                                                : capture_intern_label(sink->writer, 0, labels_name(label));
    if (!ARRAY_REACH(&sink->labels, label))
        return id;
    return sink->labels.items[label] = id;
}

void entry_write_sessions(struct entry_sink *sink, const struct session_entry *entries, size_t count) {
    for (const struct session_entry *entry = entries; entry != entries + count; entry++) {
        if (switch_was_paused(&sink->follower, entry->start_ns, entry->start_ns + entry->duration_ns))
            continue;
        if (entry->thread != sink->thread) {
            sink->thread = entry->thread;
            capture_write_submission(
                sink->writer, &(struct capture_submission){.thread = entry->thread, .submit_ns = entry->start_ns});
        }
        const struct capture_work work = {
            .kind = (enum capture_work_kind)entry->kind,
            .label = writer_label(sink, entry->label),
            .compute_units = entry->compute_units,
            .memory_bytes = entry->memory_bytes,
        };
        capture_write_lap(sink->writer, &(struct capture_lap){entry->start_ns, entry->duration_ns, 0, 1, NULL});
        capture_write_work(sink->writer, &work);
    }
}

void entry_write_task(struct entry_sink *sink, const struct task_entry *entry) {
    const VklapExecutionNode *node = &entry->node;
    if (switch_was_paused(&sink->follower, node->start_ns, node->end_ns))
        return;
    const struct capture_task task = {
        .name = capture_intern_label(sink->writer, 0, node->name),
        .flags = node->is_ready ? CAPTURE_TASK_READY : 0,
        .thread = entry->thread,
        .start_ns = node->start_ns,
        .last_yield_ns = node->last_yield_ns,
        .end_ns = node->end_ns,
        .poll_count = node->poll_count,
        .yield_count = node->yield_count,
        .total_poll_ns = node->total_poll_ns,
        .total_poll_cycles = node->total_poll_cycles,
    };
    capture_write_task(sink->writer, &task);
}
