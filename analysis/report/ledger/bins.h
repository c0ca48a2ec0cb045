/* Sums a streak's steps into a few bins of equally many, in fixed memory. Zeroed, it is empty. */
#ifndef VKLAP_REPORT_LEDGER_BINS_H
#define VKLAP_REPORT_LEDGER_BINS_H

#include "report/report.h"

static inline void bin_join(struct report_bin *bin, struct report_bin more) {
    bin->steps += more.steps;
    bin->dispatches += more.dispatches;
    bin->gpu_ns += more.gpu_ns;
    bin->elapsed_ns += more.elapsed_ns;
}

/* When all are full, they are joined in pairs. */
static inline void bins_add(struct report_bins *bins, struct report_bin step) {
    struct report_bin *items = bins->items;
    if (bins->count && items[bins->count - 1].steps < items[0].steps) {
        bin_join(&items[bins->count - 1], step);
        return;
    }
    if (bins->count == REPORT_MAX_BINS) {
        bins->count /= 2;
        for (size_t i = 0; i < bins->count; i++) {
            items[i] = items[2 * i];
            bin_join(&items[i], items[2 * i + 1]);
        }
    }
    items[bins->count++] = step;
}

/* A last bin that is under half full joins the one before. */
static inline struct report_bins bins_finish(struct report_bins bins) {
    if (bins.count && 2 * bins.items[bins.count - 1].steps < bins.items[0].steps) {
        bins.count--;
        bin_join(&bins.items[bins.count - 1], bins.items[bins.count]);
    }
    return bins;
}

#endif
