/* What limits took from a run, in words, for every view that shows its figures. */
#ifndef VKLAP_TIMELINE_LIMITS_H
#define VKLAP_TIMELINE_LIMITS_H

#include "base/pool.h"
#include "timeline/events.h"

/* What a view relies on, beside the times of kernels. */
enum limits_concern {
    LIMITS_OF_LABELS = 1 << 0, /* it shows them, and does not only filter by them */
    LIMITS_OF_PUSH = 1 << 1,
    LIMITS_OF_SESSIONS = 1 << 2, /* it shows or judges the program's own, by their labels */
};

enum {
    LIMITS_MAX_SENTENCES = 12
};

struct limits {
    const char *items[LIMITS_MAX_SENTENCES]; /* sentences, which last as long as both the run and the pool */
    size_t count;
};

/* Dispatches that have no record are in the processes' counts, and not among these. */
struct limits limits_describe(const struct timeline_run *run, unsigned concerns, struct pool *pool);

/* Whether a limit, and not the program, the device or a setting, is why such dispatches have no record. */
bool limits_explain_miss(enum capture_miss_reason reason);

#endif
