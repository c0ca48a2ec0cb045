/* The one model that every view is drawn from. docs/report.md says what the figures mean.
 *
 * A report is immutable and owns all that it points to, so it outlives its timeline and is safe across threads. Strings
 * are never NULL unless a comment says so, and any of them may hold the program's own bytes: see render/safe.h.
 * Points in time are on the timeline's clock; people are shown them less `origin_ns`. */
#ifndef VKLAP_REPORT_REPORT_H
#define VKLAP_REPORT_REPORT_H

#include "report/model/devices.h"
#include "report/model/findings.h"
#include "report/model/graph.h"
#include "report/model/rows.h"
#include "report/model/steps.h"

#define REPORT_GROUPINGS "kernel|shape|label|queue|device|process"
enum report_grouping {
    REPORT_BY_KERNEL,
    REPORT_BY_SHAPE,
    REPORT_BY_LABEL,
    REPORT_BY_QUEUE,
    REPORT_BY_DEVICE,
    REPORT_BY_PROCESS,
};

#define REPORT_ORDERS "total|count|mean|median|p95|max|name"
enum report_order {
    REPORT_ORDER_TOTAL, /* own time plus shared time */
    REPORT_ORDER_COUNT,
    REPORT_ORDER_MEAN,
    REPORT_ORDER_MEDIAN,
    REPORT_ORDER_P95,
    REPORT_ORDER_MAX,
    REPORT_ORDER_NAME,
};

/* What timed the dispatches. With the kernels' clocks, stamps may still have timed some: see `fallbacks`. */
enum report_instrument {
    REPORT_NO_INSTRUMENT,
    REPORT_TIMESTAMPS,
    REPORT_KERNEL_CLOCKS,
};

/* Zeros are the defaults. */
struct report_options {
    enum report_grouping grouping;
    enum report_order order; /* of every list of rows */
    uint32_t allowed;        /* 1 << kind for each finding to hide. The score stays. */
};

/* All the tasks of one name. */
struct report_task {
    const char *name;
    bool is_own; /* the program recorded it, and not the layer */
    uint64_t count, ready_count, poll_count, yield_count, total_poll_ns, total_poll_cycles;
    int64_t elapsed_ns; /* from each task's first poll to its last */
};

/* A score that a sample leaves more doubt about than this many points is not given. */
#define REPORT_MAX_SCORE_ERROR 5

/* What sampling did to a run. With no `outside_ns`, nothing is an estimate. */
struct report_sample {
    uint32_t rate;         /* the highest setting `sample` among the processes, or 0 */
    uint64_t buffer_count; /* in the sample; those of one submission count as one */
    uint64_t outside_dispatches;
    int64_t outside_ns;  /* the part of `grouped_ns` that lies outside the sample */
    int64_t unmet_ns;    /* the part of that in work of which the sample has no like, so that no rule saw it */
    int64_t filtered_ns; /* what a filter leaves out of the laps outside the sample that it keeps; an estimate */
    int64_t error_ns;    /* of that, and so of `grouped_ns` */
    bool has_score_range;
    double least_score, most_score; /* where the true score lies, whether or not the report gives one */
};

struct report_calls {
    const char *name;
    uint64_t count;
    bool is_in_oldest; /* the oldest submission calls it */
};

/* As struct timeline_unfinished. */
struct report_unfinished {
    const struct timeline_process *process;
    enum timeline_fate fate;
    uint64_t dispatches;
    uint64_t unnamed; /* of those, the ones that `kernels` lacks */
    struct timeline_oldest oldest;
    REPORT_LIST(struct report_calls) kernels; /* the oldest submission's first */
};

struct report {
    const char *folder;
    int64_t made_ns; /* CLOCK_MONOTONIC, when this was built */
    int64_t origin_ns;
    struct report_options options;
    const char *mode; /* "auto", "isolate", "inside", "mixed", or "none" with no layer */
    enum report_instrument instrument;
    const char
        *placement; /* "launch", "end", "before_barrier", "buffer", "mixed" or "none", over the queues that had work */

    const char *empty_key, *empty_reason; /* both NULL unless no dispatch or session was timed */
    const char *no_score_reason;          /* NULL when there is a score */
    double score;                         /* 0 to 100 */
    struct report_split split;            /* summed over the devices whose work is judged */

    const char *inspect_command; /* for the largest kernels of a plain run; else NULL */
    bool is_inspected;           /* calls were to be counted */
    double inspected_share;      /* of the kernels' time, the part in calls that have counts */

