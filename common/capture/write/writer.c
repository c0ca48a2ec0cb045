/* Records gather in a chunk of events, which is sealed and offered to the output when it is large enough, and at each
 * flush. If it is refused, or a new part is due, the next chunk leans on no earlier events: see restart_events(). */
#include "capture/write/writer.h"

#include <string.h>

#include "base/guest.h"
#include "base/numbers.h"
#include "capture/format/layout.h"
#include "capture/write/definitions.h"
#include "capture/write/disk/output.h"
#include "capture/write/identity.h"
#include "capture/write/label_table.h"
#include "capture/write/work_table.h"

enum {
    CHUNK_BYTES = 64 << 10,
    SMALLEST_CHUNK_BYTES = 256,
    PARTS_PER_CAP = 4,
    CHUNKS_PER_PART = 8,
};

#define BACKLOG_WARNING "records came faster than they could be written, so some were dropped"
#define SESSIONS_LOSS "Some of the program's own sessions and tasks could not be written, and are in no count."
#define HELD_WARNING "Too many waits and compiles came before the first submission, so some were dropped."
#define RUIN_WARNING "A file of the capture was cut short while it was written. What it held counts as rolled over."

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

static enum output_answer offer(struct capture_writer *writer, const struct parcel *parcel, bool is_last) {
    if (writer->output)
        return output_offer(writer->output, parcel, is_last);
    framing_add_parcel(&(struct framing){.bytes = &writer->memory}, parcel);
    return OUTPUT_ACCEPTED;
}

static void write_miss(struct capture_writer *writer, struct capture_miss miss) {
    layout_write(&writer->events, TAG_MISS, &miss);
    writer->missed[miss.reason] += miss.dispatches;
}

static void reset_works(struct capture_writer *writer) {
    work_table_reset(&writer->works);
    code_u32(&writer->events, TAG_WORKS_RESET);
    layout_fields(&writer->events, TAG_WORKS_RESET, NULL);
}

static void restart_events(struct capture_writer *writer) {
    writer->needs_restart = writer->submission_is_written = false;
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        if (writer->carried[reason] || (reason == CAPTURE_MISS_WRITE_FAILED && writer->follows_failure))
            write_miss(writer, (struct capture_miss){(enum capture_miss_reason)reason, writer->carried[reason]});
    memset(writer->carried, 0, sizeof writer->carried);
    reset_works(writer);
    label_table_restart(&writer->labels);
    ARRAY_EACH (clock, &writer->clocks)
        if (clock->device)
            layout_write(&writer->events, TAG_CLOCK, clock);
    if (writer->pause.start_ns)
        layout_write(&writer->events, TAG_PAUSE, &writer->pause);
}

static uint64_t sum_misses(const uint64_t by_reason[CAPTURE_MISS_REASON_COUNT]) {
    uint64_t dispatches = 0;
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        dispatches += by_reason[reason];
    return dispatches;
}

/* The settled time also serves to follow an end mark with something, which opens the file again. */
static void finish_events(struct capture_writer *writer, bool reopens) {
    if (sum_misses(writer->carried))
        restart_events(writer);
    if (writer->settled_ns > writer->sent_settled_ns || reopens) {
        code_u32(&writer->events, TAG_SETTLED);
        layout_number(&writer->events, zigzag_pack((uint64_t)min_of(writer->settled_ns, CAPTURE_MAX_TIME_NS)));
    }
}

static void after_accepted(struct capture_writer *writer, const struct parcel *parcel) {
    writer->sent_settled_ns = writer->settled_ns;
    writer->follows_failure &= writer->needs_restart;
    writer->is_marked_complete = parcel->marks_end;
    writer->sent_definition_bytes = writer->definitions.kept_bytes;
    writer->submission_was_sent |= writer->submission_is_written;
    writer->part_bytes = (parcel->starts_part ? 0 : writer->part_bytes) + 2 * FORMAT_FRAME_BYTES +
                         parcel->definition_bytes + parcel->event_bytes;
    /* However small the cap, a part is not mostly repeated definitions. */
    writer->starts_part = writer->full_part_bytes && writer->part_bytes >= writer->full_part_bytes &&
                          writer->part_bytes >= 2 * writer->sent_definition_bytes;
    writer->needs_restart |= writer->starts_part;
}

