#include "api/history.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "api/lock.h"
#include "base/map.h"
#include "base/numbers.h"

/* Entry number n is at n % capacity. Pages are touched only as entries come. */
struct ring {
    uint64_t added;
    uint64_t first_for_run;
};

static struct {
    struct map profilers; /* from an epoch to the address of its profiler */
    uint32_t last_epoch;
    bool is_in_run;
    struct ring session_ring, task_ring;
    struct session_entry *sessions;
    struct task_entry *tasks;
} history;

static bool start_epoch(VklapProfiler *profiler) {
    profiler->epoch = ++history.last_epoch;
    return map_put(&history.profilers, profiler->epoch, (uintptr_t)profiler);
}

static void end_epoch(VklapProfiler *profiler) {
    map_remove(&history.profilers, profiler->epoch);
    profiler->entry_count = 0;
    ARRAY_FREE(&profiler->sessions);
    memset(profiler->transfers, 0, sizeof profiler->transfers);
}

bool history_add_profiler(VklapProfiler *profiler) {
    profile_lock(PROFILE_LOCK_HISTORY);
    if (!history.sessions)
        history.sessions = calloc(HISTORY_SESSIONS, sizeof *history.sessions);
    if (!history.tasks)
        history.tasks = calloc(HISTORY_TASKS, sizeof *history.tasks);
    const bool added = history.sessions && history.tasks && start_epoch(profiler);
    profile_unlock(PROFILE_LOCK_HISTORY);
    return added;
}

void history_reset_profiler(VklapProfiler *profiler) {
    profile_lock(PROFILE_LOCK_HISTORY);
    end_epoch(profiler);
    start_epoch(profiler);
    profile_unlock(PROFILE_LOCK_HISTORY);
}

void history_remove_profiler(VklapProfiler *profiler) {
    profile_lock(PROFILE_LOCK_HISTORY);
    end_epoch(profiler);
    profile_unlock(PROFILE_LOCK_HISTORY);
}

static VklapProfiler *find_profiler(uint32_t epoch) {
    size_t address = 0;
    map_find(&history.profilers, epoch, &address);
    return (VklapProfiler *)address;
}

static inline struct label_sums *sums_for(VklapProfiler *profiler, const struct session_entry *entry) {
    if (entry->kind != CAPTURE_WORK_SESSION)
        return &profiler->transfers[entry->kind == CAPTURE_WORK_UPLOAD ? VKLAP_HOST_TO_DEVICE : VKLAP_DEVICE_TO_HOST];
    return ARRAY_REACH(&profiler->sessions, entry->label) ? &profiler->sessions.items[entry->label] : NULL;
}

static void count_session(VklapProfiler *profiler, const struct session_entry *entry) {
    struct label_sums *sums = sums_for(profiler, entry);
    const uint64_t duration_ns = (uint64_t)entry->duration_ns;
    profiler->entry_count++;
    if (!sums)
        return;
    if (!sums->count++ || duration_ns < sums->min_ns)
        sums->min_ns = duration_ns;
    if (duration_ns > sums->max_ns)
        sums->max_ns = duration_ns;
    sums->total_ns = sum_saturating(sums->total_ns, duration_ns);
    sums->compute_units = sum_saturating(sums->compute_units, entry->compute_units);
    if (entry->memory_bytes != VKLAP_UNKNOWN_BYTES) {
        sums->memory_bytes = sum_saturating(sums->memory_bytes, entry->memory_bytes);
        sums->sized_ns = sum_saturating(sums->sized_ns, duration_ns);
    }
}

/* Looks for a run each time that another quarter of the ring has been filled. */
static enum history_duty advance(struct ring *ring, size_t count, uint64_t capacity) {
    const bool passes_quarter = ring->added % (capacity / 4) + count >= capacity / 4;
    ring->added += count;
    return history.is_in_run ? HISTORY_WRITE_TO_RUN : passes_quarter ? HISTORY_LOOK_FOR_RUN : HISTORY_NOTHING;
}

