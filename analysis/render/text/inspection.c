/* Why kernels are slow: each one's verdict, and in detail its compiler's figures and its counts beside its code. */
#include <math.h>

#include "base/shell.h"
#include "base/units.h"
#include "render/code/code.h"
#include "render/text/text.h"

enum {
    VERDICT_INDENT = 4,
    HANG = 2, /* so that a verdict's three lines can be told apart where they fold */
    USUAL_CODE_ROWS = 120,
    USUAL_ASSEMBLY_LINES = 200,
};

static void write_verdict(struct screen *screen, const struct report *report, const struct report_row *row) {
    const struct code_verdict verdict = code_verdict(report, row, &screen->pool);
    const bool is_near = row->inspection->is_near_limit;
    screen->indent = VERDICT_INDENT + HANG;
    screen->folds_late = screen->options->columns > 0;
    screen_say(screen, is_near ? SCREEN_GREEN : SCREEN_BOLD, "%s", verdict.standing);
    screen_line(screen, VERDICT_INDENT);
    screen->hang = HANG;
    screen_say(screen, SCREEN_PLAIN, "%s", verdict.evidence);
    screen_line(screen, VERDICT_INDENT);
    screen->hang = HANG;
    screen_say(screen, verdict.has_fix ? SCREEN_YELLOW : SCREEN_PLAIN, "%s", verdict.advice);
    screen->folds_late = false;
}

void text_verdicts(struct screen *screen, const struct report *report, size_t top) {
    const struct report_row *first = NULL;
    size_t count = 0;
    ARRAY_EACH (row, code_judged_rows(report)) {
        if (!row->inspection || count++ >= top)
            continue;
        if (!first) {
            first = row;
            text_heading(screen, "Inside the kernels");
            if (report->counts.timed)
                screen_say(screen, SCREEN_DIM, "  %s of their time was inspected",
                           units_percent(report->inspected_share).text);
        }
        screen_line(screen, 2);
        screen_say(screen, SCREEN_CYAN, "%s", row->name);
        screen_say(screen, SCREEN_PLAIN, ": ");
        write_verdict(screen, report, row);
    }
    if (!first)
        return;
    screen_line(screen, 2);
    if (count > top)
        screen_say(screen, SCREEN_DIM, "And %zu more (--top all shows them). ", count - top);
    screen_say(screen, SCREEN_DIM, "For counts by line:");
    screen_command(screen, VERDICT_INDENT,
                   pool_format(&screen->pool, "vklap report %s --detail %s", shell_quote(report->folder).text,
                               shell_quote(first->kernel->base_name).text));
}

static void write_compiler(struct screen *screen, const struct report_compiler *compiler) {
    const struct capture_compiler *facts = &compiler->facts;
    const char *words = code_compiler_words(compiler, &screen->pool);
    if (*words)
        text_fact(screen, "compiler");
    screen_say(screen, SCREEN_PLAIN, "%s", words);
    if (facts->statistic_count)
        text_fact(screen, "driver says");
    for (uint32_t i = 0; i < facts->statistic_count; i++)
        screen_say(screen, SCREEN_PLAIN, "%s%s: %.10g", i ? "; " : "", facts->statistics[i].name,
                   facts->statistics[i].value);
}

static void write_counts(struct screen *screen, const struct report_inspection *inspection) {
    const struct report_tally *tally = &inspection->tally;
    text_fact(screen, "counted");
    screen_say(screen, SCREEN_PLAIN, "%s", units_counted(inspection->counted_calls, "call").text);
    if (!isnan(inspection->inspected_share))
        screen_say(screen, SCREEN_PLAIN, ", for %s of its time", units_percent(inspection->inspected_share).text);
    if (inspection->sampling_error > 0)
        screen_say(screen, SCREEN_PLAIN, "; sampling errs by about %s", units_percent(inspection->sampling_error).text);
    text_fact(screen, "a call");
    screen_say(screen, SCREEN_PLAIN, "%s flops, %s loaded, %s stored, %s atomics", units_amount(tally->flops).text,
               units_bytes(tally->loaded_bytes).text, units_bytes(tally->stored_bytes).text,
               units_amount(tally->atomics).text);
    if (inspection->footprint_bytes > 0)
        screen_say(screen, SCREEN_PLAIN, ", footprint %s", units_bytes(inspection->footprint_bytes).text);
    if (!isnan(inspection->lane_efficiency)) {
        text_fact(screen, "in use");
        screen_say(screen, SCREEN_PLAIN, "%s of lanes", units_percent(inspection->lane_efficiency).text);
        if (!isnan(inspection->access_efficiency))
            screen_say(screen, SCREEN_PLAIN, ", %s of sectors", units_percent(inspection->access_efficiency).text);
    }
    ARRAY_EACH (fault, &inspection->faults) {
        text_fact(screen, "fault");
        screen_say(screen, SCREEN_PLAIN, "%s", code_fault_words(fault, &screen->pool));
    }
}

