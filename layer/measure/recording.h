/* What one command buffer was recorded with: its work, its laps, and where their stamps will be.
 *
 * It is filled by the recording thread, and constant after vkEndCommandBuffer but for the members that say otherwise.
 * The command buffer, each primary that executes it and each execution hold a reference, so resetting or freeing a
 * command buffer never has to wait for its results. */
#ifndef VKLAP_LAYER_MEASURE_RECORDING_H
#define VKLAP_LAYER_MEASURE_RECORDING_H

#include "base/open_sessions.h"
#include "core/activity.h"
#include "measure/counting/probe.h"
#include "measure/slots.h"

/* Flags of a work, beside those of enum capture_work_flag. */
enum {
    WORK_COUNTS = 1 << 7, /* a counter twin, in a lap of its own. Behind a gate, it has no kernel and is no dispatch. */
    WORK_GATED = 1 << 6,  /* the timed dispatch of that gate, which is the next work, and the first of its lap */
};

/* One action command. */
struct work {
    struct kernel *kernel;
    union {
        uint64_t memory_bytes;
        struct kernel *shader; /* under CAPTURE_WORK_NAMED_PASS: its first, or NULL */
    };
    uint32_t grid[3];
    uint32_t push_at;  /* in the recording's data */
    uint32_t clock_at; /* where its column begins among the recording's clocks */
    uint16_t push_bytes;
    uint8_t kind, flags; /* enum capture_work_kind, enum capture_work_flag */
    uint8_t fallback;    /* enum capture_fallback */
    uint8_t end_count;   /* the rows of its column; 0 if it does not time itself */
    bool begins_group;   /* within its lap, it is ordered after the works before it */
};

/* One measured interval, which holds the next `work_count` works. Stamps count from 0 across the recording's spans. */
struct lap {
    uint32_t open_stamp, close_stamp;
    uint32_t work_count;
    uint8_t flags;         /* enum capture_lap_flag */
    bool has_launch_stamp; /* it starts at one */
    bool launched;         /* that, and it holds only direct dispatches */
    bool has_details;      /* there is more to say of its works than that they are one group */
};

#define LABEL_END UINT32_MAX

/* A debug label that begins or ends before a work. */
struct label_mark {
    uint32_t work;
    uint32_t name_at; /* in the recording's data, or LABEL_END */
};

/* The sessions that were open on the recording thread, from a work on. */
struct session_mark {
    uint32_t work;
    struct open_sessions open;
};

/* A wait, before a work, for an event that the host may set. */
struct wait_mark {
    uint32_t work;
    VkEvent event;
};

/* An event or query pool of the program's that the work will set. */
struct result_mark {
    struct handle_map *map;
    uint64_t handle;
};

/* A probe, and the work of its counter twin. */
struct probe_mark {
    struct call_probe *probe;
    uint32_t work;
    uint64_t calls; /* of its shape, in one execution */
    bool is_shut;   /* the recording turns its gate back, since a secondary runs it again */
    bool is_barred; /* it could not, so the gate must never be turned */
};

struct recording {
    atomic_uint references;
    bool has_details;   /* some lap does */
    bool resets_itself; /* its commands reset its queries, so its stamps must be copied out */
    bool needs_copy;    /* the host cannot read all of its spans in place */
    struct device *device;
    ARRAY(struct work) works;
    ARRAY(struct lap) laps;
    ARRAY(struct label_mark) labels;
    ARRAY(struct session_mark) sessions;
    ARRAY(struct wait_mark) waits;
    ARRAY(struct result_mark) results;
    ARRAY(struct probe_mark) probes; /* by rising work */
    ARRAY(uint8_t) data;
    span_array spans;
    span_array clock_spans;            /* where its kernels write their own times */
    uint32_t stamp_count, clock_count; /* of slots */
    struct block *clock_blocks;
    struct block *queries;                 /* newest first */
    struct block *readback;                /* copies of its secondaries' stamps and clocks */
    ARRAY(struct recording *) secondaries; /* those with stamps, at any depth */
    struct activity_span span;             /* in which the host recorded it; the collector's once it is submitted */

    /* These belong to submit/, under the flight's lock. */
    struct execution *unread;  /* an execution whose stamps are still in these queries */
    const struct queue *queue; /* where it last ran */
    bool needs_reset, changes_queue;
};

/* How much a command buffer's last recording held, so that the next one allocates once. */
struct recording_size {
    uint32_t works, laps, data_bytes;
};

struct recording *recording_create(struct device *device, struct recording_size expected);
void recording_release(struct recording *recording);

static inline struct recording *recording_hold(struct recording *recording) {
    recording->references++;
    return recording;
}

/* The recordings whose queries an execution writes: itself at 0, then its secondaries. */
static inline struct recording *recording_part(struct recording *recording, size_t index) {
    return index ? recording->secondaries.items[index - 1] : recording;
}

static inline struct lap *recording_newest_lap(const struct recording *recording) {
    return &recording->laps.items[recording->laps.count - 1];
}

size_t recording_bytes(const struct recording *recording);

/* Whether a work with so many bytes of push constants can be added with no allocation. */
static inline bool recording_has_room(const struct recording *recording, size_t push_bytes) {
    return recording->works.count < recording->works.capacity && recording->works.count < CAPTURE_MAX_LAP_WORKS &&
           recording->data.count + push_bytes <= recording->data.capacity;
}

/* Adds a work for which there is room. */
struct work *recording_put_work(struct recording *recording, const struct work *work, const uint8_t *push);

/* These return NULL or false when memory or a limit runs out. `name` is NULL to end a label. */
struct work *recording_add_work(struct recording *recording, const struct work *work, const uint8_t *push);
bool recording_add_label(struct recording *recording, const char *name);
bool recording_add_wait(struct recording *recording, VkEvent event);
void recording_add_result(struct recording *recording, struct handle_map *map, uint64_t handle);

/* Labels the works that follow with the sessions that are open on this thread. Only for a process that has a board. */
__attribute__((noinline)) void recording_follow_sessions(struct recording *recording);

/* Appends a secondary's labels, waits and results, ahead of its work if that is to follow. */
bool recording_add_marks(struct recording *recording, const struct recording *secondary, bool with_work);

/* Appends a secondary's work, which `commands` has just executed. Copies its stamps out if they will be overwritten. */
bool recording_add_secondary(struct recording *recording, struct recording *secondary, VkCommandBuffer commands);

#endif
