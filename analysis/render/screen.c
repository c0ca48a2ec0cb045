#include "render/screen.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>

#include "base/numbers.h"
#include "base/units.h"
#include "render/safe.h"

enum {
    PARAGRAPH_COLUMNS = 110,
    MARGIN = 2, /* before each of a table's columns */
    SHARE_BAR_COLUMNS = 10,
    WANTED_NAME_COLUMNS = 34,
    LEAST_NAME_COLUMNS = 8,
    MOST_UNCUT_COLUMNS = 64, /* where nothing is cut, a longer cell has a line to itself */
};

bool screen_close(struct screen *screen) {
    screen_line(screen, 0);
    pool_free(&screen->pool);
    if (screen->pool.failed)
        errno = ENOMEM;
    return !screen->pool.failed;
}

int screen_width(const struct screen *screen) {
    if (screen->folds_late)
        return screen->options->columns ? screen->options->columns : INT_MAX;
    return screen->options->columns ? (int)min_of(screen->options->columns, PARAGRAPH_COLUMNS) : PARAGRAPH_COLUMNS;
}

static void put(struct screen *screen, enum screen_style style, const char *printable) {
    static const char *const codes[] = {"", "1", "2", "1;31", "1;33", "1;32", "36", "1", "2", ""};
    const bool is_styled = screen->options->color && *codes[style];
    screen->column += safe_columns(printable);
    if (is_styled)
        fprintf(screen->out, "\033[%sm", codes[style]);
    for (const char *micro; screen->options->ascii && (micro = strstr(printable, "µs"));) {
        fprintf(screen->out, "%.*su", (int)(micro - printable), printable);
        printable = micro + strlen("µ");
    }
    fprintf(screen->out, "%s%s", printable, is_styled ? "\033[0m" : "");
}

static void move_to(struct screen *screen, int column) {
    if (column > screen->column)
        screen->column += fprintf(screen->out, "%*s", column - screen->column, "");
}

void screen_line(struct screen *screen, int indent) {
    if (screen->column && !screen->sink)
        fputc('\n', screen->out);
    screen->column = 0;
    screen->indent = indent;
    screen->hang = 0;
}

static void pass_on(struct screen *screen, enum screen_style style, const char *text) {
    if (*text)
        screen->sink->say(screen->sink, !screen->column++, style, text);
}

void screen_command(struct screen *screen, int indent, const char *command) {
    screen_line(screen, indent);
    if (screen->sink) {
        pass_on(screen, SCREEN_COMMAND, command);
    } else {
        move_to(screen, indent);
        put(screen, SCREEN_COMMAND, safe_printable(command).text);
    }
    screen_line(screen, indent);
}

void screen_blank_line(struct screen *screen) {
    screen_line(screen, 0);
    if (!screen->sink)
        fputc('\n', screen->out);
}

/* The spaces at the start of `text` and the word after them. A number keeps its unit, and a `command` of up to
 * `line_columns` is one word. */
static size_t word_bytes(const char *text, int line_columns) {
    size_t bytes = strspn(text, " ");
    const char *opening = text + bytes + (text[bytes] == '('),
               *closing = *opening == '`' ? strchr(opening + 1, '`') : NULL;
    if (closing && closing + strcspn(closing, " ") - text - (ptrdiff_t)bytes <= min_of(line_columns, PARAGRAPH_COLUMNS))
        bytes = (size_t)(closing - text);
    bytes += strcspn(text + bytes, " ");
    const bool is_number = text[bytes] && text[bytes - 1] >= '0' && text[bytes - 1] <= '9';
    return is_number ? bytes + 1 + strcspn(text + bytes + 1, " ") : bytes;
}

/* The longest run of whole words that fits in `columns`, in bytes. */
static size_t fitting_bytes(char *text, int columns, int line_columns) {
    size_t fitting = 0;
    while (text[fitting]) {
        const size_t end = fitting + word_bytes(text + fitting, line_columns);
        const char next = text[end];
        text[end] = '\0';
        columns -= safe_columns(text + fitting);
        text[end] = next;
        if (columns < 0)
            break;
        fitting = end;
    }
    return fitting;
}

