/* Finds out whether kernels can time themselves: whether the clock that they read is the counter that stamps come from,
 * in every part of the device and at every moment. */
#ifndef VKLAP_LAYER_SELF_CHECK_KERNEL_CLOCK_H
#define VKLAP_LAYER_SELF_CHECK_KERNEL_CLOCK_H

#include "self_check/rig.h"

/* Sets `*is_narrow` if kernels see only its low 32 bits. */
enum capture_kernel_clock kernel_clock_check(struct check_rig *rig, bool *is_narrow);

#endif
