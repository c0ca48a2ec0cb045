/* Enters submissions in the process's docket (capture/format/docket.h), so that they are counted and named however the
 * process ends. Thread-safe. Entering and removing take a few stores, whatever the size of the submission. */
#ifndef VKLAP_LAYER_SUBMIT_PENDING_H
#define VKLAP_LAYER_SUBMIT_PENDING_H

#include "capture/format/docket.h"
#include "submit/execution.h"

/* What the docket holds of one submission. A zeroed one is nothing. */
struct pending {
    uint64_t dispatches;
    uint64_t paused;     /* of those, the ones that were recorded or submitted during a pause */
    uint16_t first_slot; /* counting from 1 */
    bool is_fully_named;
};

struct kernel_calls {
    struct kernel *kernel;
    uint64_t count;
};

extern struct docket pending_docket;

/* Empties the docket, before a capture opens. In a forked child, the parent's submissions are no longer in it. */
void pending_reset(void);

/* Counts `pending->dispatches` as submitted, and names the first few. */
void pending_enter(struct pending *pending, const struct capture_submission *record, const struct execution *executions,
                   uint32_t execution_count);

/* Counts dispatches that will get no record as both submitted and collected. */
void pending_pass_over(uint64_t dispatches, bool are_paused);

/* Names all of a submission's kernels, as far as there is room. The last slots are kept for a queue's oldest. */
void pending_name(struct pending *pending, const struct capture_submission *record, const struct kernel_calls *calls,
                  size_t count, bool is_oldest);

/* Notes that it was still unfinished at that time. */
void pending_confirm(const struct pending *pending, int64_t seen_ns);

/* It was collected; or it was never submitted after all. */
void pending_remove(struct pending *pending, bool was_submitted);

#endif
