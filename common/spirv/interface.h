/* What one compute entry point asks of its pipeline and its device. Any words are safe to pass. */
#ifndef VKLAP_SPIRV_INTERFACE_H
#define VKLAP_SPIRV_INTERFACE_H

#include "base/array.h"
#include "capture/format/records.h"
#include "spirv/rewrite/refusal.h"

#define SPIRV_ANY_COUNT UINT32_MAX

struct spirv_descriptor {
    uint32_t set, binding;
    const char *kind;                 /* "a storage buffer" */
    uint64_t image_key;               /* equal for images of the same dimensions, format and type of texel; else 0 */
    uint32_t count;                   /* SPIRV_ANY_COUNT for an array with no length that we know */
    bool is_combined;                 /* an image with a sampler */
    uint32_t least_bytes, most_bytes; /* of a uniform buffer's block; the second may be UINT32_MAX */
};

struct spirv_interface {
    uint32_t version;
    ARRAY(uint32_t) capabilities;
    ARRAY(struct spirv_descriptor) descriptors; /* those that its code uses; aliases each have one */
    ARRAY(struct capture_constant) constants;   /* the specialisation constants, with no values */
    uint64_t push_end_bytes, shared_bytes;      /* at least; 0 if its code uses none */
    uint64_t push_first_byte;
};

/* Free the interface either way. */
enum spirv_refusal spirv_interface_read(struct spirv_interface *interface, const uint32_t *words, size_t word_count,
                                        const char *entry_point, const struct capture_constant *constants,
                                        uint32_t constant_count);
void spirv_interface_free(struct spirv_interface *interface);

#endif
