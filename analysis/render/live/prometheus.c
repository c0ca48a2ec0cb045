#include "render/live/prometheus.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/format/words.h"
#include "render/render.h"

enum {
    MAX_KERNELS = 256,
    MAX_NAMES = 32, /* of programs, devices, tasks and sessions, each */
    OUTCOME_COUNT = 4,
    MAX_OUTCOMES = MAX_NAMES * OUTCOME_COUNT,
    MAX_LOSSES = MAX_NAMES * REPORT_KIND_COUNT,
};

enum metric {
    DISPATCHES,
    KERNEL_DISPATCHES,
    KERNEL_SECONDS,
    KERNEL_ERROR_SECONDS,
    KERNEL_SHARED_SECONDS,
    KERNEL_RUNNING_DISPATCHES,
    KERNEL_RUNNING_SECONDS,
    DEVICE_BUSY_SECONDS,
    DEVICE_WINDOW_SECONDS,
    DEVICE_LOST_SECONDS,
    TASK_POLLS,
    TASK_YIELDS,
    TASK_POLL_SECONDS,
    SESSIONS,
    SESSION_SECONDS,
    SCORE,
    RUNNING_PROCESSES,
    PAUSED,
    UNUSABLE_FILES,
    METRIC_COUNT,
};

static const struct prometheus_metric metrics[METRIC_COUNT] = {
    [DISPATCHES] = {"vklap_dispatches_total", "Dispatches that ran: timed, untimed, dropped or excluded.",
                    .max_series = MAX_OUTCOMES},
    [KERNEL_DISPATCHES] = {"vklap_kernel_dispatches_total",
                           "Timed dispatches of a kernel, also those outside a sample.", .max_series = MAX_KERNELS},
    [KERNEL_SECONDS] = {"vklap_kernel_seconds_total", "GPU time in groups of this kernel alone.",
                        .max_series = MAX_KERNELS, .in_billionths = true},
    [KERNEL_ERROR_SECONDS] = {"vklap_kernel_error_seconds_total",
                              "In a sampled run, how far a kernel's seconds may be off, 19 times in 20.",
                              .max_series = MAX_KERNELS, .in_billionths = true},
    [KERNEL_SHARED_SECONDS] = {"vklap_kernel_shared_seconds_total",
                               "GPU time in mixed groups that hold this kernel. Not to be summed across kernels.",
                               .max_series = MAX_KERNELS, .in_billionths = true},
    [KERNEL_RUNNING_DISPATCHES] = {"vklap_kernel_running_dispatches_total", "Dispatches that timed themselves.",
                                   .max_series = MAX_KERNELS},
    [KERNEL_RUNNING_SECONDS] = {"vklap_kernel_running_seconds_total",
                                "Their time from their own starts to their own ends.", .max_series = MAX_KERNELS,
                                .in_billionths = true},
    [DEVICE_BUSY_SECONDS] = {"vklap_device_busy_seconds_total", "Time in which a queue of the device had timed work.",
                             .max_series = MAX_NAMES, .in_billionths = true},
    [DEVICE_WINDOW_SECONDS] = {"vklap_device_window_seconds_total", "Time of the device that was scored.",
                               .max_series = MAX_NAMES, .in_billionths = true},
    [DEVICE_LOST_SECONDS] = {"vklap_device_lost_seconds_total", "The part of the scored time lost to one cause.",
                             .max_series = MAX_LOSSES, .in_billionths = true},
    [TASK_POLLS] = {"vklap_task_polls_total", "Polls of the tasks of one name.", .max_series = MAX_NAMES},
    [TASK_YIELDS] = {"vklap_task_yields_total", "Polls that found the task pending.", .max_series = MAX_NAMES},
    [TASK_POLL_SECONDS] = {"vklap_task_poll_seconds_total", "Time spent in polls.", .max_series = MAX_NAMES,
                           .in_billionths = true},
    [SESSIONS] = {"vklap_sessions_total", "Sessions that the program recorded under one label.",
                  .max_series = MAX_NAMES},
    [SESSION_SECONDS] = {"vklap_session_seconds_total", "Time in those sessions.", .max_series = MAX_NAMES,
                         .in_billionths = true},
    [SCORE] = {"vklap_score", "The score of all that was counted, from 0 to 100.", .max_series = 1,
               .in_billionths = true, .is_gauge = true},
    [RUNNING_PROCESSES] = {"vklap_running_processes", "Processes that are writing a capture.", .max_series = 1,
                           .is_gauge = true},
    [PAUSED] = {"vklap_paused", "1 while the run is paused.", .max_series = 1, .is_gauge = true},
    [UNUSABLE_FILES] = {"vklap_unusable_files", "Capture files of which nothing could be read.", .max_series = 1,
                        .is_gauge = true},
};

