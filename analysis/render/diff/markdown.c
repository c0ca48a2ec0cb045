/* A diff as Markdown, for a pull request. */
#include <ctype.h>

#include "render/diff/tables.h"
#include "render/diff/words.h"
#include "render/safe.h"

/* Any punctuation may be escaped in CommonMark. What cannot start markup, or a link or a mention, within a line is left
 * alone, so that the source stays readable. A word joiner keeps forges from making a link of the escaped text. */
static void write_markdown(FILE *out, const char *before, const char *bytes, const char *after) {
    const struct safe_text safe = safe_printable(bytes);
    fputs(before, out);
    for (const char *next = safe.text; *next; next++) {
        const bool is_inside_word =
            next > safe.text && isalnum((unsigned char)next[-1]) && isalnum((unsigned char)next[1]);
        if (*next == '<')
            fputs("&lt;", out);
        else
            fprintf(out, "%s%c", strchr("\\`*[]>|&~$!", *next) || (*next == '_' && !is_inside_word) ? "\\" : "", *next);
        if (*next == '@' || *next == '#' || (*next == ':' && next[1] != ' ') || strncmp(next, "ww.", 3) == 0)
            fputs("&#8288;", out);
    }
    fputs(after, out);
}

static void write_table(FILE *out, struct diff_table table) {
    enum {
        HEADINGS,
        RULES,
        FIRST_ROW
    };
    for (size_t line = 0; table.row_count && line < FIRST_ROW + table.row_count; line++) {
        fputs(line == HEADINGS ? "\n" : "", out);
        for (size_t i = 0; i < table.column_count; i++) {
            const struct screen_column *column = &table.columns[i];
            if (table.hidden_columns >> i & 1)
                continue;
            if (line == RULES)
                fputs(column->is_left ? "|---" : "|--:", out);
            else
                write_markdown(out, "| ",
                               line == HEADINGS ? column->heading : diff_table_row(&table, line - FIRST_ROW)[i], " ");
        }
        fputs("|\n", out);
    }
    if (*table.rest)
        write_markdown(out, "\n", table.rest, "\n");
}

bool render_diff_markdown(FILE *out, const struct diff *diff, const struct render_options *options) {
    struct screen screen = {.out = out, .options = options};
    struct pool *pool = &screen.pool;
    write_markdown(out, "**", verdict_sentence(pool, diff), "**\n\n");
    const struct whole_lines lines = whole_lines_make(pool, diff);
    ARRAY_EACH (line, &lines)
        write_markdown(out, "- ", line->text, "\n");
    write_markdown(out, lines.count ? "\n" : "", all_calls_sentence(pool, diff), "\n");
    write_table(out, kernel_table_make(pool, diff, options));
    write_table(out, figure_table_make(pool, diff, options));
    ARRAY_EACH (note, &diff->notes)
        write_markdown(out, "\n> **Warning:** ", note->text, "\n");
    write_markdown(out, "\nOld: ", side_phrase(pool, diff, DIFF_OLD), ".");
    write_markdown(out, " New: ", side_phrase(pool, diff, DIFF_NEW), ".\n");
    return screen_close(&screen);
}
