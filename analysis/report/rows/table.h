/* Adds laps up into rows, under one grouping. A lap whose works fall in several rows goes to a row for that mix,
 * and, if they are one group, to each of those rows as shared time. */
#ifndef VKLAP_REPORT_ROWS_TABLE_H
#define VKLAP_REPORT_ROWS_TABLE_H

#include "base/map.h"
#include "base/pool.h"
#include "capture/format/counters.h"
#include "capture/read/attribution.h"
#include "report/sample/estimate.h"

struct table_row {
    struct report_row figures;        /* those that are sums */
    struct distribution uncertain;    /* stands in for `alone` only if that stays empty */
    int64_t known_bytes_ns;           /* the time that `memory_bytes` took */
    const struct timeline_work *work; /* its first */
    const struct timeline_queue *queue;
    bool is_mix;
    uint32_t first_part, part_count; /* of a mix, in the table's `parts`; none for the row that takes the rarer mixes */
};

/* A shape whose calls are kept apart from its row's `alone` until the end, to find its outliers. */
struct table_shape {
    struct distribution alone;
    uint32_t row;
    int64_t first_ns; /* of its first call, if that is in `alone`; else 0 */
};

struct table_place {
    uint32_t row;
    uint32_t shape : 31; /* 0, or one more than its place among the shapes */
    bool is_known : 1;
};

/* Zero it, and set `grouping`. */
struct table {
    enum report_grouping grouping;
    ARRAY(struct table_row) rows;
    ARRAY(struct table_place) places; /* by work or by queue */
    ARRAY(uint32_t) parts;
    ARRAY(struct table_shape) shapes;
    struct map keys, mixes, shape_places;
    bool folds_mixes;          /* some share the row that takes the rarer ones */
    bool has_unwatched_shapes; /* in which no outliers are looked for */
    struct counters counters;
    struct attribution attribution; /* its owners are rows */

    bool is_sampled; /* then a shape is only a grid, since the calls outside the sample have no push constants */
    struct strata strata;
    uint32_t outside_row; /* once a lap lies outside the sample: the mix that gets the time that no row can take */
};

static inline bool table_is_by_work(const struct table *table) {
    return table->grouping <= REPORT_BY_LABEL;
}

/* A bit for each word of the work's push constants that is a counter. */
uint64_t table_counter_words(const struct table *table, const struct timeline_work *work);

/* Call it before a table by shape is filled, with a run that has all its works. False when memory runs out. */
bool table_find_counters(struct table *table, const struct timeline_run *run);

/* Sets `rows` to the one that got each lap's time. False when memory runs out. */
bool table_add(struct table *table, const struct timeline_lap *laps, size_t count, uint32_t *rows);

/* In its place for a lap with a flag of CAPTURE_LAP_SAMPLING, also one that a filter leaves out. A lap outside the
 * sample gets its time dealt out at the end, and sets `row` to that of its first work. */
bool table_add_sampled(struct table *table, const struct timeline_lap *lap, bool is_excluded, uint32_t *row);

/* Every row with its name and all its figures but `share`, and with `estimate` added, in the table's order. They point
 * into `pool`, which must be checked for failure. */
struct report_row *table_finish(const struct table *table, const struct estimate *estimate,
                                const struct timeline_run *run, struct pool *pool);

void table_free(struct table *table);

#endif
