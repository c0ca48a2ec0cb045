/* The one model that every view is drawn from. docs/report.md says what the figures mean.
 *
 * A report is immutable and owns all that it points to, so it outlives its timeline and is safe across threads. Strings
 * are never NULL unless a comment says so, and any of them may hold the program's own bytes: see render/safe.h.
 * Points in time are on the timeline's clock; people are shown them less `origin_ns`. */
#ifndef VKLAP_REPORT_REPORT_H
#define VKLAP_REPORT_REPORT_H

#include "report/distribution.h"
#include "report/inspection/figures.h"
#include "timeline/timeline.h"

enum report_priority {
    REPORT_LOW,
    REPORT_MEDIUM,
    REPORT_HIGH,
    REPORT_CRITICAL,
};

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

/* The time of one kernel, one kind of other work, one session label, one mix of them, or one row of a grouping. */
struct report_row {
    const char *name;       /* of a mix, see timeline_join_names() */
    bool is_ordered;        /* a mix of works that ran one after another, and were timed as one */
    uint64_t count;         /* calls, in any lap; of a mix, its laps */
    uint64_t ordered_count; /* the calls in ordered mixes, which have no time of their own and share none */
    uint64_t own_count;     /* the calls in `total_ns` */
    uint64_t own_groups;    /* the groups that they ran in */
    int64_t total_ns;       /* in laps of this row alone */
    int64_t shared_ns;      /* in mixed groups: never to be summed across rows */
    double share;           /* total_ns over the report's grouped_ns, or over own_ns for a session */
    int64_t self_ns;        /* of a session, total_ns less the sessions within it; else, or unknown, REPORT_NO_TIME */
    int64_t mean_ns;        /* total_ns over own_count, or 0 */

    /* In a sampled run, the times above and the counts that go with them take in an estimate for the calls outside
     * the sample. A kernel's `count` is exact all the same. The figures below are of the calls that were timed. */
    uint64_t outside_count;
    int64_t outside_ns; /* the part of `total_ns` that is theirs */
    int64_t error_ns;   /* the true total is this close to `total_ns` 19 times in 20 */
    bool has_no_time;   /* the sample never met the row, so only its count is known */

    /* From own start to own end, for the calls that timed themselves. Both are 0 where none did. */
    uint64_t running_count, running_ns;

    /* Of the calls that had a lap to themselves: `alone.count` of them. Uncertain laps are among them only if all
     * are uncertain. Empty by queue, device or process. */
    struct distribution alone;
    int64_t median_ns, p95_ns;

    uint64_t compute_units;
    uint64_t memory_bytes; /* of the calls in `total_ns` whose bytes are known; for a kernel an upper bound */
    uint64_t sized_count;  /* those calls */
    double bytes_per_s;    /* over those calls' time, or 0 when unknown; for a kernel, print it as "at most" */

    uint64_t overlapped_count, uncertain_count; /* laps with those flags */
    uint64_t preempted_count;                   /* extreme outliers of their shape: possibly preempted */
    int64_t preempted_ns;                       /* by how much they exceed their shape's median */
    uint64_t warm_up_count;                     /* such outliers that were their shape's first call */
    int64_t warm_up_ns;

    const struct names_kernel *kernel; /* a copy, with the timeline's index; NULL unless it is a kernel or a shape */

    /* Of a kernel or a shape. Each is NULL where it was not measured. */
    const struct report_compiler *compiler;
    const struct report_inspection *inspection;
};

typedef REPORT_LIST(struct report_row) report_rows;

/* What the outliers that were seen took beyond what is usual for their shapes. */
static inline int64_t report_excess_ns(const struct report_row *row) {
    const int64_t timed_ns = row->total_ns - row->outside_ns;
    return up_to(row->preempted_ns + row->warm_up_ns,
                 max_of(timed_ns - (int64_t)row->alone.count * row->alone.min_ns, 0));
}

/* The row's total, had its outliers taken as long as is usual for their shapes. Estimates build on this. */
static inline int64_t report_usual_ns(const struct report_row *row) {
    const int64_t excess_ns = report_excess_ns(row);
    const double weight = share_of((double)row->outside_ns, (double)(row->total_ns - row->outside_ns));
    return row->total_ns - excess_ns - (int64_t)((double)excess_ns * weight);
}

static inline int64_t report_mean_running_ns(const struct report_row *row) {
    return row->running_count ? (int64_t)(row->running_ns / row->running_count) : 0;
}

