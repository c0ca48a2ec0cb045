/* The process's part in a run: its settings and its capture file, from its first instance until it exits. */
#ifndef VKLAP_LAYER_RUN_H
#define VKLAP_LAYER_RUN_H

#include <pthread.h>

#include "api.h"
#include "capture/write/writer.h"
#include "settings/settings.h"

struct run {
    /* Fixed by the first instance. */
    struct settings settings;
    int64_t start_ns;
    uint64_t start_cycles;

    /* Held to write records. Taken before any device's lock. The program's threads take it to make and destroy
     * things, and to submit only when the collector has fallen far behind. */
    pthread_mutex_t lock;
    struct capture_writer *writer; /* NULL once the process has ended its capture */
    uint32_t writer_serial;        /* changes when a forked child opens a capture of its own */
};

extern struct run run;

/* An instance begins or ends. False if there is nowhere to capture to. */
bool run_enter(const VkInstanceCreateInfo *info);
void run_leave(void);

/* The run's absolute folder, or NULL before the first instance. */
const char *run_folder(void);

/* Whether any of a stretch of time lies within what the delay and duration settings ask for. */
static inline bool run_wants(int64_t start_ns, int64_t end_ns) {
    const int64_t from_ns = run.start_ns + run.settings.delay_ns;
    return (!run.settings.delay_ns || end_ns >= from_ns) &&
           (!run.settings.duration_ns || start_ns - from_ns < run.settings.duration_ns);
}

void run_note(enum capture_note_kind kind, const char *text);

#endif
