/* libvklap: time a program's own work and waits, beside the GPU's. For C99 and C++; needs no Vulkan.
 *
 * Link with `pkg-config --cflags --libs vklap`. Times are nanoseconds on CLOCK_MONOTONIC, the layer's clock.
 *
 * What is recorded joins the run of the vklap layer in this process, whichever starts first, or else the folder that
 * the output_dir setting names (as `vklap run` does). With neither, it stays in memory and no file is written.
 *
 * No function aborts or writes to stdout, and none keeps a pointer to the caller's text. Every pointer may be NULL:
 * unless said otherwise, the call then does nothing, and gives false, 0 or NULL. None may be called from a signal
 * handler. */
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

/* Starts the clock. Until the session ends, it labels the Vulkan work that this thread records or submits. A NULL label
 * is "unnamed", and one over 1024 bytes is cut. */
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

/* The count is 0 for a label that has no sessions of its own. Past 16,383 labels, new numbered ones have none: they
 * are counted under a common name, such as "request #". */
VKLAP_API VklapProfileStats vklap_profiler_get_stats(VklapProfiler *profiler, const char *label);
VKLAP_API VklapProfileStats vklap_profiler_get_transfer_stats(VklapProfiler *profiler,
                                                              VklapTransferDirection direction);

/* Blocks until all that the process has recorded is in its run's folder, or the disk has not answered for 3 seconds.
 * False when there is no run. This happens by itself twice a second and at exit(): call it before _exit() or exec. */
VKLAP_API bool vklap_flush(void);

/* ---- Pausing ---- */

/* What `vklap start` and `vklap stop` do, to the run in `folder`, or with NULL to this process's own. Both give true if
 * the run was so already. False, with errno: ENOENT with no such run, ESRCH if it has ended, EPERM if it is another
 * user's. A pause leaves a profiler's statistics alone, and keeps its sessions and tasks out of the run. */
VKLAP_API bool vklap_start(const char *folder);
VKLAP_API bool vklap_stop(const char *folder);

/* False also if there is no such run, or it has ended. */
VKLAP_API bool vklap_is_paused(const char *folder);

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

/* ---- Reports ---- */

/* How much a device or a queue was used. */
typedef struct VklapUtilization {
    uint64_t busy_ns;    /* the union of its intervals, within the device's window */
    double busy_share;   /* of that window, from 0 to 1 */
    uint64_t total_ns;   /* the sum of its intervals */
    uint64_t operations; /* dispatches, transfers, draws and sessions */
    double bytes_per_s;  /* for dispatches an upper bound, from the ranges bound to them; 0 when unknown */
} VklapUtilization;

typedef struct VklapQueueUtilization {
    const char *name; /* "queue 0.1" for family 0, index 1; for a program's own sessions, "thread 123" */
    uint32_t pid;
    VklapUtilization utilization;
} VklapQueueUtilization;

/* A GPU, or the stand-in named "own sessions" that one process's sessions run on. */
typedef struct VklapDeviceUtilization {
    const char *name, *host;
    uint64_t window_ns; /* from the submission of its first dispatch to the end of its last */
    VklapUtilization utilization;
    const VklapQueueUtilization *queues;
    size_t queue_count;
} VklapDeviceUtilization;

/* The devices whose work is judged: those that the layer timed, or if there are none, the stand-ins. */
typedef struct VklapUtilizationAnalysis {
    const VklapDeviceUtilization *devices;
    size_t device_count;
    uint64_t window_ns; /* the sum of theirs */
} VklapUtilizationAnalysis;

typedef enum VklapPriority {
    VKLAP_PRIORITY_LOW,
    VKLAP_PRIORITY_MEDIUM,
    VKLAP_PRIORITY_HIGH,
    VKLAP_PRIORITY_CRITICAL
} VklapPriority;

typedef struct VklapFinding {
    const char *kind; /* stable, such as "gpu_starved" */
    VklapPriority priority;
    uint64_t lost_ns; /* 0 for advice */
    double points;    /* what it takes from the score */
    bool is_estimate; /* the loss comes from a model */
    const char *title, *evidence;
    const char *const *subjects; /* the kernels, tasks, directions or devices concerned, largest first */
    size_t subject_count;
} VklapFinding;

typedef struct VklapRecommendation {
    const char *kind;
    VklapPriority priority;
    const char *action;
    uint64_t saving_ns;
} VklapRecommendation;

/* What recurs comes first, then one-offs, each by size. Each finding has one recommendation, at the same place. */
typedef struct VklapBottleneckAnalysis {
    const VklapFinding *findings;
    size_t finding_count;
    const VklapRecommendation *recommendations;
    size_t recommendation_count;
} VklapBottleneckAnalysis;

