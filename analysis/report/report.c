#include "report/report.h"

#include "base/numbers.h"
#include "timeline/limits.h"

const char *report_priority_key(enum report_priority priority) {
    static const char *const keys[] = {"low", "medium", "high", "critical"};
    return keys[priority];
}

const char *report_instrument_key(enum report_instrument instrument) {
    static const char *const keys[] = {"none", "timestamps", "kernel_clocks"};
    return keys[instrument];
}

const char *report_grouping_key(enum report_grouping grouping) {
    static const char *const keys[] = {"kernel", "shape", "label", "queue", "device", "process"};
    return keys[grouping];
}

const char *report_edge_key(enum report_edge_type type) {
    static const char *const keys[] = {"contains", "queue", "semaphore", "wait", "host"};
    return keys[type];
}

static int64_t order_value(const struct report_row *row, enum report_order order) {
    const int64_t values[REPORT_ORDER_NAME + 1] = {row->total_ns + row->shared_ns,
                                                   (int64_t)row->count,
                                                   row->mean_ns,
                                                   row->median_ns,
                                                   row->p95_ns,
                                                   row->alone.max_ns};
    return values[order];
}

int report_compare_rows(const struct report_row *a, const struct report_row *b, enum report_order order) {
    const int by_value = LARGER_FIRST(order_value(a, order), order_value(b, order));
    return by_value ? by_value : strcmp(a->name, b->name);
}

static int compare_rows(const void *left, const void *right, void *order) {
    return report_compare_rows(left, right, *(const enum report_order *)order);
}

void report_sort_rows(report_rows *rows, enum report_order order) {
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare_rows, &order);
}

size_t report_running_count(const struct report *report) {
    size_t count = 0;
    ARRAY_EACH (process, &report->processes)
        count += process->running;
    return count;
}

unsigned report_concerns(enum report_grouping grouping) {
    return LIMITS_OF_SESSIONS | (grouping == REPORT_BY_LABEL ? LIMITS_OF_LABELS : 0) |
           (grouping == REPORT_BY_SHAPE ? LIMITS_OF_PUSH : 0);
}
