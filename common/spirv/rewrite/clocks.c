/* The new entry point does this:
 *
 *     if (first invocation of one of the first workgroups) touch(slot);
 *     if (first invocation of the first workgroup) slot.start = clock();
 *     original();
 *     barrier();
 *     if (first invocation) atomicMax(slot.ends[workgroup % (1 << spread)], clock());
 *     barrier();
 *
 * The next kernel waits for the last end to reach memory. Each core's first access to the slot's page is slow, so the
 * touch makes it early, while the kernel has other things to wait for.
 *
 * The last barrier orders nothing. It keeps a workgroup's subgroups together until they all leave, without which
 * NVIDIA's GPUs launch short workgroups a third more slowly.
 *
 * Many kernels let some invocations return before a barrier of their own. Drivers allow that, and a barrier of ours
 * would then pair with theirs. So in a kernel where that could happen, one invocation of each subgroup reports, and
 * none waits. That takes more atomics and more instructions. */
#include "spirv/rewrite/clocks.h"

#include <assert.h>

#include "spirv/rewrite/barriers.h"
#include "spirv/rewrite/declare.h"
#include "spirv/rewrite/push.h"

static_assert((int)SPIRV_SLOT_ALIGNMENT == (int)SPIRV_PUSH_ALIGNMENT_BYTES, "the flags lie below the alignment");

enum {
    AXES = 3,
    TOUCHING_WORKGROUPS = 256, /* a power of two, and enough to reach each core of a large GPU */
};

struct clocks_pass {
    struct spirv_editor editor;
    struct spirv_entry entry;
    struct spirv_push push;
    const struct spirv_clocks_options *options;
    uint32_t boolean, u32, u64, uvec3; /* types */
};

static uint32_t constant(struct clocks_pass *pass, uint32_t value) {
    return spirv_declare_u32(&pass->editor, value);
}

static uint32_t u32_operation(struct clocks_pass *pass, uint32_t opcode, uint32_t left, uint32_t right) {
    return SPIRV_VALUE(&pass->editor, opcode, pass->u32, left, right);
}

static uint32_t is_equal(struct clocks_pass *pass, uint32_t left, uint32_t right) {
    return SPIRV_VALUE(&pass->editor, SpvOpIEqual, pass->boolean, left, right);
}

static uint32_t load_invocation(struct clocks_pass *pass) {
    return spirv_entry_load_built_in(&pass->entry, SpvBuiltInLocalInvocationIndex, pass->u32);
}

static uint32_t is_first_invocation(struct clocks_pass *pass) {
    uint32_t invocation = load_invocation(pass);
    return is_equal(pass, invocation, constant(pass, 0));
}

static void load_axes(struct clocks_pass *pass, uint32_t built_in, uint32_t axes[AXES]) {
    uint32_t vector = spirv_entry_load_built_in(&pass->entry, built_in, pass->uvec3);
    for (uint32_t axis = 0; axis < AXES; axis++)
        axes[axis] = SPIRV_VALUE(&pass->editor, SpvOpCompositeExtract, pass->u32, vector, axis);
}

static uint32_t combine_axes(struct clocks_pass *pass, uint32_t opcode, const uint32_t axes[AXES]) {
    return u32_operation(pass, opcode, u32_operation(pass, opcode, axes[0], axes[1]), axes[2]);
}

static uint32_t read_clock(struct clocks_pass *pass) {
    return SPIRV_VALUE(&pass->editor, SpvOpReadClockKHR, pass->u64, constant(pass, SpvScopeDevice));
}

static uint32_t pointer_to(struct clocks_pass *pass, uint32_t type, uint32_t address, uint32_t offset_bytes) {
    struct spirv_editor *editor = &pass->editor;
    uint32_t sum = SPIRV_VALUE(editor, SpvOpIAdd, pass->u64, address, spirv_declare_u64(editor, offset_bytes));
    uint32_t pointer_type = spirv_declare_pointer(editor, SpvStorageClassPhysicalStorageBuffer, type);
    return SPIRV_VALUE(editor, SpvOpConvertUToPtr, pointer_type, sum);
}

static uint32_t axis_pointer(struct clocks_pass *pass, uint32_t slot, uint32_t offset_bytes, uint32_t axis) {
    return pointer_to(pass, pass->u32, slot, offset_bytes + axis * (uint32_t)sizeof(uint32_t));
}

static uint32_t load_flags(struct clocks_pass *pass, uint32_t mask) {
    uint32_t flags = spirv_push_load_flags(&pass->push);
    return u32_operation(pass, SpvOpBitwiseAnd, flags, constant(pass, mask));
}

