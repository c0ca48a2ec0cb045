/* What a capture holds, as the writer takes it and the reader gives it back. docs/capture-format.md has the bytes.
 *
 * Times are CLOCK_MONOTONIC nanoseconds of the process's host. Ids count from 1 within one writer, and 0 means none.
 * Strings are arbitrary bytes up to a NUL. The writer takes NULL for "", and the reader never gives NULL.
 *
 * To add a record, give it a struct and a row in CAPTURE_RECORDS here, and a function in layout.c. A new field goes at
 * the end of its function there, and a new value at the end of its enum. None of these needs a new format version. */
#ifndef VKLAP_CAPTURE_RECORDS_H
#define VKLAP_CAPTURE_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#include "capture/format/inspection.h"

/* The names that labels and kernels share once there are too many to keep apart. */
#define CAPTURE_OVERFLOW_LABEL "(too many labels)"
#define CAPTURE_OVERFLOW_KERNEL "(other kernels)"

#define CAPTURE_UNKNOWN_BYTES UINT64_MAX
#define CAPTURE_MAX_TIME_NS (INT64_C(1) << 60)     /* either side of 0: 36 years */
#define CAPTURE_MAX_OFFSET_NS (INT64_C(1) << 62)   /* of the wall clock, either side of 0 */
#define CAPTURE_MAX_DURATION_NS (INT64_C(1) << 52) /* 52 days. Durations are never negative. */
#define CAPTURE_MAX_COUNT (UINT64_C(1) << 52)      /* of dispatches, polls or yields in one record */

enum {
    CAPTURE_MAX_TEXT_BYTES = 1024, /* longer names are cut; paths may take PATH_MAX */
    CAPTURE_MAX_PUSH_BYTES = 256,
    CAPTURE_MAX_CONSTANTS = 64,
    CAPTURE_MAX_WAITS = 16,
    CAPTURE_MAX_LABEL_DEPTH = 64,
    CAPTURE_MAX_UNFINISHED_KERNELS = 4096,
    CAPTURE_MAX_LAP_WORKS = 1 << 20,
};

/* The highest ids. */
enum {
    CAPTURE_MAX_DEVICES = 16384,
    CAPTURE_MAX_QUEUES = 65536,
    CAPTURE_MAX_KERNELS = 1 << 19,
    CAPTURE_MAX_LABELS = 32768,
    CAPTURE_MAX_WORKS = CAPTURE_MAX_LAP_WORKS + 32768,
};

enum capture_source {
    CAPTURE_SOURCE_LAYER,
    CAPTURE_SOURCE_LIBRARY,
    CAPTURE_SOURCE_COUNT
};
enum capture_mode {
    CAPTURE_MODE_AUTO,
    CAPTURE_MODE_ISOLATE,
    CAPTURE_MODE_INSIDE,
    CAPTURE_MODE_COUNT
};
enum capture_placement {
    CAPTURE_PLACEMENT_END,
    CAPTURE_PLACEMENT_LAUNCH,
    CAPTURE_PLACEMENT_BUFFER,         /* stamps stand only at the ends of command buffers */
    CAPTURE_PLACEMENT_BEFORE_BARRIER, /* end stamps, each ahead of the barrier that ends its group */
    CAPTURE_PLACEMENT_COUNT
};

/* Opens every file. The writer fills in all from `program` to `realtime_offset_ns`. */
struct capture_process {
    enum capture_source source;
    enum capture_mode mode;
    const char *kernel_filter; /* see settings_filter_matches() */
    const char *program, *host, *boot_id, *vklap_version;
    uint32_t pid;
    uint64_t writer_id;         /* the same in every part of one writer, and in no other file */
    uint32_t part;              /* 0, then one more at each roll-over */
    int64_t opened_ns;          /* when the writer opened */
    int64_t realtime_offset_ns; /* CLOCK_REALTIME less CLOCK_MONOTONIC: joins hosts */
    bool is_inspected;          /* some calls are counted, and kernels' code is stored */
    uint32_t sample;            /* the setting: above 1, the run is sampled */
};

