/* Takes the time that vklap itself held a device or the host up out of a device's gaps, and so out of its window. */
#ifndef VKLAP_REPORT_LEDGER_OVERHEAD_H
#define VKLAP_REPORT_LEDGER_OVERHEAD_H

#include "base/numbers.h"
#include "report/ledger/gap.h"

/* Spans come in the order of their starts, so the latest and the end of all before it say enough. Zeroed, it is empty.
 */
struct overhead {
    bool is_known;
    int64_t earlier_end_ns;
    int64_t start_ns, end_ns;
};

static inline void overhead_add(struct overhead *overhead, int64_t start_ns, int64_t end_ns) {
    if (!overhead->is_known || start_ns > overhead->end_ns)
        *overhead = (struct overhead){true, overhead->is_known ? overhead->end_ns : INT64_MIN, start_ns, end_ns};
    overhead->end_ns = max_of(overhead->end_ns, end_ns);
}

/* `time_ns`, or the end of the overhead if that is later. */
static inline int64_t overhead_after(const struct overhead *overhead, int64_t time_ns) {
    return overhead->is_known ? max_of(time_ns, overhead->end_ns) : time_ns;
}

/* Narrows a gap to the part that the program can answer for, and returns what it cut off. That part follows all the
 * overhead that came before the next work was let go, and ends where the overhead of that work begins. */
static inline int64_t overhead_cut(const struct overhead *overhead, struct gap *gap) {
    if (overhead_after(overhead, gap->start_ns) == gap->start_ns)
        return 0;
    const int64_t length_ns = gap->end_ns - gap->start_ns;
    const bool is_of_next = overhead->start_ns >= gap->release_ns;
    if (is_of_next)
        gap->end_ns = clamped(overhead->start_ns, gap->start_ns, gap->end_ns);
    gap->start_ns = clamped(is_of_next ? overhead->earlier_end_ns : overhead->end_ns, gap->start_ns, gap->end_ns);
    return length_ns - (gap->end_ns - gap->start_ns);
}

#endif
