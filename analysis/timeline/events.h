/* What a walk over a run is asked for, and what it delivers.
 *
 * Times are CLOCK_MONOTONIC nanoseconds of the host whose capture opened first; other hosts are moved onto that clock.
 * Events come in order of time: tasks by their end, and all else by its start. One that reached its file very
 * late comes when it is read, so rely on the order only within one queue of a real device.
 *
 * Events last for the call that delivers them. Identities (processes, devices, queues, kernels, labels and works) last
 * until timeline_close(), and `index` counts each kind from 0 without gaps. Strings are never NULL and are the
 * program's own bytes: see render/safe.h. A kernel's names may change as more is read, and are final in a replay. */
#ifndef VKLAP_TIMELINE_EVENTS_H
#define VKLAP_TIMELINE_EVENTS_H

#include "base/array.h"
#include "base/map.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "capture/read/reader.h"
#include "names/names.h"

/* With `follow`, events are held back at most this long for a writer that adds nothing. One that has work flushes every
 * second. */
#define TIMELINE_SILENCE_NS INT64_C(2000000000)

/* Zeros let everything through. */
struct timeline_options {
    int64_t from_ns, to_ns;    /* since `origin_ns`; to_ns 0 for no end */
    const char *kernel_filter; /* patterns as in settings_filter_matches(), or NULL */
    const char
        *label_filter;      /* the same, against each label around the work and against their path, from any of them */
    const char *names_file; /* see names_new() */
    const char *spirv_dir;  /* see names_use_spirv_folder() */
    bool follow;            /* the run is growing: the folder may be missing, and unsettled events are held back */
    bool uses_thread;       /* a large run's visitors may be called on a second thread, while more is read */
    void (*progress)(uint64_t read_bytes, uint64_t total_bytes); /* called now and then while reading, or NULL */
    /* Asked at each advance about every writer in the folder that is not being read. NULL admits them all. */
    bool (*admits)(void *context, uint64_t writer_id);
    void *admits_context;
};

/* How far a writer's captures have been read. */
struct timeline_position {
    uint32_t part;
    uint64_t records; /* of that part */
};

struct timeline_writer {
    const struct capture_process *process; /* lasts as long as the timeline */
    struct timeline_position position;
    bool is_running;
    bool is_finished; /* nothing more will be read */
    bool is_open;     /* its newest part is whole so far, but has no end mark */
};

/* Dispatches with and without a record. Only what the filters let through is `timed`. */
struct timeline_counts {
    uint64_t timed;
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    uint64_t paused_in_stretch;    /* of the `paused`, those that were submitted while the run was not */
    uint64_t rolled_over_sessions; /* the program's own sessions and transfers that the size cap removed */
};

/* The layer's file and the library's file of one process are one process. */
struct timeline_process {
    uint32_t index, pid;
    const char *program, *host;
    const char *kernel_filter; /* the layer's setting */
    bool has_layer;
    bool running; /* it still has a capture open */
    enum capture_mode mode;
    uint32_t sample; /* the layer's setting, or 0 */
    struct timeline_counts counts;
};

/* One GPU, whichever processes used it; or the stand-in that a process's own sessions run on. */
struct timeline_device {
    uint32_t index;
    const char *host;
    struct capture_device facts; /* but for `id` */
    bool is_own;                 /* the stand-in */
    bool calibrated;
    int64_t clock_error_ns;            /* the latest */
    const struct capture_roofs *roofs; /* or NULL */
};

/* One queue of one VkDevice of one process; or, on the stand-in, one thread. Only a thread's laps may overlap. */
struct timeline_queue {
    uint32_t index;
    const struct timeline_process *process;
    const struct timeline_device *device;
    struct capture_queue facts; /* but for the ids */
    uint32_t thread;            /* on the stand-in */
    const char *name;           /* "queue 0.1" for family 0, index 1; or "thread 123" */
};

/* One level of nested debug labels, or the name of a session or task. */
struct timeline_label {
    uint32_t index, depth; /* depth: 1 with no parent */
    const struct timeline_label *parent;
    const char *name;
    const char *path; /* "outer/inner" */
};

/* The render passes that share a row. */
struct timeline_pass {
    uint32_t index;
    const char *label;                 /* the innermost, with '#' for its numbers; or "" */
    const struct names_kernel *shader; /* NULL if they have none, or several and a label */
    bool has_more_shaders;
    bool is_wanted; /* by the filter on kernels */
    const char *name;
};

