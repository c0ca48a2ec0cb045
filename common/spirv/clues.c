#include "spirv/clues.h"

#include <string.h>

/* Other strings hold source text, printf formats and the names of types. */
static bool looks_like_path(const char *text) {
    const char *dot = strrchr(text, '.');
    return dot && dot != text && dot[1] >= 'a' && dot[1] <= 'z' && !strpbrk(text, "\n%;(<") &&
           strncmp(text, "type.", strlen("type.")) != 0;
}

const char *spirv_clue_source_file(const struct spirv_index *index) {
    const char *named = spirv_index_string(index, index->source_file);
    if (*named)
        return named;
    SPIRV_EACH_GLOBAL (string, index)
        if (string.opcode == SpvOpString && looks_like_path(spirv_string(string, 2)))
            return spirv_string(string, 2);
    return "";
}

const char *spirv_clue_plain_name(const char *name, size_t *bytes) {
    if (*name == '@')
        name++;
    else if (strncmp(name, "src.", strlen("src.")) == 0)
        name += strlen("src.");
    *bytes = strcspn(name, "(");
    return name;
}

static const char *telling_name(const struct spirv_index *index, uint32_t function) {
    const char *name = spirv_index_name(index, function);
    size_t bytes = 0;
    const char *plain = spirv_clue_plain_name(name, &bytes);
    bool is_main = bytes == strlen("main") && memcmp(plain, "main", bytes) == 0;
    return bytes == 0 || is_main || *plain == '_' ? "" : name;
}

static const char *largest_function_name(const struct spirv_index *index) {
    const char *best = "";
    size_t best_words = 0;
    struct spirv_instruction opening = {0};
    SPIRV_EACH_IN_FUNCTIONS (instruction, index) {
        if (instruction.opcode == SpvOpFunction)
            opening = instruction;
        if (instruction.opcode == SpvOpFunctionEnd && instruction.offset - opening.offset > best_words) {
            const char *name = telling_name(index, spirv_word(opening, 2));
            if (*name) {
                best = name;
                best_words = instruction.offset - opening.offset;
            }
        }
    }
    return best;
}

const char *spirv_clue_function(const struct spirv_index *index, uint32_t entry_function, bool *is_own) {
    const char *name = telling_name(index, entry_function);
    *is_own = *name;
    return *name || !index->has_names || index->entry_points.count > 1 ? name : largest_function_name(index);
}
