/* Compares the runs of an old and a new build. docs/diff.md has the method. */
#ifndef VKLAP_DIFF_DIFF_H
#define VKLAP_DIFF_DIFF_H

#include "diff/result.h"

/* Reads each run once. What `options` points to must outlive `diff`. On failure `error` is set, or is NULL if memory
 * ran out. Call diff_free() either way. */
bool diff_build(struct diff *diff, const struct diff_options *options);
void diff_free(struct diff *diff);

#endif