/* One VkDevice. Devices with one UUID on one host are one GPU. */
struct capture_device {
    uint32_t id;
    uint8_t uuid[16];
    const char *name, *driver;
    uint32_t vendor_id, driver_version, api_version;
    bool is_cpu;
    uint32_t subgroup_size; /* 0 when unknown */
    double tick_ns;
    struct capture_size size;
};

/* Whether kernels can time themselves on a queue family: X(NAME, stable key, words for the user). */
#define CAPTURE_KERNEL_CLOCKS(X)                                                                                       \
    X(NOT_CHECKED, "not_checked", "the kernels' clock was not checked")                                                \
    X(GOOD, "good", "the kernels' clock is device-wide and steady")                                                    \
    X(LACKS_FEATURE, "lacks_feature",                                                                                  \
      "the device lacks a feature that timing from inside needs, or the program enables an extension that rules it "   \
      "out")                                                                                                           \
    X(NOT_DEVICE_WIDE, "not_device_wide", "the kernels' clock differs from one part of the device to another")         \
    X(NOT_STEADY, "not_steady", "the kernels' clock does not keep step with the device's timestamps")                  \
    X(COULD_NOT_RUN, "could_not_run", "the check of the kernels' clock could not run")

enum capture_kernel_clock {
#define X(name, key, words) CAPTURE_KERNEL_CLOCK_##name,
    CAPTURE_KERNEL_CLOCKS(X)
#undef X
    CAPTURE_KERNEL_CLOCK_COUNT
};

/* What the self-check measured on a queue family. Figures are 0 where it did not run or finish. */
struct capture_check {
    enum capture_verdict {
        CAPTURE_VERDICT_NOT_RUN,
        CAPTURE_VERDICT_INCONCLUSIVE,
        CAPTURE_VERDICT_REFUSED, /* launch stamps give wrong times here */
        CAPTURE_VERDICT_PROVED,
        CAPTURE_VERDICT_UNSAFE, /* the self-check's kernels computed wrongly between the stamps that it tried */
        CAPTURE_VERDICT_COUNT
    } verdict;
    bool cached;               /* the verdict came from an earlier run */
    bool end_stamp_drains;     /* work after an end stamp starts only once the stamp is written */
    uint32_t proved_shapes;    /* the layer's own bits */
    uint32_t launch_floor_ns;  /* an empty kernel and its barrier, in a chain with no stamps */
    uint32_t end_stamp_ns;     /* what an end stamp adds to that */
    uint32_t launch_stamp_ns;  /* what a launch stamp adds */
    uint64_t copy_bytes_per_s; /* bytes read plus bytes written, by a copy within device memory */
    int64_t took_ns;
    enum capture_kernel_clock kernel_clock;
    bool stamps_priced;       /* end_stamp_ns and launch_stamp_ns are steady enough to take off the laps */
    bool has_inside_features; /* the device has all that inside mode needs, whichever mode the run is in */
    enum capture_end_stamps {
        CAPTURE_END_STAMPS_UNPROVED,
        CAPTURE_END_STAMPS_RIGHT,
        CAPTURE_END_STAMPS_LATE,   /* they are right only before a barrier: after one they land late */
        CAPTURE_END_STAMPS_WRONG,  /* they give wrong times on either side of a barrier */
        CAPTURE_END_STAMPS_UNSAFE, /* the self-check's kernels computed wrongly between them */
        CAPTURE_END_STAMPS_COUNT
    } end_stamps;
    uint32_t buffer_flush_ns; /* what a command buffer costs for holding any stamp, beyond the stamps' own prices */
};

struct capture_queue {
    uint32_t id, device;
    uint32_t family, index;
    uint32_t flags;      /* VkQueueFlags */
    uint32_t valid_bits; /* 0: the family has no timestamps */
    enum capture_placement placement;
    struct capture_check check;
};

/* How well a device's times sit on the host's clock, from here on. Durations do not depend on it. */
struct capture_clock {
    uint32_t device;
    bool calibrated; /* false: inferred from the fact that no work starts before its submission */
    int64_t error_ns;
};

