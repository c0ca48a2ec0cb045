/* The program's threads that have called on the collector and are still alive.
 *
 * A process ends when its last thread does, and ours would keep it alive for ever. While one caller lives, that moment
 * cannot have come. When none does, our threads end as soon as they can, and the next caller starts them again. */
#ifndef VKLAP_LAYER_COLLECT_THREAD_CALLERS_H
#define VKLAP_LAYER_COLLECT_THREAD_CALLERS_H

#include <stdbool.h>

/* `at_end` runs in each caller as it ends, and must call callers_remove(). */
void callers_begin(void (*at_end)(void *unused));

/* For the calling thread. The second returns whether it was the last, in a process that is not yet exiting. */
void callers_add(void);
bool callers_remove(void);

bool callers_remain(void);

/* Whether none remained at some time, so that an exit may come from the last thread's end. */
bool callers_were_gone(void);

/* Tells the capture's writer whether its thread may end: at once, or only if that has changed. The caller holds the
 * sink's lock. */
void callers_tell_writer(void);
void callers_follow(void);

void callers_forget_parent(void);

#endif
