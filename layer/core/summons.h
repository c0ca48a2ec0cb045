/* How the rest of the layer calls on the collector, which stands above it. collect/collector.c answers. */
#ifndef VKLAP_LAYER_CORE_SUMMONS_H
#define VKLAP_LAYER_CORE_SUMMONS_H

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

struct summons {
    sem_t wake;
    atomic_bool asleep;    /* the thread waits for `wake`, and no longer comes by itself */
    atomic_bool exiting;   /* the process is exiting, so there is no thread */
    void (*collect)(void); /* collects what has finished on the caller's thread, and waits for no GPU work */
};

extern struct summons summons;

/* There is something new to collect. Costs one load, unless the thread is asleep or must `hurry`. */
static inline void summon_collector(bool hurry) {
    if (hurry || (summons.asleep && atomic_exchange(&summons.asleep, false)))
        sem_post(&summons.wake);
}

#endif
