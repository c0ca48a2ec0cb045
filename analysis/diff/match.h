/* Finds the kernels of one run among those of earlier runs, also after their shaders were rebuilt. */
#ifndef VKLAP_DIFF_MATCH_H
#define VKLAP_DIFF_MATCH_H

#include "diff/read/subject.h"

#define DIFF_UNMATCHED UINT32_MAX

/* Sets `partners[i]` to the place in `known` of subject i of `fresh`, or to DIFF_UNMATCHED. No place is given twice.
 * False when memory runs out. */
bool diff_match(const diff_subjects *known, const diff_subjects *fresh, uint32_t *partners);

#endif
