/* The mock's own account of when each piece of work ran, which the script's `trace=1` asks for. */
#ifndef VKLAP_MOCK_TRACE_H
#define VKLAP_MOCK_TRACE_H

#include "rig.h"

/* Every dispatch in the trace is in the capture, and all times agree with it to within a tick.
 *
 * A lap lasts from the start of its first work to the end of its last, and then for its end stamp. Between kernels that
 * time themselves it lasts from start to next start, and each such kernel has its own start and running time.
 * `launch_ns` is what the script says. */
void expect_capture_matches_trace(const struct harness_run *run, int64_t launch_ns);

#endif
