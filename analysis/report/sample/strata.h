/* What a sampled run says about the rows of one table: who was called outside the sample, how long those buffers took,
 * and what like calls took within the sample. estimate.h puts the three together. Zeroed, it is empty.
 *
 * A stratum is the calls that are taken to be alike: of one row and kernel, on one device, sampled at one rate, and
 * within a factor of two in size. A recipe is the laps outside the sample that hold the same strata. */
#ifndef VKLAP_REPORT_SAMPLE_STRATA_H
#define VKLAP_REPORT_SAMPLE_STRATA_H

#include "report/ledger/evidence.h"

enum {
    STRATA_FOLDS = 16, /* the sample's buffers are dealt out to these in turn, and errors are read from their spread */
    STRATA_EMPTY = REPORT_KIND_COUNT, /* beside the kinds of loss: empty time after clocked groups */
};

#define STRATA_SEVERAL_ROWS (REPORT_NO_INDEX - 1)

/* In all of these, a row is REPORT_NO_INDEX for what a filter leaves out. */
struct stratum {
    uint32_t row, device, rate;
    enum capture_work_kind kind;
    uint64_t buffer_count, latest_buffer; /* of the sample, that hold it */
    uint64_t present_calls;               /* in the lap that is being added */
};

/* The sample's calls of one stratum whose time went to one row: their own, or a mix. A lap's works have equal parts. */
struct strata_cell {
    uint32_t stratum, row;
    double own_count; /* what they added to the row's */
    struct strata_sum {
        double calls, ns;
        double lost_ns; /* to all the rules together */
    } all, folds[STRATA_FOLDS];
};

/* What the rules found in the laps that began with a cell's calls. */
struct strata_loss {
    uint32_t cell, kind;
    struct evidence_sum sum;
};

struct strata_recipe {
    uint64_t lap_count;
    int64_t ns;
    uint32_t device;
    uint32_t row;      /* of all its calls, or STRATA_SEVERAL_ROWS */
    bool is_transfers; /* and nothing else, which the ledger sees for itself */
};

struct strata_part {
    uint32_t recipe, stratum;
    uint64_t calls;
};

struct strata_buffer {
    uint64_t submission, number;
};

struct strata {
    ARRAY(struct stratum) list;
    ARRAY(struct strata_cell) cells;
    ARRAY(struct strata_loss) losses;
    ARRAY(struct strata_recipe) recipes;
    ARRAY(struct strata_part) parts;
    struct map places, cell_places, loss_places, recipe_places, part_places;
    uint64_t buffer_count, outside_laps;
    int64_t outside_ns;
    double sample_ns, price_ns; /* what the sample's laps cost, and what was taken off them for stamps */

    ARRAY(uint32_t) guesses;             /* by work: its latest stratum, plus 1 */
    ARRAY(uint32_t) present;             /* the strata of the lap that is being added */
    ARRAY(struct strata_buffer) buffers; /* by queue: its latest in the sample */
    size_t latest_fold;
    size_t latest_cell; /* of the latest lap in the sample, plus 1; or 0 */
};

/* A lap is added by naming each of its works, with the work's row, and then by one of the next two calls. All return
 * false when memory runs out. */
bool strata_add_work(struct strata *strata, const struct timeline_lap *lap, const struct timeline_work *work,
                     uint32_t row);
bool strata_add_outside(struct strata *strata, const struct timeline_lap *lap);
/* `row` got the lap's time, and `own_count` more calls or groups. */
bool strata_add_timed(struct strata *strata, const struct timeline_lap *lap, uint32_t row, uint32_t own_count);

/* For the lap that strata_add_timed() had last. `kind` may be STRATA_EMPTY. */
bool strata_add_loss(struct strata *strata, uint32_t kind, struct evidence_sum sum);

void strata_free(struct strata *strata);

#endif
