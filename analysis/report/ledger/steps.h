/* Finds a program's steps: the frames, tokens or iterations in which it repeats its work.
 *
 * Submissions with the same works in the same order have one pattern. A streak is a series of returns of one pattern,
 * with about equally many dispatches between them. Of the streaks that cover most of a queue's work, the one with the
 * most dispatches between returns marks the steps, since the others mark only parts of a step.
 *
 * A step may consist of many equal submissions. To find its start, the first submission after each wait by the host
 * also counts in a streak of its own. A program may also take a family's queues in turn, so once it has used two,
 * their submissions are followed as one stream too. A zeroed `struct steps` is empty. */
#ifndef VKLAP_REPORT_LEDGER_STEPS_H
#define VKLAP_REPORT_LEDGER_STEPS_H

#include "base/map.h"
#include "report/ledger/ledger.h"
#include "report/ledger/streaks.h"

struct steps_queue {
    uint64_t dispatches, submissions;
    uint64_t submission_id; /* the latest */
    int64_t submitted_ns;
    int64_t stretch_ns;         /* its device's, at the latest submission */
    uint64_t paused_dispatches; /* `dispatches` at the latest pause */
    uint64_t latest_pattern;
    size_t latest_place;  /* one more than its place among the patterns, or 0 */
    size_t family;        /* of a queue: its family's stream, or 0 until that is known */
    uint32_t queue_count; /* of a family: how many of its queues have had dispatches */
};

struct steps {
    ARRAY(struct steps_pattern) patterns;
    ARRAY(struct steps_queue) queues; /* by stream: each queue's own, and then that of the family which it leads */
    struct map places;
    uint64_t refused_count; /* of patterns that found the table full */
    bool keeps_bins;
};

/* Call it after ledger_approach() for the submission's first lap. False when memory runs out. */
bool steps_add(struct steps *steps, const struct timeline_submission *submission, const struct ledger *ledger);

/* Where one kind's loss lies, on the device that has the steps. The counts are known only below ONE_OFFS_KINDS. */
struct steps_loss {
    struct evidence_sum before; /* the first step's start */
    uint64_t count_within;      /* from then to the last step's start */
    struct one_offs rare;       /* within that; its cases are steps */
};

/* Fills in all but `score`. `steady` gets the window and the losses between the first step's start and the last's. */
void steps_finish(const struct steps *steps, const struct ledger *ledger, struct report_steps *result,
                  struct report_split *steady, struct steps_loss losses[REPORT_KIND_COUNT]);

void steps_free(struct steps *steps);

#endif
