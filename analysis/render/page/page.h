/* The data inside the HTML page, and how it is kept small. assets/data.js reads what these write.
 *
 * The page holds zlib streams: the model, the overview, then one for each segment of the timeline. A segment is a few
 * thousand consecutive slices, exact to the nanosecond. When they do not all fit, those at the findings' examples, at
 * the slowest calls and at even steps stay, and the overview stands in for the others: it merges neighbouring slices
 * into cells whose counts and times are exact sums. Times are since the report's origin. Every function that returns
 * false or NULL has set errno. */
#ifndef VKLAP_RENDER_PAGE_PAGE_H
#define VKLAP_RENDER_PAGE_PAGE_H

#include "render/json.h"
#include "render/render.h"
#include "render/slices.h"

enum {
    PAGE_COLORS = 10, /* the largest rows of the table have one each */
    PAGE_NO_COLOR = PAGE_COLORS,
    PAGE_MAX_ROWS = 256, /* of the timeline */
    PAGE_FACTS = 7,
    PAGE_ITEM_BYTES = 200, /* what a row or a note is charged beside its text: more than its figures compress to */
};

/* Takes `bytes` from the room that is left, if they fit. */
static inline bool page_take_room(size_t *room_bytes, size_t bytes) {
    if (bytes > *room_bytes)
        return false;
    *room_bytes -= bytes;
    return true;
}

/* Made by assets.cmake from the files in assets/. */
extern const char page_body[], page_style[], page_script[];
extern const unsigned char page_style_sha256[32], page_script_sha256[32];

/* What repeats from slice to slice. It has no padding, so that it can be hashed. */
struct page_subject {
    const struct slice_name *name;
    uint32_t row, color;
    uint64_t facts[PAGE_FACTS]; /* by kind: see describe() in timeline.c */
};

struct page_slice {
    struct page_subject subject;
    int64_t start_ns, duration_ns;
    bool is_slowest; /* of the calls of a kernel near the top of the table */
};

/* ---- pack.c: columns of varints, compressed ---- */

struct page_column {
    ARRAY(uint8_t) bytes;
    bool failed; /* memory ran out; page_pack() tells */
};

struct page_stream {
    uint8_t *bytes; /* the holder frees it */
    size_t size_bytes;
};

void page_put(struct page_column *column, uint64_t value);
void page_put_signed(struct page_column *column, int64_t value);
void page_put_text(struct page_column *column, const char *bytes); /* its length, then its printable form */

/* Compresses the columns, one after the other, into one stream. It frees them, also when it fails. */
bool page_pack(struct page_stream *stream, struct page_column *columns, size_t column_count);

/* ---- overview.c ---- */

struct page_overview;

struct page_overview *page_overview_new(void);
void page_overview_free(struct page_overview *overview); /* takes NULL */
bool page_overview_add(struct page_overview *overview, const struct page_slice *slice);
bool page_overview_pack(const struct page_overview *overview, struct page_stream *stream);

/* ---- segments.c ---- */

struct page_segments;

/* The report must outlive it. It never holds much more than `room_bytes` of streams. */
struct page_segments *page_segments_new(const struct report *report, size_t room_bytes);
void page_segments_free(struct page_segments *segments); /* takes NULL */

/* The slice's name must last until page_segments_finish(). */
bool page_segments_add(struct page_segments *segments, const struct page_slice *slice);
bool page_segments_finish(struct page_segments *segments);

/* Drops the least wanted segments until the rest fit. */
void page_segments_trim(struct page_segments *segments, size_t room_bytes);
bool page_segments_is_complete(const struct page_segments *segments);

/* The segments in order of time, then NULL. */
const struct page_stream *page_segments_at(const struct page_segments *segments, size_t index);

/* ---- timeline.c ---- */

/* Walks the run into `overview` and `segments`, and adds the timeline's rows and colours to `model`. */
bool page_timeline_gather(struct json *model, const struct render_input *input, struct page_overview *overview,
                          struct page_segments *segments);

/* ---- inspection.c ---- */

/* Adds the inspected kernels to `model`, if there are any, within a bounded size. */
void page_inspection_add(struct json *model, const struct render_input *input);

/* ---- words.c ---- */

/* Adds the terminal report's sentences and tables to `model`, and the figures of their rows, within a bounded size. */
void page_words_add(struct json *model, const struct render_input *input);

/* ---- model.c ---- */

/* Adds the report to `model`, less its long lists. The model says how many notes did not fit. */
void page_model_add(struct json *model, const struct render_input *input);

/* Adds one of the report's rows to `object`, with its histogram and the `type` of its list. */
void page_row_add(struct json *model, struct json_node *object, const struct report *report,
                  const struct report_row *row);

/* Makes all its text printable, and compresses it. */
bool page_model_pack(struct json *model, struct page_stream *stream);

#endif
