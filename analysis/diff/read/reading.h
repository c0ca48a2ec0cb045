/* Reads one run for a diff: what ran in it, and a fair choice of the times of each shape. */
#ifndef VKLAP_DIFF_READ_READING_H
#define VKLAP_DIFF_READ_READING_H

#include "diff/read/subject.h"

enum {
    DIFF_MIN_LAPS = 5 /* a side, for a median that outvotes an outlier or two */
};

/* The laps of one run that have the same subjects in the same shape. */
struct diff_cell {
    ARRAY(uint32_t) subjects;        /* places among the run's subjects, each once */
    uint64_t keys[DIFF_BASIS_COUNT]; /* equal, also between runs, where cells agree on that basis */
    bool is_ordered;                 /* its subjects ran in turn, and were timed as one */
    uint32_t sample_rate;            /* if its laps are in a sample, how many each stands for; else 0 */
    enum diff_basis finest;          /* the keys before it mean nothing: there were too many shapes */
    uint64_t lap_count, calls;       /* a mixed lap is one call */
    uint64_t total_ns;
    uint64_t buffer_count;   /* in the sample, that hold its first subject, if that has calls outside it too; else 0 */
    uint64_t next_kept;      /* the next lap that `call_ns` takes in, counting from 0 */
    double size;             /* the workgroups of a call, or the bytes of other work */
    ARRAY(float) call_ns;    /* of all its laps, or of a random choice of them */
    ARRAY(float) running_ns; /* of the same laps, if they timed themselves; else empty */
    enum diff_side side;     /* this and what follows are the caller's */
    uint32_t run;
    size_t row;
};

typedef ARRAY(struct diff_cell) diff_cells;

struct diff_reading {
    const struct report *report;
    diff_subjects subjects; /* in order of first use */
    diff_cells cells;
    ARRAY(bool) queue_was_used; /* by the timeline's index */
    uint64_t lap_count, overlapped_count, clocked_count;
    double unplaced_ns;     /* outside the sample, and in no cell's total */
    bool merges_shapes;     /* past the limit on cells, some hold unlike calls */
    uint64_t skipped_count; /* laps of mixes past the limit on cells */
};

/* Walks `timeline` to its end, and makes a report on the way. False as for timeline_advance(). Free the reading either
 * way. */
bool diff_reading_make(struct diff_reading *reading, struct timeline *timeline);
void diff_reading_free(struct diff_reading *reading);

void diff_cells_free(diff_cells *cells);

/* Sorts a cell's subjects and drops repeats. */
void diff_cell_order_subjects(struct diff_cell *cell);

#endif
