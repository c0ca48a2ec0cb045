#include "spirv/rewrite/refusal.h"

const char *spirv_refusal_text(enum spirv_refusal refusal) {
    static const char *const texts[SPIRV_REFUSAL_COUNT] = {
        [SPIRV_ACCEPTED] = "",
        [SPIRV_REFUSED_NO_MEMORY] = "memory ran out",
        [SPIRV_REFUSED_MALFORMED] = "its code is not well-formed SPIR-V",
        [SPIRV_REFUSED_VERSION] = "its SPIR-V version is not one of 1.0 to 1.6",
        [SPIRV_REFUSED_TOO_LARGE] = "it would pass SPIR-V's limit on ids, members or an instruction's length",
        [SPIRV_REFUSED_NO_ENTRY_POINT] = "its module has no compute entry point of that name",
        [SPIRV_REFUSED_ADDRESSING] = "its addressing or memory model is not one of Vulkan's",
        [SPIRV_REFUSED_BUILT_IN] = "it declares a workgroup built-in in a form that vklap cannot read",
        [SPIRV_REFUSED_PUSH_CONSTANTS] = "it uses its push constants in a way that vklap cannot follow",
        [SPIRV_REFUSED_NARROW_PUSH_CONSTANTS] = "its push constants leave no room, and hold 8- or 16-bit values",
        [SPIRV_REFUSED_NO_SUBGROUPS] = "it has barriers, and neither SPIR-V 1.3 nor VK_EXT_shader_subgroup_ballot",
        [SPIRV_REFUSED_NO_SUBGROUPS_TO_COUNT] =
            "counting needs the subgroup operations of Vulkan 1.1, or VK_EXT_shader_subgroup_ballot",
    };
    return texts[refusal];
}