    struct report_sample sample;
    struct timeline_counts counts;
    uint64_t untimed, dropped, excluded; /* `counts.missed`, by class */
    uint64_t lap_count, submission_count;
    int64_t grouped_ns;    /* the sum of the layer's laps' costs: kernels, operations and mixes add up to it */
    int64_t mixed_ns;      /* the part of that in mixed groups */
    int64_t ordered_ns;    /* the part of it in ordered mixes */
    int64_t stamps_ns;     /* what the stamps added: beside `grouped_ns` where they are priced, and else within it */
    int64_t empty_ns;      /* the part of it in which, by the kernels' clocks, none of them ran */
    int64_t stopped_ns;    /* how long its processes were stopped, as by Ctrl-Z */
    uint32_t hidden_kinds; /* 1 << kind for each finding that there is, but that the options allow */
    int64_t own_ns;        /* the sum of the program's own sessions and transfers */

    report_rows kernels;
    report_rows operations; /* copies, fills and draws, by kind */
    report_rows mixes;
    report_rows sessions; /* the program's own, by label, and its transfers */
    /* The kernels' calls that the size cap removed, which are in no other figure: only their names, counts, times
     * and errors. Empty under a filter on labels or time, which cannot be applied to them. */
    report_rows rolled_over;
    report_rows groups; /* by `options.grouping`, mixes included; empty by kernel */

    REPORT_LIST(struct timeline_process) processes;
    REPORT_LIST(struct report_device) devices;     /* by host */
    REPORT_LIST(struct report_finding) findings;   /* what recurs, then one-offs, each largest first; then advice */
    REPORT_LIST(struct report_task) tasks;         /* most time first */
    REPORT_LIST(struct report_fallback) fallbacks; /* by reason, then most calls first */
    REPORT_LIST(struct report_note) notes;         /* warnings first */
    struct report_steps steps;
    REPORT_LIST(struct report_stretch) stretches; /* the newest stretches; none in a run that was never paused */
    uint64_t stretch_count;
    int64_t paused_ns; /* in pauses, from the start of the first window to the end of the last */
    bool is_paused;    /* now, and its program runs on */
    REPORT_LIST(struct report_unfinished) unfinished; /* longest wait first */
    struct report_graph graph;
};

/* Gathers a report from a timeline, which must outlive it and be advanced by nothing else. */
struct report_builder;

struct report_builder *report_builder_new(struct timeline *timeline, const struct report_options *options);
void report_builder_free(struct report_builder *builder); /* takes NULL */

/* Takes in what is new. False as for timeline_advance(). */
bool report_builder_update(struct report_builder *builder);

/* A report of all so far. The builder can go on. NULL when memory runs out. */
const struct report *report_builder_snapshot(const struct report_builder *builder);

/* The three calls above in one, for a timeline without `follow`. NULL, with errno, on failure. */
const struct report *report_build(struct timeline *timeline, const struct report_options *options);

/* The same for a diff, which shares the walk: `tap` is also given the laps. The steps have bins, and there is no graph.
 */
typedef bool report_tap(void *context, const struct timeline_lap *laps, size_t count);
const struct report *report_build_tapped(struct timeline *timeline, report_tap *tap, void *context);

/* A report is freed when it has been released once more than it was retained. Both are thread-safe. */
const struct report *report_retain(const struct report *report);
void report_release(const struct report *report); /* takes NULL */

bool report_kind_is_costly(enum report_kind kind); /* false for advice */

/* Adds the kinds that `list` names, with commas between them, to `*kinds`. False if one is unknown. */
bool report_parse_kinds(const char *list, uint32_t *kinds);

/* The enum limits_concern bits of a report with this grouping. */
unsigned report_concerns(enum report_grouping grouping);

/* The processes that still have a capture open. */
size_t report_running_count(const struct report *report);

/* For merging lists: negative if `a` comes first. */
int report_compare_rows(const struct report_row *a, const struct report_row *b, enum report_order order);
void report_sort_rows(report_rows *rows, enum report_order order);

/* Stable keys, such as "gpu_starved" and "critical". */
const char *report_kind_key(enum report_kind kind);
const char *report_kind_cause_key(enum report_kind kind); /* "gpu_starved_ns" */
const char *report_priority_key(enum report_priority priority);
const char *report_instrument_key(enum report_instrument instrument);
const char *report_grouping_key(enum report_grouping grouping);
const char *report_edge_key(enum report_edge_type type);

#endif
