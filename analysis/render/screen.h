/* Text for a terminal: colours, bars, folded paragraphs and fitted tables. Every string is made safe on its way out. */
#ifndef VKLAP_RENDER_SCREEN_H
#define VKLAP_RENDER_SCREEN_H

#include "base/pool.h"
#include "render/render.h"

enum screen_style {
    SCREEN_PLAIN,
    SCREEN_BOLD,
    SCREEN_DIM,
    SCREEN_RED,
    SCREEN_YELLOW,
    SCREEN_GREEN,
    SCREEN_CYAN,
    SCREEN_HEADING,
    SCREEN_LABEL, /* of the figures that follow it */
    SCREEN_COMMAND,
};

struct screen_table;

/* Takes the words and tables in place of a terminal, unfolded and with no bars. That is how the page gets them. */
struct screen_sink {
    void (*say)(struct screen_sink *sink, bool starts_line, enum screen_style style, const char *text);
    void (*table)(struct screen_sink *sink, const struct screen_table *table);
};

/* Set the options, and either `out` or `sink`. */
struct screen {
    FILE *out;
    struct screen_sink *sink;
    const struct render_options *options;
    int column, indent; /* where the line stands, and where folded text goes on */
    int hang;           /* how much further in this line goes on, once it is folded */
    bool folds_late;    /* only at the terminal's edge, and never in a file */
    struct pool pool;   /* for the caller's strings too */
};

/* False, with errno, if memory ran out at any point. */
bool screen_close(struct screen *screen);

/* The columns that paragraphs are folded to. */
int screen_width(const struct screen *screen);

/* Adds to the line, folding between words to `indent`. */
__attribute__((format(printf, 3, 4))) void screen_say(struct screen *screen, enum screen_style style,
                                                      const char *format, ...);

/* A line of its own for the user to copy, which is never folded or cut. */
void screen_command(struct screen *screen, int indent, const char *command);

/* Ends the line, if anything is on it, and starts the next at `indent`. */
void screen_line(struct screen *screen, int indent);
void screen_blank_line(struct screen *screen);

/* A bar of `columns` for a whole share, in eighths of a column where the terminal has them. */
const char *screen_bar(struct screen *screen, double share, int columns);

struct screen_column {
    const char *heading;
    bool is_left; /* aligned so. The first such column is the one that is cut to fit. */
    int spare;    /* 0: always shown. Where there is no room, columns go in rising order of it. */
    enum screen_style style;
    bool folds; /* the last column may go on in the next line, and is then never cut */
};

enum {
    SCREEN_MAX_COLUMNS = 16
};

/* Set the first three fields, add cells row by row, then write it. */
struct screen_table {
    struct screen *screen;
    const struct screen_column *columns;
    size_t column_count;
    ARRAY(const char *) cells;
    const struct report_row *const *rows; /* for a sink: what each row stands for, or NULL */
};

__attribute__((format(printf, 2, 3))) void screen_cell(struct screen_table *table, const char *format, ...);

void screen_duration_cell(struct screen_table *table, bool is_known, int64_t ns); /* empty unless it is known */
void screen_count_cell(struct screen_table *table, uint64_t count);
void screen_share_cells(struct screen_table *table, double share); /* two: the percentage, and its bar */
/* Frees the cells. A column in which every cell is "" is left out. */
void screen_table_write(struct screen_table *table);

#endif
