#include "spirv/count/study/kernel.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "base/numbers.h"
#include "spirv/workgroup.h"

bool count_is_known(const struct count_kernel *kernel, uint32_t id) {
    struct count_id *constant = count_id(kernel, id);
    if (!spirv_is_constant(count_definition(kernel, id).opcode))
        return false;
    if (!constant->is_evaluated)
        constant->is_known = spirv_constant_value(&kernel->editor->index, id, kernel->options->constants,
                                                  kernel->options->constant_count, &constant->value);
    constant->is_evaluated = true;
    return constant->is_known;
}

uint32_t count_constant(const struct count_kernel *kernel, uint32_t id) {
    const struct spirv_instruction definition = count_definition(kernel, id);
    if (definition.opcode == SpvOpConstant)
        return spirv_word(definition, 3);
    return count_is_known(kernel, id) ? count_id(kernel, id)->value : 0;
}

uint32_t count_next_parameter(const struct count_kernel *kernel, uint32_t previous) {
    const uint32_t opcode = count_definition(kernel, previous).opcode;
    const bool has_next = opcode == SpvOpFunction || opcode == SpvOpFunctionParameter;
    return has_next ? count_id(kernel, previous)->next_parameter : 0;
}

/* Returns the result, or 0. */
static inline uint32_t define(struct count_kernel *kernel, struct spirv_instruction instruction, uint32_t position) {
    if (position == 0)
        return 0;
    const uint32_t result = spirv_word(instruction, position);
    if (result == 0 || result >= kernel->id_count || kernel->ids[result].offset) {
        spirv_editor_refuse(kernel->editor, SPIRV_REFUSED_MALFORMED);
        return 0;
    }
    kernel->ids[result].offset = instruction.offset;
    kernel->ids[result].type = position == 2 ? instruction.words[1] : 0;
    return result;
}

static void note_set(struct count_kernel *kernel, uint32_t set, const char *name) {
    if (strcmp(name, "GLSL.std.450") == 0)
        kernel->glsl = set;
    if (strstr(name, "NonSemantic.Shader.DebugInfo.") == name)
        kernel->debug_info = set;
    kernel->ids[set].is_non_semantic = strstr(name, "NonSemantic.") == name;
}

static void read_globals(struct count_kernel *kernel) {
    SPIRV_EACH_GLOBAL (instruction, &kernel->editor->index) {
        const uint32_t opcode = instruction.opcode, result = define(kernel, instruction, count_result_position(opcode));
        if (opcode == SpvOpExtInstImport && result)
            note_set(kernel, result, spirv_string(instruction, 2));
        if ((opcode == SpvOpDecorate && spirv_word(instruction, 2) == SpvDecorationVolatile) ||
            (opcode == SpvOpMemberDecorate && spirv_word(instruction, 3) == SpvDecorationVolatile))
            kernel->has_volatile = true;
        if (spirv_is_constant(opcode) && result)
            kernel->ids[result].is_constant = true;
    }
}

/* The words that may be values which the instruction uses. Of a rare instruction, some may be literals. */
static struct spirv_word_range operands_of(struct spirv_instruction instruction, uint32_t result_position) {
    switch (instruction.opcode) {
    case SpvOpLine:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
    case SpvOpBranch:
    case SpvOpFunction:
        return (struct spirv_word_range){0};
    case SpvOpBranchConditional:
    case SpvOpSwitch:
        return spirv_words_within(instruction, 1, 2);
    case SpvOpStore:
    case SpvOpCopyMemory:
        return spirv_words_within(instruction, 1, 3);
    case SpvOpLoad:
    case SpvOpCompositeExtract:
    case SpvOpArrayLength:
        return spirv_words_within(instruction, 3, 4);
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle:
        return spirv_words_within(instruction, 3, 5);
    case SpvOpVariable:
        return spirv_words_within(instruction, 4, 5);
    case SpvOpExtInst:
        return spirv_words_within(instruction, 5, instruction.count);
    default:
        return spirv_words_within(instruction, result_position + 1, instruction.count);
    }
}

static bool is_pure(uint32_t opcode) {
    return (opcode >= SpvOpAccessChain && opcode <= SpvOpInBoundsPtrAccessChain) ||
           (opcode >= SpvOpVectorExtractDynamic && opcode <= SpvOpSampledImage) || opcode == SpvOpImage ||
           (opcode >= SpvOpConvertFToU && opcode <= SpvOpBitCount) || opcode == SpvOpCopyLogical ||
           opcode == SPIRV_OP_FMA || opcode == SPIRV_OP_BUFFER_POINTER || count_is_untyped_chain(opcode);
}

