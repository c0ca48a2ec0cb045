#include "strip.h"

#include "gpu.h"
#include "spirv/count/study/opcodes.h"

enum {
    TYPE_VIEW = SPIRV_OP_TYPE_LAYOUT + 1,
    MATRIX_CAPABILITY = 6022,
    FIRST_TENSOR_CAPABILITY = 5430,
    LAST_TENSOR_CAPABILITY = 5439,
};

static bool is_stripped(struct spirv_instruction instruction, bool *stripped) {
    const uint32_t first = spirv_word(instruction, 1), opcode = instruction.opcode;
    if (opcode == SpvOpCapability)
        return first == MATRIX_CAPABILITY || (first >= FIRST_TENSOR_CAPABILITY && first <= LAST_TENSOR_CAPABILITY);
    if (opcode == SpvOpExtension)
        return strstr(spirv_string(instruction, 1), "cooperative") || strstr(spirv_string(instruction, 1), "tensor");
    if (opcode == SPIRV_OP_TYPE_MATRIX || opcode == SPIRV_OP_TYPE_LAYOUT || opcode == TYPE_VIEW ||
        (opcode == SpvOpTypePointer && stripped[instruction.words[3]]))
        return stripped[first] = true;
    if (opcode == SpvOpStore || opcode == SPIRV_OP_TENSOR_STORE)
        return stripped[instruction.words[2]];
    const bool has_type = count_result_position(opcode) == 2 || opcode > SPIRV_OP_LAYOUT_SET_CLAMP_VALUE;
    return has_type && stripped[first] && (stripped[instruction.words[2]] = true);
}

void strip_matrices(struct spirv_count_result *twin) {
    bool *stripped = calloc(twin->words[3], sizeof *stripped);
    if (!stripped)
        gpu_fail("out of memory");
    size_t kept = SPIRV_HEADER_WORDS;
    SPIRV_EACH (instruction, twin->words, SPIRV_HEADER_WORDS, twin->word_count) {
        if (is_stripped(instruction, stripped))
            continue;
        memmove(twin->words + kept, instruction.words, instruction.count * sizeof *twin->words);
        kept += instruction.count;
    }
    twin->word_count = kept;
    free(stripped);
}
