/* libvklap: time a program's own work and waits, beside the GPU's. For C99 and C++; needs no Vulkan.
 *
 * Link with `pkg-config --cflags --libs vklap`. Times are nanoseconds on CLOCK_MONOTONIC, the layer's clock.
 *
 * What is recorded joins the run of the vklap layer in this process, whichever starts first, or else the folder that
 * the output_dir setting names (as `vklap run` does). With neither, it stays in memory and no file is written.
 *
 * No function aborts or writes to stdout, and none keeps a pointer to the caller's text. Every pointer may be NULL:
 * the call then does nothing, and gives false, 0 or NULL. None may be called from a signal handler. */
#ifndef VKLAP_VKLAP_H
#define VKLAP_VKLAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VKLAP_API __attribute__((visibility("default")))

/* ---- Profilers and sessions ---- */

/* For `memory_bytes`: leaves the session out of its label's bytes and bandwidth. */
#define VKLAP_UNKNOWN_BYTES UINT64_MAX

/* Takes sessions, transfers and tasks, from any number of threads at once. */
typedef struct VklapProfiler VklapProfiler;

/* One piece of work being timed. A plain value that needs no freeing; one that is never ended records nothing. Any
 * thread may end it, while its profiler exists. The fields are private. */
typedef struct VklapProfileSession {
    VklapProfiler *profiler;
    int64_t start_ns;
    uint32_t label;
} VklapProfileSession;

typedef enum VklapTransferDirection {
    VKLAP_HOST_TO_DEVICE,
    VKLAP_DEVICE_TO_HOST
} VklapTransferDirection;

/* The sessions of one label, or the transfers in one direction. With a count of 0, every figure is 0. */
typedef struct VklapProfileStats {
    const char *label; /* lasts as long as the process */
    uint64_t count;
    uint64_t total_ns, min_ns, max_ns;
    double mean_ns;
    uint64_t memory_bytes, compute_units; /* sums, saturating */
    double bytes_per_s;                   /* over those whose bytes are known; 0 if they took no time */
} VklapProfileStats;

/* NULL when memory runs out. */
VKLAP_API VklapProfiler *vklap_profiler_new(void);

/* No other thread may be using it. What it recorded still reaches the run. */
VKLAP_API void vklap_profiler_free(VklapProfiler *profiler);

/* Forgets all that it recorded, in its statistics and in reports built from it. The run keeps those records. */
VKLAP_API void vklap_profiler_reset(VklapProfiler *profiler);

/* Starts the clock. A NULL label is "unnamed", and one over 1024 bytes is cut. */
VKLAP_API VklapProfileSession vklap_profiler_begin_session(VklapProfiler *profiler, const char *label);

/* Records the session with the time since it began, and consumes it: a second end records nothing and gives false. */
VKLAP_API bool vklap_session_end(VklapProfileSession *session, uint64_t memory_bytes, uint32_t compute_units);

/* The same with a time measured elsewhere, by GPU timestamps say. It is laid out from the moment the session began. */
VKLAP_API bool vklap_session_end_with_duration(VklapProfileSession *session, uint64_t duration_ns,
                                               uint64_t memory_bytes, uint32_t compute_units);

/* Records a transfer that has just ended. */
VKLAP_API bool vklap_profiler_record_transfer(VklapProfiler *profiler, VklapTransferDirection direction, uint64_t bytes,
                                              uint64_t duration_ns);

/* Gives the number of labels that have sessions, and fills in up to `capacity` of them, in order of the label's first
 * use in the process. `stats` may be NULL, to ask for the number. */
VKLAP_API size_t vklap_profiler_list_stats(VklapProfiler *profiler, VklapProfileStats *stats, size_t capacity);
VKLAP_API VklapProfileStats vklap_profiler_get_stats(VklapProfiler *profiler, const char *label);
VKLAP_API VklapProfileStats vklap_profiler_get_transfer_stats(VklapProfiler *profiler,
                                                              VklapTransferDirection direction);

