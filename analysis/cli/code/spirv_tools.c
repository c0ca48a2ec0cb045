#include "cli/code/spirv_tools.h"

#include <spirv-tools/libspirv.h>

#include "spirv/index.h"

enum {
    MAX_PARSES = 256, /* each finds one more instruction that the tools cannot read */
    MAX_SHOWN_OPERANDS = 16,
    MAX_NAME_BYTES = 1024,
    TYPE_WORD_BYTES = 16, /* what a type adds to the names of its parts */
    OPCODE_COLUMN = 15,   /* where the tools put it */
};

static spv_result_t count_words(void *offset, const spv_parsed_instruction_t *instruction) {
    *(size_t *)offset += instruction->num_words;
    return SPV_SUCCESS;
}

/* The first instruction that the tools cannot read. Its count is 0 if there is none, or if its length is impossible. */
static struct spirv_instruction first_unknown(const uint32_t *words, size_t word_count, bool *is_new_opcode) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = NULL;
    size_t offset = SPIRV_HEADER_WORDS;
    spvBinaryParse(context, &offset, words, word_count, NULL, count_words, &diagnostic);
    *is_new_opcode = diagnostic && strstr(diagnostic->error, "Invalid opcode");
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
    return spirv_instruction_at(words, word_count, offset);
}

bool spirv_tools_are_too_old(const uint32_t *words, size_t word_count) {
    const struct spirv_instruction unknown = first_unknown(words, word_count, &(bool){0});
    bool has_extension = false;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count)
        has_extension |= instruction.opcode == SpvOpExtension;
    return has_extension && (unknown.opcode == SpvOpCapability || unknown.opcode == SpvOpExecutionMode ||
                             unknown.opcode >= SPIRV_FIRST_EXTENSION_OPCODE);
}

/* Which layouts a device takes is not known here, so all are allowed. */
const char *spirv_tools_fault(const uint32_t *words, size_t word_count, struct pool *pool) {
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, true);
    spv_diagnostic diagnostic = NULL;
    const char *fault = NULL;
    if (spvValidateWithOptions(context, options, &(spv_const_binary_t){words, word_count}, &diagnostic) != SPV_SUCCESS)
        fault = diagnostic ? pool_format(pool, "%.*s", (int)strcspn(diagnostic->error, "\n"), diagnostic->error) : "";
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return fault;
}

/* The tools spell an id's name out at each use, and name a type after its parts. So a small module with a long name, or
 * with deeply nested types, could make text without end. */
static bool has_short_names(const uint32_t *words, size_t word_count) {
    struct map lengths = {0};
    bool are_short = true;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count) {
        const bool is_type = instruction.opcode >= SpvOpTypeVector && instruction.opcode <= SpvOpTypePointer &&
                             instruction.opcode != SpvOpTypeStruct;
        size_t bytes = is_type ? TYPE_WORD_BYTES : instruction.count * sizeof *words;
        for (uint32_t i = 2; is_type && i <= 3; i++) {
            size_t part_bytes = 0;
            map_find(&lengths, spirv_word(instruction, i), &part_bytes);
            bytes += part_bytes;
        }
        if (are_short && (is_type || instruction.opcode == SpvOpName))
            are_short = bytes <= MAX_NAME_BYTES && map_put(&lengths, spirv_word(instruction, 1), bytes);
    }
    map_free(&lengths);
    return are_short;
}

const char *spirv_tools_text(const uint32_t *words, size_t word_count, struct pool *pool) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_text text = NULL;
    const char *copy = NULL;
    const uint32_t names = has_short_names(words, word_count) ? SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES : 0;
    if (spvBinaryToText(context, words, word_count, SPV_BINARY_TO_TEXT_OPTION_INDENT | names, &text, NULL) ==
        SPV_SUCCESS)
        copy = pool_format(pool, "%.*s", (int)text->length, text->str);
    spvTextDestroy(text);
    spvContextDestroy(context);
    return copy;
}

/* Overwrites what the tools cannot read with OpNop, word by word, which leaves every offset as it was. */
static void blank_unknown(uint32_t *words, size_t word_count) {
    for (int parses = 0; parses < MAX_PARSES; parses++) {
        bool is_new_opcode;
        const struct spirv_instruction unknown = first_unknown(words, word_count, &is_new_opcode);
        if (!unknown.count)
            return;
        SPIRV_EACH (instruction, words, unknown.offset, is_new_opcode ? word_count : unknown.offset + unknown.count)
            for (uint32_t i = 0; instruction.opcode == unknown.opcode && i < instruction.count; i++)
                words[instruction.offset + i] = 1U << SpvWordCountShift | SpvOpNop;
    }
}

static const char *unknown_line(struct spirv_instruction instruction, struct pool *pool) {
    static const struct {
        uint32_t opcode;
        const char *name;
    } names[] = {
        {SPIRV_OP_MATRIX_LOAD, "OpCooperativeMatrixLoadKHR"},
        {SPIRV_OP_MATRIX_STORE, "OpCooperativeMatrixStoreKHR"},
        {SPIRV_OP_MATRIX_MUL_ADD, "OpCooperativeMatrixMulAddKHR"},
        {SPIRV_OP_MATRIX_LENGTH, "OpCooperativeMatrixLengthKHR"},
        {SPIRV_OP_TENSOR_LOAD, "OpCooperativeMatrixLoadTensorNV"},
        {SPIRV_OP_TENSOR_STORE, "OpCooperativeMatrixStoreTensorNV"},
    };
    char line[512];
    int used = sprintf(line, "%*sOp%u", OPCODE_COLUMN, "", instruction.opcode);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].opcode == instruction.opcode)
            used = sprintf(line, "%*s%s", OPCODE_COLUMN, "", names[i].name);
    for (uint32_t i = 1; i < instruction.count && i <= MAX_SHOWN_OPERANDS; i++)
        used += sprintf(line + used, " !%u", instruction.words[i]);
    return pool_format(pool, "%s%s", line, instruction.count > MAX_SHOWN_OPERANDS + 1 ? " ..." : "");
}

/* Steps over one instruction of the text. A string may hold line ends. */
static char *cut_line(char **rest) {
    char *line = *rest + strspn(*rest, "\n"), *end = line;
    for (bool is_quoted = false; *end && (is_quoted || *end != '\n'); end++) {
        is_quoted ^= *end == '"';
        end += *end == '\\' && end[1];
    }
    *rest = end + (*end != '\0');
    *end = '\0';
    return line;
}

const char **spirv_tools_disassemble(const uint32_t *words, size_t word_count, struct pool *pool) {
    uint32_t *known = pool_copy(pool, words, word_count * sizeof *words);
    const char **lines = pool_zeroed(pool, word_count, sizeof *lines);
    if (!known || !lines)
        return NULL;
    blank_unknown(known, word_count);
    char *rest = (char *)spirv_tools_text(known, word_count, pool);
    if (!rest || pool->failed)
        return NULL;
    while (*rest == ';')
        rest += strcspn(rest, "\n") + 1;
    SPIRV_EACH (instruction, known, SPIRV_HEADER_WORDS, word_count)
        lines[instruction.offset] = cut_line(&rest);
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count)
        if (known[instruction.offset] != words[instruction.offset])
            lines[instruction.offset] = unknown_line(instruction, pool);
    return lines;
}
