/* Tells whether the invocations of a workgroup ever wait for each other. */
#ifndef VKLAP_SPIRV_REWRITE_BARRIERS_H
#define VKLAP_SPIRV_REWRITE_BARRIERS_H

#include "spirv/rewrite/entry.h"

/* False only if the entry point is sure to reach no workgroup barrier, whatever its specialisation. */
bool spirv_may_have_barriers(const struct spirv_entry *entry);

#endif