/* Blocks until all that the process has recorded is in its run's folder, or the disk has not answered for 3 seconds.
 * False when there is no run. This happens by itself twice a second and at exit(): call it before _exit() or exec. */
VKLAP_API bool vklap_flush(void);

/* ---- Tasks ---- */

/* Room for a task's name and its NUL. A longer name is cut between two UTF-8 characters. */
#define VKLAP_NAME_BYTES 256

/* Counts the polls of one thing that is waited for. A plain value that needs no freeing, for one thread at a time.
 * Nothing is recorded until it is passed to vklap_profiler_record_task(). */
typedef struct VklapAsyncTaskProfiler {
    char name[VKLAP_NAME_BYTES];
    uint64_t poll_count;        /* polls that have ended */
    uint64_t yield_count;       /* those that found it pending */
    uint64_t total_poll_ns;     /* time inside polls */
    uint64_t total_poll_cycles; /* the same by the processor's counter: the TSC on x86-64, CNTVCT on Arm64 */
    struct {
        int64_t first_start_ns, last_yield_ns, last_end_ns, poll_start_ns;
        uint64_t poll_start_cycles;
        bool is_polling, is_ready;
    } internal;
} VklapAsyncTaskProfiler;

/* A task as the execution graph holds it. One made by hand may leave the three times 0: it then ends when added. */
typedef struct VklapExecutionNode {
    char name[VKLAP_NAME_BYTES];
    uint64_t poll_count, yield_count, total_poll_ns, total_poll_cycles;
    int64_t start_ns;      /* of the first poll */
    int64_t last_yield_ns; /* the end of the last poll that found it pending, or 0 */
    int64_t end_ns;        /* of the last poll */
    bool is_ready;         /* what the last poll found */
} VklapExecutionNode;

/* A task with no polls. The default one, and one with a NULL name, is named "unnamed". */
VKLAP_API VklapAsyncTaskProfiler vklap_task_new(const char *name);
VKLAP_API VklapAsyncTaskProfiler vklap_task_default(void);

/* Independent copies, of an open poll too. They record nothing. The clone of NULL is the default task. */
VKLAP_API VklapAsyncTaskProfiler vklap_task_clone(const VklapAsyncTaskProfiler *task);
VKLAP_API void vklap_task_copy(VklapAsyncTaskProfiler *destination, const VklapAsyncTaskProfiler *source);

/* A second start drops the open poll and begins anew. An end with no start counts as a poll that took no time. */
VKLAP_API void vklap_task_on_poll_start(VklapAsyncTaskProfiler *task);
VKLAP_API void vklap_task_on_poll_end(VklapAsyncTaskProfiler *task, bool is_ready);

/* All three are 0 with no polls. */
VKLAP_API double vklap_task_efficiency(const VklapAsyncTaskProfiler *task);  /* 1 / polls: 1.0 if ready at once */
VKLAP_API double vklap_task_avg_poll_us(const VklapAsyncTaskProfiler *task); /* microseconds inside a poll */
VKLAP_API double vklap_task_yield_ratio(const VklapAsyncTaskProfiler *task); /* pending polls / polls */

/* One line with the public fields, as snprintf() writes it: gives the whole length, and ends what fits with a NUL.
 * `text` may be NULL, to ask for the length. Control characters in the name become '?'. */
VKLAP_API size_t vklap_task_debug_text(const VklapAsyncTaskProfiler *task, char *text, size_t text_bytes);

/* Records nothing. A poll that is still open is left out. */
VKLAP_API VklapExecutionNode vklap_task_to_execution_node(const VklapAsyncTaskProfiler *task);

/* Adds a node to the execution graph and the task table, of the run and of reports built from the profiler. */
VKLAP_API bool vklap_profiler_add_execution_node(VklapProfiler *profiler, const VklapExecutionNode *node);

/* Adds the task's node as above, ready or not. Each call adds one, so use either function once for a task. */
VKLAP_API bool vklap_profiler_record_task(VklapProfiler *profiler, const VklapAsyncTaskProfiler *task);

#ifdef __cplusplus
}
#endif

#endif
