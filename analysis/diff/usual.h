/* The time of a usual call on each side, which owes nothing to the other side. */
#ifndef VKLAP_DIFF_USUAL_H
#define VKLAP_DIFF_USUAL_H

#include "diff/read/reading.h"

/* Of one row's cells, which it reorders. A side with no cell gets 0. False when memory runs out. */
bool diff_usual_calls(double call_ns[DIFF_SIDES], struct diff_cell *cells, size_t count);

#endif