/* What follows, up to VklapRoofs, comes from `vklap inspect`, but for the compiler's figures. Members may be added at
 * the end of each struct that is reached by a pointer of its own. Counts are means for one call, and the JSON's schema
 * describes them under the same names. A double that is not known is NaN. */

/* A fused multiply-add is 2. */
typedef struct VklapOperations {
    double fp16, fp32, fp64, matrix, int_matrix;
} VklapOperations;

typedef struct VklapCounts {
    double flops, loaded_bytes, stored_bytes, atomics;
    double access_efficiency, lane_efficiency; /* from 0 to 1 */
    VklapOperations operations;
    double instructions;
    double requests, sectors, needed_sectors;
    double shared_bytes, shared_requests, bank_turns, needed_bank_turns;
    double atomic_requests, atomic_turns;
} VklapCounts;

typedef struct VklapLineCounts {
    const char *file;
    uint32_t line;
    VklapCounts counts;
} VklapLineCounts;

typedef struct VklapResourceCounts {
    const char *space; /* "buffer", "uniform", "address", "image" or "shared" */
    const char *name;  /* from the module, or "" */
    uint32_t set, binding;
    double footprint_bytes; /* 0 for shared memory, and where unknown */
    VklapCounts counts;
} VklapResourceCounts;

/* The accesses to one resource in one loop, or that loop's other code. Loop 0 is what lies outside all loops. */
typedef struct VklapLoopCounts {
    uint32_t loop, depth;
    const VklapResourceCounts *resource; /* NULL for the other code */
    VklapCounts counts;
} VklapLoopCounts;

typedef struct VklapFault {
    const char *kind; /* of its finding, such as "scattered_access" */
    double saving_ns; /* fixing it saves up to this a call; NaN on a CPU, and with no efficiency */
    const char *file;
    uint32_t line;     /* 0 with no debug information */
    const char *where; /* the line, or the binding and the loop, in words */
    const char *evidence, *action;
} VklapFault;

typedef struct VklapInspection {
    VklapCounts counts;
    double footprint_bytes;
    double time_ns, limit_ns, efficiency;
    const char *limiter; /* "memory", "arithmetic", "atomics", "parallelism", "launch", "latency", or NULL */
    const char *evidence;
    bool is_near_limit, model_fails;
    uint64_t counted_calls, timed_calls;
    double inspected_share, sampling_error;
    const VklapFault *const *faults; /* largest saving first */
    size_t fault_count;
    const VklapLineCounts *const *lines; /* none with no debug information */
    size_t line_count;
    const VklapResourceCounts *const *resources;
    size_t resource_count;
    const VklapLoopCounts *const *loops;
    size_t loop_count;
} VklapInspection;

typedef struct VklapStatistic {
    const char *name; /* the driver's own */
    double value;
} VklapStatistic;

typedef struct VklapCompilerFigures {
    int64_t registers, spill_bytes, shared_bytes; /* -1 where the driver does not say */
    const VklapStatistic *statistics;
    size_t statistic_count;
    double occupancy; /* the subgroups that fit on a core, over those that it has room for; NaN if unknown */
    const char *occupancy_limiter; /* "none", "registers", "shared_memory" or "workgroup_size"; NULL if unknown */
} VklapCompilerFigures;

typedef struct VklapBandwidth {
    uint64_t footprint_bytes;
    double bytes_per_s;
} VklapBandwidth;

/* The best that a device reached. A rate is 0 where it cannot do that kind of work. */
typedef struct VklapRoofs {
    const VklapBandwidth *bandwidths; /* by rising footprint */
    size_t bandwidth_count;
    VklapOperations operations_per_s;
    double sectors_per_s, bank_turns_per_s, atomics_per_s, contended_atomics_per_s, workgroups_per_s;
    uint64_t launch_floor_ns, memory_latency_ns, resident_invocations;
} VklapRoofs;

/* One kernel's time. Its cost is what its calls add to the run. Members may be added at the end. */
typedef struct VklapKernelTimes {
    const char *name;
    uint64_t count;
    uint64_t total_ns;                    /* the cost of the calls that shared no lap with other work */
    uint64_t shared_ns;                   /* the laps that it did share: never to be summed across kernels */
    uint64_t running_ns;                  /* from own start to own end, summed */
    uint64_t running_count;               /* the calls in that sum; 0 where running time was not measured */
    const VklapCompilerFigures *compiler; /* NULL if the driver gave none */
    const VklapInspection *inspection;    /* NULL if none of its calls has counts */
    uint64_t
        outside_count; /* in a sampled run, the calls outside the sample: `total_ns` and `shared_ns` estimate theirs */
    uint64_t error_ns; /* the true total is this close to `total_ns` 19 times in 20 */
    bool has_time;     /* false if the sample never met the kernel */
} VklapKernelTimes;

/* The sessions of one label, or the transfers in one direction. Members may be added at the end. */
typedef struct VklapSessionTimes {
    const char *name;
    uint64_t count, total_ns;
    uint64_t self_ns; /* less the sessions within them on their thread; 0 without `has_self` */
    bool has_self;
} VklapSessionTimes;

