#include "collect/host_records.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/numbers.h"
#include "collect/inspection/logged.h"
#include "collect/kernel_filter.h"
#include "collect/pause/pauses.h"
#include "collect/sink.h"
#include "core/host_log.h"
#include "core/run.h"

/* One moment on both clocks, and their ratio. */
struct cycle_clock {
    uint64_t cycles;
    int64_t ns;
    double ns_per_cycle;
};

static struct cycle_clock read_cycle_clock(void) {
    static double settled_ratio; /* kept after a while, since only one of the clocks may count a suspend */
    struct cycle_clock clock = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 3; i++) { /* one reading may be interrupted */
        const uint64_t before = clock_cycles();
        const int64_t ns = clock_now_ns();
        const uint64_t width = clock_cycles() - before;
        if (width < narrowest) {
            narrowest = width;
            clock = (struct cycle_clock){before + width / 2, ns, settled_ratio};
        }
    }
    if (!(settled_ratio > 0)) {
        clock.ns_per_cycle = (double)(clock.ns - run.start_ns) / (double)(clock.cycles - run.start_cycles + 1);
        if (clock.ns - run.start_ns > 10 * NS_PER_S)
            settled_ratio = clock.ns_per_cycle;
    }
    return clock;
}

static int64_t time_of(const struct cycle_clock *clock, uint64_t cycles) {
    return cycles ? clock->ns - (int64_t)((double)(int64_t)(clock->cycles - cycles) * clock->ns_per_cycle) : 0;
}

static void write_task(const struct device *device, const struct logged_task *task, const struct cycle_clock *clock) {
#define X(name) "vk" #name,
    static const char *const names[] = {TASK_NAMES(X)};
#undef X
    const int64_t end_ns = task->end_ns ? task->end_ns : time_of(clock, task->end_cycles);
    const int64_t start_ns = task->start_cycles ? time_of(clock, task->start_cycles) : end_ns;
    if (!run_wants(start_ns, end_ns))
        return;
    const struct capture_task record = {
        .name = capture_intern_label(sink.writer, 0, names[task->name]),
        .flags = task->flags,
        .thread = task->thread,
        .device = device->record.id,
        .submission = task->submission,
        .start_ns = start_ns < end_ns ? start_ns : end_ns,
        .last_yield_ns = min_of(time_of(clock, task->last_yield_cycles), end_ns),
        .end_ns = end_ns,
        .poll_count = task->polls,
        .yield_count = task->yields,
        .total_poll_ns = (uint64_t)((double)task->cycles * clock->ns_per_cycle),
        .total_poll_cycles = task->cycles,
    };
    capture_write_task(sink.writer, &record);
}

/* Each scan lists all of the process's files again, and the capture needs each only once. */
static void write_object(const struct loaded_object *object) {
    if (!sink_is_news(TAG_OBJECT,
                      map_key_bytes(map_key_text(0, object->path), object->build_id, sizeof object->build_id)))
        return;
    capture_write_object(sink.writer, &(struct capture_object){object->path, object->build_id});
    kernel_filter_add_object(object);
}

bool host_records_pass_filter(struct device *device, const struct kernel *kernel) {
    if (!kernel_filter_has_judged(kernel))
        for (struct loaded_object object; host_log_take_object(device->log, &object); free(object.path))
            write_object(&object);
    return kernel_filter_passes(kernel);
}

static void write_entries(const struct device *device, const struct host_entries *entries) {
    const struct cycle_clock clock = read_cycle_clock();
    ARRAY_EACH (object, &entries->objects)
        write_object(object);
    ARRAY_EACH (compile, &entries->compiles)
        if (run_wants(compile->start_ns, compile->end_ns))
            capture_write_compile(sink.writer,
                                  &(struct capture_compile){device->record.id, compile->thread,
                                                            compile->kernel ? sink_kernel(compile->kernel) : 0,
                                                            compile->start_ns, compile->end_ns - compile->start_ns});
    ARRAY_EACH (task, &entries->tasks)
        write_task(device, task, &clock);
    for (int name = 0; name < TASK_NAME_COUNT; name++)
        if (entries->overflow[name].polls)
            write_task(device, &entries->overflow[name], &clock);
}

bool host_records_write(struct device *device) {
    struct host_entries entries = host_log_take(device->log);
    bool any = entries.tasks.count || entries.compiles.count;
    pauses_follow();
    if (sink.writer)
        write_entries(device, &entries);
    any |= sink.writer && logged_write(device, &entries.inspection);
    host_entries_free(&entries);
    return any;
}

static void write_activity(enum capture_activity_kind kind, struct activity_span span, int64_t since_ns) {
    if (min_of(span.busy_ns, span.end_ns - since_ns) >= ACTIVITY_LEAST_NS)
        capture_write_activity(
            sink.writer, &(struct capture_activity){kind, span.start_ns, span.end_ns - span.start_ns, span.busy_ns});
}

void host_records_write_activities(const struct submission *submission, int64_t idle_since_ns) {
    for (size_t kind = 0; submission->activities && kind < COUNT_OF(submission->activities->spans); kind++)
        for (size_t age = ACTIVITY_SPANS; age--;)
            write_activity((enum capture_activity_kind)(ACTIVITY_FIRST_CALLS + kind),
                           submission->activities->spans[kind][age], idle_since_ns);
    struct activity_span recordings = {0};
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        struct recording *recording = submission->executions[i].recording;
        for (size_t part = 0; part <= recording->secondaries.count; part++) {
            struct activity_span *span = &recording_part(recording, part)->span;
            if (span->busy_ns && !activity_extend(&recordings, *span)) {
                write_activity(CAPTURE_ACTIVITY_RECORDING, recordings, idle_since_ns);
                recordings = *span;
            }
            span->busy_ns = 0; /* it may run many times, but was recorded once */
        }
    }
    write_activity(CAPTURE_ACTIVITY_RECORDING, recordings, idle_since_ns);
}

static struct activity_span latest_stop;

void host_records_write_stop(int64_t start_ns, int64_t end_ns) {
    latest_stop = (struct activity_span){start_ns, end_ns, end_ns - start_ns};
    if (sink.writer && run_wants(start_ns, end_ns))
        write_activity(CAPTURE_ACTIVITY_STOPPED, latest_stop, start_ns);
}

void host_records_cut_stop(struct capture_lap *lap) {
    const int64_t stopped_ns =
        min_of(lap->start_ns + lap->duration_ns, latest_stop.end_ns) - max_of(lap->start_ns, latest_stop.start_ns);
    if (stopped_ns <= latest_stop.busy_ns / 2)
        return;
    lap->start_ns += stopped_ns;
    lap->duration_ns -= stopped_ns;
    lap->flags |= CAPTURE_LAP_UNCERTAIN;
}
