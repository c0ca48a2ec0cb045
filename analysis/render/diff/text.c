/* A diff for people: in a terminal, or as Markdown for a pull request. Both say the same. */
#include <ctype.h>
#include <math.h>

#include "base/numbers.h"
#include "base/units.h"
#include "render/diff/figures.h"
#include "render/diff/whole.h"
#include "render/safe.h"
#include "render/screen.h"

enum {
    USUAL_UNCHANGED_ROWS = 12,
};

#define OTHER_MIX 0.1

enum column {
    NAME,
    OLD_CALL,
    NEW_CALL,
    OLD_RUNNING,
    NEW_RUNNING,
    CHANGE,
    NOISE,
    CALLS,
    BY_SPEED,
    BY_COUNT,
    VERDICT,
    REMARK,
    COLUMN_COUNT,
};

static const struct screen_column columns[COLUMN_COUNT] = {
    [NAME] = {"kernel", .is_left = true, .style = SCREEN_CYAN},
    [OLD_CALL] = {"old call", .spare = 6},
    [NEW_CALL] = {"new call", .spare = 6},
    [OLD_RUNNING] = {"old running", .spare = 7},
    [NEW_RUNNING] = {"new running", .spare = 7},
    [CHANGE] = {"change", .style = SCREEN_BOLD},
    [NOISE] = {"noise", .spare = 4, .style = SCREEN_DIM},
    [CALLS] = {"calls", .spare = 5},
    [BY_SPEED] = {"by speed", .spare = 2},
    [BY_COUNT] = {"by count", .spare = 2},
    [VERDICT] = {"verdict", .is_left = true},
    [REMARK] = {"remark", .is_left = true, .spare = 1, .style = SCREEN_DIM},
};

static const char *signed_duration(struct pool *pool, double ns) {
    return pool_format(pool, "%s%s", ns > 0 ? "+" : "", units_duration(llround(ns)).text);
}

static bool calls_differ(const struct diff_row *row) {
    return llround(row->calls[DIFF_OLD]) != llround(row->calls[DIFF_NEW]);
}

/* The two usual calls tell another story than like calls do. */
static bool has_other_mix(const struct diff_row *row) {
    const double *call_ns = row->estimate.call_ns, *like_ns = row->estimate.like_ns;
    return fabs(log(call_ns[DIFF_NEW] * like_ns[DIFF_OLD] / (call_ns[DIFF_OLD] * like_ns[DIFF_NEW]))) > OTHER_MIX;
}

static const char *remark_on(struct pool *pool, const struct diff_row *row) {
    const char *remark = "";
    if (row->estimate.few_calls)
        remark = "few calls";
    else if (diff_row_is_compared(row) && row->estimate.basis == DIFF_ANY_SHAPE)
        remark = "other shapes";
    else if (diff_row_is_compared(row) && row->estimate.basis == DIFF_SAME_GRID)
        remark = "other inputs";
    else if (diff_row_is_compared(row) && has_other_mix(row))
        remark = "other mix";
    const char *how = row->replaced[DIFF_OLD] || row->replaced[DIFF_NEW] ? "replaced" : "rebuilt";
    return row->rebuilt ? pool_format(pool, "%s%s%s", how, *remark ? ", " : "", remark) : remark;
}

