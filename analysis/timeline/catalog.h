/* Gives the things that captures define one identity for the whole run, and decides which work the filters keep.
 * Asking again gives the same answer. The catalog owns all that it returns, which is NULL when memory runs out. */
#ifndef VKLAP_TIMELINE_CATALOG_H
#define VKLAP_TIMELINE_CATALOG_H

#include "base/map.h"
#include "base/pool.h"
#include "timeline/events.h"

struct catalog {
    struct timeline_run run;
    struct timeline_options options;
    struct names *names;
    bool is_survey; /* only definitions are wanted */
    struct pool pool;
    struct map boots, processes, devices, queues, labels, works, shapes, verdicts, notes;
    ARRAY(bool) label_passes;
};

/* What to add to a process's times. The first host to ask sets the run's clock. */
bool catalog_shift(struct catalog *catalog, const struct capture_process *process, int64_t *shift_ns);

/* Once for each writer. */
struct timeline_process *catalog_process(struct catalog *catalog, const struct capture_process *process);

struct timeline_device *catalog_device(struct catalog *catalog, const struct timeline_process *process,
                                       const struct capture_device *device);
struct timeline_device *catalog_own_device(struct catalog *catalog, const struct timeline_process *process);

/* On a stand-in device, `queue->id` is the thread. */
struct timeline_queue *catalog_queue(struct catalog *catalog, const struct timeline_process *process,
                                     const struct timeline_device *device, const struct capture_queue *queue);

const struct names_kernel *catalog_kernel(struct catalog *catalog, const struct capture_kernel *kernel);
struct timeline_label *catalog_label(struct catalog *catalog, const struct timeline_label *parent, const char *name);

/* Sets `passes` for the kernel that a capture defines as `as_defined`, under the process's filter and the report's. */
bool catalog_kernel_passes(struct catalog *catalog, const struct timeline_process *process,
                           const struct names_kernel *kernel, const struct capture_kernel *as_defined, bool *passes);

/* `work` has its facts, kernel, label and `is_own`; and `excluded`, if its kernel does not pass. */
struct timeline_work *catalog_work(struct catalog *catalog, const struct timeline_work *work);

bool catalog_note(struct catalog *catalog, enum timeline_note_kind kind, const char *text);

/* Brings the kernels' names up to date. */
bool catalog_resolve(struct catalog *catalog);

void catalog_free(struct catalog *catalog);

#endif