static void after_ruin(struct capture_writer *writer) {
    writer->starts_part = writer->needs_restart = true;
    writer->is_marked_complete = false;
    capture_write_note(writer, &(struct capture_note){CAPTURE_NOTE_WARNING, RUIN_WARNING});
}

static void after_refused(struct capture_writer *writer, enum output_answer answer) {
    writer->needs_restart = true;
    if (writer->has_sessions)
        capture_write_note(writer, &(struct capture_note){CAPTURE_NOTE_LOSS, SESSIONS_LOSS});
    if (answer == OUTPUT_RUINED)
        after_ruin(writer);
    if (answer != OUTPUT_BUSY) { /* the header counts the dispatches, and a miss of none will mark the place */
        writer->follows_failure = true;
        return;
    }
    memcpy(writer->carried, writer->missed, sizeof writer->carried);
    writer->carried[CAPTURE_MISS_BACKLOG] += writer->timed;
    if (writer->is_held)
        capture_write_note(writer, &(struct capture_note){CAPTURE_NOTE_WARNING, HELD_WARNING});
    if (writer->said_backlog || writer->is_held)
        return;
    writer->said_backlog = true;
    guest_say(BACKLOG_WARNING ". The report counts them.");
    capture_write_note(writer, &(struct capture_note){CAPTURE_NOTE_WARNING, BACKLOG_WARNING});
}

static void seal(struct capture_writer *writer, enum ending ending) {
    finish_events(writer, writer->is_marked_complete && ending == ENDING_NONE);
    const size_t first_byte = writer->starts_part ? 0 : writer->sent_definition_bytes;
    const struct parcel parcel = {
        .starts_part = writer->starts_part,
        .marks_end = ending != ENDING_NONE,
        .dispatches = writer->timed + sum_misses(writer->missed),
        .definitions = writer->definitions.codec.written.items + first_byte,
        .definition_bytes = writer->definitions.kept_bytes - first_byte,
        .repeated_bytes = writer->sent_definition_bytes - first_byte,
        .events = writer->events.written.items,
        .event_bytes = writer->events.written.count,
    };
    const bool is_empty = !parcel.event_bytes && parcel.definition_bytes == parcel.repeated_bytes;
    if (is_empty && parcel.marks_end == writer->is_marked_complete && !writer->events.fault)
        return;
    const enum output_answer answer =
        writer->events.fault ? OUTPUT_BUSY : offer(writer, &parcel, ending == ENDING_CLOSE);
    if (answer == OUTPUT_ACCEPTED)
        after_accepted(writer, &parcel);
    else
        after_refused(writer, answer);
    writer->events.written.count = 0;
    writer->events.fault = CODEC_OK;
    writer->events.last = (struct codec_history){0};
    writer->timed = 0;
    memset(writer->missed, 0, sizeof writer->missed);
}

/* Comes before each event. */
static inline void begin_event(struct capture_writer *writer, size_t full_bytes) {
    if (__builtin_expect(writer->events.written.count >= full_bytes, false))
        seal(writer, ENDING_NONE);
    if (__builtin_expect(writer->needs_restart, false))
        restart_events(writer);
}

static void writer_free(struct capture_writer *writer) {
    definitions_free(&writer->definitions);
    work_table_free(&writer->works);
    label_table_free(&writer->labels);
    codec_free(&writer->events);
    codec_free(&writer->memory);
    ARRAY_FREE(&writer->clocks);
    ARRAY_FREE(&writer->lap_works);
    ARRAY_FREE(&writer->lap_details);
    free(writer);
}

static struct capture_writer *writer_new(const struct capture_process *process, uint64_t size_cap_bytes) {
    struct capture_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->events.ids = &writer->definitions.ids;
    writer->labels = (struct label_table){.definitions = &writer->definitions, .events = &writer->events};
    writer->starts_part = true;
    writer->has_sessions = process->source == CAPTURE_SOURCE_LIBRARY;
    writer->full_bytes = CHUNK_BYTES;
    if (size_cap_bytes) {
        writer->full_part_bytes = size_cap_bytes / PARTS_PER_CAP + 1;
        writer->full_bytes =
            (size_t)clamped((int64_t)(writer->full_part_bytes / CHUNKS_PER_PART), SMALLEST_CHUNK_BYTES, CHUNK_BYTES);
    }
    if (definitions_init(&writer->definitions, process) && work_table_reset(&writer->works) &&
        ARRAY_RESERVE(&writer->events.written, CHUNK_BYTES))
        return writer;
    writer_free(writer);
    return NULL;
}