struct capture_constant {
    uint32_t id, bytes;
    uint64_t value;
};

/* The type of a specialisation constant, or of a word of push constants. A text holds one for each, and may end early.
 */
enum capture_type {
    CAPTURE_TYPE_UNKNOWN = '-',
    CAPTURE_TYPE_UNSIGNED = 'u',
    CAPTURE_TYPE_SIGNED = 'i',
    CAPTURE_TYPE_FLOAT = 'f', /* of the constant's size, or of the word's */
    /* Only of words: */
    CAPTURE_TYPE_HALVES = 'h', /* two 16-bit floats */
    CAPTURE_TYPE_DOUBLE = 'd', /* the first word of one */
    CAPTURE_TYPE_DOUBLE_END = 'e',
};

/* The kernel ran, and the setting kernel_filter left its calls out. */
struct capture_filtered {
    uint32_t kernel;
};

enum capture_kernel_flag {
    CAPTURE_KERNEL_OWN_FUNCTION = 1 << 0,      /* `function_name` is that of the entry function, and not of a helper */
    CAPTURE_KERNEL_WGPU_HIDES_LABELS = 1 << 1, /* wgpu made it, without its debug flag */
};

/* One kernel under one set of names. A renamed pipeline is a second kernel with the same `hash`. */
struct capture_kernel {
    uint32_t id;
    uint64_t hash;      /* SPIR-V, entry point and specialisation constants */
    uint64_t code_hash; /* SPIR-V and entry point: shared by the variants of one shader */
    uint64_t body_hash; /* spirv_body_hash(), to find the module in an ELF file; 0 with no SPIR-V */
    const char *debug_name, *entry_point, *module_name, *source_file, *function_name;
    uint32_t workgroup[3]; /* zeros when unknown */
    uint32_t constant_count;
    const struct capture_constant *constants; /* by rising id */
    uint64_t spirv;                           /* the hash of the ".spv" attachment with the module that ran, or 0 */

    /* Under the setting `replace`. A kernel that runs other code keeps the three hashes and the names above. */
    uint64_t replacement_hash;  /* of the SPIR-V that runs in its place, or 0 */
    const char *replace_kernel; /* the KERNEL that names it, or "" */
    const char *replace_words;  /* a sentence for the user: which file runs, or why it does not */

    uint32_t flags;
    const char *constant_types, *push_types; /* see enum capture_type */
    const char *spirv_file;                  /* the name that the setting `spirv_dir` gives it, or "" */
};

/* An ELF file that the process had loaded, and that may hold its SPIR-V. */
struct capture_object {
    const char *path;
    const char *build_id; /* hexadecimal, or "" */
};

/* One level of nested debug labels, or the name of a session or task. */
struct capture_label {
    uint32_t id, parent;
    const char *name;
    /* A label that stands for many has a general name, such as "step #": see capture_label_generalise(). */
    enum capture_naming {
        CAPTURE_NAMING_FIXED,
        CAPTURE_NAMING_VARYING, /* its true name is that of the latest capture_label_name in the same part */
        CAPTURE_NAMING_MERGED,  /* its true names were not kept */
        CAPTURE_NAMING_COUNT
    } naming;
};

/* What a varying label is called in the laps that follow. So a label for each step takes one id, and no new works. */
struct capture_label_name {
    uint32_t label;
    const char *name;
};

enum capture_work_kind {
    CAPTURE_WORK_DISPATCH,
    CAPTURE_WORK_GENERATED, /* device-generated commands: has a kernel, and counts as one dispatch */
    CAPTURE_WORK_UPLOAD,    /* host to device */
    CAPTURE_WORK_DOWNLOAD,  /* device to host */
    CAPTURE_WORK_COPY,      /* within one side, or direction unknown */
    CAPTURE_WORK_FILL,      /* fills and clears */
    CAPTURE_WORK_DRAW,      /* a whole render pass */
    CAPTURE_WORK_OTHER,     /* any other action command */
    CAPTURE_WORK_SESSION,   /* a program's own session, named by its label */
    CAPTURE_WORK_KIND_COUNT,
};

