/* Sums a streak's steps into a few stretches of equally many, in fixed memory. Zeroed, it is empty. */
#ifndef VKLAP_REPORT_LEDGER_STRETCHES_H
#define VKLAP_REPORT_LEDGER_STRETCHES_H

#include "report/report.h"

static inline void stretch_join(struct report_stretch *stretch, struct report_stretch more) {
    stretch->steps += more.steps;
    stretch->dispatches += more.dispatches;
    stretch->gpu_ns += more.gpu_ns;
    stretch->elapsed_ns += more.elapsed_ns;
}

/* When all are full, they are joined in pairs. */
static inline void stretches_add(struct report_stretches *stretches, struct report_stretch step) {
    struct report_stretch *items = stretches->items;
    if (stretches->count && items[stretches->count - 1].steps < items[0].steps) {
        stretch_join(&items[stretches->count - 1], step);
        return;
    }
    if (stretches->count == REPORT_MAX_STRETCHES) {
        stretches->count /= 2;
        for (size_t i = 0; i < stretches->count; i++) {
            items[i] = items[2 * i];
            stretch_join(&items[i], items[2 * i + 1]);
        }
    }
    items[stretches->count++] = step;
}

/* A last stretch that is under half full joins the one before. */
static inline struct report_stretches stretches_finish(struct report_stretches stretches) {
    if (stretches.count && 2 * stretches.items[stretches.count - 1].steps < stretches.items[0].steps) {
        stretches.count--;
        stretch_join(&stretches.items[stretches.count - 1], stretches.items[stretches.count]);
    }
    return stretches;
}

#endif
