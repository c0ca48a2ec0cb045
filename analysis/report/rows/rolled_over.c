#include "report/rows/rolled_over.h"

#include <math.h>

static int64_t add_time(int64_t ns, double more_ns) {
    return min_of(ns + llround(fmin(more_ns, CAPTURE_MAX_TIME_NS)), CAPTURE_MAX_TIME_NS);
}

/* A capture keeps only the sums of removed calls. So those outside the sample are taken to cost what the kept ones did,
 * changed by as much as the timed calls changed. That change may be chance, so all of it joins the error. */
static void estimate_outside(struct report_row *row, const struct report_row *kept) {
    const double calls = (double)row->outside_count, timed = (double)(row->count - row->outside_count);
    const double kept_calls = kept ? (double)kept->outside_count : 0;
    if (!kept || !kept->outside_count || kept->has_no_time) {
        *row = (struct report_row){
            .name = row->name, .count = row->count, .outside_count = row->outside_count, .has_no_time = true};
        return;
    }
    const double kept_mean_ns = share_of((double)(kept->total_ns - kept->outside_ns), (double)kept->count - kept_calls);
    const double change = timed > 0 && kept_mean_ns > 0 ? (double)row->total_ns / timed / kept_mean_ns : 1;
    const double unchanged_ns = (double)kept->outside_ns * calls / kept_calls;
    /* Where few timed calls stand behind the change, they may as well have hidden one. */
    const double chance_ns = unchanged_ns / (fmin(timed, (double)kept->count - kept_calls) + 1);
    row->error_ns =
        add_time(0, (double)kept->error_ns * calls / kept_calls + unchanged_ns * fabs(change - 1) + chance_ns);
    row->total_ns = add_time(row->total_ns, unchanged_ns * change);
    row->shared_ns = add_time(row->shared_ns, calls * (timed > 0 ? (double)row->shared_ns / timed
                                                                 : (double)kept->shared_ns / (double)kept->count));
}

/* A kernel's place in both of the lists. */
struct pair {
    struct report_row *removed;
    const struct report_row *kept;
};

void draft_add_rolled_over(struct draft *draft) {
    const struct timeline_options *filters = draft->filters;
    report_rows *rows = &draft->report->rolled_over;
    if (!draft->run->rolled_over.count || filters->label_filter || filters->from_ns || filters->to_ns)
        return;
    struct pair *pairs = pool_zeroed(draft->pool, draft->run->kernels.count, sizeof *pairs);
    if (!pairs || !POOL_LIST(draft->pool, rows, draft->run->rolled_over.count))
        return;
    ARRAY_EACH (gone, &draft->run->rolled_over) { /* each process and device has an entry of its own */
        if (!gone->kernel)
            continue;
        struct pair *pair = &pairs[gone->kernel->index];
        if (!pair->removed) {
            pair->removed = &rows->items[rows->count++];
            pair->removed->name = pool_text(draft->pool, gone->kernel->name);
        }
        struct report_row *row = pair->removed;
        row->count += gone->count;
        row->outside_count += gone->outside_count;
        row->total_ns = min_of(row->total_ns + (int64_t)gone->total_ns, CAPTURE_MAX_TIME_NS);
        row->shared_ns = min_of(row->shared_ns + (int64_t)gone->shared_ns, CAPTURE_MAX_TIME_NS);
    }
    ARRAY_EACH (row, &draft->report->kernels)
        pairs[row->kernel->index].kept = row;
    for (size_t i = 0; i < draft->run->kernels.count; i++)
        if (pairs[i].removed && pairs[i].removed->outside_count)
            estimate_outside(pairs[i].removed, pairs[i].kept);
    report_sort_rows(rows, REPORT_ORDER_TOTAL);
}
