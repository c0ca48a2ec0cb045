#include "spirv/rewrite/calls.h"

#include "base/numbers.h"

static int compare_functions(const void *left, const void *right) {
    const struct spirv_function *a = left, *b = right;
    return SMALLER_FIRST(a->id, b->id);
}

static bool list_functions(const struct spirv_editor *editor, spirv_function_list *all) {
    struct spirv_function function = {0};
    SPIRV_EACH_IN_FUNCTIONS (instruction, &editor->index) {
        if (instruction.opcode == SpvOpFunction)
            function = (struct spirv_function){.id = spirv_word(instruction, 2), .offset = instruction.offset};
        if (instruction.opcode != SpvOpFunctionEnd || function.id == 0)
            continue;
        function.end_offset = instruction.offset;
        if (!ARRAY_PUSH(all, function))
            return false;
        function.id = 0;
    }
    ARRAY_SORT(all, compare_functions);
    return true;
}

/* False when memory runs out. */
static bool reach(spirv_function_list *all, uint32_t id, spirv_function_list *reached) {
    const struct spirv_function key = {.id = id};
    struct spirv_function *found =
        all->items ? bsearch(&key, all->items, all->count, sizeof key, compare_functions) : NULL;
    if (!found || found->is_reached)
        return true;
    found->is_reached = true;
    return ARRAY_PUSH(reached, *found);
}

static bool reach_from(const uint32_t *words, struct spirv_function caller, spirv_function_list *all,
                       spirv_function_list *reached) {
    SPIRV_EACH (instruction, words, caller.offset, caller.end_offset) {
        if (instruction.opcode == SpvOpFunctionCall && !reach(all, spirv_word(instruction, 3), reached))
            return false;
        for (uint32_t i = 1; instruction.opcode >= SPIRV_FIRST_EXTENSION_OPCODE && i < instruction.count; i++)
            if (!reach(all, instruction.words[i], reached))
                return false;
    }
    return true;
}

bool spirv_calls_find(struct spirv_editor *editor, uint32_t root, spirv_function_list *reached) {
    spirv_function_list all = {0};
    bool has_memory = list_functions(editor, &all) && reach(&all, root, reached);
    for (size_t i = 0; has_memory && i < reached->count; i++)
        has_memory = reach_from(editor->index.words, reached->items[i], &all, reached);
    ARRAY_FREE(&all);
    return spirv_editor_allocated(editor, has_memory) &&
           (reached->count > 0 || spirv_editor_refuse(editor, SPIRV_REFUSED_MALFORMED));
}
