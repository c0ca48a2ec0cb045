/* The process's settings, and when its part in the run began. Its first instance fixes them. */
#ifndef VKLAP_LAYER_CORE_RUN_H
#define VKLAP_LAYER_CORE_RUN_H

#include <stdatomic.h>

#include "core/api.h"
#include "settings/settings.h"
#include "settings/switch/follower.h"

struct run {
    const _Atomic uint32_t *turns; /* of the run's switch: see collect/pause/pauses.h. Set with the settings. */
    struct settings settings;
    int64_t start_ns;
    uint64_t start_cycles;
    struct switch_follower follower; /* under the sink's lock */
};

extern struct run run;

/* Starts the clock, and loads the settings, with those that the program gave through VK_EXT_layer_settings. */
void run_begin(const VkInstanceCreateInfo *info);

/* Whether the run is paused now. Another process may change that at any moment, so ask once for each decision. */
static inline bool run_is_paused(void) {
    return atomic_load_explicit(run.turns, memory_order_relaxed) & 1;
}

/* Whether some kernels may be counted. */
static inline bool run_counts(void) {
    return run.settings.inspect || *run.settings.replace;
}

/* Whether any of a span of time lies within what the delay and duration settings ask for. */
static inline bool run_in_window(int64_t start_ns, int64_t end_ns) {
    const int64_t from_ns = run.start_ns + run.settings.delay_ns;
    return (!run.settings.delay_ns || end_ns >= from_ns) &&
           (!run.settings.duration_ns || start_ns - from_ns < run.settings.duration_ns);
}

/* These two are for the holder of the sink's lock. What began while the run was paused is not wanted. */
static inline bool run_was_paused(int64_t time_ns) {
    return switch_was_paused(&run.follower, time_ns, time_ns);
}

static inline bool run_wants(int64_t start_ns, int64_t end_ns) {
    return run_in_window(start_ns, end_ns) && !run_was_paused(start_ns);
}

#endif
