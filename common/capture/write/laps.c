/* Writes submissions, their laps and their misses: nearly all of a capture. */
#include <string.h>

#include "base/numbers.h"
#include "capture/format/layout.h"
#include "capture/write/chunk.h"
#include "capture/write/writer.h"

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
    chunk_begin_event(writer, writer->full_bytes);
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
    chunk_begin_event(writer, 2 * writer->full_bytes); /* chunks end between submissions where they can */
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
        chunk_reset_works(writer);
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
    chunk_begin_event(writer, 2 * writer->full_bytes); /* it stays with its submission, as a lap does */
    chunk_write_miss(writer, *miss);
}