struct capture_writer *capture_writer_open(const struct capture_writer_options *options) {
    struct capture_writer_options filled = *options;
    struct identity_text text;
    identity_fill(&filled.process, &text);
    struct capture_writer *writer = writer_new(&filled.process, options->size_cap_bytes);
    if (!writer)
        return NULL;
    writer->output = output_open(&filled);
    if (!writer->output) {
        writer_free(writer);
        return NULL;
    }
    seal(writer, ENDING_NONE); /* even a program that dies at once leaves a capture */
    writer->is_held = options->is_held;
    return writer;
}

void capture_writer_release(struct capture_writer *writer) {
    seal(writer, ENDING_NONE);
    writer->is_held = false;
    output_release(writer->output);
}

struct capture_writer *capture_writer_open_memory(const struct capture_process *process) {
    struct capture_process filled = *process;
    struct identity_text text;
    identity_fill(&filled, &text);
    struct capture_writer *writer = writer_new(&filled, 0);
    if (writer) {
        uint8_t header[FORMAT_HEADER_BYTES];
        format_put_header(header, filled.writer_id, 0);
        code_bytes(&writer->memory, header, sizeof header);
    }
    return writer;
}

void capture_writer_attach(struct capture_writer *writer, const char *suffix, void *bytes, size_t size_bytes) {
    output_attach(writer->output, suffix, bytes, size_bytes);
}

void capture_writer_flush(struct capture_writer *writer, int64_t settled_ns) {
    if (settled_ns > writer->settled_ns)
        writer->settled_ns = settled_ns;
    if (!writer->is_held) /* small parcels would only fill the queue */
        seal(writer, ENDING_NONE);
}

bool capture_writer_has_events(const struct capture_writer *writer) {
    return writer->events.written.count;
}

void capture_writer_wait(struct capture_writer *writer) {
    if (writer->output)
        output_wait(writer->output);
}

void capture_writer_set_patience(struct capture_writer *writer, int64_t patience_ns) {
    output_set_patience(writer->output, patience_ns);
}

void capture_writer_set_thread_life(struct capture_writer *writer, enum capture_thread_life life) {
    output_set_thread_life(writer->output, life);
}

static void seal_ending(struct capture_writer *writer, enum ending ending) {
    if (writer->events.fault)
        seal(writer, ENDING_NONE); /* drops the chunk, so that the last one can count it */
    seal(writer, ending);
    capture_writer_wait(writer);
    if (writer->output && output_is_ruined(writer->output)) {
        after_ruin(writer);
        seal(writer, ending);
    }
}

void capture_writer_rest(struct capture_writer *writer) {
    if (!writer->is_held)
        seal_ending(writer, ENDING_REST);
    if (writer->output)
        output_rest(writer->output);
}

void capture_writer_close(struct capture_writer *writer) {
    seal_ending(writer, ENDING_CLOSE);
    if (writer->output)
        output_close(writer->output);
    writer_free(writer);
}

void capture_writer_prepare_fork(struct capture_writer *writer) {
    output_prepare_fork(writer->output);
}

void capture_writer_leave(struct capture_writer *writer) {
    output_close(writer->output);
}

void *capture_writer_close_memory(struct capture_writer *writer, size_t *size_bytes) {
    seal_ending(writer, ENDING_CLOSE);
    void *bytes = writer->memory.fault ? NULL : writer->memory.written.items;
    *size_bytes = bytes ? writer->memory.written.count : 0;
    if (bytes)
        writer->memory.written.items = NULL;
    writer_free(writer);
    return bytes;
}

static void write_plain(struct capture_writer *writer, enum format_tag tag, const void *record) {
    if (LAYOUT_TAGS[tag].role == LAYOUT_DEFINITION) {
        definitions_add(&writer->definitions, tag, record);
    } else {
        begin_event(writer, writer->full_bytes);
        layout_write(&writer->events, tag, record);
    }
}