static enum count_effect effect_of(const struct count_kernel *kernel, struct spirv_instruction instruction,
                                   bool has_result) {
    const uint32_t opcode = instruction.opcode;
    if (!has_result)
        return opcode == SpvOpLine || opcode == SpvOpNoLine || opcode == SpvOpNop ? COUNT_REMARK : COUNT_ACTS;
    if (opcode == SpvOpExtInst) {
        const uint32_t set = spirv_word(instruction, 3), extended = spirv_word(instruction, 4);
        if (set == kernel->glsl) /* these two store through a pointer */
            return extended == GLSLstd450Modf || extended == GLSLstd450Frexp ? COUNT_ACTS : COUNT_PURE;
        return count_id(kernel, set)->is_non_semantic ? COUNT_REMARK : COUNT_ACTS;
    }
    if (is_pure(opcode))
        return COUNT_PURE;
    const bool only_reads =
        opcode < SPIRV_FIRST_EXTENSION_OPCODE
            ? opcode != SpvOpFunctionCall && !spirv_is_atomic(opcode)
            : opcode == SPIRV_OP_MATRIX_LOAD || opcode == SPIRV_OP_MATRIX_MUL_ADD || opcode == SPIRV_OP_TENSOR_LOAD;
    return only_reads ? COUNT_READS : COUNT_ACTS;
}

static void add_callback(struct count_kernel *kernel, spirv_word_list *callbacks, uint32_t function) {
    struct count_id *id = count_id(kernel, function);
    if (!id->is_callback)
        id->is_callback = count_allocated(kernel, ARRAY_PUSH(callbacks, function));
}

static void read_function(struct count_kernel *kernel, const struct spirv_function *function,
                          spirv_word_list *callbacks) {
    uint32_t previous = function->id;
    SPIRV_EACH (instruction, kernel->editor->index.words, function->offset, function->end_offset) {
        const uint32_t position = count_result_position(instruction.opcode);
        const uint32_t result = define(kernel, instruction, position);
        if (!count_allocated(kernel, ARRAY_RESERVE(&kernel->statements, 1)))
            return;
        kernel->statements.items[kernel->statements.count++] =
            (struct count_statement){instruction, result, function->id, operands_of(instruction, position),
                                     effect_of(kernel, instruction, result)};
        if (instruction.opcode == SpvOpFunctionParameter)
            previous = count_id(kernel, previous)->next_parameter = result;
        if (instruction.opcode < SPIRV_FIRST_EXTENSION_OPCODE)
            continue;
        const struct spirv_word_range named = count_callbacks(instruction);
        for (uint32_t i = named.first; i < named.end; i++)
            add_callback(kernel, callbacks, instruction.words[i]);
    }
}

/* A callback may hold no subgroup operation, and runs as often as the driver likes. */
static void drop_callbacks(struct count_kernel *kernel, spirv_word_list *callbacks) {
    const struct spirv_index *index = &kernel->editor->index;
    for (size_t i = 0; i < callbacks->count; i++) {
        const struct spirv_instruction function = count_definition(kernel, callbacks->items[i]);
        if (function.opcode != SpvOpFunction)
            continue;
        SPIRV_EACH (instruction, index->words, function.offset, index->word_count) {
            if (instruction.opcode == SpvOpFunctionEnd)
                break;
            if (instruction.opcode == SpvOpFunctionCall)
                add_callback(kernel, callbacks, spirv_word(instruction, 3));
        }
    }
    size_t kept = 0;
    ARRAY_EACH (statement, &kernel->statements)
        if (!count_id(kernel, statement->function)->is_callback)
            kernel->statements.items[kept++] = *statement;
    kernel->statements.count = kept;
}

static int compare_offsets(const void *left, const void *right) {
    const struct spirv_function *a = left, *b = right;
    return SMALLER_FIRST(a->offset, b->offset);
}

static void read_functions(struct count_kernel *kernel, const struct spirv_entry *entry) {
    const struct spirv_index *index = &kernel->editor->index;
    const size_t least_usual_words = 3;
    spirv_function_list functions = {0};
    spirv_word_list callbacks = {0};
    count_allocated(
        kernel, ARRAY_RESERVE(&kernel->statements, (index->word_count - index->functions_offset) / least_usual_words));
    ARRAY_EACH (function, &entry->functions)
        count_allocated(kernel, ARRAY_PUSH(&functions, *function));
    ARRAY_SORT(&functions, compare_offsets);
    ARRAY_EACH (function, &functions)
        read_function(kernel, function, &callbacks);
    if (callbacks.count > 0)
        drop_callbacks(kernel, &callbacks);
    ARRAY_FREE(&functions);
    ARRAY_FREE(&callbacks);
}

bool count_kernel_study(struct count_kernel *kernel, const struct spirv_entry *entry,
                        const struct spirv_count_options *options) {
    struct spirv_editor *editor = entry->editor;
    *kernel = (struct count_kernel){editor, options, editor->index.words, editor->input_bound,
                                    .ids = calloc(editor->input_bound, sizeof *kernel->ids)};
    if (!count_allocated(kernel, kernel->ids != NULL))
        return false;
    read_globals(kernel);
    read_functions(kernel, entry);
    return !editor->refusal;
}

void count_kernel_free(struct count_kernel *kernel) {
    free(kernel->ids);
    ARRAY_FREE(&kernel->members);
    ARRAY_FREE(&kernel->statements);
    ARRAY_FREE(&kernel->blocks);
}