enum capture_work_flag {
    CAPTURE_WORK_INDIRECT = 1 << 0,     /* the grid and compute_units are unknown */
    CAPTURE_WORK_CONDITIONAL = 1 << 1,  /* conditional rendering may have skipped it */
    CAPTURE_WORK_PUSH_OMITTED = 1 << 2, /* set by the writer: there was no room for its push constants */
    CAPTURE_WORK_PUSH_CUT = 1 << 3,     /* it has more push constants than the CAPTURE_MAX_PUSH_BYTES that are kept */
    CAPTURE_WORK_NAMED_PASS = 1 << 4,   /* a render pass whose `kernel` is its first shader, or 0 if it has none */
    CAPTURE_WORK_MORE_SHADERS = 1 << 5, /* such a pass that has other shaders too */
};

/* Why a dispatch was timed by stamps in inside mode: X(NAME, stable key, words for the user). */
#define CAPTURE_FALLBACKS(X)                                                                                           \
    X(NONE, "none", "it needed no stamps")                                                                             \
    X(UNKNOWN, "unknown", "only a newer vklap knows the reason")                                                       \
    CAPTURE_NO_TWIN_REASONS(X)                                                                                         \
    X(NO_SLOT, "no_slot", "no slot for its times was free")                                                            \
    X(COMMAND_BUFFER, "command_buffer", "its command buffer is protected, or cannot hold clocks for another reason")

enum capture_fallback {
#define X(name, key, words) CAPTURE_FALLBACK_##name,
    CAPTURE_FALLBACKS(X)
#undef X
    CAPTURE_FALLBACK_COUNT
};

/* The facts of a ProfileSession that repeat. With its lap's times, it is one ProfileSession record. */
struct capture_work {
    enum capture_work_kind kind;
    uint32_t flags;
    uint32_t kernel, label;
    uint32_t grid[3];
    uint32_t compute_units; /* workgroups, saturating */
    uint64_t memory_bytes;  /* for a dispatch an upper bound; or CAPTURE_UNKNOWN_BYTES */
    uint32_t push_bytes;
    const uint8_t *push;
    enum capture_fallback fallback;
    uint64_t counter_words; /* set by the writer: a bit for each word of `push` that was a counter, and reads as 0 */
};

static inline bool capture_work_is_dispatch(enum capture_work_kind kind) {
    return kind <= CAPTURE_WORK_GENERATED;
}

/* One VkSubmitInfo. The laps that follow are its laps, in order, until the next submission.
 * A queue's submissions are in order; those of different queues are in order of their end, roughly.
 * A program's own sessions follow a submission with id 0 and queue 0, which gives only their thread. */
struct capture_submission {
    uint64_t id; /* rises with each submission of the process */
    uint32_t queue, thread;
    int64_t submit_ns; /* when the program called vkQueueSubmit */
    int64_t call_ns;   /* how long that call took */
    int64_t signal_ns; /* when the host signalled the last semaphore that it waited for, or 0 */
    uint32_t wait_count;
    const uint64_t *waits; /* the submissions whose semaphores it waited for */
};

/* A capture has room for 16 of these. */
enum capture_lap_flag {
    /* It may hold part of a wait or of its neighbour, or its work may have begun before it. */
    CAPTURE_LAP_UNCERTAIN = 1 << 0,
    CAPTURE_LAP_END_STAMP = 1 << 1, /* closed by an end stamp, and not by the next group's launch */
    CAPTURE_LAP_CLOCKED = 1 << 2,   /* its bounds come from kernels' own clocks, so it holds no stamp's cost */
    /* It runs from a launch stamp to an end stamp. An end stamp delays the launch after it, which is not in this lap.
     */
    CAPTURE_LAP_LAUNCH_TO_END = 1 << 3,
    /* Its command buffer is outside the sample. Its works are counted, but their groups, push constants and memory are
     * not known. */
    CAPTURE_LAP_OUTSIDE_SAMPLE = 1 << 4,
    /* Its command buffer was picked for the sample, so it stands for others. One that can be submitted again has
     * neither flag. */
    CAPTURE_LAP_IN_SAMPLE = 1 << 5,
    CAPTURE_LAP_SAMPLING = CAPTURE_LAP_OUTSIDE_SAMPLE | CAPTURE_LAP_IN_SAMPLE,
};