/* What the host did while a device waited for it. */
typedef struct VklapHostActivity {
    const char *name; /* a session's label; or "recording", "allocating", "updating descriptors" or "compiling" */
    bool is_session;
    uint64_t gap_count, time_ns;
} VklapHostActivity;

/* More about one finding. Members may be added at the end. */
typedef struct VklapFindingDetails {
    uint64_t recurring_ns, warm_up_ns, rare_ns; /* they add up to its loss */
    uint64_t lost_per_step_ns;                  /* in a usual step; 0 in a run with no steps */
    const VklapHostActivity *meanwhile;         /* sessions, then Vulkan calls, each largest first */
    size_t meanwhile_count;
} VklapFindingDetails;

/* A time between two pauses of the run. Members may be added at the end. */
typedef struct VklapStretch {
    uint64_t number;           /* from 1 */
    uint64_t start_ns, end_ns; /* as for `from_ns` and `to_ns` in the options; the end is 0 if it was not stopped */
    uint64_t window_ns, dispatches;
    double busy_share;
    double score; /* 0 without `has_score` */
    bool has_score;
} VklapStretch;

/* Made only by the calls below, and never changed, so any number of threads may read it. All that it points to lasts
 * until it is freed. Names are the profiled program's own bytes. */
typedef struct VklapPerformanceAnalysisReport {
    VklapUtilizationAnalysis utilization_analysis;
    VklapBottleneckAnalysis bottleneck_analysis;
    int64_t timestamp_ns;                   /* when it was built */
    const char *no_score_reason;            /* NULL when it has a score */
    const char *instrument;                 /* "timestamps", "kernel_clocks", or "none" if the layer timed nothing */
    const VklapKernelTimes *const *kernels; /* most time first */
    size_t kernel_count;
    double inspected_share;         /* of the kernels' time, the part in calls that have counts; NaN if not inspected */
    const VklapRoofs *const *roofs; /* one for each device of `utilization_analysis`, and NULL where it has none */
    const VklapSessionTimes *const *sessions; /* most time first */
    size_t session_count;
    const VklapFindingDetails *const *finding_details; /* one for each finding, at the same place */
    const VklapStretch *const *stretches; /* the newest 1000, oldest first; none if the run was never paused */
    size_t stretch_count;
} VklapPerformanceAnalysisReport;

typedef struct VklapPerformanceSummary {
    double score; /* 0 without `has_score` */
    bool has_score;
    size_t device_count;
    size_t active_bottlenecks;            /* findings that cost points */
    size_t high_priority_recommendations; /* high or critical */
    uint64_t window_ns;
} VklapPerformanceSummary;

/* What `vklap report` takes as --from, --to, --kernel, --label and --allow. Zeros leave everything in. */
typedef struct VklapReportOptions {
    uint64_t from_ns, to_ns;
    const char *kernel_filter, *label_filter;
    const char *allow; /* kinds, with commas between them */
} VklapReportOptions;

/* Reads a run's folder, and may store its kernels' names there. `options` may be NULL. NULL on failure, with errno:
 * ENODATA if no capture there can be read, EINVAL for an unknown kind in `allow`. */
VKLAP_API VklapPerformanceAnalysisReport *vklap_report_from_folder(const char *folder,
                                                                   const VklapReportOptions *options);

/* The same from the profiler's own sessions, transfers and tasks, with no file. Other threads may go on recording. */
VKLAP_API VklapPerformanceAnalysisReport *vklap_report_from_profiler(VklapProfiler *profiler,
                                                                     const VklapReportOptions *options);

/* Equal to `report`, timestamp included, and freed by itself. NULL when memory runs out. */
VKLAP_API VklapPerformanceAnalysisReport *vklap_report_clone(const VklapPerformanceAnalysisReport *report);
VKLAP_API void vklap_report_free(VklapPerformanceAnalysisReport *report);

/* From 0 to 100. It is 0 when `no_score_reason` is set. */
VKLAP_API double vklap_report_overall_performance_score(const VklapPerformanceAnalysisReport *report);
VKLAP_API VklapPerformanceSummary vklap_report_get_summary(const VklapPerformanceAnalysisReport *report);

/* What `vklap report --verbose` and `vklap report --format json` print, as snprintf() writes it: gives the whole
 * length, and ends what fits with a NUL. `text` may be NULL, to ask for the length. 0 when memory runs out. */
VKLAP_API size_t vklap_report_debug_text(const VklapPerformanceAnalysisReport *report, char *text, size_t text_bytes);
VKLAP_API size_t vklap_report_to_json(const VklapPerformanceAnalysisReport *report, char *text, size_t text_bytes);

#ifdef __cplusplus
}
#endif

#endif
