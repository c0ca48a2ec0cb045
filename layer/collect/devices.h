/* Gives devices and their queues their ids in the capture. The caller holds the sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_DEVICES_H
#define VKLAP_LAYER_COLLECT_DEVICES_H

#include "collect/history.h"

/* Once a process has made this many devices, a new one takes over the ids of a destroyed one that was just like it. So
 * a program that makes a device for each job never runs out of ids. */
enum {
    DEVICES_WITH_OWN_IDS = 64
};

void devices_define(struct device *device);

/* After the last record of a device that is being destroyed. */
void devices_retire(struct device *device);

/* A forked child counts from 1 again. */
void devices_forget_parent(void);

#endif