enum capture_detail_flag {
    /* The work is ordered after the lap's earlier works: the lap holds several groups, which are not concurrent. */
    CAPTURE_DETAIL_STARTS_GROUP = 1 << 0,
    CAPTURE_DETAIL_RAN = 1 << 1, /* start_ns and running_ns are the work's own; without it they read as 0 */
};

/* What is known of one work of a lap, beyond its being there. Its own times may reach outside the lap. */
struct capture_work_detail {
    uint32_t flags;
    int64_t start_ns, running_ns;
};

/* One measured interval of a queue. A queue's laps never overlap. */
struct capture_lap {
    int64_t start_ns, duration_ns;
    uint32_t flags;
    uint32_t work_count;                       /* at least 1 */
    const uint32_t *works;                     /* their ids, which the reader gives and the writer ignores */
    const struct capture_work_detail *details; /* one for each work; or NULL, and then the works are one group */
};

/* Until the last initialiser of a lap names its fields. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* Why a dispatch has no record: X(NAME, class, stable key, words for the user). */
#define CAPTURE_MISS_REASONS(X)                                                                                        \
    X(NO_TIMESTAMPS, UNTIMED, "no_timestamps", "the queue family has no timestamps")                                   \
    X(PROTECTED, UNTIMED, "protected", "protected work allows no queries")                                             \
    X(DEVICE_GROUP, UNTIMED, "device_group", "work on a device group is not timed")                                    \
    X(IN_RENDER_PASS, UNTIMED, "in_render_pass", "no stamp may stand inside a render pass")                            \
    X(NO_RESOURCES, UNTIMED, "no_resources", "memory ran out, or a limit on commands or stamps was reached")           \
    X(SHARED_SLOTS, UNTIMED, "shared_slots", "one command buffer ran twice at once")                                   \
    X(BAD_STAMPS, UNTIMED, "bad_stamps", "the device gave impossible times")                                           \
    X(DEVICE_LOST, DROPPED, "device_lost", "the device was lost")                                                      \
    X(UNFINISHED, DROPPED, "unfinished", "no result had come when the program was done with the work")                 \
    X(BACKLOG, DROPPED, "backlog", "records came faster than they could be written")                                   \
    X(WRITE_FAILED, DROPPED, "write_failed", "the capture could not be written")                                       \
    X(ROLLED_OVER, DROPPED, "rolled_over", "the size cap removed the oldest records")                                  \
    X(FILTERED, EXCLUDED, "filtered", "the kernel filter left them out")                                               \
    X(OUTSIDE_WINDOW, EXCLUDED, "outside_window", "they ran outside the chosen time")                                  \
    X(NOT_SAMPLED, EXCLUDED, "not_sampled", "sampling passed over their command buffers")                              \
    X(UNKNOWN, DROPPED, "unknown", "only a newer vklap knows the reason")                                              \
    X(TOO_DEEP, DROPPED, "too_deep", "the program had more work in flight at once than vklap can follow")              \
    X(CUT_OFF, DROPPED, "cut_off", "the program, or its capture, ended before their records were written")             \
    X(CLOCK_WRAPPED, UNTIMED, "clock_wrapped",                                                                         \
      "the work took so long that the device's narrow clock may have wrapped round")                                   \
    X(COUNTED, EXCLUDED, "counted", "a call that is counted is not timed")                                             \
    X(PAUSED, EXCLUDED, "paused", "they were recorded or submitted while the run was paused")

enum capture_miss_class {
    CAPTURE_UNTIMED,
    CAPTURE_DROPPED,
    CAPTURE_EXCLUDED
};

enum capture_miss_reason {
#define X(name, class, key, words) CAPTURE_MISS_##name,
    CAPTURE_MISS_REASONS(X)
#undef X
    CAPTURE_MISS_REASON_COUNT
};

