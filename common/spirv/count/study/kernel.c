#include "spirv/count/study/kernel.h"

#include "spirv/workgroup.h"

bool count_is_known(const struct count_kernel *kernel, uint32_t id) {
    struct count_id *constant = count_id(kernel, id);
    const uint32_t opcode = count_definition(kernel, id).opcode;
    if (opcode < SpvOpConstantTrue || opcode > SpvOpSpecConstantOp)
        return false;
    if (!constant->is_evaluated)
        constant->is_known = spirv_constant_value(&kernel->editor->index, id, kernel->options->constants,
                                                  kernel->options->constant_count, &constant->link);
    constant->is_evaluated = true;
    return constant->is_known;
}

uint32_t count_constant(const struct count_kernel *kernel, uint32_t id) {
    const struct spirv_instruction definition = count_definition(kernel, id);
    if (definition.opcode == SpvOpConstant)
        return spirv_word(definition, 3);
    return count_is_known(kernel, id) ? count_id(kernel, id)->link : 0;
}

uint32_t count_next_parameter(const struct count_kernel *kernel, uint32_t previous) {
    const uint32_t opcode = count_definition(kernel, previous).opcode;
    const bool has_next = opcode == SpvOpFunction || opcode == SpvOpFunctionParameter;
    return has_next ? count_id(kernel, previous)->next_parameter : 0;
}

/* Returns the result, or 0. */
static uint32_t define(struct count_kernel *kernel, struct spirv_instruction instruction, uint32_t position) {
    const uint32_t result = position ? spirv_word(instruction, position) : 0;
    if (position == 0)
        return 0;
    if (result == 0 || result >= kernel->editor->input_bound || kernel->ids[result].offset) {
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
    SPIRV_EACH_GLOBAL (instruction, kernel->editor) {
        const uint32_t opcode = instruction.opcode, result = define(kernel, instruction, count_result_position(opcode));
        if (opcode == SpvOpExtInstImport && result)
            note_set(kernel, result, spirv_string(instruction, 2));
        if ((opcode == SpvOpDecorate && spirv_word(instruction, 2) == SpvDecorationVolatile) ||
            (opcode == SpvOpMemberDecorate && spirv_word(instruction, 3) == SpvDecorationVolatile))
            kernel->has_volatile = true;
        if (opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp && result)
            kernel->ids[result].is_constant = true;
    }
}

typedef ARRAY(uint32_t) id_list;

static void add_callback(struct count_kernel *kernel, id_list *callbacks, uint32_t function) {
    struct count_id *id = count_id(kernel, function);
    if (!id->is_callback)
        id->is_callback = count_allocated(kernel, ARRAY_PUSH(callbacks, function));
}

static void read_function(struct count_kernel *kernel, const struct spirv_function *function, id_list *callbacks) {
    uint32_t previous = function->id;
    SPIRV_EACH (instruction, kernel->editor->index.words, function->offset, function->end_offset) {
        const uint32_t position = count_result_position(instruction.opcode);
        const struct count_step step = {instruction, define(kernel, instruction, position), function->id,
                                        count_operands(instruction, position)};
        if (!count_allocated(kernel, ARRAY_PUSH(&kernel->steps, step)))
            return;
        if (instruction.opcode == SpvOpFunctionParameter)
            previous = count_id(kernel, previous)->next_parameter = step.result;
        if (instruction.opcode < SPIRV_FIRST_EXTENSION_OPCODE)
            continue;
        const struct spirv_word_range named = count_callbacks(instruction);
        for (uint32_t i = named.first; i < named.end; i++)
            add_callback(kernel, callbacks, instruction.words[i]);
    }
}

/* A callback may hold no subgroup operation, and runs as often as the driver likes. */
static void drop_callbacks(struct count_kernel *kernel, id_list *callbacks) {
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
    ARRAY_EACH (step, &kernel->steps)
        if (!count_id(kernel, step->function)->is_callback)
            kernel->steps.items[kept++] = *step;
    kernel->steps.count = kept;
}

static int compare_offsets(const void *left, const void *right) {
    const struct spirv_function *a = left, *b = right;
    return a->offset < b->offset ? -1 : a->offset > b->offset;
}

static void read_functions(struct count_kernel *kernel, const struct spirv_entry *entry) {
    const struct spirv_index *index = &kernel->editor->index;
    const size_t usual_instruction_words = 4;
    spirv_function_list functions = {0};
    id_list callbacks = {0};
    count_allocated(
        kernel, ARRAY_RESERVE(&kernel->steps, (index->word_count - index->functions_offset) / usual_instruction_words));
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
    *kernel = (struct count_kernel){editor, options, .ids = calloc(editor->input_bound, sizeof *kernel->ids)};
    if (!count_allocated(kernel, kernel->ids != NULL))
        return false;
    read_globals(kernel);
    read_functions(kernel, entry);
    return !editor->refusal;
}

void count_kernel_free(struct count_kernel *kernel) {
    free(kernel->ids);
    map_free(&kernel->members);
    ARRAY_FREE(&kernel->steps);
    ARRAY_FREE(&kernel->blocks);
}
