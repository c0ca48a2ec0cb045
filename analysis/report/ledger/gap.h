/* Why a device stood idle between two laps. docs/report.md gives the rules in words. */
#ifndef VKLAP_REPORT_LEDGER_GAP_H
#define VKLAP_REPORT_LEDGER_GAP_H

#include "timeline/timeline.h"

struct gap {
    int64_t start_ns, end_ns;
    int64_t release_ns;              /* when the host let the next work go: its submission, or a later signal */
    int64_t call_ns;                 /* how long it spent in that submission */
    int64_t error_ns;                /* of the clocks */
    int64_t compiling_ns;            /* how long the host was compiling between the gap's start and the release */
    const struct capture_task *wait; /* the host's latest wait for this device, or NULL */
    int64_t waited_by_ns;            /* a wait that ends later did not come before the release */
    bool wait_spins;                 /* so any pause between its polls was not of its own choosing */
};

/* They add up to the gap. */
struct gap_parts {
    int64_t slow_poll_ns, compile_ns, round_trip_ns, starved_ns, unexplained_ns;
    int64_t lost_core_ns; /* within the round trip */
    bool was_submitting;  /* the host was in the call that submits the next work before the gap began */
    bool followed_wait;   /* the host waited for the device before it released more */
};

/* What the latest waits say of how their thread polls. */
struct gap_spinner {
    const struct timeline_label *name;
    uint32_t thread;
    uint32_t credit; /* for so many waits that have too few polls to tell, it is taken to spin */
};

/* Whether the host only looked at the work a few times in a row, and came back to it after work of its own. */
bool gap_task_glances(const struct capture_task *task);

/* Whether a task that found its work done was spinning, so that it did not choose the pause before its last poll. */
bool gap_task_spins(struct gap_spinner *spinner, const struct timeline_task *task);

struct gap_parts gap_split(const struct gap *gap);

#endif