/* What is the same each time that one action command, or one session, runs. */
struct timeline_work {
    uint32_t index;
    uint32_t shape;                     /* counts from 0: one for each kind, kernel, grid and push constants */
    const struct names_kernel *kernel;  /* NULL unless it is a dispatch */
    const struct timeline_label *label; /* the innermost, or NULL */
    const struct timeline_pass *pass;   /* for a render pass that has a label or a shader; else NULL */
    bool is_own;                        /* a program's own session or transfer */
    bool excluded;                      /* a filter leaves it out; it shows only in the name of a lap that it shares */
    struct capture_work facts;          /* but for the ids */
};

/* One VkSubmitInfo. It comes just before its first lap. A program's own sessions have none. */
struct timeline_submission {
    uint64_t id; /* unique in its process, while the process has one layer */
    const struct timeline_queue *queue;
    uint32_t thread;
    int64_t submit_ns, call_ns; /* as in struct capture_submission */
    int64_t release_ns;         /* when the host let it go: the later of submit and signal */
    int64_t start_ns, end_ns;   /* of its laps; both submit_ns if it has none */
    uint64_t lap_count;
    uint64_t dispatch_count; /* that the filters let through */
    uint64_t pattern;        /* a hash of its kernels and other work in order: the same when the work repeats */
    int64_t clock_error_ns;  /* its device's, as far as that had been read when it was delivered */
    bool incomplete;         /* work that has no record ran in it or next to it */
    uint32_t wait_count;
    const uint64_t *waits; /* ids of the submissions whose semaphores it waited for */
};

/* The latest end of a wait on `thread` that came before the submission was let go. A thread cannot wait and submit at
 * once, and older captures place the end of a wait some microseconds late. */
static inline int64_t timeline_waited_by_ns(const struct timeline_submission *submission, uint32_t thread) {
    return max_of(submission->release_ns,
                  submission->submit_ns + (thread == submission->thread ? min_of(submission->call_ns, 3000) : 0));
}

/* Beside enum capture_lap_flag. */
enum timeline_lap_flag {
    TIMELINE_LAP_OVERLAPPED = 1 << 16, /* another queue or process used the device meanwhile */
    TIMELINE_LAP_MIXED = 1 << 17,      /* its works are not all one kernel, or all one kind of other work */
};

/* What is known of a dispatch that timed itself. Each is delivered as a lap of its own, whose duration is its cost. The
 * dispatches of a group follow each other, and divide the group's time in proportion to their running times. */
struct timeline_clocked {
    struct capture_work_detail own; /* the lap's `details` point here */
    uint32_t group_size;
    uint16_t serial;  /* of its group: not 0, and not that of the queue's group before */
    bool is_pair;     /* it follows `before`, and each of the two is alone in its group */
    int64_t empty_ns; /* its part of the time from the group's last end to the group's end */

    /* For the first of a group that directly follows another clocked group: how long the device stood empty between
     * the two, and the work that ended last before that. Else 0 and NULL. */
    int64_t gap_before_ns;
    const struct timeline_work *before;
};

/* What a lap with CAPTURE_LAP_OUTSIDE_SAMPLE is called. It is neither a group nor a call, whatever its counts say. */
#define TIMELINE_OUTSIDE_NAME "(outside the sample)"

struct timeline_lap {
    int64_t start_ns, duration_ns;
    int64_t cost_ns; /* the duration less what our stamp cost, where that is known: the time to show for its works */
    uint32_t flags;
    uint32_t work_count;  /* at least 1 */
    uint32_t group_count; /* above 1, its groups ran one after another and were timed as one */
    const struct timeline_work *const *works;
    const struct capture_work_detail *details; /* one for each work, or NULL */
    const struct timeline_clocked *clocked;    /* NULL if stamps timed it */
    const struct timeline_queue *queue;
    const struct timeline_submission *submission; /* NULL for a program's own session */
};

/* The own times of the lap's work at `place`, or NULL if they were not measured. */
static inline const struct capture_work_detail *timeline_own_times(const struct timeline_lap *lap, uint32_t place) {
    return lap->details && (lap->details[place].flags & CAPTURE_DETAIL_RAN) ? &lap->details[place] : NULL;
}

