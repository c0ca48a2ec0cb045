/* The process's capture, which only this folder writes to. */
#ifndef VKLAP_LAYER_COLLECT_SINK_H
#define VKLAP_LAYER_COLLECT_SINK_H

#include <pthread.h>

#include "capture/format/format.h"
#include "capture/write/writer.h"
#include "kernels/kernel.h"

struct sink {
    /* Held to write records, and taken before any other lock. The program's threads take it to make and destroy
     * things, and to submit only when the collector has fallen far behind. */
    pthread_mutex_t lock;
    struct capture_writer *writer; /* NULL once the process has ended its capture */
    uint32_t serial;               /* changes when a forked child opens a capture of its own */
};

extern struct sink sink;

/* True only the first time that this capture is asked about a record of this kind and key, for what is to be written
 * once. The caller holds the lock. */
bool sink_is_news(enum format_tag kind, uint64_t key);

/* The kernel's id in the capture, which defines it there if need be. The caller holds the lock. */
uint32_t sink_kernel(struct kernel *kernel);

/* The same for a kernel that ran, with what the device's compiler said of it. Its assembly is stored only if the
 * filter lets it through. */
void sink_compiled_kernel(struct device *device, struct kernel *kernel);

/* Counts dispatches that get no record, unless pauses_count() does. The caller holds the lock. */
void sink_miss(enum capture_miss_reason reason, uint64_t dispatches);

/* Takes the lock itself. */
void sink_note(enum capture_note_kind kind, const char *text);

#endif
