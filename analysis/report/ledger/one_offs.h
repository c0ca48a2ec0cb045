/* Tells the few heavy cases of a loss from those that recur. A case is a step, or in a run with no steps one gap. */
#ifndef VKLAP_REPORT_LEDGER_ONE_OFFS_H
#define VKLAP_REPORT_LEDGER_ONE_OFFS_H

#include "report/ledger/evidence.h"

enum {
    ONE_OFFS_KINDS = REPORT_TRANSFER_HEAVY + 1, /* the later kinds are estimates, or bounded in each case */
    ONE_OFFS_KEPT = 32,                         /* what happens more often than this recurs */
    ONE_OFFS_FACTOR = 4,                        /* by which a rare case outweighs the heaviest usual one */
};

/* The heaviest cases so far. Zeroed, it is empty. */
struct heaviest {
    int64_t least_ns;                 /* a case that weighs no more is not kept */
    ARRAY(struct evidence_sum) cases; /* heaviest first */
};

/* For a case of more than `least_ns`. False when memory runs out. */
bool heaviest_add(struct heaviest *heaviest, struct evidence_sum sum);

struct one_offs {
    uint64_t case_count;
    struct evidence_sum sum;
};

/* The rare ones among `case_count` cases, of which the heaviest are given, heaviest first. */
struct one_offs one_offs_find(const struct evidence_sum *heaviest, size_t count, size_t kept_at_most,
                              uint64_t case_count);

#endif
