/* Finds the counted calls that stand for each timed shape, and reaches a verdict on the shape. */
#ifndef VKLAP_REPORT_INSPECTION_JOIN_H
#define VKLAP_REPORT_INSPECTION_JOIN_H

#include "report/inspection/blend.h"
#include "report/inspection/times.h"
#include "report/inspection/verdict.h"

/* The counted calls of one kernel on one device that agree in some part of their shape. */
struct join_source {
    ARRAY(struct blend_part) calls;
    double spread;       /* as blend_spread() gives it */
    uint64_t idle_words; /* of push constants: those in which the calls differ, to no effect if the spread is small */

    /* The range of the typical times of its calls' own shapes; 0 if none of those was timed. */
    double least_ns, most_ns;

    /* Set once a timed shape has joined it. */
    bool is_prepared;
    struct report_inspection mean;
    struct verdict_basis basis;

    /* These belong to summary.c. */
    size_t visit;                                           /* that of the row which last used it */
    double weight;                                          /* how many of that row's calls it stands for */
    const struct report_inspection *rows[2 << WASTE_COUNT]; /* its first row of one shape, for each set of faults */
};

struct join_shape {
    const struct shape_times *times;
    struct join_source *source; /* NULL if it has no counts */
    struct verdict verdict;
};

/* The timed shapes of one kernel that make up a row. There may be none. */
struct join_row {
    const struct names_kernel *kernel;
    const struct join_shape *const *shapes;
    size_t shape_count;
    const struct timeline_inspected *counted; /* for a kernel's row, its counted calls, which are calls too; or NULL */
    size_t visit;                             /* not 0, and not that of any row before */
};

#define JOIN_EACH_SHAPE(shape, row)                                                                                    \
    for (const struct join_shape *shape, *const *next = (row)->shapes;                                                 \
         next != (row)->shapes + (row)->shape_count && (shape = *next); next++)

/* Zero it. */
struct join {
    struct pool pool;
    struct join_shape *shapes; /* in the order of the times' */
    size_t shape_count;
    size_t visits; /* the rows that have been gathered */
    ARRAY(struct join_source *) sources;
    struct map places;
};

/* Check `join->pool` for failure. */
void join_shapes(struct join *join, const struct times *times, const struct timeline_run *run);

/* For the `mean` that blend_calls() made of these calls of `kernel`, of which there is at least one. */
struct verdict_basis join_basis(const struct names_kernel *kernel, const struct blend_part *parts, size_t count,
                                const struct report_inspection *mean);

void join_free(struct join *join);

#endif
