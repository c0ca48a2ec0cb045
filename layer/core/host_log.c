#include "core/host_log.h"

#include "base/clock.h"
#include "base/guest.h"
#include "capture/format/records.h"
#include "core/summons.h"

enum {
    MAX_ENTRIES = 1 << 15,
    HURRY_ENTRIES = 1 << 11
};

void host_log_task(struct host_log *log, const struct logged_task *task) {
    struct host_entries *entries = &log->entries;
    pthread_mutex_lock(&log->lock);
    if (entries->tasks.count >= MAX_ENTRIES || !ARRAY_PUSH(&entries->tasks, *task)) {
        struct logged_task *total = &entries->overflow[task->name];
        total->name = task->name;
        total->flags |= CAPTURE_TASK_REPEAT | task->flags;
        total->start_cycles = total->end_cycles = task->end_cycles;
        total->polls += task->polls;
        total->yields += task->yields;
        total->cycles += task->cycles;
    }
    const bool hurry = entries->tasks.count == HURRY_ENTRIES;
    pthread_mutex_unlock(&log->lock);
    summon_collector(hurry);
}

void host_log_compile(struct host_log *log, struct compile *compile) {
    compile->thread = guest_thread_id();
    pthread_mutex_lock(&log->lock);
    if (log->entries.compiles.count < MAX_ENTRIES)
        (void)ARRAY_PUSH(&log->entries.compiles, *compile);
    pthread_mutex_unlock(&log->lock);
    summon_collector(false);
}

void host_log_object(struct host_log *log, const struct loaded_object *object) {
    pthread_mutex_lock(&log->lock);
    if (!ARRAY_PUSH(&log->entries.objects, *object))
        free(object->path);
    pthread_mutex_unlock(&log->lock);
}

void host_log_attachment(struct host_log *log, const struct logged_attachment *attachment) {
    pthread_mutex_lock(&log->lock);
    if (!ARRAY_PUSH(&log->entries.inspection.attachments, *attachment))
        free(attachment->bytes);
    pthread_mutex_unlock(&log->lock);
    summon_collector(false);
}

void host_log_uncounted(struct host_log *log, const struct logged_uncounted *uncounted) {
    pthread_mutex_lock(&log->lock);
    if (log->entries.inspection.uncounted.count < MAX_ENTRIES)
        (void)ARRAY_PUSH(&log->entries.inspection.uncounted, *uncounted);
    pthread_mutex_unlock(&log->lock);
}

void host_log_overhead(struct host_log *log, int64_t start_ns) {
    const struct capture_overhead overhead = {.start_ns = start_ns, .duration_ns = clock_now_ns() - start_ns};
    pthread_mutex_lock(&log->lock);
    if (log->entries.inspection.overheads.count < MAX_ENTRIES)
        (void)ARRAY_PUSH(&log->entries.inspection.overheads, overhead);
    pthread_mutex_unlock(&log->lock);
    summon_collector(false);
}

bool host_log_take_object(struct host_log *log, struct loaded_object *object) {
    pthread_mutex_lock(&log->lock);
    const bool has_any = log->entries.objects.count;
    if (has_any)
        *object = log->entries.objects.items[--log->entries.objects.count];
    pthread_mutex_unlock(&log->lock);
    return has_any;
}

struct host_entries host_log_take(struct host_log *log) {
    pthread_mutex_lock(&log->lock);
    const struct host_entries entries = log->entries;
    log->entries = (struct host_entries){0};
    pthread_mutex_unlock(&log->lock);
    return entries;
}

void host_entries_free(struct host_entries *entries) {
    ARRAY_EACH (object, &entries->objects)
        free(object->path);
    ARRAY_EACH (attachment, &entries->inspection.attachments)
        free(attachment->bytes);
    ARRAY_FREE(&entries->inspection.attachments);
    ARRAY_FREE(&entries->inspection.uncounted);
    ARRAY_FREE(&entries->inspection.overheads);
    ARRAY_FREE(&entries->objects);
    ARRAY_FREE(&entries->tasks);
    ARRAY_FREE(&entries->compiles);
}
