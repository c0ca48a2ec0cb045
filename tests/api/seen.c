#include "seen.h"

#include <stdio.h>

void seen_add(struct seen *seen, struct capture_reader *reader) {
    const struct capture_tables *tables = capture_reader_tables(reader);
    for (const struct capture_record *record; (record = capture_reader_next(reader));) {
        if (record->kind == CAPTURE_RECORD_PROCESS && record->process->source == CAPTURE_SOURCE_LIBRARY) {
            seen->files++;
            seen->pid = record->process->pid;
        } else if (record->kind == CAPTURE_RECORD_SUBMISSION) {
            seen->thread = record->submission->thread;
        } else if (record->kind == CAPTURE_RECORD_LAP) {
            seen->lap = record->lap;
            seen->work = tables->works[record->lap.works[0]];
            seen->laps[seen->work.kind]++;
            seen->total_ns += (uint64_t)seen->lap.duration_ns;
            snprintf(seen->label, sizeof seen->label, "%s", tables->labels[seen->work.label]->name);
        } else if (record->kind == CAPTURE_RECORD_TASK) {
            seen->task = *record->task;
            seen->tasks++;
            snprintf(seen->task_name, sizeof seen->task_name, "%s", tables->labels[seen->task.name]->name);
        } else if (record->kind == CAPTURE_RECORD_NOTE) {
            seen->note_kind = record->note->kind;
            snprintf(seen->warning, sizeof seen->warning, "%s", record->note->text);
        }
    }
    seen->complete_files += capture_reader_status(reader)->state == CAPTURE_COMPLETE;
    capture_reader_close(reader);
}
