/* The thread that reads and writes results, so that the program's threads need not. It runs while there is a device,
 * and sleeps while the program gives it nothing. */
#ifndef VKLAP_LAYER_COLLECTOR_H
#define VKLAP_LAYER_COLLECTOR_H

#include <stdbool.h>

struct device;

void collector_add(struct device *device);

/* Writes all that the device has left. The program's work on it is over. */
void collector_remove(struct device *device);

/* There is something new to collect. Costs one load, unless the thread is asleep or must `hurry`. */
void collector_notify(bool hurry);

/* Collects what has finished on the caller's thread, after any pass that is under way. Waits for no GPU work. */
void collector_help(void);

/* The program has seen some work finish. Once the process is exiting there is no thread, so this collects it. */
void collector_after_wait(void);

/* Counts what is still pending as dropped, with no Vulkan call. The caller holds the run's lock. */
void collector_abandon(void);

/* In a forked child. */
void collector_forget_parent(void);

#endif