#define DEFINE_WRITE(NAME, name, tag, role)                                                                            \
    void capture_write_##name(struct capture_writer *writer, const struct capture_##name *record) {                    \
        write_plain(writer, TAG_##NAME, record);                                                                       \
    }
CAPTURE_RECORDS(DEFINE_WRITE, CAPTURE_SKIP_ROW)

void capture_write_kernel(struct capture_writer *writer, const struct capture_kernel *kernel) {
    definitions_add_kernel(&writer->definitions, *kernel);
}

void capture_write_object(struct capture_writer *writer, const struct capture_object *object) {
    definitions_add_object(&writer->definitions, object);
}

void capture_write_counts(struct capture_writer *writer, const struct capture_counts *counts) {
    definitions_add_counts(&writer->definitions, *counts);
}

void capture_write_note(struct capture_writer *writer, const struct capture_note *note) {
    definitions_add_note(&writer->definitions, note);
}

uint32_t capture_intern_label(struct capture_writer *writer, uint32_t parent, const char *name) {
    return label_table_intern(&writer->labels, (struct capture_label){.parent = parent, .name = name});
}

uint32_t capture_intern_merged_label(struct capture_writer *writer, const char *general_name) {
    return label_table_intern(&writer->labels,
                              (struct capture_label){.name = general_name, .naming = CAPTURE_NAMING_MERGED});
}

uint32_t capture_label_path(struct capture_writer *writer, const char *const *names, uint32_t depth, bool *is_lasting) {
    return label_table_find_path(&writer->labels, names, depth, is_lasting);
}

void capture_write_clock(struct capture_writer *writer, const struct capture_clock *clock) {
    if (!id_sets_has(&writer->definitions.ids, ID_DEVICE, clock->device))
        return;
    write_plain(writer, TAG_CLOCK, clock);
    if (ARRAY_REACH(&writer->clocks, clock->device))
        writer->clocks.items[clock->device] = *clock;
}

void capture_write_pause(struct capture_writer *writer, const struct capture_pause *pause) {
    write_plain(writer, TAG_PAUSE, pause);
    writer->pause = *pause;
}

static void write_current_submission(struct capture_writer *writer) {
    layout_write(&writer->events, writer->submission_was_sent ? TAG_SUBMISSION_RESUMED : TAG_SUBMISSION,
                 &writer->submission);
    writer->submission_is_written = true;
}

void capture_write_submission(struct capture_writer *writer, const struct capture_submission *submission) {
    /* With its queue left out it would pass for a program's own sessions. */
    writer->queue_is_unknown = submission->queue && !id_sets_has(&writer->definitions.ids, ID_QUEUE, submission->queue);
    if (writer->queue_is_unknown)
        return;
    begin_event(writer, writer->full_bytes);
    writer->submission = *submission;
    writer->submission.waits = writer->waits;
    writer->submission_was_sent = false;
    for (uint32_t i = 0; i < submission->wait_count && i < CAPTURE_MAX_WAITS; i++)
        writer->waits[i] = submission->waits[i];
    write_current_submission(writer);
}

/* A work's start is given against the latest start before it. False when memory runs out. */
static bool encode_details(struct capture_writer *writer, const struct capture_lap *lap) {
    if (!ARRAY_RESERVE(&writer->lap_details, 2 * (size_t)VARINT_MAX_BYTES * lap->work_count))
        return false;
    uint8_t *at = writer->lap_details.items;
    int64_t latest_ns = writer->lap.start_ns;
    for (const struct capture_work_detail *detail = lap->details; detail != lap->details + lap->work_count; detail++) {
        const uint32_t flags = detail->flags & LAP_DETAIL_FLAGS;
        if (!(flags & CAPTURE_DETAIL_RAN)) {
            *at++ = (uint8_t)flags;
            continue;
        }
        const int64_t start_ns = clamped(detail->start_ns, -CAPTURE_MAX_TIME_NS, CAPTURE_MAX_TIME_NS);
        const int64_t step_ns = clamped(start_ns - latest_ns, -CAPTURE_MAX_DURATION_NS, CAPTURE_MAX_DURATION_NS);
        at = varint_put(at, zigzag_pack((uint64_t)step_ns) << LAP_DETAIL_FLAG_BITS | flags);
        at = varint_put(at, (uint64_t)up_to(detail->running_ns, CAPTURE_MAX_DURATION_NS));
        latest_ns += step_ns;
    }
    writer->lap_details.count = (size_t)(at - writer->lap_details.items);
    return true;
}