struct capture_miss {
    enum capture_miss_reason reason;
    uint64_t dispatches;
    bool is_in_stretch; /* they are `paused` since they were recorded so, but were submitted after `vklap start` */
};

/* A time in which the run was paused. The times between its pauses are its stretches. A pause is written when the
 * process learns of its start, and again with its end, which is before any work of the next stretch. */
struct capture_pause {
    int64_t start_ns;
    int64_t end_ns; /* 0 while it lasts */
};

struct capture_calls {
    uint32_t kernel;
    uint64_t count;
};

/* Names a submission's dispatches that had no result when the device or the process ended. A miss counts them. */
struct capture_unfinished {
    uint64_t submission;
    uint32_t queue;
    int64_t submit_ns;
    int64_t waited_ns; /* from then until it was last found unfinished */
    bool device_was_lost;
    uint64_t dispatches;
    uint32_t kernel_count;
    const struct capture_calls *kernels; /* in the order of their first calls */
};

enum capture_task_flag {
    CAPTURE_TASK_READY = 1 << 0,    /* its last poll found it ready */
    CAPTURE_TASK_BLOCKING = 1 << 1, /* its polls could sleep, so their time is not CPU time */
    CAPTURE_TASK_REPEAT = 1 << 2,   /* polls of something already seen ready: only the counts and totals mean much */
};

/* One wait, with all its polls. The layer names a task after the Vulkan command. */
struct capture_task {
    uint32_t name; /* a label */
    uint32_t flags, thread, device;
    uint64_t submission;   /* what it waited for */
    int64_t start_ns;      /* start of the first poll */
    int64_t last_yield_ns; /* end of the last poll that found it pending, or 0 */
    int64_t end_ns;        /* end of the last poll */
    uint64_t poll_count, yield_count, total_poll_ns, total_poll_cycles;
};

/* One call that created pipelines or shader objects. */
struct capture_compile {
    uint32_t device, thread;
    uint32_t kernel; /* the first that it made */
    int64_t start_ns, duration_ns;
};

/* What the host did between submissions: X(NAME, stable key). */
#define CAPTURE_ACTIVITIES(X)                                                                                          \
    X(UNKNOWN, "unknown")                                                                                              \
    X(STOPPED, "stopped")     /* none of the process's threads ran, as after Ctrl-Z */                                 \
    X(RECORDING, "recording") /* a command buffer was open, and its thread was in none of the calls below */           \
    X(ALLOCATING, "allocating")                                                                                        \
    X(DESCRIPTORS, "updating descriptors")                                                                             \
    X(COMPILING, "compiling") /* shader modules: pipelines have a record of their own */

enum capture_activity_kind {
#define X(name, key) CAPTURE_ACTIVITY_##name,
    CAPTURE_ACTIVITIES(X)
#undef X
    CAPTURE_ACTIVITY_COUNT
};

/* A time with calls of one kind. Calls are written only where the queue that they led up to stood idle. */
struct capture_activity {
    enum capture_activity_kind kind;
    int64_t start_ns, duration_ns;
    int64_t busy_ns; /* the part of it in those calls */
};

struct capture_note {
    enum capture_note_kind {
        CAPTURE_NOTE_UNKNOWN_COMMAND, /* a vkCmd* that the program can call, whose time would go to its neighbours */
        CAPTURE_NOTE_WARNING,         /* a sentence for the user */
        CAPTURE_NOTE_LOSS, /* a warning that a limit left figures incomplete, so that no comparison may pass */
        CAPTURE_NOTE_KIND_COUNT
    } kind;
    const char *text;
};

struct capture_kernel_total {
    uint32_t device, kernel;
    uint64_t count;
    uint64_t total_ns;      /* in groups of this kernel alone */
    uint64_t shared_ns;     /* in mixed groups, each counted once */
    uint64_t outside_count; /* the calls outside the sample, which are in neither time */
};

struct capture_device_total {
    uint32_t device;
    uint64_t busy_ns; /* the union of its queues' laps */
};

