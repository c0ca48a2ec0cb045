/* What libvklap records, and how it is given to a capture writer. */
#ifndef VKLAP_API_ENTRY_H
#define VKLAP_API_ENTRY_H

#include "base/array.h"
#include "capture/read/reader.h"
#include "capture/write/writer.h"
#include "settings/switch/follower.h"
#include "vklap/vklap.h"

/* A session or a transfer. */
struct session_entry {
    int64_t start_ns, duration_ns;
    uint64_t memory_bytes;
    uint32_t compute_units;
    uint32_t epoch; /* see struct VklapProfiler */
    uint32_t thread;
    uint16_t label; /* see labels.h; 0 for a transfer */
    uint16_t kind;  /* enum capture_work_kind */
};

struct task_entry {
    VklapExecutionNode node;
    uint32_t epoch, thread;
};

static inline int64_t entry_bounded_ns(uint64_t duration_ns) {
    return duration_ns < CAPTURE_MAX_DURATION_NS ? (int64_t)duration_ns : CAPTURE_MAX_DURATION_NS;
}

/* Set `writer` and zero the rest. */
struct entry_sink {
    struct capture_writer *writer;
    ARRAY(uint32_t) labels;          /* the writer's id for each of ours, or 0 */
    uint32_t thread;                 /* of the sessions written last */
    struct switch_follower follower; /* of a run's sink */
};

/* Both leave out what reaches into a pause. */
void entry_write_sessions(struct entry_sink *sink, const struct session_entry *entries, size_t count);
void entry_write_task(struct entry_sink *sink, const struct task_entry *entry);

#endif