enum history_duty history_add_sessions(const struct session_entry *entries, size_t count) {
    profile_lock(PROFILE_LOCK_HISTORY);
    VklapProfiler *profiler = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!i || entries[i].epoch != entries[i - 1].epoch)
            profiler = find_profiler(entries[i].epoch);
        if (profiler)
            count_session(profiler, &entries[i]);
    }
    const size_t at = history.session_ring.added % HISTORY_SESSIONS;
    const size_t before_wrap = count < HISTORY_SESSIONS - at ? count : HISTORY_SESSIONS - at;
    memcpy(history.sessions + at, entries, before_wrap * sizeof *entries);
    memcpy(history.sessions, entries + before_wrap, (count - before_wrap) * sizeof *entries);
    const enum history_duty duty = advance(&history.session_ring, count, HISTORY_SESSIONS);
    profile_unlock(PROFILE_LOCK_HISTORY);
    return duty;
}

enum history_duty history_add_task(const struct task_entry *entry) {
    profile_lock(PROFILE_LOCK_HISTORY);
    VklapProfiler *profiler = find_profiler(entry->epoch);
    if (profiler)
        profiler->entry_count++;
    history.tasks[history.task_ring.added % HISTORY_TASKS] = *entry;
    const enum history_duty duty = advance(&history.task_ring, 1, HISTORY_TASKS);
    profile_unlock(PROFILE_LOCK_HISTORY);
    return duty;
}

static uint64_t oldest_kept(const struct ring *ring, uint64_t capacity, bool for_run) {
    const uint64_t oldest = ring->added > capacity ? ring->added - capacity : 0;
    return for_run && ring->first_for_run > oldest ? ring->first_for_run : oldest;
}

/* Writes one profiler's entries, or with NULL the run's, and says so if there are fewer than `expected`. */
static void replay(struct entry_sink *sink, const VklapProfiler *profiler, uint64_t expected) {
    for (uint64_t n = oldest_kept(&history.session_ring, HISTORY_SESSIONS, !profiler); n < history.session_ring.added;
         n++) {
        const struct session_entry *entry = &history.sessions[n % HISTORY_SESSIONS];
        if (!profiler || entry->epoch == profiler->epoch) {
            entry_write_sessions(sink, entry, 1);
            expected -= expected != 0;
        }
    }
    for (uint64_t n = oldest_kept(&history.task_ring, HISTORY_TASKS, !profiler); n < history.task_ring.added; n++) {
        const struct task_entry *entry = &history.tasks[n % HISTORY_TASKS];
        if (!profiler || entry->epoch == profiler->epoch) {
            entry_write_task(sink, entry);
            expected -= expected != 0;
        }
    }
    if (!expected)
        return;
    char text[200];
    snprintf(text, sizeof text,
             "The program's oldest %" PRIu64
             " sessions, transfers and tasks are missing: outside a run, libvklap keeps "
             "the newest %d sessions and transfers and %d tasks.",
             expected, HISTORY_SESSIONS, HISTORY_TASKS);
    capture_write_note(sink->writer, &(struct capture_note){CAPTURE_NOTE_LOSS, text});
}

bool history_is_half_unseen(void) {
    profile_lock(PROFILE_LOCK_HISTORY);
    const bool is_half = history.session_ring.added - history.session_ring.first_for_run >= HISTORY_SESSIONS / 2 ||
                         history.task_ring.added - history.task_ring.first_for_run >= HISTORY_TASKS / 2;
    profile_unlock(PROFILE_LOCK_HISTORY);
    return is_half;
}

void history_replay_for_run(struct entry_sink *sink) {
    profile_lock(PROFILE_LOCK_HISTORY);
    replay(sink, NULL,
           history.session_ring.added - history.session_ring.first_for_run + history.task_ring.added -
               history.task_ring.first_for_run);
    history.is_in_run = true;
    profile_unlock(PROFILE_LOCK_HISTORY);
}

void history_leave_run(void) {
    history.is_in_run = false;
    history.session_ring.first_for_run = history.session_ring.added;
    history.task_ring.first_for_run = history.task_ring.added;
}

void history_replay_profiler(const VklapProfiler *profiler, struct entry_sink *sink) {
    profile_lock(PROFILE_LOCK_HISTORY);
    replay(sink, profiler, profiler->entry_count);
    profile_unlock(PROFILE_LOCK_HISTORY);
}