void capture_write_lap(struct capture_writer *writer, const struct capture_lap *lap) {
    begin_event(writer, 2 * writer->full_bytes); /* chunks end between submissions where they can */
    writer->lap.start_ns = clamped(lap->start_ns, -CAPTURE_MAX_TIME_NS, CAPTURE_MAX_TIME_NS);
    writer->lap.duration_ns = clamped(lap->duration_ns, 0, CAPTURE_MAX_DURATION_NS);
    writer->lap.flags = lap->flags & TAG_LAP_FLAGS;
    writer->labels.lap++;
    writer->lap_works.count = writer->lap_details.count = 0;
    const bool fits = lap->work_count && lap->work_count <= CAPTURE_MAX_LAP_WORKS &&
                      ARRAY_RESERVE(&writer->lap_works, lap->work_count) &&
                      (!lap->details || encode_details(writer, lap));
    writer->lap.work_count = fits && !writer->queue_is_unknown ? lap->work_count : 0;
    if (!writer->lap.work_count)
        return;
    if (writer->works.list.count > WORK_TABLE_FULL)
        reset_works(writer);
    if (!writer->submission_is_written)
        write_current_submission(writer);
    const uint32_t style = (lap->flags & LAP_STYLE_FLAGS) | (lap->details ? LAP_STYLE_HAS_DETAILS : 0);
    if (style != writer->events.last.lap_style) {
        code_u32(&writer->events, TAG_LAP_STYLE);
        writer->events.last.lap_style = (uint32_t)layout_number(&writer->events, style);
    }
}

/* The lap follows the records of its new works. Nearly all of a capture is laps, so they bypass the codec's calls. */
static void encode_lap(struct capture_writer *writer) {
    struct codec *events = &writer->events;
    const uint32_t count = writer->lap.work_count;
    if (!ARRAY_RESERVE(&events->written,
                       1 + 3 * (size_t)VARINT_MAX_BYTES + 3 * (size_t)count + writer->lap_details.count)) {
        codec_fail(events, CODEC_NO_MEMORY);
        return;
    }
    const int64_t start_ns = writer->lap.start_ns, duration_ns = writer->lap.duration_ns;
    const int64_t gap_ns = start_ns - events->last.lap_end_ns;
    const uint32_t count_in_tag = count <= TAG_LAP_WORKS_MAX ? count : 0;
    uint8_t *at = events->written.items + events->written.count;
    *at++ = (uint8_t)(TAG_LAP | count_in_tag << TAG_LAP_WORKS_SHIFT | (gap_ns ? TAG_LAP_GAP : 0) | writer->lap.flags);
    if (!count_in_tag)
        at = varint_put(at, count);
    if (gap_ns)
        at = varint_put(at, zigzag_pack((uint64_t)gap_ns));
    at = varint_put(at, (uint64_t)duration_ns);
    for (const uint32_t *id = writer->lap_works.items, *end = id + count; id != end; id++)
        at = varint_put(at, *id);
    if (writer->lap_details.count)
        at = mempcpy(at, writer->lap_details.items, writer->lap_details.count);
    events->written.count = (size_t)(at - events->written.items);
    events->last.lap_end_ns = start_ns + duration_ns;
}

void capture_write_work(struct capture_writer *writer, const struct capture_work *work) {
    const bool is_dispatch = capture_work_is_dispatch(work->kind);
    if (writer->lap_works.count == writer->lap.work_count) { /* the lap was refused */
        if (is_dispatch)
            capture_write_miss(writer, &(struct capture_miss){CAPTURE_MISS_NO_RESOURCES, 1});
        return;
    }
    writer->timed += is_dispatch;
    writer->lap_works.items[writer->lap_works.count++] = work_table_intern(&writer->works, work, &writer->events);
    if (writer->lap_works.count == writer->lap.work_count)
        encode_lap(writer);
}

void capture_write_miss(struct capture_writer *writer, const struct capture_miss *miss) {
    begin_event(writer, 2 * writer->full_bytes); /* it stays with its submission, as a lap does */
    write_miss(writer, *miss);
}
