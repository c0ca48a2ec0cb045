#include "render/code/source.h"

#include "base/map.h"
#include "base/numbers.h"
#include "spirv/source_text.h"

/* A line under the file and number that the compiler gave it. */
struct numbered_line {
    uint64_t file_key;
    uint32_t line;
    size_t order;
    const char *text;
};

typedef ARRAY(struct numbered_line) numbered_lines;

/* After `#line 12 "name"`, the next line is line 12 of that file. The name may be missing. */
static bool follow_directive(const char *text, struct numbered_line *next) {
    text += strspn(text, " ");
    if (*text != '#')
        return false;
    text += 1 + strspn(text + 1, " ");
    if (strncmp(text, "line ", strlen("line ")) != 0)
        return false;
    char *end;
    const unsigned long line = strtoul(text + strlen("line "), &end, 10);
    if (end == text + strlen("line "))
        return false;
    next->line = (uint32_t)line;
    end += strspn(end, " ");
    if (*end == '"')
        next->file_key = map_key_bytes(0, end + 1, strcspn(end + 1, "\""));
    return true;
}

static int compare_lines(const void *left, const void *right) {
    const struct numbered_line *a = left, *b = right;
    if (a->file_key != b->file_key)
        return SMALLER_FIRST(a->file_key, b->file_key);
    return a->line != b->line ? SMALLER_FIRST(a->line, b->line) : SMALLER_FIRST(a->order, b->order);
}

/* Sorted. Directives can give several lines one number, and all of those stay. */
static numbered_lines number_lines(const uint32_t *words, size_t word_count, struct pool *pool) {
    numbered_lines lines = {0};
    spirv_source_list sources = spirv_sources_read(words, word_count, pool);
    ARRAY_EACH (source, &sources) {
        struct numbered_line next = {.file_key = map_key_text(0, source->file), .line = 1};
        for (const char *rest = source->text; (next.text = code_next_line(&rest, pool)) && !pool->failed;) {
            if (follow_directive(next.text, &next))
                continue;
            next.order = lines.count;
            pool->failed |= !ARRAY_PUSH(&lines, next);
            next.line++;
        }
    }
    ARRAY_FREE(&sources);
    ARRAY_SORT(&lines, compare_lines);
    return lines;
}

static size_t first_of_file(const numbered_lines *lines, uint64_t key) {
    size_t low = 0, high = lines->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (lines->items[middle].file_key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Merges one file's text with its counted lines, which start at `counted`. Returns where the next file's start. Counts
 * stand by the last of the lines that share a number, since what a directive renumbers is seldom the preamble. */
static const struct report_line *add_file(code_rows *rows, const numbered_lines *lines,
                                          const struct report_line *counted, const struct report_line *end,
                                          struct pool *pool) {
    const char *file = counted->file;
    const uint64_t key = map_key_text(0, file);
    code_add_row(rows, (struct code_row){.role = CODE_FILE, .text = file}, pool);
    for (size_t place = first_of_file(lines, key);;) {
        const struct numbered_line *text =
            place < lines->count && lines->items[place].file_key == key ? &lines->items[place] : NULL;
        const bool has_counts = counted < end && strcmp(counted->file, file) == 0;
        if (!text && !has_counts)
            return counted;
        struct code_row row = {.text = ""};
        const bool takes_text = text && (!has_counts || text->line <= counted->line);
        if (takes_text) {
            row = (struct code_row){.line = text->line, .text = text->text};
            place++;
        }
        const bool is_repeated = takes_text && place < lines->count && lines->items[place].file_key == key &&
                                 lines->items[place].line == row.line;
        if (has_counts && !is_repeated && (!text || counted->line <= text->line)) {
            row = (struct code_row){CODE_LINE, counted->line, counted->faults, row.text, &counted->tally};
            counted++;
        }
        code_add_row(rows, row, pool);
    }
}

bool code_add_source(code_rows *rows, const struct report_inspection *inspection, const uint32_t *words,
                     size_t word_count, struct pool *pool) {
    numbered_lines lines = number_lines(words, word_count, pool);
    const struct report_line *counted = inspection->lines.items, *end = counted + inspection->lines.count;
    while (counted < end)
        counted = add_file(rows, &lines, counted, end, pool);
    ARRAY_FREE(&lines);
    bool has_text = false;
    ARRAY_EACH (row, rows)
        has_text |= row->tally && *row->text;
    return has_text;
}
