/* The new entry point does this:
 *
 *     note the grid; set up the sampling;
 *     original();
 *     flush(each counter);
 */
#include "spirv/count/counters.h"

#include "spirv/count/helpers.h"

enum {
    CPU_FLUSH_TURNS = 12,
    LEAN_FLUSH_TURNS = 32,
    MAX_VARIABLES = 65000, /* just within one of the specification's universal limits */
};

static uint32_t add_private(struct count_pass *pass, uint32_t type) {
    return spirv_entry_add_variable(&pass->entry, SpvStorageClassPrivate, type);
}

void count_declare(struct count_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    spirv_declare_device_addresses(editor);
    spirv_declare_capability(editor, SpvCapabilityInt64Atomics);
    if (pass->kernel.options->has_subgroups) {
        /* Versions up to 1.3 only add to those before them. */
        if (editor->version < SPIRV_VERSION_SUBGROUPS)
            editor->version = SPIRV_VERSION_SUBGROUPS;
        spirv_declare_capability(editor, SpvCapabilityGroupNonUniform);
        spirv_declare_capability(editor, SpvCapabilityGroupNonUniformBallot);
        spirv_declare_capability(editor, SpvCapabilityGroupNonUniformArithmetic);
    } else if (pass->kernel.options->has_subgroup_ballot) {
        spirv_declare_capability(editor, SpvCapabilitySubgroupBallotKHR);
        spirv_declare_extension(editor, "SPV_KHR_shader_ballot");
    } else {
        spirv_editor_refuse(editor, SPIRV_REFUSED_NO_SUBGROUPS_TO_COUNT);
    }
    pass->nothing = spirv_declare_type(editor, SpvOpTypeVoid, NULL, 0);
    pass->boolean = spirv_declare_bool(editor);
    pass->u32 = spirv_declare_uint(editor, 32);
    pass->u64 = spirv_declare_uint(editor, 64);
    pass->uvec3 = spirv_declare_uvec3(editor);
    pass->slot = add_private(pass, pass->u64);
    pass->seed = add_private(pass, pass->u32);
    pass->limit = add_private(pass, pass->u64);
    pass->is_first_workgroup = add_private(pass, pass->u32);
}

uint32_t count_add_counter(struct count_pass *pass) {
    if (pass->counters.count + pass->editor.index.variables.count > MAX_VARIABLES)
        spirv_editor_refuse(&pass->editor, SPIRV_REFUSED_TOO_LARGE);
    count_allocated(&pass->kernel, ARRAY_PUSH(&pass->counters, add_private(pass, pass->u64)));
    return pass->plan->counter_count++;
}

static uint32_t variable_of(const struct count_pass *pass, uint32_t counter) {
    return counter < pass->counters.count ? pass->counters.items[counter] : 0;
}

void count_add_to(struct count_pass *pass, uint32_t counter, uint32_t amount) {
    const uint32_t variable = variable_of(pass, counter), old = count_load(pass, pass->u64, variable);
    SPIRV_ADD(&pass->editor, SpvOpStore, variable, SPIRV_VALUE(&pass->editor, SpvOpIAdd, pass->u64, old, amount));
}

uint32_t count_visits(struct count_pass *pass, uint32_t counter) {
    return count_narrow(pass, count_load(pass, pass->u64, variable_of(pass, counter)));
}

static uint32_t is_zero(struct count_pass *pass, uint32_t value) {
    return count_test(pass, SpvOpIEqual, value, count_u32(pass, 0));
}

