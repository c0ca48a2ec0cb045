/* The ledger's losses within busy time. Timestamps cannot show them, so they come from a model. */
#include "base/clock.h"
#include "report/ledger.h"

/* Where the self-check gave no figure, that of a current NVIDIA GPU. A figure past the limit is a busy host's. */
#define USUAL_LAUNCH_FLOOR_NS 2300
#define MAX_LAUNCH_FLOOR_NS (200 * NS_PER_US)
#define MAX_STAMP_FLOORS 2
#define MIN_IDLE_SHARE 0.25
#define LONG_KERNEL_NS (100 * NS_PER_MS)

static inline uint64_t threads_of(const struct timeline_kernel *kernel) {
    return (uint64_t)kernel->facts.workgroup[0] * kernel->facts.workgroup[1] * kernel->facts.workgroup[2];
}

/* The losses of one lap, which took `work_ns` beyond its launch and its stamp. */
static __attribute__((noinline)) bool estimate_lap(const struct ledger_entry *entry, size_t place, int64_t floor_ns,
                                                   int64_t work_ns, int64_t hidden_until_ns) {
    const struct timeline_lap *lap = &entry->laps[place];
    const uint32_t row = entry->rows[place], lanes = lap->queue->device->facts.subgroup_size;
    const struct report_span span = ledger_span(entry, lap->start_ns, lap->duration_ns);
    const int64_t bare_ns = min_of(lap->start_ns + lap->duration_ns - hidden_until_ns, lap->duration_ns);
    /* The stamp is no loss of the program's: it is gone without the layer. */
    if (work_ns < floor_ns)
        return ledger_lose(entry, REPORT_TINY_DISPATCHES, row, min_of(floor_ns + min_of(work_ns, 0), bare_ns), span);
    if (lap->duration_ns >= LONG_KERNEL_NS * lap->work_count &&
        !evidence_add(&entry->evidence[REPORT_LONG_KERNEL], row, lap->duration_ns, span))
        return false;
    const uint64_t threads = threads_of(lap->works[0]->kernel), idle = lanes ? -threads & (lanes - 1) : 0;
    const double idle_share = share_of((double)idle, (double)(threads + idle));
    return idle_share < MIN_IDLE_SHARE || (lap->flags & TIMELINE_LAP_MIXED) ||
           ledger_lose(entry, REPORT_INEFFICIENT_WORKGROUPS, row,
                       min_of((int64_t)(idle_share * (double)work_ns), bare_ns), span);
}

bool ledger_estimate(const struct ledger_entry *entry, int64_t hidden_until_ns) {
    const struct capture_check check = entry->laps->queue->facts.check;
    const struct capture_device *device = &entry->laps->queue->device->facts;
    const int64_t one_floor_ns =
        check.launch_floor_ns ? min_of(check.launch_floor_ns, MAX_LAUNCH_FLOOR_NS) : USUAL_LAUNCH_FLOOR_NS;
    const int64_t end_stamp_ns = min_of(check.end_stamp_ns, MAX_STAMP_FLOORS * one_floor_ns);
    const int64_t launch_stamp_ns = min_of(check.launch_stamp_ns, end_stamp_ns);
    const uint32_t lane_mask = device->subgroup_size ? device->subgroup_size - 1 : 0;
    const bool is_cpu = device->is_cpu;
    const size_t count = entry->count;
    const struct timeline_lap *lap = entry->laps;
    for (size_t i = 0; i < count; i++, lap++) {
        /* A GPU launches a group's dispatches side by side, and a CPU one after another. */
        const int64_t floor_ns = is_cpu ? one_floor_ns * lap->work_count : one_floor_ns;
        const int64_t work_ns =
            lap->duration_ns - floor_ns - (lap->flags & CAPTURE_LAP_END_STAMP ? end_stamp_ns : launch_stamp_ns);
        const bool is_suspect =
            work_ns < floor_ns || lap->duration_ns >= LONG_KERNEL_NS || (threads_of(lap->works[0]->kernel) & lane_mask);
        if (is_suspect && !estimate_lap(entry, i, floor_ns, work_ns, hidden_until_ns))
            return false;
    }
    return true;
}
