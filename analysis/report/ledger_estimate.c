/* The ledger's losses within busy time. Timestamps cannot show them, so they come from a model. */
#include "base/clock.h"
#include "report/ledger.h"

/* Where the self-check gave no figure, that of a current NVIDIA GPU. A figure past the limit is a busy host's. */
#define USUAL_LAUNCH_FLOOR_NS 2300
#define MAX_LAUNCH_FLOOR_NS (200 * NS_PER_US)
#define LONG_KERNEL_NS (100 * NS_PER_MS)

/* The lanes of a workgroup's subgroups that hold no thread, as a share; 0 if they are few or unknown. */
static inline double idle_lane_share(const struct timeline_kernel *kernel, uint32_t subgroup_size) {
    const uint32_t *size = kernel->facts.workgroup;
    const uint64_t threads = (uint64_t)size[0] * size[1] * size[2];
    const uint64_t idle = subgroup_size ? -threads & (subgroup_size - 1) : 0;
    return idle && idle * 3 >= threads ? (double)idle / (double)(threads + idle) : 0;
}

bool ledger_estimate(const struct ledger_entry *entry, int64_t hidden_until_ns) {
    const struct capture_check check = entry->laps->queue->facts.check;
    const struct capture_device *device = &entry->laps->queue->device->facts;
    const int64_t one_floor_ns =
        check.launch_floor_ns ? min_of(check.launch_floor_ns, MAX_LAUNCH_FLOOR_NS) : USUAL_LAUNCH_FLOOR_NS;
    const int64_t stamp_ns = min_of(check.end_stamp_ns, one_floor_ns);
    bool fine = true;
    for (size_t i = 0; fine && i < entry->count; i++) {
        const struct timeline_lap *lap = &entry->laps[i];
        /* A GPU launches a group's dispatches side by side, and a CPU one after another. */
        const int64_t floor_ns = device->is_cpu ? one_floor_ns * lap->member_count : one_floor_ns;
        const int64_t launch_ns = lap->flags & CAPTURE_LAP_END_STAMP ? floor_ns + stamp_ns : floor_ns;
        const int64_t work_ns = lap->duration_ns - launch_ns;
        const double idle = idle_lane_share(lap->members[0]->kernel, device->subgroup_size);
        if (work_ns >= floor_ns && idle == 0 && lap->duration_ns < LONG_KERNEL_NS)
            continue;

        const struct report_span span = ledger_span(entry, lap->start_ns, lap->duration_ns);
        const int64_t bare_ns = min_of(lap->start_ns + lap->duration_ns - hidden_until_ns, lap->duration_ns);
        if (work_ns < floor_ns)
            fine = ledger_lose(entry, REPORT_TINY_DISPATCHES, entry->rows[i], min_of(launch_ns, bare_ns), span);
        else if (!(lap->flags & TIMELINE_LAP_MIXED))
            fine = ledger_lose(entry, REPORT_INEFFICIENT_WORKGROUPS, entry->rows[i],
                               min_of((int64_t)(idle * (double)work_ns), bare_ns), span);
        if (lap->duration_ns >= LONG_KERNEL_NS * lap->member_count)
            fine &= evidence_add(&entry->evidence[REPORT_LONG_KERNEL], entry->rows[i], lap->duration_ns, span);
    }
    return fine;
}
