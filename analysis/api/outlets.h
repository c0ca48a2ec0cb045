/* Writes this process's entries into the run, once one is known. An outlet is one capture of that run. Thread-safe. */
#ifndef VKLAP_API_OUTLETS_H
#define VKLAP_API_OUTLETS_H

#include "api/entry.h"

/* Reads the settings. It uses the environment, so it is for the program's threads, and comes before all else here. */
void outlets_load_settings(void);

/* Joins the run if there is one by now, and writes the history to it. Takes the dynamic loader's lock, so the caller
 * must hold none of ours. */
void outlets_look_for_run(void);

/* The same, also if the run only waits for GPU work. Gives its folder, which lasts, or NULL. */
const char *outlets_begin_run(void);

/* The run's switch has just been turned. */
void outlets_follow_switch(void);

/* Both are for entries whose duty is HISTORY_WRITE_TO_RUN. */
void outlets_write_sessions(const struct session_entry *entries, size_t count);
void outlets_write_task(const struct task_entry *entry);

enum outlets_flush {
    OUTLETS_FLUSH_ONLY,
    OUTLETS_FLUSH_AND_WAIT,
    OUTLETS_FLUSH_AND_REST,  /* see capture_writer_rest() */
    OUTLETS_FLUSH_WHEN_IDLE, /* the same with a short wait, since an exit may be waiting for it */
    OUTLETS_FLUSH_AT_EXIT,   /* the same, and all waits for the disk from here on are short together */
};

/* False when there is no run. */
bool outlets_flush(enum outlets_flush how);

/* Completes the capture. No run is joined afterwards. */
void outlets_close(void);

/* In a forked child: forgets the parent's capture, so that the child opens its own. */
void outlets_forget_parent(void);

#endif