struct prometheus {
    struct prometheus_labels run;
    struct prometheus_family families[METRIC_COUNT];
    bool failed;
};

/* A series' labels, and those that stand in for them past the bound. */
struct address {
    struct prometheus_labels labels, overflow;
};

static void add_bounded(struct address *address, const char *label, const char *value) {
    prometheus_labels_add(&address->labels, label, value);
    prometheus_labels_add(&address->overflow, label, PROMETHEUS_OTHER);
}

static struct address with_fixed(struct address address, const char *label, const char *value) {
    prometheus_labels_add(&address.labels, label, value);
    prometheus_labels_add(&address.overflow, label, value);
    return address;
}

static struct address address_of(const struct prometheus *exposition, const char *label, const char *value) {
    struct address address = {exposition->run, exposition->run};
    if (label)
        add_bounded(&address, label, value);
    return address;
}

/* The report's title for a device changes as others turn up. */
static struct address device_address(const struct prometheus *exposition, const struct timeline_device *device) {
    char uuid[2 * sizeof device->facts.uuid + 1];
    text_from_bytes(uuid, device->facts.uuid, sizeof device->facts.uuid);
    struct address address = address_of(exposition, "host", device->host);
    add_bounded(&address, "device", device->facts.name);
    add_bounded(&address, "uuid", uuid);
    return address;
}

static void add(struct prometheus *exposition, enum metric metric, const struct address *address, uint64_t value) {
    exposition->failed |=
        !prometheus_family_add(&exposition->families[metric], address->labels.text, address->overflow.text, value);
}

static void add_process(struct prometheus *exposition, const struct timeline_process *process) {
    static const char *const outcomes[OUTCOME_COUNT] = {"timed", [1 + CAPTURE_UNTIMED] = "untimed",
                                                        [1 + CAPTURE_DROPPED] = "dropped",
                                                        [1 + CAPTURE_EXCLUDED] = "excluded"};
    /* What the size cap removed was timed, and stays in the kernels' counters. */
    uint64_t counts[OUTCOME_COUNT] = {process->counts.timed};
    for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        counts[reason == CAPTURE_MISS_ROLLED_OVER ? 0 : 1 + capture_miss_class(reason)] +=
            process->counts.missed[reason];
    const struct address program = address_of(exposition, "program", process->program);
    for (int i = 0; i < OUTCOME_COUNT; i++) {
        const struct address address = with_fixed(program, "outcome", outcomes[i]);
        add(exposition, DISPATCHES, &address, counts[i]);
    }
}

/* An estimate may fall as the sample grows. Its counter then waits for it. */
static void add_kernel(struct prometheus *exposition, const struct report_row *row) {
    const struct address address = address_of(exposition, "kernel", row->name);
    add(exposition, KERNEL_DISPATCHES, &address, row->count);
    if (row->has_no_time)
        return;
    add(exposition, KERNEL_SECONDS, &address, row->total_ns);
    add(exposition, KERNEL_SHARED_SECONDS, &address, row->shared_ns);
    if (row->outside_count)
        add(exposition, KERNEL_ERROR_SECONDS, &address, row->error_ns);
    if (row->running_count) {
        add(exposition, KERNEL_RUNNING_DISPATCHES, &address, row->running_count);
        add(exposition, KERNEL_RUNNING_SECONDS, &address, row->running_ns);
    }
}

static void add_device(struct prometheus *exposition, const struct report_device *device) {
    const struct address address = device_address(exposition, &device->identity);
    add(exposition, DEVICE_BUSY_SECONDS, &address, device->usage.busy_ns);
    add(exposition, DEVICE_WINDOW_SECONDS, &address, device->scored ? device->split.window_ns : 0);
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        if (!report_kind_is_costly(kind))
            continue;
        const struct address cause = with_fixed(address, "kind", report_kind_key(kind));
        add(exposition, DEVICE_LOST_SECONDS, &cause, device->scored ? device->split.lost_ns[kind] : 0);
    }
}

static void add_task(struct prometheus *exposition, const char *name, uint64_t polls, uint64_t yields, uint64_t ns) {
    const struct address address = address_of(exposition, "task", name);
    add(exposition, TASK_POLLS, &address, polls);
    add(exposition, TASK_YIELDS, &address, yields);
    add(exposition, TASK_POLL_SECONDS, &address, ns);
}

