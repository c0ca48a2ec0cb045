#include "roofs/matrices.h"

#include <stdio.h>

#include "base/array.h"
#include "core/instance.h"
#include "roofs/matrix_kernel.h"
#include "roofs/offer.h"

enum {
    MOST_KINDS = 256, /* that a device lists */
    MOST_SIDE = 256,  /* so that a kernel stays within MATRIX_BUFFER_BYTES */
};

/* What is tried in each scope. A narrower sum is never slower, so the first that the device has is enough. */
static const struct matrix_use {
    enum capture_arithmetic arithmetic;
    uint32_t needs; /* enum offered */
    enum component_type operand, sums[2];
} matrix_uses[] = {
    {CAPTURE_ARITHMETIC_MATRIX, OFFERED_FP16, COMPONENT_FP16, {COMPONENT_FP16, COMPONENT_FP32}},
    {CAPTURE_ARITHMETIC_INT_MATRIX, OFFERED_INT8, COMPONENT_INT8, {COMPONENT_INT32, COMPONENT_INT32}},
};

static bool suits(const struct matrix_facts *facts, const struct matrix_shape *shape) {
    return facts->a == shape->operand && facts->b == shape->operand && facts->c == shape->sum &&
           facts->result == shape->sum && !facts->saturates && facts->scope == shape->scope && facts->m && facts->n &&
           facts->k;
}

/* Gives the shape the largest size that the device lists for its types. */
static bool size_for_subgroups(const struct device *device, struct matrix_shape *shape) {
    struct matrix_kind kinds[MOST_KINDS];
    uint32_t count = MOST_KINDS;
    for (size_t i = 0; i < MOST_KINDS; i++)
        kinds[i] = (struct matrix_kind){.base.sType = STRUCTURE_MATRIX_KIND};
    if (!device->instance->list_matrices || device->instance->list_matrices(device->physical, &count, kinds) < 0)
        return false;
    for (const struct matrix_kind *kind = kinds; kind < kinds + count; kind++) {
        const struct matrix_facts *facts = &kind->facts;
        if (suits(facts, shape) && facts->m <= MOST_SIDE && facts->n <= MOST_SIDE && facts->k <= MOST_SIDE &&
            facts->m * facts->n * facts->k > shape->m * shape->n * shape->k) {
            shape->m = facts->m;
            shape->n = facts->n;
            shape->k = facts->k;
        }
    }
    return shape->m;
}

static bool is_listed_for_workgroups(const struct device *device, const struct matrix_shape *shape) {
    struct flexible_matrix_kind kinds[MOST_KINDS];
    uint32_t count = MOST_KINDS;
    for (size_t i = 0; i < MOST_KINDS; i++)
        kinds[i] = (struct flexible_matrix_kind){.base.sType = STRUCTURE_FLEXIBLE_MATRIX_KIND};
    if (!device->instance->list_flexible_matrices ||
        device->instance->list_flexible_matrices(device->physical, &count, kinds) < 0)
        return false;
    for (const struct flexible_matrix_kind *kind = kinds; kind < kinds + count; kind++)
        if (suits(&kind->facts, shape) && kind->lanes == shape->lanes && shape->m % kind->facts.m == 0 &&
            shape->n % kind->facts.n == 0 && shape->k % kind->facts.k == 0)
            return true;
    return false;
}

static void try_shape(struct trials *trials, const struct matrix_shape *shape, uint64_t *roof_per_s) {
    const struct capture_device *record = &trials->rig->device->record;
    const bool is_by_subgroup = shape->scope == MATRIX_SCOPE_SUBGROUP;
    const uint32_t teams = is_by_subgroup ? shape->lanes / record->subgroup_size : 1;
    const uint32_t rounds = record->is_cpu ? 16 : is_by_subgroup ? 256 : 64;
    uint32_t words[MATRIX_KERNEL_WORDS];
    char name[64];
    snprintf(name, sizeof name, "%s matrices %ux%ux%u%s", shape->operand == COMPONENT_FP16 ? "fp16" : "int8", shape->m,
             shape->n, shape->k, shape->is_tiled ? ", tiled" : "");
    trials_use(trials,
               (struct rig_kernel){words, matrix_kernel_assemble(shape, words), 0,
                                   is_by_subgroup ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0});
    const double work = 2.0 * shape->m * shape->n * shape->k * MATRIX_PRODUCTS * teams * rounds;
    trial_raise(trials, &(struct roof_trial){.name = name, .rounds = rounds, .work = work}, roof_per_s);
}

static void try_subgroups(struct trials *trials, const struct matrix_use *use, uint64_t *roof_per_s) {
    const struct device *device = trials->rig->device;
    for (size_t i = 0; i < COUNT_OF(use->sums) && device->record.subgroup_size; i++) {
        struct matrix_shape shape = {
            .operand = use->operand, .sum = use->sums[i], .scope = MATRIX_SCOPE_SUBGROUP, .lanes = TRIAL_LANES};
        if (size_for_subgroups(device, &shape)) {
            try_shape(trials, &shape, roof_per_s);
            return;
        }
    }
}

/* A GPU may have faster units that only a whole workgroup can use, and its compiler may keep them for loaded tiles. */
static void try_workgroups(struct trials *trials, const struct matrix_use *use, uint32_t offered,
                           uint64_t *roof_per_s) {
    struct matrix_shape shape = {.m = 128,
                                 .n = 256,
                                 .k = use->operand == COMPONENT_FP16 ? 32 : 64,
                                 .operand = use->operand,
                                 .sum = use->sums[0],
                                 .scope = MATRIX_SCOPE_WORKGROUP,
                                 .lanes = 256};
    if (!is_listed_for_workgroups(trials->rig->device, &shape))
        return;
    try_shape(trials, &shape, roof_per_s);
    shape.is_tiled = true;
    if (offered & OFFERED_TENSORS)
        try_shape(trials, &shape, roof_per_s);
}

/* Zeros draw the least power, so the GPU's clock stays at its highest. */
static void clear_operands(struct trials *trials) {
    struct check_rig *rig = trials->rig;
    if (!trials_begin(trials))
        return;
    rig->device->vk.CmdFillBuffer(rig->commands, rig->buffer.handle, 0, MATRIX_BUFFER_BYTES, 0);
    trials_finish(trials);
}

void matrices_measure(struct trials *trials, uint32_t offered, uint64_t operations_per_s[CAPTURE_ARITHMETIC_COUNT]) {
    if (!(offered & OFFERED_MATRICES))
        return;
    clear_operands(trials);
    for (const struct matrix_use *use = matrix_uses; use < matrix_uses + COUNT_OF(matrix_uses); use++) {
        if (offered & use->needs)
            try_subgroups(trials, use, &operations_per_s[use->arithmetic]);
        if ((offered & use->needs) && (offered & OFFERED_WORKGROUP_MATRICES))
            try_workgroups(trials, use, offered, &operations_per_s[use->arithmetic]);
    }
}
