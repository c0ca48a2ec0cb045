/* Makes the cells of a sampled run stand for all of it. */
#ifndef VKLAP_DIFF_READ_SCALING_H
#define VKLAP_DIFF_READ_SCALING_H

#include "diff/read/reading.h"

/* Gives the cells of each row the calls and the total that the report estimates for it. False when memory runs out. */
bool diff_scale_cells(struct diff_reading *reading);

#endif
