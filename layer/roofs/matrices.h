/* The roofs of cooperative matrices. */
#ifndef VKLAP_LAYER_ROOFS_MATRICES_H
#define VKLAP_LAYER_ROOFS_MATRICES_H

#include "roofs/trial.h"

/* `offered` is of enum offered. */
void matrices_measure(struct trials *trials, uint32_t offered, uint64_t operations_per_s[CAPTURE_ARITHMETIC_COUNT]);

#endif