/* A kernel's calls that stamps had to time in inside mode, for one reason. */
struct report_fallback {
    const char *name;
    const char *key, *words; /* the reason */
    uint64_t count;
};

/* A window, nanosecond by nanosecond. The figures from `useful_ns` on add up to `window_ns`. */
struct report_split {
    int64_t window_ns;
    int64_t overhead_ns; /* what inspecting and pauses took between the window's start and its end: no part of it */
    int64_t paused_ns;   /* the pauses' part of that */
    int64_t useful_ns;
    int64_t lost_ns[REPORT_MAX_KINDS];
    int64_t stamps_ns;      /* what our own stamps cost, where that is known */
    int64_t unexplained_ns; /* idle, but with work submitted, within the clocks' error, or too little to report */
    int64_t unobserved_ns;  /* work that was excluded, untimed or dropped, and the gaps around it */
};

/* How much a device or a queue was used. */
struct report_usage {
    int64_t busy_ns;   /* the union of its laps, within the device's window */
    double busy_share; /* of the device's window */
    int64_t total_ns;  /* the sum of its laps */
    uint64_t operations, dispatches, submissions;
    uint64_t memory_bytes;
    double bytes_per_s; /* at most; 0 when unknown */
};

struct report_queue {
    const char *name;
    const struct timeline_process *process; /* one of the report's */
    struct capture_queue facts;
    struct report_usage usage;
    bool has_mostly_end_stamps; /* whatever its placement */
};

struct report_device {
    uint32_t index;    /* the timeline's */
    const char *title; /* its name, with the host and a number where the run needs them to tell devices apart */
    struct timeline_device identity; /* with its roofs */
    int64_t start_ns;                /* of its window */
    bool is_judged;                  /* it has a window, and is a stand-in only if the layer timed nothing */
    bool scored;                     /* it is judged, and the run has a score */
    double score;
    struct report_split split;
    struct report_usage usage;
    REPORT_LIST(struct report_queue) queues;
};

static inline int64_t report_end_ns(const struct report_device *device) {
    return device->start_ns + device->split.window_ns + device->split.overhead_ns;
}

/* A stretch of the timeline that shows a finding. */
struct report_span {
    int64_t start_ns, duration_ns;
    uint32_t device; /* the timeline's index, or REPORT_NO_INDEX */
    uint32_t filler; /* of a gap, one more than the place of its largest part in the finding's `meanwhile`; or 0 */
};

/* A session that the host was in, or a kind of Vulkan call, while a device starved. */
struct report_filler {
    const char *name;
    bool is_session;
    uint64_t count; /* of gaps */
    int64_t ns;
};

/* A kernel, task, direction or device that a finding is about. */
struct report_subject {
    const char *name;
    const char *type; /* "kernel", "group", "task", "transfer" or "device" */
    uint32_t kernel;  /* the timeline's index, or REPORT_NO_INDEX */
    uint64_t count;
    int64_t ns;                       /* its part of the loss; for advice, the time concerned */
    const char *next;                 /* for a pair of kernels, the one that follows; else NULL */
    const struct report_fault *fault; /* for a counted finding, the kernel's; else NULL */
};

struct report_finding {
    enum report_kind kind;
    enum report_priority priority;
    const char *title, *evidence, *action; /* a phrase, then sentences */
    int64_t lost_ns;                       /* 0 for advice */
    double points;
    /* These three add up to `lost_ns`: what keeps coming back, what came before the steps, and a few heavy cases. */
    int64_t recurring_ns, warm_up_ns, rare_ns;
    uint64_t rare_count;                         /* of those cases: steps, or without steps gaps */
    bool recurs;                                 /* the recurring part is large enough to be a finding by itself */
    int64_t lost_per_step_ns;                    /* in a usual step, if the report has steps */
    bool is_estimate;                            /* from a model, and not from timestamps alone */
    uint64_t count;                              /* how often it happened */
    REPORT_LIST(struct report_subject) subjects; /* the largest few, largest first */
    REPORT_LIST(struct report_span) examples;    /* the worst few, worst first */
    REPORT_LIST(struct report_filler) meanwhile; /* the largest few sessions, and then the calls, each largest first */
};

/* All the tasks of one name. */
struct report_task {
    const char *name;
    bool is_own; /* the program recorded it, and not the layer */
    uint64_t count, ready_count, poll_count, yield_count, total_poll_ns, total_poll_cycles;
    int64_t elapsed_ns; /* from each task's first poll to its last */
};

enum {
    REPORT_MAX_STRETCHES = 16
};

