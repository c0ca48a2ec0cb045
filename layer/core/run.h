/* The process's settings, and when its part in the run began. Its first instance fixes them. */
#ifndef VKLAP_LAYER_CORE_RUN_H
#define VKLAP_LAYER_CORE_RUN_H

#include <stdatomic.h>

#include "core/api.h"
#include "settings/settings.h"

struct run {
    _Atomic(const _Atomic uint32_t *) paused; /* never NULL; the word is not 0 while the run is paused */
    struct settings settings;
    int64_t start_ns;
    uint64_t start_cycles;
};

extern struct run run;

/* Starts the clock, and loads the settings, with those that the program gave through VK_EXT_layer_settings. */
void run_begin(const VkInstanceCreateInfo *info);

/* Whether the run is paused now. Another process may change that at any moment, so ask once for each decision. */
static inline bool run_is_paused(void) {
    return atomic_load_explicit(atomic_load_explicit(&run.paused, memory_order_relaxed), memory_order_relaxed);
}

/* Whether some kernels may be counted. */
static inline bool run_counts(void) {
    return run.settings.inspect || *run.settings.replace;
}

/* Whether any of a stretch of time lies within what the delay and duration settings ask for. */
static inline bool run_wants(int64_t start_ns, int64_t end_ns) {
    const int64_t from_ns = run.start_ns + run.settings.delay_ns;
    return (!run.settings.delay_ns || end_ns >= from_ns) &&
           (!run.settings.duration_ns || start_ns - from_ns < run.settings.duration_ns);
}

#endif
