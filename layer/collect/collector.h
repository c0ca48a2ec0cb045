/* The thread that reads and writes results, so that the program's threads need not. It runs while there is a device,
 * and sleeps while the program gives it nothing. */
#ifndef VKLAP_LAYER_COLLECT_COLLECTOR_H
#define VKLAP_LAYER_COLLECT_COLLECTOR_H

#include <stdbool.h>

#include "collect/thread/passes.h"

#define COLLECTOR_EXIT_PATIENCE_NS (600 * NS_PER_MS)

struct device;

/* Once, before all else here. */
void collector_begin(void);

void collector_add(struct device *device);

/* Writes all that the device has left. The program's work on it is over. False if the process is exiting and the
 * thread is stuck in a pass: the device must then stay as it is. */
bool collector_remove(struct device *device);

/* Counts the calling thread among those that keep ours alive. The caller holds the sink's lock. */
void collector_meet_caller(void);

/* What is left of the time that an exit may take. 0 if it gave up on the thread, which may hold the sink's lock for
 * ever. */
int64_t collector_exit_patience_ns(void);

/* Counts what is still pending as dropped, with no Vulkan call. The caller holds the sink's lock. */
void collector_abandon(void);

/* In a forked child. */
void collector_forget_parent(void);

#endif
