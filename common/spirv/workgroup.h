/* Works out constants that depend on specialisation. A workgroup size is kept as a formula, which outlasts the words.
 */
#ifndef VKLAP_SPIRV_WORKGROUP_H
#define VKLAP_SPIRV_WORKGROUP_H

#include "capture/format/records.h"
#include "spirv/index.h"

/* One step of a stack machine: SpvOpConstant, SpvOpSpecConstant, or an operation on the values before it. */
struct spirv_step {
    uint64_t value;
    uint32_t spec_id;
    uint16_t opcode;
    uint8_t bits, operand_count;
};

/* It leaves three values, x first. It is empty when the size cannot be known. */
typedef ARRAY(struct spirv_step) spirv_formula;

/* False when memory runs out. */
bool spirv_workgroup_compile(const struct spirv_index *index, uint32_t function, spirv_formula *formula);

/* Gives zeros when the size is unknown. */
void spirv_workgroup_evaluate(const spirv_formula *formula, const struct capture_constant *constants,
                              uint32_t constant_count, uint32_t size[3]);

/* Specialises an integer or boolean constant. False, with `value` left alone, when it is unknown or over 32 bits. */
bool spirv_constant_value(const struct spirv_index *index, uint32_t id, const struct capture_constant *constants,
                          uint32_t constant_count, uint32_t *value);

#endif
