/* What a capture holds, as the writer takes it and the reader gives it back. docs/capture-format.md has the bytes.
 *
 * Times are CLOCK_MONOTONIC nanoseconds of the process's host. Ids count from 1 within one writer, and 0 means none.
 * Strings are arbitrary bytes up to a NUL. The writer takes NULL for "", and the reader never gives NULL. */
#ifndef VKLAP_CAPTURE_RECORDS_H
#define VKLAP_CAPTURE_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#define CAPTURE_UNKNOWN_BYTES UINT64_MAX

enum {
    CAPTURE_MAX_TEXT_BYTES = 1024, /* longer names are cut; paths may take PATH_MAX */
    CAPTURE_MAX_PUSH_BYTES = 256,
    CAPTURE_MAX_CONSTANTS = 64,
    CAPTURE_MAX_KERNELS = 32768,
    CAPTURE_MAX_WAITS = 16,
    CAPTURE_MAX_LAP_WORKS = 1 << 20,
};

enum capture_source {
    CAPTURE_SOURCE_LAYER,
    CAPTURE_SOURCE_LIBRARY
};
enum capture_mode {
    CAPTURE_MODE_AUTO,
    CAPTURE_MODE_ISOLATE
};
enum capture_placement {
    CAPTURE_PLACEMENT_END,
    CAPTURE_PLACEMENT_LAUNCH
};

/* Opens every file. The writer fills in all that follows `kernel_filter`. */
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
};

/* What the self-check measured on a queue family. Figures are 0 where it did not run or finish. */
struct capture_check {
    enum capture_verdict {
        CAPTURE_VERDICT_NOT_RUN,
        CAPTURE_VERDICT_INCONCLUSIVE,
        CAPTURE_VERDICT_REFUSED, /* launch stamps give wrong times here */
        CAPTURE_VERDICT_PROVED,
    } verdict;
    bool cached;               /* the verdict came from an earlier run */
    bool end_stamp_drains;     /* work after an end stamp starts only once the stamp is written */
    uint32_t proved_shapes;    /* the layer's own bits */
    uint32_t launch_floor_ns;  /* an empty kernel and its barrier, in a chain with no stamps */
    uint32_t end_stamp_ns;     /* what an end stamp adds to that */
    uint32_t launch_stamp_ns;  /* what a launch stamp adds */
    uint64_t copy_bytes_per_s; /* bytes read plus bytes written, by a copy within device memory */
    int64_t took_ns;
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
    CAPTURE_WORK_PUSH_OMITTED = 1 << 2, /* set by the writer: too many different push constants */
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
};

static inline bool capture_work_is_dispatch(enum capture_work_kind kind) {
    return kind <= CAPTURE_WORK_GENERATED;
}

/* One batch (VkSubmitInfo). The laps that follow are its laps, in order, until the next submission.
 * A queue's submissions are in order; those of different queues are in order of their end, roughly.
 * A program's own sessions follow a submission with id 0 and queue 0, which gives only their thread. */
struct capture_submission {
    uint64_t id; /* rises with each batch of the process */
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
    X(NO_RESOURCES, UNTIMED, "no_resources", "no memory or query pool was to be had")                                  \
    X(SHARED_SLOTS, UNTIMED, "shared_slots", "one command buffer ran twice at once")                                   \
    X(BAD_STAMPS, UNTIMED, "bad_stamps", "the driver gave impossible timestamps")                                      \
    X(DEVICE_LOST, DROPPED, "device_lost", "the device was lost")                                                      \
    X(UNFINISHED, DROPPED, "unfinished", "no result had come when the program was done with the work")                 \
    X(BACKLOG, DROPPED, "backlog", "records came faster than they could be written")                                   \
    X(WRITE_FAILED, DROPPED, "write_failed", "the capture could not be written")                                       \
    X(ROLLED_OVER, DROPPED, "rolled_over", "the size cap removed the oldest records")                                  \
    X(FILTERED, EXCLUDED, "filtered", "the kernel filter left them out")                                               \
    X(OUTSIDE_WINDOW, EXCLUDED, "outside_window", "they ran outside the chosen time")                                  \
    X(NOT_SAMPLED, EXCLUDED, "not_sampled", "sampling passed over their command buffers")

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

struct capture_note {
    enum capture_note_kind {
        CAPTURE_NOTE_UNKNOWN_COMMAND, /* a vkCmd* that the program can call, whose time would go to its neighbours */
        CAPTURE_NOTE_WARNING,         /* a sentence for the user */
    } kind;
    const char *text;
};

#endif