static void add_grid_store(struct clocks_pass *pass, uint32_t slot) {
    struct spirv_editor *editor = &pass->editor;
    uint32_t flag = load_flags(pass, SPIRV_SLOT_FLAG_GRID), grid[AXES];
    uint32_t merge = spirv_editor_if(editor, is_equal(pass, flag, constant(pass, SPIRV_SLOT_FLAG_GRID)));
    load_axes(pass, SpvBuiltInNumWorkgroups, grid);
    for (uint32_t axis = 0; axis < AXES; axis++)
        SPIRV_ADD(editor, SpvOpStore, axis_pointer(pass, slot, SPIRV_SLOT_GRID, axis), grid[axis],
                  SpvMemoryAccessAlignedMask, sizeof(uint32_t));
    spirv_editor_go_on(editor, merge);
}

/* The workgroup's id, such that the first is 0 on every axis. */
static void load_distance(struct clocks_pass *pass, uint32_t distance[AXES]) {
    load_axes(pass, SpvBuiltInWorkgroupId, distance);
    for (uint32_t axis = 0; pass->options->has_base && axis < AXES; axis++) {
        uint32_t pointer = axis_pointer(pass, spirv_push_load_address(&pass->push), SPIRV_SLOT_BASE, axis);
        uint32_t base =
            SPIRV_VALUE(&pass->editor, SpvOpLoad, pass->u32, pointer, SpvMemoryAccessAlignedMask, sizeof(uint32_t));
        distance[axis] = u32_operation(pass, SpvOpISub, distance[axis], base);
    }
}

static void add_atomic_max(struct clocks_pass *pass, uint32_t pointer, uint32_t value) {
    uint32_t scope = spirv_declare_dispatch_scope(&pass->editor), relaxed = constant(pass, SpvMemorySemanticsMaskNone);
    SPIRV_VALUE(&pass->editor, SpvOpAtomicUMax, pass->u64, pointer, scope, relaxed, value);
}

/* The touch is an atomic that no reading is below, since a compiler removes a load whose value is not used. */
static void add_start(struct clocks_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    uint32_t first = spirv_editor_if(editor, is_first_invocation(pass)), distance[AXES], zero = constant(pass, 0);
    load_distance(pass, distance);
    uint32_t along_x = distance[0];
    distance[0] = u32_operation(pass, SpvOpBitwiseAnd, along_x, constant(pass, ~(TOUCHING_WORKGROUPS - 1U)));
    uint32_t touched = spirv_editor_if(editor, is_equal(pass, combine_axes(pass, SpvOpBitwiseOr, distance), zero));
    uint32_t slot = spirv_push_load_address(&pass->push), end = pointer_to(pass, pass->u64, slot, SPIRV_SLOT_END);
    if (!pass->options->clock_wraps)
        add_atomic_max(pass, end, spirv_declare_u64(editor, 1));
    uint32_t started = spirv_editor_if(editor, is_equal(pass, along_x, zero)), now = read_clock(pass);
    SPIRV_ADD(editor, SpvOpStore, pointer_to(pass, pass->u64, slot, SPIRV_SLOT_START), now, SpvMemoryAccessAlignedMask,
              sizeof(uint64_t));
    add_grid_store(pass, slot);
    spirv_editor_go_on(editor, started);
    spirv_editor_go_on(editor, touched);
    spirv_editor_go_on(editor, first);
}

/* This is GLSL's barrier(). We have no memory to order, but lavapipe 22 deletes a barrier that orders none. */
static void add_barrier(struct clocks_pass *pass) {
    uint32_t workgroup = constant(pass, SpvScopeWorkgroup);
    uint32_t semantics = constant(pass, SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask);
    SPIRV_ADD(&pass->editor, SpvOpControlBarrier, workgroup, workgroup, semantics);
}

/* If a subgroup arrives in several parts, each part elects an invocation, so the last part is never missed. */
static uint32_t elect_in_subgroup(struct clocks_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    if (editor->version >= SPIRV_VERSION_SUBGROUPS) {
        spirv_declare_capability(editor, SpvCapabilityGroupNonUniform);
        return SPIRV_VALUE(editor, SpvOpGroupNonUniformElect, pass->boolean, constant(pass, SpvScopeSubgroup));
    }
    if (!pass->options->has_subgroup_ballot)
        spirv_editor_refuse(editor, SPIRV_REFUSED_NO_SUBGROUPS);
    spirv_declare_capability(editor, SpvCapabilitySubgroupBallotKHR);
    spirv_declare_extension(editor, "SPV_KHR_shader_ballot");
    uint32_t invocation = load_invocation(pass);
    return is_equal(pass, invocation, SPIRV_VALUE(editor, SpvOpSubgroupFirstInvocationKHR, pass->u32, invocation));
}

