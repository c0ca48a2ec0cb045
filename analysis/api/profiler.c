/* The public calls on profilers and sessions. */
#include "api/buffers.h"
#include "api/history.h"
#include "api/labels.h"
#include "api/lock.h"
#include "api/snapshot.h"
#include "base/clock.h"
#include "capture/write/writer.h"

VklapProfiler *vklap_profiler_new(void) {
    if (!buffers_hold())
        return NULL;
    VklapProfiler *profiler = calloc(1, sizeof *profiler);
    if (profiler && history_add_profiler(profiler))
        return profiler;
    free(profiler);
    buffers_release();
    return NULL;
}

void vklap_profiler_free(VklapProfiler *profiler) {
    if (!profiler)
        return;
    history_remove_profiler(profiler);
    free(profiler);
    buffers_release();
}

void vklap_profiler_reset(VklapProfiler *profiler) {
    if (profiler)
        history_reset_profiler(profiler);
}

/* A session's `label` has its place among the open sessions above these bits, since programs know the struct's size. */
enum {
    LABEL_BITS = 15
};
_Static_assert(LABELS_MAX < 1 << LABEL_BITS && OPEN_SESSIONS_THREADS * OPEN_SESSIONS_DEPTH < 1 << (32 - LABEL_BITS),
               "both fit");

VklapProfileSession vklap_profiler_begin_session(VklapProfiler *profiler, const char *label) {
    if (!profiler)
        return (VklapProfileSession){0};
    const uint32_t id = labels_intern(label ? label : LABELS_UNNAMED);
    const struct thread_buffer *own = buffers_own();
    const int64_t start_ns = clock_now_ns();
    const uint32_t place = own && own->open ? open_sessions_begin(own->open, labels_name(id), start_ns) : 0;
    return (VklapProfileSession){profiler, start_ns, place << LABEL_BITS | id};
}

/* Inlined, so that the entry is built in its place in the thread's buffer. */
static inline bool record(const VklapProfiler *profiler, struct session_entry entry) {
    struct thread_buffer *buffer = buffers_own();
    if (!buffer)
        return false;
    entry.epoch = atomic_load_explicit(&profiler->epoch, memory_order_relaxed);
    buffers_add_session(buffer, entry);
    return true;
}

static inline bool end_session(VklapProfileSession *session, int64_t duration_ns, uint64_t memory_bytes,
                               uint32_t compute_units) {
    const VklapProfiler *profiler = session->profiler;
    session->profiler = NULL;
    if (session->label >> LABEL_BITS)
        open_sessions_end(session->label >> LABEL_BITS, session->start_ns);
    return record(profiler, (struct session_entry){
                                .start_ns = session->start_ns,
                                .duration_ns = duration_ns,
                                .memory_bytes = memory_bytes,
                                .compute_units = compute_units,
                                .label = (uint16_t)(session->label % (1U << LABEL_BITS)),
                                .kind = CAPTURE_WORK_SESSION,
                            });
}

bool vklap_session_end_with_duration(VklapProfileSession *session, uint64_t duration_ns, uint64_t memory_bytes,
                                     uint32_t compute_units) {
    return session && session->profiler &&
           end_session(session, entry_bounded_ns(duration_ns), memory_bytes, compute_units);
}

bool vklap_session_end(VklapProfileSession *session, uint64_t memory_bytes, uint32_t compute_units) {
    return session && session->profiler &&
           end_session(session, clock_now_ns() - session->start_ns, memory_bytes, compute_units);
}

static bool is_direction(VklapTransferDirection direction) {
    return direction == VKLAP_HOST_TO_DEVICE || direction == VKLAP_DEVICE_TO_HOST;
}

bool vklap_profiler_record_transfer(VklapProfiler *profiler, VklapTransferDirection direction, uint64_t bytes,
                                    uint64_t duration_ns) {
    if (!profiler || !is_direction(direction))
        return false;
    return record(profiler, (struct session_entry){
                                .start_ns = clock_now_ns() - entry_bounded_ns(duration_ns),
                                .duration_ns = entry_bounded_ns(duration_ns),
                                .memory_bytes = bytes,
                                .kind = direction == VKLAP_HOST_TO_DEVICE ? CAPTURE_WORK_UPLOAD : CAPTURE_WORK_DOWNLOAD,
                            });
}

static VklapProfileStats stats_of(const struct label_sums *sums, const char *label) {
    return (VklapProfileStats){
        .label = label,
        .count = sums->count,
        .total_ns = sums->total_ns,
        .min_ns = sums->min_ns,
        .max_ns = sums->max_ns,
        .mean_ns = sums->count ? (double)sums->total_ns / (double)sums->count : 0,
        .memory_bytes = sums->memory_bytes,
        .compute_units = sums->compute_units,
        .bytes_per_s = sums->sized_ns ? (double)sums->memory_bytes * NS_PER_S / (double)sums->sized_ns : 0,
    };
}

static void lock_current_sums(void) {
    buffers_drain();
    profile_lock(PROFILE_LOCK_HISTORY);
}

size_t vklap_profiler_list_stats(VklapProfiler *profiler, VklapProfileStats *stats, size_t capacity) {
    if (!profiler)
        return 0;
    size_t count = 0;
    lock_current_sums();
    for (uint32_t id = 0; id < profiler->sessions.count; id++) {
        if (!profiler->sessions.items[id].count)
            continue;
        if (stats && count < capacity)
            stats[count] = stats_of(&profiler->sessions.items[id], labels_name(id));
        count++;
    }
    profile_unlock(PROFILE_LOCK_HISTORY);
    return count;
}

VklapProfileStats vklap_profiler_get_stats(VklapProfiler *profiler, const char *label) {
    VklapProfileStats stats = {.label = ""};
    const uint32_t id = labels_find(label ? label : LABELS_UNNAMED);
    if (!profiler || !id)
        return stats;
    stats.label = labels_name(id);
    lock_current_sums();
    if (id < profiler->sessions.count)
        stats = stats_of(&profiler->sessions.items[id], stats.label);
    profile_unlock(PROFILE_LOCK_HISTORY);
    return stats;
}

VklapProfileStats vklap_profiler_get_transfer_stats(VklapProfiler *profiler, VklapTransferDirection direction) {
    if (!profiler || !is_direction(direction))
        return (VklapProfileStats){.label = ""};
    lock_current_sums();
    const VklapProfileStats stats = stats_of(&profiler->transfers[direction],
                                             direction == VKLAP_HOST_TO_DEVICE ? "host to device" : "device to host");
    profile_unlock(PROFILE_LOCK_HISTORY);
    return stats;
}

void *profile_snapshot(struct VklapProfiler *profiler, size_t *size_bytes) {
    struct entry_sink sink = {
        .writer = capture_writer_open_memory(&(struct capture_process){.source = CAPTURE_SOURCE_LIBRARY})};
    if (!sink.writer)
        return NULL;
    buffers_drain();
    history_replay_profiler(profiler, &sink);
    ARRAY_FREE(&sink.labels);
    return capture_writer_close_memory(sink.writer, size_bytes);
}
