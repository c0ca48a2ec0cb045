/* A diff in a terminal. markdown.c says the same. */
#include "render/text/text.h"
#include "render/diff/tables.h"
#include "render/diff/words.h"

static void write_table(struct screen *screen, struct diff_table table) {
    struct screen_table fitted = {.screen = screen, .columns = table.columns, .column_count = table.column_count};
    for (size_t i = 0; i < table.row_count * table.column_count; i++)
        screen_cell(&fitted, "%s", table.cells[i]);
    if (table.row_count)
        screen_blank_line(screen);
    screen_table_write(&fitted);
    screen_line(screen, 2);
    screen_say(screen, SCREEN_DIM, "%s", table.rest);
}

bool render_diff_text(FILE *out, const struct diff *diff, const struct render_options *options) {
    struct screen screen = {.out = out, .options = options};
    struct pool *pool = &screen.pool;
    for (int side = 0; side < DIFF_SIDES; side++) {
        screen_line(&screen, 0);
        screen_say(&screen, SCREEN_DIM, "%s: %s", side == DIFF_OLD ? "Old" : "New", side_phrase(pool, diff, side));
    }
    screen_blank_line(&screen);
    screen_say(&screen, diff->outcome == DIFF_REGRESSED ? SCREEN_RED : SCREEN_BOLD, "%s", verdict_sentence(pool, diff));
    const struct whole_lines lines = whole_lines_make(pool, diff);
    ARRAY_EACH (line, &lines) {
        screen_line(&screen, 2);
        screen_say(&screen, line->is_regression ? SCREEN_RED : SCREEN_PLAIN, "%s", line->text);
    }
    screen_blank_line(&screen);
    screen_say(&screen, SCREEN_PLAIN, "%s", all_calls_sentence(pool, diff));
    write_table(&screen, kernel_table_make(pool, diff, options));
    write_table(&screen, figure_table_make(pool, diff, options));
    if (diff->notes.count)
        screen_blank_line(&screen);
    ARRAY_EACH (note, &diff->notes)
        text_note(&screen, true, note->text);
    return screen_close(&screen);
}