/* How long the lap's works kept the device at work, as nearly as is known. */
static inline int64_t timeline_busy_ns(const struct timeline_lap *lap) {
    return lap->clocked ? lap->clocked->own.running_ns : lap->cost_ns;
}

struct timeline_task {
    const struct timeline_process *process;
    const struct timeline_device *device; /* NULL if unknown; the stand-in for a program's own task */
    const struct timeline_label *name;
    struct capture_task facts; /* its times moved onto the run's clock; `submission` is an id, or 0 */
};

struct timeline_compile {
    const struct timeline_process *process;
    const struct names_kernel *kernel; /* or NULL */
    uint32_t thread;
    int64_t start_ns, duration_ns;
};

/* Time that vklap took, and the program did not: on a device, or in one of the program's threads. */
struct timeline_overhead {
    const struct timeline_device *device; /* NULL for a thread */
    int64_t start_ns, duration_ns;
};

struct timeline_activity {
    const struct timeline_process *process;
    struct capture_activity facts; /* its start moved onto the run's clock */
};

enum {
    TIMELINE_MAX_BATCH = 64
};

/* Any function may be NULL. One that returns false ends the walk for good.
 *
 * Reading may go on during a call. So of the run, a visitor may use only `from_ns`, `is_inspected`, and the lists
 * `devices`, `queues` and `compiled`; and of identities, all but a process's counts and a device's clock. */
struct timeline_visitor {
    void *context;
    bool (*submission)(void *context, const struct timeline_submission *submission);
    bool (*lap)(void *context, const struct timeline_lap *lap);
    /* For speed, in place of `lap`. Several come together only if they follow each other in one submission with no
     * gap, hold nothing but dispatches that the filters keep, are neither overlapped nor uncertain, and have no flag of
     * CAPTURE_LAP_SAMPLING. */
    bool (*laps)(void *context, const struct timeline_lap *laps, size_t count);
    bool (*excluded_lap)(void *context, const struct timeline_lap *lap); /* a filter left all its works out */
    bool (*task)(void *context, const struct timeline_task *task);
    bool (*compile)(void *context, const struct timeline_compile *compile);
    bool (*activity)(void *context, const struct timeline_activity *activity);
    bool (*overhead)(void *context, const struct timeline_overhead *overhead);
};

/* What the size cap removed before it could be read. Exactly one of the three pointers is set. */
struct timeline_rolled_over {
    const struct names_kernel *kernel;    /* count, outside_count, total_ns, shared_ns */
    const struct timeline_device *device; /* total_ns: busy time */
    const struct timeline_label *task;    /* count: tasks; total_ns: in polls; poll_count, yield_count */
    uint64_t count, total_ns, shared_ns, poll_count, yield_count;
    uint64_t outside_count; /* the calls outside the sample, which are in neither time */
};

/* The first of a process's submissions that have no result. */
struct timeline_oldest {
    uint64_t submission;    /* 0 if it is not known */
    uint32_t family, index; /* of its queue */
    int64_t submit_ns;
    int64_t waited_ns; /* from then until it was last found unfinished; 0 if it never was */
};

struct timeline_calls {
    const struct names_kernel *kernel;
    uint64_t count, first_submission;
};

/* Dispatches of one process that have no result, and share one fate. */
struct timeline_unfinished {
    const struct timeline_process *process;
    enum timeline_fate {
        TIMELINE_FATE_IN_FLIGHT, /* the process runs on, so they are in none of its counts */
        TIMELINE_FATE_ABANDONED, /* the process or the device ended */
        TIMELINE_FATE_DEVICE_LOST,
    } fate;
    uint64_t dispatches; /* may be 0 */
    struct timeline_oldest oldest;
    ARRAY(struct timeline_calls) kernels; /* of those that could be named */
    struct map places;                    /* in that list, by the kernel's index */
};

/* What one device's compiler made of a kernel. It lasts until timeline_close(). */
struct timeline_compiled {
    const struct timeline_device *device;
    struct capture_compiler facts;  /* but for the ids */
    struct timeline_compiled *next; /* the same kernel on another device, or NULL */
};

struct timeline_counted {
    const struct timeline_device *device;
    bool in_window;              /* one outside the options' time range still lends its counts to its shape */
    struct capture_counts facts; /* but for the ids */
};