/* Steps that follow each other. Each stretch but the last has equally many. */
struct report_stretches {
    struct report_stretch {
        uint64_t steps, dispatches;
        int64_t gpu_ns; /* how long the devices were busy, summed, less stamps and what a filter left out */
        int64_t elapsed_ns;
    } items[REPORT_MAX_STRETCHES];
    size_t count;
};

/* The longest stretch in which the same submissions repeat. `count` is 0 if there is none. */
struct report_steps {
    uint64_t count;
    uint64_t intervals;               /* from `start_ns` to `last_start_ns` */
    uint64_t dispatches, submissions; /* in each step */
    uint64_t earlier_dispatches;      /* before the first */
    int64_t startup_ns;               /* from the start of the device's window to the first step */
    int64_t start_ns, last_start_ns, end_ns;
    int64_t mean_ns, median_ns, p95_ns;
    double score;                      /* of these steps alone, if the report has a score */
    struct report_stretches stretches; /* of all steps but the last; only from report_build_tapped() */
};

enum {
    REPORT_LISTED_STRETCHES = 1000
};

/* A stretch in which the run was recording, between two pauses. */
struct report_recorded {
    uint64_t number;          /* from 1 */
    int64_t start_ns, end_ns; /* INT64_MAX if it was not stopped */
    int64_t window_ns;        /* its part of the report's */
    double busy_share;
    uint64_t dispatches;
    bool scored;
    double score;
};

/* The key of the note, or of the empty run, that speaks of command buffers which were recorded while paused. */
#define REPORT_RECORDED_PAUSED "recorded_paused"

/* The execution graph, with all that repeats folded into one node or edge. */
struct report_node {
    enum report_node_type {
        REPORT_NODE_SUBMISSION,
        REPORT_NODE_GROUP,
        REPORT_NODE_TASK,
    } type;
    const char *name;
    uint64_t count, poll_count, yield_count;
    int64_t total_ns;
    int64_t critical_ns; /* its time on the critical path */
};

struct report_edge {
    enum report_edge_type {
        REPORT_EDGE_CONTAINS,  /* submission to group */
        REPORT_EDGE_QUEUE,     /* submission to the next on its queue */
        REPORT_EDGE_SEMAPHORE, /* submission to one that waited for it */
        REPORT_EDGE_WAIT,      /* submission to the task that waited for it */
        REPORT_EDGE_HOST,      /* task to the submission that its thread made next */
    } type;
    uint32_t from, to; /* places among the nodes */
    uint64_t count;
    bool critical;
};

struct report_graph {
    REPORT_LIST(struct report_node) nodes;
    REPORT_LIST(struct report_edge) edges;
    /* The critical path: the chain of things, each waiting for the one before, that ends last. The parts add up.
     * All are 0 if much of the work has no record. */
    int64_t critical_ns;
    int64_t device_ns, host_ns, launch_ns, wake_ns;
};

/* The key of the note that says how much timing slowed the run. */
#define REPORT_COSTLY_STAMPS "costly_stamps"

/* The key of the note that says what is exact in a sampled run, and what is not. */
#define REPORT_SAMPLED "sampled"

/* The key of the note that says that a sample missed much of the work. */
#define REPORT_MUCH_UNSAMPLED "much_unsampled"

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

/* The key of the note that names a twin which is unlike its original. */
#define REPORT_TWIN_DIFFERS "twin_differs"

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

/* The keys of the notes that say what a limit took from the tables, and from the count of preempted calls. */
#define REPORT_LIMIT_REACHED "limit_reached"
#define REPORT_UNWATCHED_SHAPES "unwatched_shapes"

struct report_note {
    const char *key; /* stable, such as "damaged_file" or "mostly_shared" */
    const char *text;
    bool is_warning; /* figures are missing or may mislead */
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
    REPORT_LIST(struct report_recorded) recorded; /* the newest stretches; none in a run that was never paused */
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

/* The same for a diff, which shares the walk: `tap` is also given the laps. The report has stretches, and no graph. */
typedef bool report_tap(void *context, const struct timeline_lap *laps, size_t count);
const struct report *report_build_tapped(struct timeline *timeline, report_tap *tap, void *context);

/* A report is freed when it has been released once more than it was retained. Both are thread-safe. */
const struct report *report_retain(const struct report *report);
void report_release(const struct report *report); /* takes NULL */

size_t report_kind_count(void);
bool report_kind_is_costly(enum report_kind kind); /* false for advice, and past the last kind */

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
