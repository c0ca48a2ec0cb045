/* The run that this process's entries go to, once one is known. Thread-safe. */
#ifndef VKLAP_API_RUN_H
#define VKLAP_API_RUN_H

#include "api/entry.h"

/* Reads the settings. It uses the environment, so it is for the program's threads, and comes before all else here. */
void run_load_settings(void);

/* Joins the run if there is one by now, and writes the history to it. Takes the dynamic loader's lock, so the caller
 * must hold none of ours. */
void run_look_for(void);

/* Both are for entries whose duty is HISTORY_WRITE_TO_RUN. */
void run_write_sessions(const struct session_entry *entries, size_t count);
void run_write_task(const struct task_entry *entry);

enum run_flush {
    RUN_FLUSH_ONLY,
    RUN_FLUSH_AND_WAIT,
    RUN_FLUSH_AND_REST, /* see capture_writer_rest() */
};

/* False when there is no run. */
bool run_flush(enum run_flush how);

/* Completes the capture. No run is joined afterwards. */
void run_close(void);

/* In a forked child: forgets the parent's capture, so that the child opens its own. */
void run_leave(void);

#endif
