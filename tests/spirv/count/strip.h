/* Lets a driver with no tensors run the counting code of a twin that uses them. */
#ifndef VKLAP_TESTS_SPIRV_COUNT_STRIP_H
#define VKLAP_TESTS_SPIRV_COUNT_STRIP_H

#include "spirv/count/count.h"

/* Takes out every cooperative matrix, tensor layout and view, with all that uses them. The module has no names. */
void strip_matrices(struct spirv_count_result *twin);

#endif
