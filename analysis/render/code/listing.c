/* Lists a kernel's counts by resource, and beside its source, its loops or its disassembly. */
#include <math.h>

#include "base/numbers.h"
#include "base/units.h"
#include "render/code/source.h"
#include "spirv/index.h"

enum {
    CONTEXT_ROWS = 2, /* before and after a busy one */
};

const char *code_fault_keys(uint32_t faults, struct pool *pool) {
    const char *keys = "";
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        if (faults >> kind & 1)
            keys = pool_format(pool, "%s%s%s", keys, *keys ? ", " : "", report_kind_key(kind));
    return keys;
}

struct ranked_row {
    double weight;
    size_t place;
};

static int compare_ranked(const void *left, const void *right) {
    const struct ranked_row *a = left, *b = right;
    return a->weight != b->weight ? LARGER_FIRST(a->weight, b->weight) : SMALLER_FIRST(a->place, b->place);
}

/* Which rows stay: about `most_rows`, around those that have a fault, and then those that do the most. */
static bool *choose_rows(const code_rows *rows, size_t most_rows, struct pool *pool) {
    struct ranked_row *ranked = pool_zeroed(pool, rows->count, sizeof *ranked);
    bool *stays = pool_zeroed(pool, rows->count, sizeof *stays);
    if (!ranked || !stays)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const struct report_tally *tally = rows->items[i].tally;
        const double weight =
            tally ? tally->instructions + tally->sectors + tally->bank_turns + tally->atomic_turns : 0;
        stays[i] = rows->items[i].role == CODE_FILE;
        if (tally)
            ranked[count++] = (struct ranked_row){rows->items[i].faults ? INFINITY : fmax(weight, 0), i};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (size_t i = 0, kept = 0; i < count && kept < most_rows; i++) {
        const size_t first = ranked[i].place > CONTEXT_ROWS ? ranked[i].place - CONTEXT_ROWS : 0;
        for (size_t place = first; place < rows->count && place <= ranked[i].place + CONTEXT_ROWS; place++) {
            kept += !stays[place];
            stays[place] = true;
        }
    }
    return stays;
}

static void shorten(code_rows *rows, size_t most_rows, struct pool *pool) {
    const bool *stays = rows->count > most_rows ? choose_rows(rows, most_rows, pool) : NULL;
    if (!stays)
        return;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < rows->count; first = end) {
        for (end = first + 1; !stays[first] && end < rows->count && !stays[end];)
            end++;
        struct code_row row = rows->items[first];
        if (end - first > 1)
            row = (struct code_row){.role = CODE_GAP, .text = pool_format(pool, "(%zu more)", end - first)};
        rows->items[kept++] = row;
    }
    rows->count = kept;
}

/* Takes over the rows, and leaves the list empty. */
static void add_listing(struct code_view *view, const char *title, code_rows *rows, size_t most_rows,
                        struct pool *pool) {
    shorten(rows, most_rows, pool);
    struct code_row *items = rows->count ? pool_copy(pool, rows->items, rows->count * sizeof *items) : NULL;
    if (items)
        view->listings[view->listing_count++] = (struct code_listing){title, {items, rows->count}};
    ARRAY_FREE(rows);
}

static void add_resources(code_rows *rows, const struct report_inspection *inspection, struct pool *pool) {
    ARRAY_EACH (resource, &inspection->resources) {
        const char *text = resource->title;
        if (resource->footprint_bytes > 0)
            text = pool_format(pool, "%s, footprint %s", text, units_bytes(resource->footprint_bytes).text);
        const struct report_tally *tally = &resource->tally;
        if (tally->loaded_bytes + tally->stored_bytes + tally->shared_bytes + tally->atomics > 0)
            code_add_row(rows, (struct code_row){.text = text, .tally = tally}, pool);
    }
}

static void add_loops(code_rows *rows, const struct report_inspection *inspection, struct pool *pool) {
    ARRAY_EACH (loop, &inspection->loops) {
        const char *what =
            loop->resource < inspection->resources.count ? inspection->resources.items[loop->resource].title : "code";
        const char *text = loop->loop ? pool_format(pool, "loop %u, depth %u: %s", loop->loop, loop->depth, what)
                                      : pool_format(pool, "outside loops: %s", what);
        code_add_row(rows, (struct code_row){.faults = loop->faults, .text = text, .tally = &loop->tally}, pool);
    }
}

/* A site of code and a load can start at one instruction. */
static void add_site(struct code_row *row, const struct report_site *site, struct pool *pool) {
    struct report_tally *sum =
        row->tally ? pool_copy(pool, row->tally, sizeof *sum) : pool_zeroed(pool, 1, sizeof *sum);
    if (sum)
        report_add_tally(sum, &site->tally, 1);
    row->tally = sum;
    row->line = site->line;
    row->faults |= site->faults;
}

/* The functions, without what only marks source lines. Loops are numbered as the sites number them. */
static void add_disassembly(code_rows *rows, const struct report_inspection *inspection, const uint32_t *words,
                            size_t word_count, const char **lines, struct pool *pool) {
    size_t next_site = 0;
    uint32_t loop = 0;
    bool is_in_functions = false;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count) {
        is_in_functions |= instruction.opcode == SpvOpFunction;
        if (!is_in_functions || instruction.opcode == SpvOpLine || instruction.opcode == SpvOpNoLine)
            continue;
        struct code_row row = {.text = lines[instruction.offset]};
        if (instruction.opcode == SpvOpLoopMerge)
            row.text = pool_format(pool, "%s ; loop %u", row.text, ++loop);
        for (; next_site < inspection->sites.count && inspection->sites.items[next_site].offset <= instruction.offset;
             next_site++)
            add_site(&row, &inspection->sites.items[next_site], pool);
        code_add_row(rows, row, pool);
    }
}

struct code_view code_view(const struct render_input *input, const struct report_row *row, size_t most_rows,
                           struct pool *pool) {
    const struct report_inspection *inspection = row->inspection;
    struct code_view view = {0};
    code_rows rows = {0};
    size_t word_count = 0;
    const uint32_t *words = code_read_module(input->report, row->kernel, pool, &word_count, &view.remark);
    add_resources(&rows, inspection, pool);
    add_listing(&view, "By resource", &rows, most_rows, pool);
    view.has_code = inspection->lines.count && code_add_source(&rows, inspection, words, word_count, pool);
    add_listing(&view, view.has_code ? "Source" : "By source line", &rows, most_rows, pool);
    if (view.has_code) {
        view.remark = "";
        return view;
    }
    add_loops(&rows, inspection, pool);
    add_listing(&view, "By loop and binding", &rows, most_rows, pool);
    if (!words)
        return view;
    view.remark =
        "The module carries no source text. Compile it with glslang -g or dxc -Zi to see the counts beside it.";
    const char **lines = input->options.disassemble ? input->options.disassemble(words, word_count, pool) : NULL;
    if (lines)
        add_disassembly(&rows, inspection, words, word_count, lines, pool);
    add_listing(&view, "SPIR-V", &rows, most_rows, pool);
    view.has_code = lines;
    return view;
}