static void add_cells(struct screen_table *table, const struct code_row *row, const struct report_tally *whole) {
    const char *cells[CODE_CELL_COUNT];
    code_cells(row->tally ? row->tally : &(struct report_tally){0}, whole, &table->screen->pool, cells);
    for (size_t i = 0; i < CODE_CELL_COUNT; i++)
        screen_cell(table, "%s", cells[i]);
    screen_cell(table, "%.0u", row->line);
    screen_cell(table, "%s", row->faults ? ">" : "");
    screen_cell(table, "%s%s", row->text, row->role == CODE_FILE ? ":" : "");
}

static void write_listing(struct screen *screen, const struct code_listing *listing, const struct report_tally *whole) {
    static const int spares[CODE_CELL_COUNT] = {
        [CODE_SHARED] = 1, [CODE_FLOPS] = 2,   [CODE_STORED] = 3,     [CODE_ATOMICS] = 4, [CODE_LOADED] = 5,
        [CODE_LANES] = 6,  [CODE_MEETING] = 7, [CODE_BANK_TURNS] = 8, [CODE_SECTORS] = 9};
    struct screen_column columns[CODE_CELL_COUNT + 3] = {[CODE_CELL_COUNT] = {"line", .style = SCREEN_DIM},
                                                         {"", .style = SCREEN_RED},
                                                         {"", .is_left = true, .folds = true}};
    for (size_t i = 0; i < CODE_CELL_COUNT; i++)
        columns[i] = (struct screen_column){code_cell_headings[i], .spare = spares[i], .style = SCREEN_CYAN};
    struct screen_table table = {.screen = screen, .columns = columns, .column_count = COUNT_OF(columns)};
    ARRAY_EACH (row, &listing->rows) {
        add_cells(&table, row, whole);
        if (row->faults)
            add_cells(&table,
                      &(struct code_row){
                          .text = pool_format(&screen->pool, "^ %s", code_fault_keys(row->faults, &screen->pool))},
                      whole);
    }
    text_heading(screen, listing->title);
    screen_table_write(&table);
}

static void write_assembly(struct screen *screen, const char *text) {
    static const struct screen_column column = {"", .is_left = true, .folds = true};
    struct screen_table table = {.screen = screen, .columns = &column, .column_count = 1};
    for (const char *line; (screen->options->verbose || table.cells.count < USUAL_ASSEMBLY_LINES) &&
                           !screen->pool.failed && (line = code_next_line(&text, &screen->pool));)
        screen_cell(&table, "%s", line);
    if (*text)
        screen_cell(&table, "(-v shows the rest)");
    text_heading(screen, "The driver's assembly");
    screen_table_write(&table);
}

void text_kernel_facts(struct screen *screen, const struct report *report, const struct report_row *row) {
    if (row->compiler)
        write_compiler(screen, row->compiler);
    if (!row->inspection)
        return;
    write_counts(screen, row->inspection);
    screen_blank_line(screen);
    screen_line(screen, 2);
    screen_say(screen, SCREEN_BOLD, "Verdict: ");
    write_verdict(screen, report, row);
}

void text_kernel_code(struct screen *screen, const struct render_input *input, const struct report_row *row) {
    const char *assembly = code_read_assembly(input->report, row, &screen->pool);
    if (row->inspection) {
        const struct code_view view =
            code_view(input, row, input->options.verbose ? SIZE_MAX : USUAL_CODE_ROWS, &screen->pool);
        bool is_short = false;
        for (size_t i = 0; i < view.listing_count; i++) {
            write_listing(screen, &view.listings[i], &row->inspection->tally);
            ARRAY_EACH (line, &view.listings[i].rows)
                is_short |= line->role == CODE_GAP;
        }
        screen_blank_line(screen);
        screen_line(screen, 2);
        screen_say(screen, SCREEN_DIM, "%s%s%s%s%s", code_cells_caption, is_short ? " -v shows every line." : "",
                   *view.remark ? " " : "", view.remark,
                   view.has_code ? " This report shows the program's shader code: mind where you share it." : "");
    }
    if (assembly)
        write_assembly(screen, assembly);
}
