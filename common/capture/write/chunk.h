/* A writer's state, and the chunk that it is filling. Only this folder uses it.
 *
 * Records gather in a chunk of events, which is sealed and offered to the output when it is large enough, and at each
 * flush. If it is refused, or a new part is due, the next chunk leans on no earlier events: see chunk_restart(). */
#ifndef VKLAP_CAPTURE_CHUNK_H
#define VKLAP_CAPTURE_CHUNK_H

#include "capture/write/definitions.h"
#include "capture/write/disk/output.h"
#include "capture/write/label_table.h"
#include "capture/write/work_table.h"

enum ending {
    ENDING_NONE,
    ENDING_REST,
    ENDING_CLOSE
};

struct capture_writer {
    struct output *output; /* NULL for a writer to memory */
    bool is_held;
    struct codec memory;
    struct definitions definitions;
    struct work_table works;
    struct label_table labels;
    ARRAY(struct capture_clock) clocks; /* the latest of each device, by its id */
    struct capture_pause pause;         /* the latest, or zeros */

    /* The chunk being filled. */
    struct codec events;
    size_t full_bytes;
    uint64_t timed, missed[CAPTURE_MISS_REASON_COUNT];
    bool needs_restart;

    /* What the output has yet to accept. */
    uint64_t carried[CAPTURE_MISS_REASON_COUNT]; /* from refused chunks, to open the next one */
    int64_t settled_ns, sent_settled_ns;
    size_t sent_definition_bytes;
    bool has_sessions;    /* which no miss can count */
    bool follows_failure; /* chunks that the disk did not take were dropped since the last one */
    bool starts_part, is_marked_complete, said_backlog;
    uint64_t part_bytes, full_part_bytes;

    struct capture_submission submission;
    uint64_t waits[CAPTURE_MAX_WAITS];
    bool submission_is_written, submission_was_sent, queue_is_unknown;

    /* The lap whose works are being given. */
    struct capture_lap lap;
    ARRAY(uint32_t) lap_works;
    ARRAY(uint8_t) lap_details; /* encoded */
};

void chunk_write_miss(struct capture_writer *writer, struct capture_miss miss);
void chunk_reset_works(struct capture_writer *writer);

/* Repeats all that later events lean on. */
void chunk_restart(struct capture_writer *writer);

void chunk_seal(struct capture_writer *writer, enum ending ending);

/* Seals it with an end mark and waits for the disk. If the file was ruined, the mark goes in a new one. */
void chunk_seal_ending(struct capture_writer *writer, enum ending ending);

/* Comes before each event. */
static inline void chunk_begin_event(struct capture_writer *writer, size_t full_bytes) {
    if (__builtin_expect(writer->events.written.count >= full_bytes, false))
        chunk_seal(writer, ENDING_NONE);
    if (__builtin_expect(writer->needs_restart, false))
        chunk_restart(writer);
}

#endif