struct capture_task_total {
    uint32_t name; /* a label */
    uint64_t task_count, poll_count, yield_count, total_poll_ns, total_poll_cycles;
};

/* All that the writer's earlier parts held, deleted or not. Use the totals of the oldest part that you read and ignore
 * the later ones: its `timed` dispatches are the run's CAPTURE_MISS_ROLLED_OVER. */
struct capture_totals {
    uint64_t timed;
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    uint32_t kernel_count, device_count, task_count;
    const struct capture_kernel_total *kernels;
    const struct capture_device_total *devices;
    const struct capture_task_total *tasks;
    uint64_t session_count; /* the program's own sessions and transfers */
};

/* Every record that is a struct of this file, but for works and laps: (NAME, name, tag in the file, role).
 *
 * A DEFINITION, whose row comes before all events, is repeated in each part, under the same id, and an id defined again
 * takes the new meaning. An EVENT stands where it was written. The writer's capture_write_NAME() is made from the row
 * for a PLAIN record, and is written out by hand for a SPECIAL one. A tag is never used again; enum format_tag has some
 * more, and the highest is 127. */
#define CAPTURE_RECORDS(PLAIN, SPECIAL)                                                                                \
    SPECIAL(PROCESS, process, 1, DEFINITION) /* always the first */                                                    \
    PLAIN(DEVICE, device, 2, DEFINITION)                                                                               \
    PLAIN(QUEUE, queue, 3, DEFINITION)                                                                                 \
    SPECIAL(KERNEL, kernel, 4, DEFINITION)                                                                             \
    SPECIAL(LABEL, label, 5, DEFINITION) /* its parent has a lower id */                                               \
    SPECIAL(OBJECT, object, 6, DEFINITION)                                                                             \
    SPECIAL(NOTE, note, 7, DEFINITION)                                                                                 \
    SPECIAL(COUNTS, counts, 41, DEFINITION)                                                                            \
    PLAIN(UNCOUNTED, uncounted, 42, DEFINITION)                                                                        \
    PLAIN(COMPILER, compiler, 43, DEFINITION)                                                                          \
    PLAIN(ROOFS, roofs, 44, DEFINITION)                                                                                \
    PLAIN(FILTERED, filtered, 60, DEFINITION)                                                                          \
    SPECIAL(TOTALS, totals, 8, EVENT) /* the first event of every part but part 0 */                                   \
    SPECIAL(CLOCK, clock, 9, EVENT)                                                                                    \
    SPECIAL(PAUSE, pause, 55, EVENT) /* every part repeats the latest */                                               \
    SPECIAL(SUBMISSION, submission, 12, EVENT)                                                                         \
    SPECIAL(MISS, miss, 14, EVENT) /* for dropped chunks, it stands where they would have been */                      \
    SPECIAL(LABEL_NAME, label_name, 21, EVENT)                                                                         \
    PLAIN(UNFINISHED, unfinished, 40, EVENT)                                                                           \
    PLAIN(OVERHEAD, overhead, 45, EVENT)                                                                               \
    PLAIN(ACTIVITY, activity, 50, EVENT)                                                                               \
    PLAIN(TASK, task, 15, EVENT)                                                                                       \
    PLAIN(COMPILE, compile, 16, EVENT)

#define CAPTURE_SKIP_ROW(NAME, name, tag, role)

enum capture_record_kind {
    CAPTURE_RECORD_WORK,        /* work ids belong to one file, and count up from 1 without gaps */
    CAPTURE_RECORD_WORKS_RESET, /* no data: work ids start again from 1. The old works last until the next record. */
#define X(NAME, name, tag, role) CAPTURE_RECORD_##NAME,
    CAPTURE_RECORDS(X, X)
#undef X
    CAPTURE_RECORD_LAP, /* of the latest submission; there always is one */
    /* No later lap or submission starts before `settled_ns`. Ends each chunk that raises it, and never falls. A
     * program's own sessions may overlap and come in any order, so in files of CAPTURE_SOURCE_LIBRARY it is 0. */
    CAPTURE_RECORD_SETTLED,
};

#endif
