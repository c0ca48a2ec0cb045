/* Takes entries from the program's threads to the history and the run. Thread-safe, and safe across fork().
 *
 * Each thread fills a buffer of its own without a lock, and empties it when it is full. A thread of ours empties them
 * all twice a second, from the first entry until exit. */
#ifndef VKLAP_PROFILE_RECORDER_H
#define VKLAP_PROFILE_RECORDER_H

#include "profile/entry.h"

/* Comes before all else here. False when the process is out of resources. */
bool recorder_prepare(void);

/* Both fill in the entry's thread, and give false when memory runs out. */
bool recorder_add_session(const struct session_entry *entry);
bool recorder_add_task(struct task_entry *entry);

/* Empties every thread's buffer, so that the history has all entries so far. */
void recorder_drain(void);

/* Drains, looks for the run and flushes it. False when there is no run. */
bool recorder_flush(bool wait);

#endif
