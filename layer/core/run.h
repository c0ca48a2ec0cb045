/* The process's settings, and when its part in the run began. Its first instance fixes them. */
#ifndef VKLAP_LAYER_CORE_RUN_H
#define VKLAP_LAYER_CORE_RUN_H

#include "core/api.h"
#include "settings/settings.h"

struct run {
    struct settings settings;
    int64_t start_ns;
    uint64_t start_cycles;
};

extern struct run run;

/* Starts the clock, and loads the settings, with those that the program gave through VK_EXT_layer_settings. */
void run_begin(const VkInstanceCreateInfo *info);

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
