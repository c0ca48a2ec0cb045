/* Measures what launches, stamps and copies cost. */
#ifndef VKLAP_LAYER_SELF_CHECK_COSTS_H
#define VKLAP_LAYER_SELF_CHECK_COSTS_H

#include "self_check/rig.h"

/* Fills in the figures of `check`, with end stamps in the given placement and a long kernel of `rounds`. */
void costs_measure(struct check_rig *rig, enum capture_placement ends, uint32_t rounds, struct capture_check *check);

#endif
