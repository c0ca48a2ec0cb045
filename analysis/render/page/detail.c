/* Exact stretches of the timeline, and the choice of those that stay.
 *
 * A stretch is its number and its slice count, then four columns. For each slice: its subject (0 for a new one, else
 * its place plus one); the gap since the last slice of its row; and its duration less the last of its subject. Then
 * each new subject: row, colour, facts and name (0 and the text for a new one, else its place plus one). */
#include <string.h>

#include "base/hash.h"
#include "render/page/page.h"

enum {
    STRETCH_SLICES = 8192,
    SLOTS = 2 * STRETCH_SLICES,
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
    struct {
        const struct page_subject *subject;
        uint32_t place;
        int64_t duration_ns;
    } subjects[SLOTS];
    struct {
        const struct slice_name *name;
        uint32_t place;
    } names[SLOTS];
    uint32_t subject_count, name_count;
    int64_t row_end_ns[PAGE_MAX_ROWS];
};

struct page_detail {
    const struct report *report;
    size_t room_bytes, used_bytes;
    uint64_t dropped_rank; /* nothing from this rank on would stay */
    ARRAY(struct stretch) kept;

    uint32_t stretch_number;
    int64_t from_ns, to_ns; /* of the stretch being gathered */
    size_t slice_count;
    struct page_slice slices[STRETCH_SLICES];
    struct encoder encoder;
};

struct page_detail *page_detail_new(const struct report *report, size_t room_bytes) {
    struct page_detail *detail = calloc(1, sizeof *detail);
    if (detail) {
        detail->report = report;
        detail->room_bytes = room_bytes;
        detail->dropped_rank = UINT64_MAX;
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

static void encode_name(struct encoder *encoder, const struct slice_name *name) {
    size_t slot = name->index % SLOTS;
    while (encoder->names[slot].name && encoder->names[slot].name != name)
        slot = (slot + 1) % SLOTS;
    page_put(&encoder->columns[NEW_SUBJECTS], encoder->names[slot].place);
    if (encoder->names[slot].name)
        return;
    encoder->names[slot].name = name;
    encoder->names[slot].place = ++encoder->name_count;
    page_put_text(&encoder->columns[NEW_SUBJECTS], name->text);
}

static void encode_slice(struct encoder *encoder, const struct page_slice *slice) {
    const struct page_subject *subject = &slice->subject;
    size_t slot = XXH3_64bits(subject, sizeof *subject) % SLOTS;
    while (encoder->subjects[slot].subject && memcmp(encoder->subjects[slot].subject, subject, sizeof *subject) != 0)
        slot = (slot + 1) % SLOTS;
    __auto_type known = &encoder->subjects[slot];
    page_put(&encoder->columns[SUBJECT_PLACES], known->place);
    page_put_signed(&encoder->columns[GAPS], slice->start_ns - encoder->row_end_ns[subject->row]);
    page_put_signed(&encoder->columns[DURATIONS], slice->duration_ns - known->duration_ns);
    encoder->row_end_ns[subject->row] = slice->start_ns + slice->duration_ns;
    known->duration_ns = slice->duration_ns;
    if (known->subject)
        return;
    known->subject = subject;
    known->place = ++encoder->subject_count;
    page_put(&encoder->columns[NEW_SUBJECTS], subject->row);
    page_put(&encoder->columns[NEW_SUBJECTS], subject->color);
    for (size_t i = 0; i < PAGE_FACTS; i++)
        page_put(&encoder->columns[NEW_SUBJECTS], subject->facts[i]);
    encode_name(encoder, subject->name);
}

static bool encode_stretch(struct page_detail *detail, struct page_stream *stream) {
    struct encoder *encoder = memset(&detail->encoder, 0, sizeof detail->encoder);
    page_put(&encoder->columns[SUBJECT_PLACES], detail->stretch_number);
    page_put(&encoder->columns[SUBJECT_PLACES], detail->slice_count);
    for (size_t i = 0; i < detail->slice_count; i++)
        encode_slice(encoder, &detail->slices[i]);
    return page_pack(stream, encoder->columns, COLUMN_COUNT);
}

static bool holds(const struct page_detail *detail, int64_t point_ns) {
    const int64_t since_origin_ns = point_ns - detail->report->origin_ns;
    return detail->from_ns <= since_origin_ns && since_origin_ns <= detail->to_ns;
}

/* First come the ends of each finding's worst example, then of its next, and so on. The rest are in the order of their
 * numbers with the bits reversed, so that however many stay, they are evenly spread. */
static uint64_t rank_stretch(const struct page_detail *detail) {
    uint64_t example_place = UINT16_MAX;
    ARRAY_EACH (finding, &detail->report->findings)
        for (size_t i = 0; i < finding->examples.count && i < example_place; i++) {
            const struct report_span *span = &finding->examples.items[i];
            if (holds(detail, span->start_ns) || holds(detail, span->start_ns + span->duration_ns))
                example_place = i;
        }
    uint64_t rank = example_place;
    for (int bit = 0; bit < 32; bit++)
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

static bool close_stretch(struct page_detail *detail) {
    struct stretch stretch = {.rank = rank_stretch(detail)};
    if (detail->slice_count && stretch.rank < detail->dropped_rank) {
        if (!ARRAY_RESERVE(&detail->kept, 1) || !encode_stretch(detail, &stretch.stream))
            return false;
        detail->kept.items[detail->kept.count++] = stretch;
        detail->used_bytes += stretch.stream.size_bytes;
        page_detail_trim(detail, detail->room_bytes);
    }
    detail->stretch_number++;
    detail->slice_count = 0;
    detail->from_ns = detail->to_ns;
    return true;
}

bool page_detail_add(struct page_detail *detail, const struct page_slice *slice) {
    if (detail->slice_count == STRETCH_SLICES && !close_stretch(detail))
        return false;
    detail->slices[detail->slice_count++] = *slice;
    if (detail->to_ns < slice->start_ns)
        detail->to_ns = slice->start_ns;
    return true;
}

bool page_detail_finish(struct page_detail *detail) {
    detail->to_ns = INT64_MAX;
    return close_stretch(detail);
}

bool page_detail_is_complete(const struct page_detail *detail) {
    return detail->dropped_rank == UINT64_MAX;
}

const struct page_stream *page_detail_at(const struct page_detail *detail, size_t index) {
    return index < detail->kept.count ? &detail->kept.items[index].stream : NULL;
}
