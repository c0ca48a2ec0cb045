/* The stages that follow count_kernel_study(), in their order. kernel.h says what each finds. */
#ifndef VKLAP_SPIRV_COUNT_STUDY_STUDY_H
#define VKLAP_SPIRV_COUNT_STUDY_STUDY_H

#include "spirv/count/study/kernel.h"

void count_measure_types(struct count_kernel *kernel);
void count_find_blocks(struct count_kernel *kernel);
void count_number_values(struct count_kernel *kernel);
void count_find_needs(struct count_kernel *kernel);

/* A type where it lies in memory. A matrix takes its layout from the member that holds it. */
struct count_place {
    uint32_t type;
    uint32_t matrix_stride_bytes;
    bool is_row_major;
};

/* One part of a composite. For any but a structure's, `offset_bytes` and `leaf` are the index times a stride. */
struct count_part {
    struct count_place place;
    uint32_t offset_bytes, leaf;
};

/* Its type is 0 if there is no such part. */
struct count_part count_part_of(const struct count_kernel *kernel, struct count_place whole, uint32_t index);

/* Whether a cooperative matrix is shared by a workgroup, and not by a subgroup. */
static inline bool count_spans_workgroup(const struct count_kernel *kernel, struct spirv_instruction matrix_type) {
    return count_constant(kernel, spirv_word(matrix_type, 3)) == SpvScopeWorkgroup;
}

static inline uint32_t count_matrix_elements(const struct count_kernel *kernel, struct spirv_instruction matrix_type) {
    return count_constant(kernel, spirv_word(matrix_type, 4)) * count_constant(kernel, spirv_word(matrix_type, 5));
}

#endif