void screen_say(struct screen *screen, enum screen_style style, const char *format, ...) {
    char raw[4 * CAPTURE_MAX_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    if (screen->sink) {
        pass_on(screen, style, raw);
        return;
    }
    struct safe_text safe = safe_printable(raw);
    for (char *text = safe.text; *text;) {
        move_to(screen, screen->indent);
        const int room = screen_width(screen) - screen->column;
        const int line_columns = screen_width(screen) - screen->indent - screen->hang;
        size_t bytes = fitting_bytes(text, room, line_columns);
        if (!bytes && screen->column > screen->indent) {
            screen_line(screen, screen->indent + screen->hang);
            text += strspn(text, " ");
            continue;
        }
        bytes = bytes ? bytes : word_bytes(text, line_columns);
        const char next = text[bytes];
        text[bytes] = '\0';
        put(screen, style, screen->options->columns ? safe_fitted(text, (int)max_of(room, 1)).text : text);
        *(text += bytes) = next;
    }
}

const char *screen_bar(struct screen *screen, double share, int columns) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    if (screen->sink)
        return "";
    char bar[256] = "", *end = bar;
    const int length = (int)up_to((int64_t)(share * columns * 16 + 1) / 2, min_of(columns, 64) * 8);
    for (int i = 0; i < (screen->options->ascii ? length + 4 : length) / 8; i++)
        end = stpcpy(end, screen->options->ascii ? "#" : "█");
    return pool_format(&screen->pool, "%s%s", bar, screen->options->ascii ? "" : eighths[length % 8]);
}

void screen_cell(struct screen_table *table, const char *format, ...) {
    char raw[4 * CAPTURE_MAX_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    struct pool *pool = &table->screen->pool;
    pool->failed |= !ARRAY_PUSH(&table->cells, pool_text(pool, safe_printable(raw).text));
}

void screen_duration_cell(struct screen_table *table, bool is_known, int64_t ns) {
    screen_cell(table, "%s", is_known ? units_duration(ns).text : "");
}

void screen_count_cell(struct screen_table *table, uint64_t count) {
    screen_cell(table, "%s", units_count(count).text);
}

void screen_share_cells(struct screen_table *table, double share) {
    screen_cell(table, "%s", units_percent(share).text);
    screen_cell(table, "%s", screen_bar(table->screen, share, SHARE_BAR_COLUMNS));
}

/* Sets each column's width, or 0 to leave it out. */
static void measure(const struct screen_table *table, int *widths) {
    for (size_t i = 0; i < table->cells.count; i++) {
        const int columns = safe_columns(table->cells.items[i]);
        const bool stands_apart = !table->screen->options->columns && columns > MOST_UNCUT_COLUMNS;
        widths[i % table->column_count] = (int)max_of(widths[i % table->column_count], stands_apart ? 1 : columns);
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (widths[i])
            widths[i] = (int)max_of(widths[i], safe_columns(table->columns[i].heading));
}

static void fit(const struct screen_table *table, int *widths, int room) {
    size_t name = 0;
    while (name + 1 < table->column_count && !table->columns[name].is_left)
        name++;
    for (size_t i = 0; i < table->column_count; i++)
        room -= widths[i] ? MARGIN + (i == name ? 0 : widths[i]) : 0;
    for (int spare = 1; spare <= SCREEN_MAX_COLUMNS && room < min_of(widths[name], WANTED_NAME_COLUMNS); spare++) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].spare == spare && widths[i]) {
                room += MARGIN + widths[i];
                widths[i] = 0;
            }
        }
    }
    widths[name] = (int)min_of(widths[name], max_of(room, LEAST_NAME_COLUMNS));
}

/* `cells` is NULL for the headings. */
static void write_row(const struct screen_table *table, const int *widths, const char *const *cells) {
    struct screen *screen = table->screen;
    int start = MARGIN;
    screen_line(screen, 0);
    for (size_t i = 0; i < table->column_count; start += widths[i] ? widths[i] + MARGIN : 0, i++) {
        const struct screen_column *column = &table->columns[i];
        const char *text = cells ? cells[i] : column->heading;
        if (!widths[i] || !*text)
            continue;
        if (cells && column->folds) {
            screen->indent = start;
            screen->folds_late = true;
            screen_say(screen, column->style, "%s", text);
            screen->folds_late = false;
            continue;
        }
        const struct safe_text fitted = safe_fitted(text, screen->options->columns ? widths[i] : INT_MAX);
        if (screen->column > start - MARGIN)
            screen_line(screen, 0);
        move_to(screen, start + (column->is_left ? 0 : widths[i] - safe_columns(fitted.text)));
        put(screen, cells ? column->style : SCREEN_DIM, fitted.text);
    }
    screen_line(screen, 0);
}

void screen_table_write(struct screen_table *table) {
    int widths[SCREEN_MAX_COLUMNS] = {0};
    const bool is_whole = table->cells.count && !table->screen->pool.failed;
    if (is_whole && table->screen->sink) {
        screen_line(table->screen, 0);
        table->screen->sink->table(table->screen->sink, table);
    } else if (is_whole) {
        measure(table, widths);
        if (table->screen->options->columns)
            fit(table, widths, table->screen->options->columns);
        write_row(table, widths, NULL);
        for (size_t i = 0; i + table->column_count <= table->cells.count; i += table->column_count)
            write_row(table, widths, table->cells.items + i);
    }
    ARRAY_FREE(&table->cells);
}
