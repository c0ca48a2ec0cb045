/* Exact segments of the timeline, and the choice of those that stay.
 *
 * A segment is its number and its slice count, then four columns. For each slice: its subject (0 for a new one, else
 * its place plus one); the gap since the last slice of its row; and its duration less the last of its subject. Then
 * each new subject: row, colour, facts and name (0 and the text for a new one, else its place plus one). */
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "render/page/page.h"

enum {
    SEGMENT_SLICES = 8192,
    SEGMENTS_TO_GUESS_FROM = 8, /* after so many, the size of the others is guessed */
    NUMBER_BITS = 32,
};

enum column {
    SUBJECT_PLACES,
    GAPS,
    DURATIONS,
    NEW_SUBJECTS,
    COLUMN_COUNT,
};

struct segment {
    uint64_t rank; /* the lowest stay */
    struct page_stream stream;
};

/* What the slices so far of one segment let the next leave out. Places count from 1. */
struct encoder {
    struct page_column columns[COLUMN_COUNT];
    struct map subjects, names;
    int64_t durations_ns[SEGMENT_SLICES + 1]; /* the latest of each subject */
    int64_t row_end_ns[PAGE_MAX_ROWS];
};

struct page_segments {
    const struct report *report;
    size_t room_bytes, used_bytes;
    uint64_t dropped_rank; /* nothing from this rank on would stay */
    ARRAY(struct segment) kept;
    uint64_t least_count; /* in the whole run */
    size_t encoded_count, smallest_bytes;
    bool has_skipped;

    uint32_t number; /* of the segment being gathered, as is all that follows */
    int64_t from_ns, to_ns;
    size_t slice_count;
    bool has_slowest;
    struct page_slice slices[SEGMENT_SLICES];
    struct encoder encoder;
};

struct page_segments *page_segments_new(const struct report *report, size_t room_bytes) {
    struct page_segments *segments = calloc(1, sizeof *segments);
    if (segments) {
        segments->report = report;
        segments->room_bytes = room_bytes;
        segments->dropped_rank = UINT64_MAX;
        segments->smallest_bytes = SIZE_MAX;
        uint64_t slice_count = report->lap_count + report->submission_count;
        ARRAY_EACH (task, &report->tasks)
            slice_count += task->count;
        segments->least_count = slice_count / SEGMENT_SLICES;
        segments->from_ns = segments->to_ns = INT64_MIN;
    }
    return segments;
}

void page_segments_free(struct page_segments *segments) {
    if (!segments)
        return;
    ARRAY_EACH (segment, &segments->kept)
        free(segment->stream.bytes);
    ARRAY_FREE(&segments->kept);
    free(segments);
}

/* Writes the key's place, or 0 for a new one, which it then returns true for. Sets `place` either way. */
static bool put_place(struct page_column *column, struct map *places, uint64_t key, size_t *place) {
    const bool is_new = !map_find(places, key, place);
    page_put(column, is_new ? 0 : *place);
    column->failed |= is_new && !map_put(places, key, *place = places->count + 1);
    return is_new;
}

static void encode_slice(struct encoder *encoder, const struct page_slice *slice) {
    const struct page_subject *subject = &slice->subject;
    struct page_column *columns = encoder->columns;
    size_t place;
    const bool is_new =
        put_place(&columns[SUBJECT_PLACES], &encoder->subjects, map_key_bytes(0, subject, sizeof *subject), &place);
    page_put_signed(&columns[GAPS], slice->start_ns - encoder->row_end_ns[subject->row]);
    page_put_signed(&columns[DURATIONS], slice->duration_ns - encoder->durations_ns[place]);
    encoder->row_end_ns[subject->row] = slice->start_ns + slice->duration_ns;
    encoder->durations_ns[place] = slice->duration_ns;
    if (!is_new)
        return;
    page_put(&columns[NEW_SUBJECTS], subject->row);
    page_put(&columns[NEW_SUBJECTS], subject->color);
    for (size_t i = 0; i < PAGE_FACTS; i++)
        page_put(&columns[NEW_SUBJECTS], subject->facts[i]);
    if (put_place(&columns[NEW_SUBJECTS], &encoder->names, subject->name->index, &place))
        page_put_text(&columns[NEW_SUBJECTS], subject->name->text);
}

