/* What stays in memory: each profiler's statistics, and the process's newest entries. Reports built in-process come
 * from those entries, and a run that becomes known late starts with them. Thread-safe. */
#ifndef VKLAP_API_HISTORY_H
#define VKLAP_API_HISTORY_H

#include <stdatomic.h>

#include "api/entry.h"

enum {
    HISTORY_SESSIONS = 1 << 18,
    HISTORY_TASKS = 1 << 14,
};

struct label_sums {
    uint64_t count, total_ns, min_ns, max_ns, memory_bytes, compute_units;
    uint64_t sized_ns; /* of those whose bytes are known */
};

/* All but `epoch` is under the history's lock. */
struct VklapProfiler {
    /* Entries name their profiler by this number, so they may outlive it. A reset takes a new one. */
    atomic_uint epoch;
    uint8_t apart[128]; /* every session reads the epoch, so nothing that changes shares its cache line */
    uint64_t entry_count;
    ARRAY(struct label_sums) sessions; /* by label */
    struct label_sums transfers[2];    /* by direction */
};

/* Takes a zeroed profiler. False when memory runs out. */
bool history_add_profiler(VklapProfiler *profiler);
void history_reset_profiler(VklapProfiler *profiler);
void history_remove_profiler(VklapProfiler *profiler);

/* What the caller has to do next with the entries that it added. */
enum history_duty {
    HISTORY_NOTHING,
    HISTORY_LOOK_FOR_RUN, /* entries that no run has seen will soon be overwritten */
    HISTORY_WRITE_TO_RUN,
};

enum history_duty history_add_sessions(const struct session_entry *entries, size_t count);
enum history_duty history_add_task(const struct task_entry *entry);

/* Whether entries that no run has seen fill half of their room, so that a run must begin if none is to be lost. */
bool history_is_half_unseen(void);

/* Writes the entries that no run has seen. From then on, the duty is HISTORY_WRITE_TO_RUN. */
void history_replay_for_run(struct entry_sink *sink);

/* In a forked child: the entries so far are for the parent to write. */
void history_leave_run(void);

void history_replay_profiler(const VklapProfiler *profiler, struct entry_sink *sink);

#endif
