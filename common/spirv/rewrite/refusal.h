/* Why a module was not rewritten. */
#ifndef VKLAP_SPIRV_REWRITE_REFUSAL_H
#define VKLAP_SPIRV_REWRITE_REFUSAL_H

enum spirv_refusal {
    SPIRV_ACCEPTED,
    SPIRV_REFUSED_NO_MEMORY,
    SPIRV_REFUSED_MALFORMED,
    SPIRV_REFUSED_VERSION,
    SPIRV_REFUSED_TOO_LARGE,
    SPIRV_REFUSED_NO_ENTRY_POINT,
    SPIRV_REFUSED_ADDRESSING,
    SPIRV_REFUSED_BUILT_IN,
    SPIRV_REFUSED_PUSH_CONSTANTS,
    SPIRV_REFUSED_NARROW_PUSH_CONSTANTS,
    SPIRV_REFUSED_NO_SUBGROUPS,
    SPIRV_REFUSED_NO_SUBGROUPS_TO_COUNT,
    SPIRV_REFUSAL_COUNT
};

/* Completes the sentence "The kernel was not rewritten, because ...". The text is static. */
const char *spirv_refusal_text(enum spirv_refusal refusal);

#endif
