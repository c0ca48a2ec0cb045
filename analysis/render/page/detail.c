/* Exact stretches of the timeline, and the choice of those that stay.
 *
 * A stretch is its number and its slice count, then four columns. For each slice: its subject (0 for a new one, else
 * its place plus one); the gap since the last slice of its row; and its duration less the last of its subject. Then
 * each new subject: row, colour, facts and name (0 and the text for a new one, else its place plus one). */
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "render/page/page.h"

enum {
    STRETCH_SLICES = 8192,
    TELLING_STRETCHES = 8, /* from so many, the size of the others is guessed */
    NUMBER_BITS = 32,
};

enum column {
    SUBJECT_PLACES,
    GAPS,
    DURATIONS,
    NEW_SUBJECTS,
    COLUMN_COUNT,
};

struct stretch {
    uint64_t rank; /* the lowest stay */
    struct page_stream stream;
};

/* What the slices so far of one stretch let the next leave out. Places count from 1. */
struct encoder {
    struct page_column columns[COLUMN_COUNT];
    struct map subjects, names;
    int64_t durations_ns[STRETCH_SLICES + 1]; /* the latest of each subject */
    int64_t row_end_ns[PAGE_MAX_ROWS];
};

struct page_detail {
    const struct report *report;
    size_t room_bytes, used_bytes;
    uint64_t dropped_rank; /* nothing from this rank on would stay */
    ARRAY(struct stretch) kept;
    uint64_t least_stretches; /* in the whole run */
    size_t encoded_count, smallest_bytes;
    bool has_skipped;

    uint32_t stretch_number;
    int64_t from_ns, to_ns; /* of the stretch being gathered */
    size_t slice_count;
    bool has_slowest;
    struct page_slice slices[STRETCH_SLICES];
    struct encoder encoder;
};

struct page_detail *page_detail_new(const struct report *report, size_t room_bytes) {
    struct page_detail *detail = calloc(1, sizeof *detail);
    if (detail) {
        detail->report = report;
        detail->room_bytes = room_bytes;
        detail->dropped_rank = UINT64_MAX;
        detail->smallest_bytes = SIZE_MAX;
        uint64_t slice_count = report->lap_count + report->submission_count;
        ARRAY_EACH (task, &report->tasks)
            slice_count += task->count;
        detail->least_stretches = slice_count / STRETCH_SLICES;
        detail->from_ns = detail->to_ns = INT64_MIN;
    }
    return detail;
}

void page_detail_free(struct page_detail *detail) {
    if (!detail)
        return;
    ARRAY_EACH (stretch, &detail->kept)
        free(stretch->stream.bytes);
    ARRAY_FREE(&detail->kept);
    free(detail);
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

static bool encode_stretch(struct page_detail *detail, struct page_stream *stream) {
    struct encoder *encoder = memset(&detail->encoder, 0, sizeof detail->encoder);
    page_put(&encoder->columns[SUBJECT_PLACES], detail->stretch_number);
    page_put(&encoder->columns[SUBJECT_PLACES], detail->slice_count);
    for (size_t i = 0; i < detail->slice_count; i++)
        encode_slice(encoder, &detail->slices[i]);
    map_free(&encoder->subjects);
    map_free(&encoder->names);
    return page_pack(stream, encoder->columns, COLUMN_COUNT);
}

static bool holds(const struct page_detail *detail, int64_t point_ns) {
    const int64_t since_origin_ns = point_ns - detail->report->origin_ns;
    return detail->from_ns <= since_origin_ns && since_origin_ns <= detail->to_ns;
}

/* First come the ends of each finding's worst example, then of its next and the slowest calls, and so on. The rest are
 * in the order of their numbers with the bits reversed, so that however many stay, they are evenly spread. */
static uint64_t rank_stretch(const struct page_detail *detail) {
    uint64_t example_place = detail->has_slowest ? 1 : UINT16_MAX;
    ARRAY_EACH (finding, &detail->report->findings)
        for (size_t i = 0; i < finding->examples.count && i < example_place; i++) {
            const struct report_span *span = &finding->examples.items[i];
            if (holds(detail, span->start_ns) || holds(detail, span->start_ns + span->duration_ns))
                example_place = i;
        }
    uint64_t rank = example_place;
    for (int bit = 0; bit < NUMBER_BITS; bit++)
        rank = rank << 1 | (detail->stretch_number >> bit & 1);
    return rank;
}

void page_detail_trim(struct page_detail *detail, size_t room_bytes) {
    while (detail->used_bytes > room_bytes) {
        struct stretch *last = &detail->kept.items[--detail->kept.count], *worst = last;
        ARRAY_EACH (stretch, &detail->kept)
            worst = stretch->rank > worst->rank ? stretch : worst;
        detail->dropped_rank = worst->rank;
        detail->used_bytes -= worst->stream.size_bytes;
        free(worst->stream.bytes);
        memmove(worst, worst + 1, (last - worst) * sizeof *worst);
    }
}

/* Whether the stretches of lower rank would overfill the room by a quarter, were each as small as the smallest so far.
 * Most of the time for a long run's page would otherwise go to compressing what is dropped later. */
static bool is_hopeless(const struct page_detail *detail, uint64_t rank) {
    const double lower_count = (double)detail->least_stretches * ldexp((uint32_t)rank, -NUMBER_BITS);
    return detail->encoded_count >= TELLING_STRETCHES && rank >> NUMBER_BITS == UINT16_MAX &&
           lower_count * (double)detail->smallest_bytes > 1.25 * (double)detail->room_bytes;
}

static bool close_stretch(struct page_detail *detail) {
    struct stretch stretch = {.rank = rank_stretch(detail)};
    if (detail->slice_count && is_hopeless(detail, stretch.rank)) {
        detail->has_skipped = true;
    } else if (detail->slice_count && stretch.rank < detail->dropped_rank) {
        if (!ARRAY_RESERVE(&detail->kept, 1) || !encode_stretch(detail, &stretch.stream))
            return false;
        detail->kept.items[detail->kept.count++] = stretch;
        detail->encoded_count++;
        if (stretch.stream.size_bytes < detail->smallest_bytes)
            detail->smallest_bytes = stretch.stream.size_bytes;
        detail->used_bytes += stretch.stream.size_bytes;
        page_detail_trim(detail, detail->room_bytes);
    }
    detail->stretch_number++;
    detail->slice_count = 0;
    detail->has_slowest = false;
    detail->from_ns = detail->to_ns;
    return true;
}

bool page_detail_add(struct page_detail *detail, const struct page_slice *slice) {
    if (detail->slice_count == STRETCH_SLICES && !close_stretch(detail))
        return false;
    detail->slices[detail->slice_count++] = *slice;
    detail->has_slowest |= slice->is_slowest;
    if (detail->to_ns < slice->start_ns)
        detail->to_ns = slice->start_ns;
    return true;
}

bool page_detail_finish(struct page_detail *detail) {
    detail->to_ns = INT64_MAX;
    return close_stretch(detail);
}

bool page_detail_is_complete(const struct page_detail *detail) {
    return detail->dropped_rank == UINT64_MAX && !detail->has_skipped;
}

const struct page_stream *page_detail_at(const struct page_detail *detail, size_t index) {
    return index < detail->kept.count ? &detail->kept.items[index].stream : NULL;
}