static void fill_cells(struct pool *pool, const struct diff_row *row, const char *cells[COLUMN_COUNT]) {
    for (int i = 0; i < COLUMN_COUNT; i++)
        cells[i] = "";
    cells[NAME] = row->name;
    cells[VERDICT] = row->regression ? "REGRESSION" : verdict_words(row->verdict);
    cells[REMARK] = remark_on(pool, row);
    cells[CALLS] = pool_text(pool, units_count(llround(row->calls[DIFF_NEW])).text);
    if (calls_differ(row))
        cells[CALLS] = pool_format(pool, "%s to %s", units_count(llround(row->calls[DIFF_OLD])).text, cells[CALLS]);
    const double count_ns =
        diff_row_is_compared(row) ? row->count_ns + row->work_ns : row->total_ns[DIFF_NEW] - row->total_ns[DIFF_OLD];
    if (count_ns != 0 && !row->lacks_time)
        cells[BY_COUNT] = signed_duration(pool, count_ns);
    for (int side = 0; side < DIFF_SIDES; side++) {
        if (row->own_calls[side] > 0)
            cells[OLD_CALL + side] = pool_text(pool, units_duration(llround(row->estimate.call_ns[side])).text);
        if (row->running_ns[side] > 0)
            cells[OLD_RUNNING + side] = pool_text(pool, units_duration(llround(row->running_ns[side])).text);
    }
    if (!diff_row_is_compared(row))
        return;
    cells[CHANGE] = signed_percent(pool, row->change);
    cells[NOISE] = row->estimate.noise < 10 ? pool_text(pool, units_percent(row->estimate.noise).text) : "any";
    if (row->verdict == DIFF_SLOWER || row->verdict == DIFF_FASTER)
        cells[BY_SPEED] = signed_duration(pool, row->speed_ns);
}

struct diff_table {
    const char *(*rows)[COLUMN_COUNT];
    size_t row_count;
    const char *rest; /* a sentence on the rows that are left out, or "" */
};

/* Every row in which something changed, and the largest of the others. */
static struct diff_table make_table(struct pool *pool, const struct diff *diff, const struct render_options *options) {
    struct diff_table table = {.rows = pool_zeroed(pool, diff->rows.count, sizeof *table.rows), .rest = ""};
    size_t unchanged_count = 0;
    ARRAY_EACH (row, &diff->rows) {
        const bool changed = row->verdict < DIFF_WITHIN_NOISE || row->undecided || calls_differ(row);
        if (table.rows && (changed || options->verbose || ++unchanged_count <= USUAL_UNCHANGED_ROWS))
            fill_cells(pool, row, table.rows[table.row_count++]);
    }
    const size_t rest_count = diff->rows.count - table.row_count;
    if (rest_count)
        table.rest = pool_format(pool, "No change in %s more row%s: --verbose shows all.", units_count(rest_count).text,
                                 units_plural(rest_count));
    return table;
}

static const char *side_phrase(struct pool *pool, const struct diff *diff, enum diff_side side) {
    const size_t others = diff->options.run_count[side] - 1;
    const char *path = diff->options.paths[side][0];
    return others ? pool_format(pool, "%s and %zu more run%s", path, others, units_plural(others)) : path;
}

static const char *total_sentence(struct pool *pool, const struct diff *diff) {
    const double old_ns = diff->total_ns[DIFF_OLD], new_ns = diff->total_ns[DIFF_NEW];
    if (old_ns + new_ns == 0)
        return "No call has a time.";
    const double explained_ns = diff->speed_ns + diff->count_ns + diff->work_ns + diff->added_ns - diff->removed_ns;
    const struct {
        double ns;
        const char *cause;
    } parts[] = {
        {diff->speed_ns, diff->speed_ns > 0 ? "slower calls" : "faster calls"},
        {diff->count_ns, diff->count_ns > 0 ? "more calls" : "fewer calls"},
        {diff->work_ns, diff->work_ns > 0 ? "more work in a call" : "less work in a call"},
        {diff->added_ns, "added work"},
        {-diff->removed_ns, "removed work"},
        {new_ns - old_ns - explained_ns, "noise, outliers and shapes"},
    };
    const char *text =
        pool_format(pool, "All calls in a run: %s to %s (%s)", units_duration(llround(old_ns)).text,
                    units_duration(llround(new_ns)).text, signed_percent(pool, share_of(new_ns - old_ns, old_ns)));
    for (size_t i = 0, shown = 0; i < COUNT_OF(parts); i++)
        if (fabs(parts[i].ns) >= 1)
            text = pool_format(pool, "%s%s %s from %s", text, shown++ ? "," : ":", signed_duration(pool, parts[i].ns),
                               parts[i].cause);
    return pool_format(pool, "%s.", text);
}

