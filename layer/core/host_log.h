/* What the program's threads did on the host, kept until the collector writes it. Thread-safe. */
#ifndef VKLAP_LAYER_CORE_HOST_LOG_H
#define VKLAP_LAYER_CORE_HOST_LOG_H

#include <pthread.h>
#include <stdint.h>

#include "base/array.h"
#include "capture/format/inspection.h"
#include "naming/elf_scan.h"

#define TASK_NAMES(X)                                                                                                  \
    X(GetFenceStatus)                                                                                                  \
    X(WaitForFences)                                                                                                   \
    X(GetSemaphoreCounterValue)                                                                                        \
    X(WaitSemaphores) X(GetEventStatus) X(GetQueryPoolResults) X(QueueWaitIdle) X(DeviceWaitIdle)

enum task_name {
#define X(name) TASK_##name,
    TASK_NAMES(X)
#undef X
    TASK_NAME_COUNT
};

struct logged_task {
    enum task_name name;
    uint32_t flags, thread;
    uint64_t submission;
    uint64_t start_cycles, last_yield_cycles, end_cycles;
    uint64_t polls, yields, cycles;
    /* Of a wait that found its work done, else 0. Cycles turn into time only to within microseconds, which could put
     * that end after the thread's next submission. */
    int64_t end_ns;
};

struct compile {
    struct kernel *kernel;
    int64_t start_ns, end_ns;
    uint32_t thread;
};

/* An ELF file that the process has loaded. */
struct loaded_object {
    char *path; /* malloc'ed, and the log's to free */
    char build_id[2 * ELF_MAX_BUILD_ID_BYTES + 1];
};

struct logged_attachment {
    const char *suffix;
    void *bytes; /* malloc'ed, and the log's to free */
    size_t size_bytes;
};

struct logged_uncounted {
    struct kernel *kernel;
    enum capture_obstacle obstacle;
};

/* What an inspection has to say. */
struct inspection_entries {
    ARRAY(struct logged_attachment) attachments;
    ARRAY(struct logged_uncounted) uncounted;
    ARRAY(struct capture_overhead) overheads;
};

struct host_entries {
    struct inspection_entries inspection;
    ARRAY(struct loaded_object) objects;
    ARRAY(struct logged_task) tasks;
    ARRAY(struct compile) compiles;
    struct logged_task overflow[TASK_NAME_COUNT]; /* the totals of tasks that found the log full */
};

struct host_log {
    pthread_mutex_t lock;
    struct host_entries entries;
};

void host_log_task(struct host_log *log, const struct logged_task *task);
void host_log_compile(struct host_log *log, struct compile *compile);
void host_log_object(struct host_log *log, const struct loaded_object *object);
void host_log_attachment(struct host_log *log, const struct logged_attachment *attachment);
void host_log_uncounted(struct host_log *log, const struct logged_uncounted *uncounted);

/* We have held the calling thread up from then until now. */
void host_log_overhead(struct host_log *log, int64_t start_ns);

/* Takes out one of the objects, which the caller frees. False if there are none. */
bool host_log_take_object(struct host_log *log, struct loaded_object *object);

/* Empties the log. The caller frees what it held. */
struct host_entries host_log_take(struct host_log *log);
void host_entries_free(struct host_entries *entries);

#endif