static void add_rolled_over(struct prometheus *exposition, const struct timeline_rolled_over *gone) {
    if (gone->task) {
        add_task(exposition, gone->task->name, gone->poll_count, gone->yield_count, gone->total_ns);
    } else if (gone->device) {
        const struct address address = device_address(exposition, gone->device);
        add(exposition, DEVICE_BUSY_SECONDS, &address, gone->total_ns);
    }
}

static void add_gauges(struct prometheus *exposition, const struct report *report, const struct timeline_run *run) {
    const struct address address = address_of(exposition, NULL, NULL);
    /* The report knows nothing of retired captures, so the score comes from the counters. */
    const double window = prometheus_family_total(&exposition->families[DEVICE_WINDOW_SECONDS]);
    const double lost = prometheus_family_total(&exposition->families[DEVICE_LOST_SECONDS]);
    if (window > 0)
        add(exposition, SCORE, &address, llround(100 * fmax(1 - lost / window, 0) * NS_PER_S));
    add(exposition, RUNNING_PROCESSES, &address, report_running_count(report));
    add(exposition, PAUSED, &address, report->is_paused);
    add(exposition, UNUSABLE_FILES, &address, run->unusable_file_count);
}

static void commit(struct prometheus *exposition, bool gauges, enum prometheus_change change) {
    for (int i = 0; i < METRIC_COUNT; i++)
        if (metrics[i].is_gauge == gauges)
            prometheus_family_commit(&exposition->families[i], change);
}

bool prometheus_update(struct prometheus *exposition, const struct report *report, const struct timeline_run *run,
                       enum prometheus_change change) {
    ARRAY_EACH (process, &report->processes)
        add_process(exposition, process);
    ARRAY_EACH (row, &report->kernels)
        add_kernel(exposition, row);
    ARRAY_EACH (row, &report->rolled_over)
        add_kernel(exposition, row);
    ARRAY_EACH (device, &report->devices)
        add_device(exposition, device);
    ARRAY_EACH (task, &report->tasks)
        add_task(exposition, task->name, task->poll_count, task->yield_count, task->total_poll_ns);
    ARRAY_EACH (row, &report->sessions) {
        const struct address address = address_of(exposition, "session", row->name);
        add(exposition, SESSIONS, &address, row->count);
        add(exposition, SESSION_SECONDS, &address, row->total_ns);
    }
    ARRAY_EACH (gone, &run->rolled_over)
        add_rolled_over(exposition, gone);
    commit(exposition, false, change);
    add_gauges(exposition, report, run);
    commit(exposition, true, change);
    if (exposition->failed)
        errno = ENOMEM;
    return !exposition->failed;
}

struct prometheus *prometheus_new(const char *run_name) {
    struct prometheus *exposition = calloc(1, sizeof *exposition);
    if (!exposition)
        return NULL;
    prometheus_labels_add(&exposition->run, "run", run_name);
    for (int i = 0; i < METRIC_COUNT; i++)
        exposition->families[i].metric = &metrics[i];
    return exposition;
}

void prometheus_free(struct prometheus *exposition) {
    for (int i = 0; exposition && i < METRIC_COUNT; i++)
        prometheus_family_free(&exposition->families[i]);
    free(exposition);
}

void prometheus_resume(struct prometheus *exposition, const char *line) {
    for (int i = 0; i < METRIC_COUNT && strstr(line, exposition->run.text); i++)
        exposition->failed |= !prometheus_family_resume(&exposition->families[i], line);
}

void prometheus_write_carried(const struct prometheus *exposition, FILE *out) {
    for (int i = 0; i < METRIC_COUNT; i++)
        prometheus_family_write_carried(&exposition->families[i], out);
}

void prometheus_write(const struct prometheus *exposition, FILE *out) {
    for (int i = 0; i < METRIC_COUNT; i++)
        prometheus_family_write(&exposition->families[i], out);
}

bool render_prometheus(FILE *out, const struct render_input *input) {
    char path[PATH_MAX];
    struct prometheus *exposition = prometheus_new(realpath(input->report->folder, path) ? basename(path) : "");
    const bool ok =
        exposition && prometheus_update(exposition, input->report, timeline_run(input->timeline), PROMETHEUS_GROWN);
    if (ok)
        prometheus_write(exposition, out);
    prometheus_free(exposition);
    return ok;
}
