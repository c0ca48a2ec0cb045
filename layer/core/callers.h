/* Counts the program's threads that have called on the collector and are still alive.
 *
 * A process ends when its last thread does, and ours would keep it alive for ever. While one caller lives, that moment
 * cannot have come. When none does, our threads end as soon as they can, and the next caller starts them again. */
#ifndef VKLAP_LAYER_CORE_CALLERS_H
#define VKLAP_LAYER_CORE_CALLERS_H

#include <stdbool.h>

/* Once. `on_last_exit` runs on the last caller as it ends. */
void callers_begin(void (*on_last_exit)(void));

/* Counts the calling thread, unless it is counted already. */
void callers_add(void);
bool callers_remain(void);

/* In a forked child, which has only the calling thread. */
void callers_forget_parent(void);

#endif
