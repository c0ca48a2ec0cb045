#include "capture/write/chunk.h"

#include <string.h>

#include "base/guest.h"
#include "base/numbers.h"
#include "capture/format/layout.h"

#define BACKLOG_WARNING "records came faster than they could be written, so some were dropped"
#define SESSIONS_LOSS "Some of the program's own sessions and tasks could not be written, and are in no count."
#define HELD_WARNING "Too many waits and compiles came before the first submission, so some were dropped."
#define RUIN_WARNING "A file of the capture was cut short while it was written. What it held counts as rolled over."

static enum output_answer offer(struct capture_writer *writer, const struct parcel *parcel, bool is_last) {
    if (writer->output)
        return output_offer(writer->output, parcel, is_last);
    framing_add_parcel(&(struct framing){.bytes = &writer->memory}, parcel);
    return OUTPUT_ACCEPTED;
}

void chunk_write_miss(struct capture_writer *writer, struct capture_miss miss) {
    layout_write(&writer->events, TAG_MISS, &miss);
    writer->missed[miss.reason] += miss.dispatches;
}

void chunk_reset_works(struct capture_writer *writer) {
    work_table_reset(&writer->works);
    code_u32(&writer->events, TAG_WORKS_RESET);
    layout_fields(&writer->events, TAG_WORKS_RESET, NULL);
}

void chunk_restart(struct capture_writer *writer) {
    writer->needs_restart = writer->submission_is_written = false;
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        if (writer->carried[reason] || (reason == CAPTURE_MISS_WRITE_FAILED && writer->follows_failure))
            chunk_write_miss(writer, (struct capture_miss){(enum capture_miss_reason)reason, writer->carried[reason]});
    memset(writer->carried, 0, sizeof writer->carried);
    chunk_reset_works(writer);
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
        chunk_restart(writer);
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
    definitions_add_note(&writer->definitions, &(struct capture_note){CAPTURE_NOTE_WARNING, RUIN_WARNING});
}

static void after_refused(struct capture_writer *writer, enum output_answer answer) {
    writer->needs_restart = true;
    if (writer->has_sessions)
        definitions_add_note(&writer->definitions, &(struct capture_note){CAPTURE_NOTE_LOSS, SESSIONS_LOSS});
    if (answer == OUTPUT_RUINED)
        after_ruin(writer);
    if (answer != OUTPUT_BUSY) { /* the header counts the dispatches, and a miss of none will mark the place */
        writer->follows_failure = true;
        return;
    }
    memcpy(writer->carried, writer->missed, sizeof writer->carried);
    writer->carried[CAPTURE_MISS_BACKLOG] += writer->timed;
    if (writer->is_held)
        definitions_add_note(&writer->definitions, &(struct capture_note){CAPTURE_NOTE_WARNING, HELD_WARNING});
    if (writer->said_backlog || writer->is_held)
        return;
    writer->said_backlog = true;
    guest_say(BACKLOG_WARNING ". The report counts them.");
    definitions_add_note(&writer->definitions, &(struct capture_note){CAPTURE_NOTE_WARNING, BACKLOG_WARNING});
}

void chunk_seal(struct capture_writer *writer, enum ending ending) {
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

void chunk_seal_ending(struct capture_writer *writer, enum ending ending) {
    if (writer->events.fault)
        chunk_seal(writer, ENDING_NONE); /* drops the chunk, so that the last one can count it */
    chunk_seal(writer, ending);
    if (writer->output)
        output_wait(writer->output);
    if (writer->output && output_is_ruined(writer->output)) {
        after_ruin(writer);
        chunk_seal(writer, ending);
    }
}
