/* What a capture from libvklap holds, in brief. */
#ifndef VKLAP_TESTS_PROFILE_SEEN_H
#define VKLAP_TESTS_PROFILE_SEEN_H

#include "capture/read/reader.h"

struct seen {
    uint64_t files, complete_files;
    uint64_t laps[CAPTURE_WORK_KIND_COUNT], total_ns, tasks;
    /* The last of each. */
    struct capture_lap lap;
    struct capture_work work;
    struct capture_task task;
    uint32_t thread, pid;
    enum capture_note_kind note_kind;
    char label[CAPTURE_MAX_TEXT_BYTES + 1], task_name[CAPTURE_MAX_TEXT_BYTES + 1], warning[CAPTURE_MAX_TEXT_BYTES + 1];
};

/* Adds all of the reader's records, and closes it. */
void seen_add(struct seen *seen, struct capture_reader *reader);

#endif