/* Neighbouring workgroups end at about the same time, so they take different addresses. */
static uint32_t end_pointer(struct clocks_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    uint32_t workgroup[AXES];
    load_axes(pass, SpvBuiltInWorkgroupId, workgroup);
    uint32_t sum = combine_axes(pass, SpvOpIAdd, workgroup), spread = load_flags(pass, SPIRV_SLOT_SPREAD_MASK);
    uint32_t which = SPIRV_VALUE(editor, SpvOpBitFieldUExtract, pass->u32, sum, constant(pass, 0), spread);
    uint32_t offset = u32_operation(pass, SpvOpIMul, which, constant(pass, SPIRV_SLOT_END_STRIDE));
    uint32_t wide_offset = SPIRV_VALUE(editor, SpvOpUConvert, pass->u64, offset);
    uint32_t address = SPIRV_VALUE(editor, SpvOpIAdd, pass->u64, spirv_push_load_address(&pass->push), wide_offset);
    return pointer_to(pass, pass->u64, address, SPIRV_SLOT_END);
}

/* The clock is read after the old end is, and the exchange fails if another invocation came between. So an end is only
 * ever replaced by a later reading. */
static void add_latest_store(struct clocks_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    uint32_t scope = spirv_declare_dispatch_scope(&pass->editor), relaxed = constant(pass, SpvMemorySemanticsMaskNone);
    uint32_t pointer = end_pointer(pass), loop = spirv_editor_new_id(editor), done = spirv_editor_new_id(editor);
    spirv_editor_go_on(editor, loop);
    uint32_t old = SPIRV_VALUE(editor, SpvOpAtomicLoad, pass->u64, pointer, scope, relaxed), now = read_clock(pass);
    uint32_t met =
        SPIRV_VALUE(editor, SpvOpAtomicCompareExchange, pass->u64, pointer, scope, relaxed, relaxed, now, old);
    uint32_t is_stored = is_equal(pass, met, old);
    SPIRV_ADD(editor, SpvOpLoopMerge, done, loop, SpvLoopControlMaskNone);
    SPIRV_ADD(editor, SpvOpBranchConditional, is_stored, done, loop);
    SPIRV_ADD(editor, SpvOpLabel, done);
}

static void add_end(struct clocks_pass *pass, bool by_subgroup) {
    if (!by_subgroup)
        add_barrier(pass);
    uint32_t merge = spirv_editor_if(&pass->editor, by_subgroup ? elect_in_subgroup(pass) : is_first_invocation(pass));
    if (pass->options->clock_wraps) {
        add_latest_store(pass);
    } else {
        uint32_t now = read_clock(pass);
        add_atomic_max(pass, end_pointer(pass), now);
    }
    spirv_editor_go_on(&pass->editor, merge);
    if (!by_subgroup)
        add_barrier(pass);
}

static void add_clocks(struct clocks_pass *pass, struct spirv_clocks_result *result) {
    struct spirv_editor *editor = &pass->editor;
    spirv_declare_device_addresses(editor);
    spirv_declare_capability(editor, SpvCapabilityInt64Atomics);
    spirv_declare_capability(editor, SpvCapabilityShaderClockKHR);
    spirv_declare_extension(editor, "SPV_KHR_shader_clock");
    pass->boolean = spirv_declare_bool(editor);
    pass->u32 = spirv_declare_uint(editor, 32);
    pass->u64 = spirv_declare_uint(editor, 64);
    pass->uvec3 = spirv_declare_uvec3(editor);
    spirv_push_add(&pass->push, &pass->entry, pass->options->push_offset_bytes, pass->options->push_limit_bytes);
    result->moved_push_bytes = pass->push.moved_bytes;
    result->ends_by_subgroup = spirv_may_skip_barriers(&pass->entry);

    spirv_entry_begin(&pass->entry);
    add_start(pass);
    spirv_entry_call_original(&pass->entry);
    add_end(pass, result->ends_by_subgroup);
    spirv_entry_end(&pass->entry);
}

enum spirv_refusal spirv_clocks_add(const uint32_t *words, size_t word_count,
                                    const struct spirv_clocks_options *options, struct spirv_clocks_result *result) {
    struct clocks_pass pass = {.options = options};
    if (spirv_editor_open(&pass.editor, words, word_count) &&
        spirv_entry_find(&pass.entry, &pass.editor, options->entry_point))
        add_clocks(&pass, result);
    spirv_entry_free(&pass.entry);
    enum spirv_refusal refusal = spirv_editor_finish(&pass.editor, &result->words, &result->word_count);
    if (refusal)
        *result = (struct spirv_clocks_result){0};
    return refusal;
}