static bool encode_segment(struct page_segments *segments, struct page_stream *stream) {
    struct encoder *encoder = memset(&segments->encoder, 0, sizeof segments->encoder);
    page_put(&encoder->columns[SUBJECT_PLACES], segments->number);
    page_put(&encoder->columns[SUBJECT_PLACES], segments->slice_count);
    for (size_t i = 0; i < segments->slice_count; i++)
        encode_slice(encoder, &segments->slices[i]);
    map_free(&encoder->subjects);
    map_free(&encoder->names);
    return page_pack(stream, encoder->columns, COLUMN_COUNT);
}

static bool holds(const struct page_segments *segments, int64_t point_ns) {
    const int64_t since_origin_ns = point_ns - segments->report->origin_ns;
    return segments->from_ns <= since_origin_ns && since_origin_ns <= segments->to_ns;
}

/* First come the ends of each finding's worst example, then of its next and the slowest calls, and so on. The rest are
 * in the order of their numbers with the bits reversed, so that however many stay, they are evenly spread. */
static uint64_t rank_segment(const struct page_segments *segments) {
    uint64_t example_place = segments->has_slowest ? 1 : UINT16_MAX;
    ARRAY_EACH (finding, &segments->report->findings)
        for (size_t i = 0; i < finding->examples.count && i < example_place; i++) {
            const struct report_span *span = &finding->examples.items[i];
            if (holds(segments, span->start_ns) || holds(segments, span->start_ns + span->duration_ns))
                example_place = i;
        }
    uint64_t rank = example_place;
    for (int bit = 0; bit < NUMBER_BITS; bit++)
        rank = rank << 1 | (segments->number >> bit & 1);
    return rank;
}

void page_segments_trim(struct page_segments *segments, size_t room_bytes) {
    while (segments->used_bytes > room_bytes) {
        struct segment *last = &segments->kept.items[--segments->kept.count], *worst = last;
        ARRAY_EACH (segment, &segments->kept)
            worst = segment->rank > worst->rank ? segment : worst;
        segments->dropped_rank = worst->rank;
        segments->used_bytes -= worst->stream.size_bytes;
        free(worst->stream.bytes);
        memmove(worst, worst + 1, (last - worst) * sizeof *worst);
    }
}

/* Whether the segments of lower rank would overfill the room by a quarter, were each as small as the smallest so far.
 * Most of the time for a long run's page would otherwise go to compressing what is dropped later. */
static bool is_sure_to_be_dropped(const struct page_segments *segments, uint64_t rank) {
    const double lower_count = (double)segments->least_count * ldexp((uint32_t)rank, -NUMBER_BITS);
    return segments->encoded_count >= SEGMENTS_TO_GUESS_FROM && rank >> NUMBER_BITS == UINT16_MAX &&
           lower_count * (double)segments->smallest_bytes > 1.25 * (double)segments->room_bytes;
}

static bool close_segment(struct page_segments *segments) {
    struct segment segment = {.rank = rank_segment(segments)};
    if (segments->slice_count && is_sure_to_be_dropped(segments, segment.rank)) {
        segments->has_skipped = true;
    } else if (segments->slice_count && segment.rank < segments->dropped_rank) {
        if (!ARRAY_RESERVE(&segments->kept, 1) || !encode_segment(segments, &segment.stream))
            return false;
        segments->kept.items[segments->kept.count++] = segment;
        segments->encoded_count++;
        if (segment.stream.size_bytes < segments->smallest_bytes)
            segments->smallest_bytes = segment.stream.size_bytes;
        segments->used_bytes += segment.stream.size_bytes;
        page_segments_trim(segments, segments->room_bytes);
    }
    segments->number++;
    segments->slice_count = 0;
    segments->has_slowest = false;
    segments->from_ns = segments->to_ns;
    return true;
}

bool page_segments_add(struct page_segments *segments, const struct page_slice *slice) {
    if (segments->slice_count == SEGMENT_SLICES && !close_segment(segments))
        return false;
    segments->slices[segments->slice_count++] = *slice;
    segments->has_slowest |= slice->is_slowest;
    if (segments->to_ns < slice->start_ns)
        segments->to_ns = slice->start_ns;
    return true;
}

bool page_segments_finish(struct page_segments *segments) {
    segments->to_ns = INT64_MAX;
    return close_segment(segments);
}

bool page_segments_is_complete(const struct page_segments *segments) {
    return segments->dropped_rank == UINT64_MAX && !segments->has_skipped;
}

const struct page_stream *page_segments_at(const struct page_segments *segments, size_t index) {
    return index < segments->kept.count ? &segments->kept.items[index].stream : NULL;
}
