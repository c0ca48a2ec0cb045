#include "spirv/source_text.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "spirv/index.h"

#define GLSLANG_PREAMBLE "// OpModuleProcessed "
#define GLSLANG_PREAMBLE_END "\n#line 1\n"

enum {
    MAX_FILE_NAME_BYTES = 4096
};

struct source_reader {
    struct spirv_index index;
    struct pool *pool;
    spirv_source_list sources;
    struct map seen;
    uint32_t debug_set;
    const char *file; /* of the text that is being gathered */
    ARRAY(char) text;
    size_t room_bytes; /* a module may refer to one string any number of times */
};

static void end_source(struct source_reader *reader) {
    if (!reader->text.count)
        return;
    const uint64_t key = map_key_bytes(0, reader->file, strnlen(reader->file, MAX_FILE_NAME_BYTES));
    if (!map_find(&reader->seen, key, &(size_t){0})) {
        const char *text = pool_format(reader->pool, "%.*s", (int)reader->text.count, reader->text.items);
        const char *end = strstr(text, GLSLANG_PREAMBLE_END);
        if (end && strncmp(text, GLSLANG_PREAMBLE, strlen(GLSLANG_PREAMBLE)) == 0)
            text = end + strlen(GLSLANG_PREAMBLE_END);
        const struct spirv_source source = {pool_format(reader->pool, "%.*s", MAX_FILE_NAME_BYTES, reader->file), text};
        reader->pool->failed |= *text && !(map_put(&reader->seen, key, 0) && ARRAY_PUSH(&reader->sources, source));
    }
    reader->text.count = 0;
}

static void add_text(struct source_reader *reader, const char *text) {
    const size_t bytes = strnlen(text, reader->room_bytes);
    reader->room_bytes -= bytes;
    if (bytes && ARRAY_RESERVE(&reader->text, bytes)) {
        memcpy(reader->text.items + reader->text.count, text, bytes);
        reader->text.count += bytes;
    } else if (bytes) {
        reader->pool->failed = true;
    }
}

static void begin_source(struct source_reader *reader, uint32_t file, const char *text) {
    end_source(reader);
    reader->file = spirv_index_string(&reader->index, file);
    add_text(reader, text);
}

static void take(struct source_reader *reader, struct spirv_instruction instruction) {
    const bool is_debug = instruction.opcode == SpvOpExtInst && spirv_word(instruction, 3) == reader->debug_set;
    /* The older set for debug information has DebugSource under the same number. */
    if (instruction.opcode == SpvOpExtInstImport && strstr(spirv_string(instruction, 2), ".DebugInfo.1"))
        reader->debug_set = spirv_word(instruction, 1);
    else if (instruction.opcode == SpvOpSource)
        begin_source(reader, spirv_word(instruction, 3), spirv_string(instruction, 4));
    else if (instruction.opcode == SpvOpSourceContinued)
        add_text(reader, spirv_string(instruction, 1));
    else if (is_debug && spirv_word(instruction, 4) == NonSemanticShaderDebugInfo100DebugSource)
        begin_source(reader, spirv_word(instruction, 5),
                     spirv_index_string(&reader->index, spirv_word(instruction, 6)));
    else if (is_debug && spirv_word(instruction, 4) == NonSemanticShaderDebugInfo100DebugSourceContinued)
        add_text(reader, spirv_index_string(&reader->index, spirv_word(instruction, 5)));
}

spirv_source_list spirv_sources_read(const uint32_t *words, size_t word_count, struct pool *pool) {
    struct source_reader reader = {.pool = pool, .file = "", .room_bytes = 2 * word_count * sizeof *words};
    if (spirv_index_build(&reader.index, words, word_count))
        SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count)
            take(&reader, instruction);
    end_source(&reader);
    spirv_index_free(&reader.index);
    map_free(&reader.seen);
    ARRAY_FREE(&reader.text);
    return reader.sources;
}
