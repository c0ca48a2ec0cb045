/* Tells whether a barrier can safely be added at the end of a kernel. */
#ifndef VKLAP_SPIRV_REWRITE_BARRIERS_H
#define VKLAP_SPIRV_REWRITE_BARRIERS_H

#include "spirv/rewrite/entry.h"

/* False only if the entry point is sure to take every invocation through each of its workgroup barriers, if it has any,
 * whatever its specialisation. */
bool spirv_may_skip_barriers(const struct spirv_entry *entry);

#endif