/* What counting made of one kernel that the filters keep. */
struct timeline_inspected {
    ARRAY(struct timeline_counted) calls;
    uint32_t obstacles; /* 1 << enum capture_obstacle for each that kept a call from being counted */
};

/* With no end of its own, a pause lasts until the next one begins, or until INT64_MAX. */
struct timeline_pause {
    int64_t start_ns, end_ns;
    bool has_end;
};

/* A file that did not end well, or a note that a capture carries. */
struct timeline_note {
    enum timeline_note_kind {
        TIMELINE_NOTE_FILE,
        TIMELINE_NOTE_UNKNOWN_COMMAND,
        TIMELINE_NOTE_WARNING,
        TIMELINE_NOTE_LOSS, /* a limit left figures incomplete */
    } kind;
    const char *text;
};

/* All that is known so far. The arrays move as they grow; what they point to does not. */
struct timeline_run {
    const char *folder; /* "" for a capture in memory */
    int64_t origin_ns;  /* when the first capture opened */
    int64_t from_ns;    /* where the options' time range starts, or INT64_MIN */
    int64_t realtime_offset_ns;
    uint64_t file_count, unusable_file_count; /* unusable: nothing could be read from it */
    uint64_t read_bytes;
    /* What limits took from the work that the options ask for. The rest is in notes of TIMELINE_NOTE_LOSS. */
    bool lacks_oldest;    /* the size cap removed some of it */
    bool folds_labels;    /* some labels go by a general name, such as "step #"; filters still see the true ones */
    bool merges_sessions; /* the same for a program's own sessions, whose true names were never written */
    bool omits_push;      /* some works have CAPTURE_WORK_PUSH_OMITTED */
    bool cuts_push;       /* some have CAPTURE_WORK_PUSH_CUT */
    ARRAY(struct timeline_process *) processes;
    ARRAY(struct timeline_device *) devices;
    ARRAY(struct timeline_queue *) queues;
    ARRAY(const struct names_kernel *) kernels;
    ARRAY(struct timeline_label *) labels;
    ARRAY(struct timeline_pass *) passes;
    ARRAY(struct timeline_work *) works;
    ARRAY(struct timeline_rolled_over) rolled_over;
    ARRAY(struct timeline_unfinished) unfinished;
    ARRAY(struct timeline_note) notes;
    ARRAY(struct timeline_pause) pauses; /* by start. Each is here before the work that follows it is delivered. */
    uint64_t forgotten_pause_count;      /* with `follow`, the oldest make way */
    bool is_paused;                      /* now, and its program runs on */
    ARRAY(struct timeline_compiled *) compiled; /* by kernel, and it may be shorter than their list */
    ARRAY(struct timeline_inspected) inspected; /* the same */
    bool is_inspected; /* counts may come. It is set before the first lap that they could belong to. */
};

/* NULL if the driver has said nothing of the kernel so far. */
static inline const struct capture_compiler *timeline_find_compiler(const struct timeline_run *run, uint32_t kernel,
                                                                    const struct timeline_device *device) {
    const struct timeline_compiled *compiled = kernel < run->compiled.count ? run->compiled.items[kernel] : NULL;
    while (compiled && compiled->device != device)
        compiled = compiled->next;
    return compiled ? &compiled->facts : NULL;
}

/* Copies that last as long as `pool`. The second takes NULL. */
struct capture_compiler timeline_copy_compiler(struct pool *pool, const struct capture_compiler *facts);
const struct capture_roofs *timeline_copy_roofs(struct pool *pool, const struct capture_roofs *roofs);

/* The kernel's name, the session's label, or "upload", "copy" and so on. */
const char *timeline_work_name(const struct timeline_work *work);

/* Its works' names in alphabetical order, each once: "rope + set_rows". The caller frees it. NULL with no memory. */
char *timeline_lap_name(const struct timeline_lap *lap);
/* "a + b" for one group, and "a, b (in turn)" for ordered ones. Sorts `names`. The result is as above. */
char *timeline_join_names(const char **names, size_t count, bool is_ordered);

/* "dispatch", "generated", "upload", "download", "copy", "fill", "draw", "other" or "session". */
const char *timeline_kind_key(enum capture_work_kind kind);
const char *timeline_mode_key(enum capture_mode mode);                /* as the setting spells it */
const char *timeline_placement_key(enum capture_placement placement); /* the same */

#endif
