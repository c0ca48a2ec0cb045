/* Assertions about kernels that read the clock themselves. */
#ifndef VKLAP_SUPPORT_INSIDE_H
#define VKLAP_SUPPORT_INSIDE_H

#include "harness.h"

/* Whether the run is in inside mode, on a device whose kernels can read a good clock. */
bool is_timed_inside(const struct captured *captured);
bool work_ran_inside(const struct captured_work *work);

/* In such a run, every dispatch that had workgroups to run has times of its own, but for generated ones and those of
 * the kernel `stamped`, which may be NULL. Those say why not. A conditional dispatch may have none. */
void expect_timed_inside(const struct captured *captured, const char *stamped);

#endif
