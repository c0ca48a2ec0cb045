/* What the program's threads did on the host, kept until the collector writes it. Thread-safe. */
#ifndef VKLAP_LAYER_HOST_LOG_H
#define VKLAP_LAYER_HOST_LOG_H

#include <pthread.h>

#include "base/array.h"
#include "task.h"

struct logged_task {
    enum task_name name;
    uint32_t flags, thread;
    uint64_t submission;
    uint64_t start_cycles, last_yield_cycles, end_cycles;
    uint64_t polls, yields, cycles;
};

struct compile {
    struct kernel *kernel;
    int64_t start_ns, end_ns;
    uint32_t thread;
};

struct host_entries {
    ARRAY(struct logged_task) tasks;
    ARRAY(struct compile) compiles;
    struct logged_task overflow[TASK_NAME_COUNT]; /* the totals of tasks that found the log full */
};

struct host_log {
    pthread_mutex_t lock;
    struct host_entries entries;
};

void host_log_task(struct device *device, const struct logged_task *task);
void host_log_compile(struct device *device, struct compile *compile);

/* Empties the log into the capture, and returns whether it held anything. The caller holds the run's lock. */
bool host_log_write(struct device *device);

void host_log_destroy(struct host_log *log);

#endif
