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
};

/* They add up to the gap. */
struct gap_parts {
    int64_t slow_poll_ns, compile_ns, round_trip_ns, starved_ns, unexplained_ns;
    bool followed_wait; /* the host waited for the device before it released more */
};

struct gap_parts gap_split(const struct gap *gap);

#endif