/* Returns the seed. Any workgroup may find the header empty, and all write the same there. */
static uint32_t add_start(struct count_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    const uint32_t grid = spirv_entry_load_built_in(&pass->entry, SpvBuiltInNumWorkgroups, pass->uvec3);
    const uint32_t workgroup = spirv_entry_load_built_in(&pass->entry, SpvBuiltInWorkgroupId, pass->uvec3);
    const uint32_t size = count_built_in(pass, SpvBuiltInSubgroupSize);
    uint32_t subgroups = count_u32(pass, count_usual_subgroups(pass->plan));
    uint32_t place = count_u32(pass, 0), lengths[3];
    for (uint32_t axis = 0; axis < COUNT_OF(lengths); axis++) {
        lengths[axis] = count_op(pass, SpvOpCompositeExtract, grid, axis);
        subgroups = count_op(pass, SpvOpIMul, subgroups, lengths[axis]);
        place = count_multiply_add(pass, place, lengths[axis], count_op(pass, SpvOpCompositeExtract, workgroup, axis));
    }
    const uint32_t invocation = count_built_in(pass, SpvBuiltInLocalInvocationIndex);
    const uint32_t seed =
        count_hash(pass, count_multiply_add(pass, place, count_u32(pass, pass->plan->workgroup_size), invocation));
    const uint32_t divisor = count_pick(pass, SpvOpUGreaterThan, subgroups, count_u32(pass, 1));
    const uint32_t share = count_widen(pass, count_op(pass, SpvOpUDiv, count_u32(pass, UINT32_MAX), divisor));
    const uint32_t sample_size = spirv_declare_u64(editor, pass->plan->sample_size), is_first = is_zero(pass, place);
    const uint32_t one = count_u32(pass, 1);
    SPIRV_ADD(editor, SpvOpStore, pass->slot, spirv_push_load_address(&pass->push));
    SPIRV_ADD(editor, SpvOpStore, pass->seed, seed);
    SPIRV_ADD(editor, SpvOpStore, pass->limit, SPIRV_VALUE(editor, SpvOpIMul, pass->u64, share, sample_size));
    SPIRV_ADD(editor, SpvOpStore, pass->is_first_workgroup, count_select(pass, is_first, one, count_u32(pass, 0)));

    const uint32_t size_offset = count_u32(pass, COUNT_SLOT_SUBGROUP_SIZE);
    const uint32_t empty = spirv_editor_if(
        editor, is_zero(pass, count_op(pass, SpvOpBitwiseOr, invocation, count_load_word(pass, size_offset))));
    for (uint32_t axis = 0; axis < COUNT_OF(lengths); axis++)
        count_store_word(pass, count_u32(pass, COUNT_SLOT_GRID + axis * COUNT_WORD_BYTES), lengths[axis]);
    count_store_word(pass, size_offset, size);
    spirv_editor_go_on(editor, empty);
    const uint32_t nothing_yet = spirv_declare_u64(editor, 0);
    ARRAY_EACH (counter, &pass->counters)
        SPIRV_ADD(editor, SpvOpStore, *counter, nothing_yet);
    return seed;
}

static void add_flushes(struct count_pass *pass, uint32_t seed) {
    const struct spirv_count_plan *plan = pass->plan;
    const uint32_t copy = count_op_with(pass, SpvOpUMod, seed, plan->copy_count);
    const uint32_t start = count_u32(pass, count_counters_offset(plan)), step = count_u32(pass, COUNT_COUNTER_BYTES);
    uint32_t offset = count_multiply_add(pass, copy, count_u32(pass, plan->counter_count * COUNT_COUNTER_BYTES), start);
    /* A CPU takes long to compile each flush, so there a loop has one serve several counters in turn. */
    const uint32_t cpu_turns = pass->is_lean ? LEAN_FLUSH_TURNS : CPU_FLUSH_TURNS;
    const uint32_t turns = pass->kernel.options->is_cpu && pass->counters.count >= CPU_FLUSH_TURNS ? cpu_turns : 1;
    struct count_loop loop = {0};
    if (turns > 1) {
        loop = count_loop_begin(pass, count_u32(pass, 0), count_u32(pass, turns));
        offset = count_multiply_add(pass, loop.index, step, offset);
    }
    for (size_t first = 0; first < pass->counters.count; first += turns) {
        uint32_t value = turns > 1 ? spirv_declare_u64(&pass->editor, 0) : 0;
        for (uint32_t turn = 0; turn < turns && first + turn < pass->counters.count; turn++) {
            const uint32_t own = count_load(pass, pass->u64, pass->counters.items[first + turn]);
            value = turns == 1
                        ? own
                        : SPIRV_VALUE(&pass->editor, SpvOpSelect, pass->u64,
                                      count_test(pass, SpvOpIEqual, loop.index, count_u32(pass, turn)), own, value);
        }
        const uint32_t low = count_narrow(pass, value);
        COUNT_CALL(pass, COUNT_HELPER_FLUSH, low, count_high_half(pass, value), offset);
        offset = count_op_with(pass, SpvOpIAdd, offset, turns * COUNT_COUNTER_BYTES);
    }
    if (turns > 1)
        count_loop_end(pass, &loop, count_u32(pass, 1));
}

/* The entry point comes last, since its declaration lists the built-ins that helpers use. */
void count_add_functions(struct count_pass *pass) {
    count_define_helpers(pass);
    spirv_entry_begin(&pass->entry);
    const uint32_t seed = add_start(pass);
    spirv_entry_call_original(&pass->entry);
    add_flushes(pass, seed);
    spirv_entry_end(&pass->entry);
}
