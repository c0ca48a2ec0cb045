/* Takes a run's pauses out of the ledger, and keeps an account of each stretch between them.
 *
 * Work belongs to the stretch in which it was submitted. All from a device's last lap of one stretch to its first of
 * the next is paused time, since work with no stamps may run on there for a while. */
#ifndef VKLAP_REPORT_PAUSE_BOOKS_H
#define VKLAP_REPORT_PAUSE_BOOKS_H

#include "report/ledger/ledger.h"

/* Of the devices that are judged. */
struct stretch_sums {
    int64_t start_ns; /* of the stretch */
    bool is_own;      /* so far, only a program's own sessions are in it */
    int64_t window_ns, busy_ns;
    uint64_t dispatches;
    int64_t lost_ns[REPORT_KIND_COUNT];
    uint64_t counts[REPORT_KIND_COUNT];
};

/* Zeroed, it is empty. */
struct pause_books {
    ARRAY(struct stretch_sums) closed;   /* the newest, by their start */
    ARRAY(struct stretch_sums) openings; /* by device: its totals when its present stretch began */
    int64_t path_stretch_ns;             /* the stretch that the critical path is in, or 0 */
};

/* Before ledger_approach(), in a run with pauses. False when memory runs out. */
bool pause_books_approach(struct pause_books *books, struct ledger *ledger, const struct timeline_lap *lap);

/* Whether the submission is the first with laps of a new stretch, on any device. */
bool pause_books_begins_stretch(struct pause_books *books, const struct timeline_run *run,
                                const struct timeline_submission *submission);

void pause_books_free(struct pause_books *books);

/* A device's totals from the opening of its window to `end_ns`. */
struct stretch_sums stretch_sums_read(const struct ledger *ledger, const struct timeline_device *device,
                                      const struct ledger_totals *totals, int64_t end_ns);

/* Adds what came between two readings. The layer's work takes the place of a program's own sessions. */
void stretch_sums_add_growth(struct stretch_sums *sums, const struct stretch_sums *from, const struct stretch_sums *to);

#endif