static void write_figures(struct screen *screen, const struct diff *diff) {
    const struct figure_table table = figure_table_make(&screen->pool, diff, screen->options);
    struct screen_table fitted = {.screen = screen, .columns = figure_columns, .column_count = FIGURE_COLUMN_COUNT};
    for (size_t row = 0; row < table.row_count; row++)
        for (int i = 0; i < FIGURE_COLUMN_COUNT; i++)
            screen_cell(&fitted, "%s", table.rows[row][i]);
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
    screen_say(&screen, SCREEN_PLAIN, "%s", total_sentence(pool, diff));
    screen_blank_line(&screen);

    const struct diff_table table = make_table(pool, diff, options);
    struct screen_table fitted = {.screen = &screen, .columns = columns, .column_count = COLUMN_COUNT};
    for (size_t row = 0; row < table.row_count; row++)
        for (int i = 0; i < COLUMN_COUNT; i++)
            screen_cell(&fitted, "%s", table.rows[row][i]);
    screen_table_write(&fitted);
    screen_line(&screen, 2);
    screen_say(&screen, SCREEN_DIM, "%s", table.rest);
    write_figures(&screen, diff);

    if (diff->notes.count)
        screen_blank_line(&screen);
    ARRAY_EACH (note, &diff->notes) {
        screen_line(&screen, 0);
        screen_say(&screen, SCREEN_YELLOW, "Warning:");
        screen.indent = 2;
        screen_say(&screen, SCREEN_PLAIN, " %s", note->text);
    }
    return screen_close(&screen);
}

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

static void write_markdown_figures(FILE *out, const struct figure_table *table) {
    if (table->row_count)
        fputs("\n| kernel | in a call | old | new | change |\n|---|---|--:|--:|--:|\n", out);
    for (size_t row = 0; row < table->row_count; row++)
        for (int i = 0; i < FIGURE_COLUMN_COUNT; i++)
            write_markdown(out, "| ", table->rows[row][i], i + 1 < FIGURE_COLUMN_COUNT ? " " : " |\n");
    if (*table->rest)
        write_markdown(out, "\n", table->rest, "\n");
}

bool render_diff_markdown(FILE *out, const struct diff *diff, const struct render_options *options) {
    struct screen screen = {.out = out, .options = options};
    struct pool *pool = &screen.pool;
    write_markdown(out, "**", verdict_sentence(pool, diff), "**\n\n");
    const struct whole_lines lines = whole_lines_make(pool, diff);
    ARRAY_EACH (line, &lines)
        write_markdown(out, "- ", line->text, "\n");
    write_markdown(out, lines.count ? "\n" : "", total_sentence(pool, diff), "\n\n");
    bool is_hidden[COLUMN_COUNT] = {[OLD_RUNNING] = true, [NEW_RUNNING] = true};
    ARRAY_EACH (row, &diff->rows)
        for (int side = 0; side < DIFF_SIDES; side++)
            is_hidden[OLD_RUNNING + side] &= row->running_ns[side] == 0;
    for (int i = 0; i < COLUMN_COUNT; i++)
        if (!is_hidden[i])
            fprintf(out, "| %s ", columns[i].heading);
    fputs("|\n", out);
    for (int i = 0; i < COLUMN_COUNT; i++)
        if (!is_hidden[i])
            fputs(columns[i].is_left ? "|---" : "|--:", out);
    fputs("|\n", out);
    const struct diff_table table = make_table(pool, diff, options);
    for (size_t row = 0; row < table.row_count; row++) {
        for (int i = 0; i < COLUMN_COUNT; i++)
            if (!is_hidden[i])
                write_markdown(out, "| ", table.rows[row][i], " ");
        fputs("|\n", out);
    }
    if (*table.rest)
        write_markdown(out, "\n", table.rest, "\n");
    const struct figure_table figures = figure_table_make(pool, diff, options);
    write_markdown_figures(out, &figures);
    ARRAY_EACH (note, &diff->notes)
        write_markdown(out, "\n> **Warning:** ", note->text, "\n");
    write_markdown(out, "\nOld: ", side_phrase(pool, diff, DIFF_OLD), ".");
    write_markdown(out, " New: ", side_phrase(pool, diff, DIFF_NEW), ".\n");
    return screen_close(&screen);
}
