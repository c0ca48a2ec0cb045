/* Proves the end stamps that stand in where launch stamps cannot. */
#ifndef VKLAP_LAYER_SELF_CHECK_END_TRIALS_H
#define VKLAP_LAYER_SELF_CHECK_END_TRIALS_H

#include "self_check/trial.h"

/* Tries end stamps in one placement, with a long kernel of `rounds`, beside each of the enum trait bits in `traits`. */
enum outcome end_trials_run(struct check_rig *rig, enum capture_placement placement, uint32_t rounds, uint32_t traits);

#endif
