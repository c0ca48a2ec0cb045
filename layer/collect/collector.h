/* The thread that reads and writes results, so that the program's threads need not. It runs while there is a device,
 * and sleeps while the program gives it nothing. */
#ifndef VKLAP_LAYER_COLLECT_COLLECTOR_H
#define VKLAP_LAYER_COLLECT_COLLECTOR_H

struct device;

void collector_add(struct device *device);

/* Writes all that the device has left. The program's work on it is over. */
void collector_remove(struct device *device);

/* Counts what is still pending as dropped, with no Vulkan call. The caller holds the sink's lock. */
void collector_abandon(void);

/* In a forked child. */
void collector_forget_parent(void);

#endif
