/* The types of a module's specialisation constants and push constants. Private to this folder. */
#ifndef VKLAP_SPIRV_VALUE_TYPES_H
#define VKLAP_SPIRV_VALUE_TYPES_H

#include "base/map.h"
#include "capture/format/records.h"
#include "spirv/index.h"

/* Each type is an enum capture_type. */
struct spirv_value_types {
    struct map constants;                                     /* by the constant's id */
    char push[CAPTURE_MAX_PUSH_BYTES / sizeof(uint32_t) + 1]; /* a text, with one for each word */
};

/* `types` starts zeroed. False when memory runs out. Free `constants` either way. */
bool spirv_value_types_read(const struct spirv_index *index, struct spirv_value_types *types);

#endif
