/* Takes entries from the program's threads to the history and the run. Thread-safe, and safe across fork().
 *
 * Each thread fills a buffer of its own without a lock, and empties it when it is full. A thread of ours empties them
 * all twice a second, and ends soon after the last profiler is freed. */
#ifndef VKLAP_PROFILE_RECORDER_H
#define VKLAP_PROFILE_RECORDER_H

#include "profile/entry.h"

/* Each profiler holds the recorder. False when the process is out of resources. */
bool recorder_hold(void);
void recorder_release(void);

/* Both fill in the entry's thread, and give false when memory runs out. */
bool recorder_add_session(const struct session_entry *entry);
bool recorder_add_task(struct task_entry *entry);

/* Empties every thread's buffer, so that the history has all entries so far. */
void recorder_drain(void);

/* Drains, looks for the run, flushes it and waits for the disk. False when there is no run. */
bool recorder_flush(void);

#endif
