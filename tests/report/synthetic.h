/* Writes made-up runs through the real writer, for tests and benchmarks. Link the `vklap_synthetic` target.
 *
 * A script plays one process with a clock of its own. Host calls move `now_ns`; each queue runs its laps back to back,
 * no earlier than `launch_ns` after their submission.
 *
 *     struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){0});
 *     const uint32_t blur = synthetic_kernel(script, "blur", 64);
 *     synthetic_submit(script, 1);
 *     synthetic_dispatch(script, blur, 5000);
 *     synthetic_wait(script);
 *     synthetic_close(script);
 *
 * It waits for the disk, so nothing is dropped. Failures end the program. */
#ifndef VKLAP_TESTS_SYNTHETIC_H
#define VKLAP_TESTS_SYNTHETIC_H

#include "capture/write/writer.h"

enum {
    SYNTHETIC_MAX_DEVICES = 4,
    SYNTHETIC_QUEUES_PER_DEVICE = 4,
    SYNTHETIC_LAUNCH_FLOOR_NS = 2300,
    SYNTHETIC_LAUNCH_STAMP_NS = 30,
    SYNTHETIC_END_STAMP_NS = 1400,
};

/* Zeros give one device in `auto` mode, with launch stamps. */
struct synthetic_options {
    struct capture_process process; /* source, mode and kernel_filter */
    uint64_t size_cap_bytes;
    uint32_t device_count;
    uint8_t first_uuid;               /* scripts share a GPU where their UUIDs agree */
    int64_t start_ns;                 /* 0: the present */
    enum capture_placement placement; /* only CAPTURE_PLACEMENT_BUFFER changes it */
    enum capture_kernel_clock kernel_clock;
    bool has_inside_features;
    bool is_cpu;
    struct capture_size size;
    uint32_t priced_stamp_ns; /* what a launch stamp costs, which a report then takes off; 0 leaves stamps unpriced */
    uint32_t buffer_flush_ns; /* as the self-check found it; the script must leave the time for it */
};

struct synthetic {
    struct capture_writer *writer; /* for what the calls below do not cover */
    int64_t now_ns;
    int64_t launch_ns, call_ns, wake_ns; /* 20, 5 and 20 microseconds, until changed */
    uint32_t label;                      /* for the work that follows */
    uint64_t memory_bytes;               /* the same; unknown until changed */
    enum capture_fallback fallback;      /* the same */
    uint32_t lap_flags;                  /* the same */

    uint64_t submission, unflushed_records;
    uint32_t queue, kernel_count;
    int64_t free_ns[1 + SYNTHETIC_MAX_DEVICES * SYNTHETIC_QUEUES_PER_DEVICE]; /* when each queue's work ends */
};

struct synthetic *synthetic_open(const char *folder, const struct synthetic_options *options);
void synthetic_flush(struct synthetic *script); /* puts all so far on the disk */
void synthetic_close(struct synthetic *script);

/* Defines a kernel with a debug name and a workgroup of `threads`. Its hash follows from those two. */
uint32_t synthetic_kernel(struct synthetic *script, const char *name, uint32_t threads);

/* Begins a submission, and returns its id. Queues count from 1, SYNTHETIC_QUEUES_PER_DEVICE to each device. */
uint64_t synthetic_submit(struct synthetic *script, uint32_t queue);

/* The same for a submission that waits for the semaphore of submission `after`, which ends at `after_end_ns`. */
uint64_t synthetic_submit_after(struct synthetic *script, uint32_t queue, uint64_t after, int64_t after_end_ns);

/* A dispatch as the calls below write it. */
struct capture_work synthetic_work(const struct synthetic *script, uint32_t kernel);

/* Each adds one lap to the latest submission. */
void synthetic_dispatch(struct synthetic *script, uint32_t kernel, int64_t duration_ns);
void synthetic_group(struct synthetic *script, const uint32_t *kernels, uint32_t count, int64_t duration_ns);
void synthetic_transfer(struct synthetic *script, enum capture_work_kind kind, uint64_t bytes, int64_t duration_ns);
void synthetic_lap(struct synthetic *script, const struct capture_work *works, uint32_t count, int64_t duration_ns);

/* One lap of `count` dispatches, with a barrier between each two. */
void synthetic_ordered(struct synthetic *script, const uint32_t *kernels, uint32_t count, int64_t duration_ns);

/* One group of dispatches that timed themselves. Each starts `delay_ns` into the lap. */
struct synthetic_call {
    uint32_t kernel;
    int64_t delay_ns, running_ns;
};
void synthetic_clocked(struct synthetic *script, const struct synthetic_call *calls, uint32_t count,
                       int64_t duration_ns);

/* Options for a run in inside mode, on a device that can do it. */
#define SYNTHETIC_INSIDE                                                                                               \
    .process.mode = CAPTURE_MODE_INSIDE, .kernel_clock = CAPTURE_KERNEL_CLOCK_GOOD, .has_inside_features = true

/* Waits for the latest submission: asleep in vkWaitForFences, or with vkGetFenceStatus every `interval_ns`. */
void synthetic_wait(struct synthetic *script);
void synthetic_poll(struct synthetic *script, int64_t interval_ns);

void synthetic_compile(struct synthetic *script, uint32_t kernel, int64_t duration_ns);

/* The run is paused, and the program makes so many dispatches meanwhile. */
void synthetic_pause(struct synthetic *script, int64_t duration_ns, uint64_t dispatches);

/* Time that vklap takes: next on the latest submission's queue, or in the script's thread. */
void synthetic_overhead(struct synthetic *script, bool is_on_queue, int64_t duration_ns);

/* A whole run in the manner of a language model: steps of the same submissions, with a wait after each step. */
struct synthetic_load {
    uint64_t dispatches; /* in all the files together */
    uint32_t kernels, files;
    uint32_t per_submission, submissions_per_wait;
    uint32_t mixed_percent; /* of the groups */
    uint64_t seed;
    bool inside;                /* every dispatch times itself */
    bool inspected;             /* the same, and each kernel has a counted call */
    uint32_t steps_per_stretch; /* the run is paused after so many; 0 for never */
    uint32_t sample;            /* one submission in so many is timed in full */
};

/* Zeros in `load` give one file, 20 kernels, 30 dispatches a submission and 12 submissions a wait. */
void synthetic_generate(const char *folder, const struct synthetic_load *load);

#endif
