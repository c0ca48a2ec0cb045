/* Decides which of a recording's probes count in one execution. Every call needs the flight's lock. */
#ifndef VKLAP_LAYER_SUBMIT_COUNTING_H
#define VKLAP_LAYER_SUBMIT_COUNTING_H

#include "submit/execution.h"

/* Returns whether gates are to be turned for the execution. `can_turn` says that commands of ours may stand around it.
 */
bool counting_choose(struct execution *execution, bool can_turn, int64_t now_ns);

/* The gates were not turned after all. */
void counting_cancel(struct execution *execution);

#endif
