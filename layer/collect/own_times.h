/* Puts the times that kernels read for themselves on the host's clock. The self-check has shown that they are ticks of
 * the counter that stamps come from. */
#ifndef VKLAP_LAYER_COLLECT_OWN_TIMES_H
#define VKLAP_LAYER_COLLECT_OWN_TIMES_H

#include "submit/execution.h"

/* Fills in `execution->details`, if its works have any. Its stamps are host times by now, the first of them was
 * `first_ticks`, and no kernel can have started before `earliest_ns`. Makes it untimed, and returns false, if a
 * kernel's times are impossible or memory runs out. */
bool own_times_describe(struct execution *execution, const struct family *family, uint64_t first_ticks,
                        int64_t earliest_ns);

/* Cuts the first group off a lap whose kernels timed themselves, and returns it as a lap of its own: from its first
 * start to the next group's. */
struct capture_lap own_times_cut_group(struct capture_lap *rest);

#endif
