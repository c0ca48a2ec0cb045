/* A report's findings, and the notes beside them. */
#ifndef VKLAP_REPORT_MODEL_FINDINGS_H
#define VKLAP_REPORT_MODEL_FINDINGS_H

#include "report/inspection/figures.h"

enum report_priority {
    REPORT_LOW,
    REPORT_MEDIUM,
    REPORT_HIGH,
    REPORT_CRITICAL,
};

/* A part of the timeline that shows a finding. */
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

struct report_note {
    const char *key; /* stable, such as "damaged_file" or "mostly_shared" */
    const char *text;
    bool is_warning; /* figures are missing or may mislead */
};

/* The keys of the notes that views look for. */
#define REPORT_COSTLY_STAMPS "costly_stamps"       /* timing slowed the run */
#define REPORT_SAMPLED "sampled"                   /* what is exact in a sampled run, and what is not */
#define REPORT_MUCH_UNSAMPLED "much_unsampled"     /* the sample missed much of the work */
#define REPORT_RECORDED_PAUSED "recorded_paused"   /* buffers were recorded while paused; also an `empty_key` */
#define REPORT_TWIN_DIFFERS "twin_differs"         /* a twin is unlike its original */
#define REPORT_LIMIT_REACHED "limit_reached"       /* a limit took something from the tables, */
#define REPORT_UNWATCHED_SHAPES "unwatched_shapes" /* or from the count of preempted calls */

#endif
