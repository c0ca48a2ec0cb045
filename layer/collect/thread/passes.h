/* The list of devices, and a pass over them. The collector's thread makes most passes, and a thread of the program's
 * some. The caller holds the sink's lock, unless a function says otherwise. */
#ifndef VKLAP_LAYER_COLLECT_THREAD_PASSES_H
#define VKLAP_LAYER_COLLECT_THREAD_PASSES_H

#include "base/clock.h"
#include "collect/harvest.h"

/* How long a thread of the program's may wait for the disk when it destroys a device or an instance, or has lost one.
 * Two such waits, the exit and libvklap's exit take at most a second together. */
#define COLLECTOR_PATIENCE_NS (100 * NS_PER_MS)

enum flush {
    FLUSH_NOT,
    FLUSH_IF_ACTIVE,
    FLUSH_ALWAYS
};

/* Answers the summonses that need no thread. Needs no lock. */
void passes_begin(void);

/* Both return whether there is reason to come again. The second takes the lock itself. */
bool passes_make(enum harvest harvest, enum flush flush);
bool passes_make_locked(enum flush flush);

void passes_add(struct device *device);

/* Writes all that the device has left. Returns whether no device remains. */
bool passes_remove(struct device *device);

/* Takes it off the list, and writes nothing. */
void passes_hide(struct device *device);

/* In a forked child. */
void passes_forget_parent(void);

#endif
