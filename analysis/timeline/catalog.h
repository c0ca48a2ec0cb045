/* Gives the things that captures define one identity for the whole run, and decides which work the filters keep.
 * Asking again gives the same answer. The catalog owns all that it returns, which is NULL when memory runs out. */
#ifndef VKLAP_TIMELINE_CATALOG_H
#define VKLAP_TIMELINE_CATALOG_H

#include "base/map.h"
#include "base/pool.h"
#include "capture/format/counters.h"
#include "timeline/delivery/relay.h"

/* As a run's different works grow in number, new ones give up their details, the least useful first. Each kernel may
 * have one more, and the works that a filter leaves out are counted apart, so narrowing a run brings its details back.
 */
enum {
    CATALOG_WORKS_WITH_COUNTERS = 8192,
    CATALOG_WORKS_WITH_NUMBERED_LABELS = 50000,
    CATALOG_WORKS_WITH_PUSH = 100000,
    CATALOG_WORKS_WITH_GRIDS = 160000,
};

struct catalog {
    struct timeline_run run;
    struct timeline_options options;
    struct names *names;
    struct relay *relay; /* during a walk */
    bool is_survey;      /* only definitions are wanted */
    bool has_previewed;  /* all the run's kernels were read ahead */
    struct pool pool;
    struct map boots, processes, devices, queues, labels, passes, works, shapes, verdicts, notes;
    size_t work_counts[2]; /* by `excluded` */
    struct counters counters;
    struct map serials; /* of each writer's latest counts */
    size_t counted_bytes;
};

/* Comes before any change to what a visitor may read: see struct timeline_visitor. A visitor's failure shows later. */
static inline void catalog_will_change(struct catalog *catalog) {
    if (catalog->relay)
        relay_wait(catalog->relay);
}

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

struct catalog_level {
    const struct capture_label *label;
    const char *name; /* its true name at present */
};

/* The label for nested levels, outermost first. Varying ones go by their true names only if `is_wanted`, and while
 * there is room. */
const struct timeline_label *catalog_label(struct catalog *catalog, const struct catalog_level *levels, size_t depth,
                                           bool is_wanted);

/* Sets `passes` by the true names, and leaves a note where those were not kept. */
bool catalog_label_passes(struct catalog *catalog, const struct catalog_level *levels, size_t depth, bool *passes);

/* Sets `passes` for the kernel that a capture defines as `as_defined`, under the process's filter and the report's. */
bool catalog_kernel_passes(struct catalog *catalog, const struct timeline_process *process,
                           const struct names_kernel *kernel, const struct capture_kernel *as_defined, bool *passes);

/* Whether the patterns, which may be NULL, find the kernel by name. False when memory runs out. */
bool catalog_filter_finds(struct catalog *catalog, const struct names_kernel *kernel, const char *filter, bool *finds);

/* For a render pass with a label, a shader or both. */
const struct timeline_pass *catalog_pass(struct catalog *catalog, const struct timeline_label *label,
                                         const struct names_kernel *shader, bool has_more_shaders);
void catalog_name_pass(struct catalog *catalog, struct timeline_pass *pass);

/* `work` has its facts with no ids, kernel, label, pass and `is_own`; and `excluded`, if its kernel or its label does
 * not pass. */
struct timeline_work *catalog_work(struct catalog *catalog, const struct timeline_work *work);

bool catalog_note(struct catalog *catalog, enum timeline_note_kind kind, const char *text);

/* Brings the names of kernels and passes up to date. */
bool catalog_resolve(struct catalog *catalog);

void catalog_free(struct catalog *catalog);

#endif
