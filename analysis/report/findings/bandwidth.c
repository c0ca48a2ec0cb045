/* The advice about kernels that move memory far more slowly than the device can. */
#include "base/units.h"
#include "report/findings/rule.h"

enum {
    MIN_BANDWIDTH_BYTES = 1000000, /* a call: with less, launch and latency set the pace */
};

#define LOW_BANDWIDTH_SHARE 0.10

/* The slowest, so that the advice holds on whichever device the kernel ran. 0 if none was measured. */
static double copy_rate(const struct report *report) {
    uint64_t least = UINT64_MAX;
    ARRAY_EACH (device, &report->devices)
        ARRAY_EACH (queue, &device->queues)
            if (queue->usage.dispatches && queue->facts.check.copy_bytes_per_s &&
                queue->facts.check.copy_bytes_per_s < least)
                least = queue->facts.check.copy_bytes_per_s;
    return least == UINT64_MAX ? 0 : (double)least;
}

static bool low_bandwidth(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const double rate = copy_rate(inquiry->report);
    const struct report_row *largest = NULL;
    ARRAY_EACH (row, &inquiry->report->kernels) {
        const double usual = share_of((double)report_usual_ns(row), (double)row->total_ns);
        if (row->share * usual < RULE_ADVICE_SHARE || row->memory_bytes / MIN_BANDWIDTH_BYTES < row->own_count ||
            row->bytes_per_s >= rate * LOW_BANDWIDTH_SHARE * usual)
            continue;
        inquiry_add_row(inquiry, row, (struct evidence_sum){row->own_count, row->total_ns});
        finding->count += row->own_count;
        largest = !largest || row->total_ns > largest->total_ns ? row : largest;
    }
    if (!largest)
        return false;
    finding->evidence =
        pool_format(inquiry->pool, "By its bound ranges a kernel moves at most %s, where a copy moves %s.",
                    units_rate(largest->bytes_per_s).text, units_rate(rate).text);
    finding->action = "Unless arithmetic limits it, have neighbouring threads touch neighbouring addresses, and launch "
                      "more of them.";
    return true;
}

RULE(low_bandwidth, .title = "Far below the copy rate");
