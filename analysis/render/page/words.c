/* The terminal report's sentences and tables, as data for the page. The same code words both, so they cannot differ.
 *
 * A part is a list of blocks. A block is a line, as a list of [style, text], or a table. assets/words.js shows them. */
#include <string.h>

#include "render/page/page.h"
#include "render/text/text.h"

enum {
    SPAN_BYTES = 8, /* what a span is charged beside its text; the others are the room of a part */
    WORK_BYTES = 625000,
    DETAIL_BYTES = 250000,
    LIST_BYTES = 75000,
    FACTS_BYTES = 100000, /* for all rows together */
};

struct part {
    struct screen_sink sink;
    struct screen screen;
    struct writer *writer;
    struct json_node *blocks, *line;
    size_t room_bytes;
    bool is_cut;
};

struct writer {
    struct json *model;
    const struct report *report;
    struct names *names;
    struct render_options options;
    struct json_node *rows;
    size_t row_count, facts_room_bytes;
};

static void add_span(struct screen_sink *sink, bool starts_line, enum screen_style style, const char *text);
static void add_table(struct screen_sink *sink, const struct screen_table *table);

static struct screen *open_part(struct part *part, struct writer *writer, struct json_node *parent, const char *key,
                                size_t room_bytes) {
    *part = (struct part){.sink = {add_span, add_table},
                          .screen = {.sink = &part->sink, .options = &writer->options},
                          .writer = writer,
                          .blocks = json_array(writer->model, parent, key),
                          .room_bytes = room_bytes};
    return &part->screen;
}

static void close_part(struct part *part) {
    struct json *model = part->writer->model;
    model->failed |= !screen_close(&part->screen);
    if (part->is_cut)
        json_flag(model, json_object(model, part->blocks, NULL), "is_cut", true);
}

static void add_span(struct screen_sink *sink, bool starts_line, enum screen_style style, const char *text) {
    static const char *const styles[] = {"plain", "bold", "quiet",   "critical", "medium",
                                         "good",  "name", "heading", "label",    "command"};
    struct part *part = (struct part *)sink;
    struct json *model = part->writer->model;
    if ((part->is_cut |= !page_take_room(&part->room_bytes, SPAN_BYTES + strlen(text))))
        return;
    if (starts_line)
        part->line = json_array(model, part->blocks, NULL);
    struct json_node *span = json_array(model, part->line, NULL);
    json_text(model, span, NULL, styles[style]);
    json_text(model, span, NULL, text);
}

/* The names that -k finds a kernel by, for the page's filter. */
static void add_filter_names(struct part *part, struct json_node *object, const struct names_kernel *kernel) {
    struct json *model = part->writer->model;
    struct json_node *list = json_array(model, object, "filter_names");
    struct names_clues clues;
    if ((model->failed |= !names_list_for_filter(part->writer->names, kernel->index, &clues)))
        return;
    ARRAY_EACH (clue, &clues) {
        json_text(model, list, NULL, clue->name);
        if (strcmp(clue->name, kernel->base_name) != 0) /* a repeated name compresses to nothing */
            part->room_bytes -= min_of(part->room_bytes, strlen(clue->name));
    }
}

/* The row's figures, and what --detail says of it without reading the run again. */
static void add_row(struct part *part, const struct report_row *row) {
    struct writer *writer = part->writer;
    struct json_node *object = json_object(writer->model, writer->rows, NULL);
    page_row_add(writer->model, object, writer->report, row);
    if (row->kernel)
        add_filter_names(part, object, row->kernel);
    writer->row_count++;
    if (!writer->facts_room_bytes)
        return;
    struct part facts;
    text_row_facts(open_part(&facts, writer, object, "facts", writer->facts_room_bytes), row);
    text_kernel_facts(&facts.screen, writer->report, row);
    close_part(&facts);
    writer->facts_room_bytes = facts.is_cut ? 0 : facts.room_bytes;
}

static size_t row_bytes(const struct screen_table *table, size_t place) {
    const char *const *cells = table->cells.items + place * table->column_count;
    const struct names_kernel *kernel = table->rows ? table->rows[place]->kernel : NULL;
    return PAGE_ITEM_BYTES + strlen(cells[0]) + strlen(cells[table->column_count - 1]) +
           (kernel ? kernel->facts.constant_count * sizeof(struct capture_constant) : 0);
}

/* A table leaves a fifth of the room to what follows it. */
static void add_table(struct screen_sink *sink, const struct screen_table *table) {
    struct part *part = (struct part *)sink;
    struct json *model = part->writer->model;
    const size_t count = table->cells.count / table->column_count, spare_bytes = part->room_bytes / 5;
    if ((part->is_cut |= spare_bytes < PAGE_ITEM_BYTES))
        return;
    struct json_node *object = json_object(model, part->blocks, NULL);
    struct json_node *columns = json_array(model, object, "columns"), *rows = json_array(model, object, "cells");
    for (size_t i = 0; i < table->column_count; i++) {
        struct json_node *column = json_object(model, columns, NULL);
        json_text(model, column, "heading", table->columns[i].heading);
        json_flag(model, column, "is_left", table->columns[i].is_left);
    }
    if (table->rows)
        json_count(model, object, "first_row", part->writer->row_count);
    size_t kept = 0;
    for (part->room_bytes -= spare_bytes; kept < count && page_take_room(&part->room_bytes, row_bytes(table, kept));
         kept++) {
        struct json_node *cells = json_array(model, rows, NULL);
        for (size_t i = 0; i < table->column_count; i++)
            json_text(model, cells, NULL, table->cells.items[kept * table->column_count + i]);
        if (table->rows)
            add_row(part, table->rows[kept]);
    }
    part->room_bytes += spare_bytes;
    json_count(model, object, "omitted", count - kept);
}

/* Adds the part `key` to `parent`, from a call that writes to `screen`. */
#define ADD_PART(parent, key, room_bytes, call)                                                                        \
    do {                                                                                                               \
        struct part part;                                                                                              \
        struct screen *screen = open_part(&part, &writer, parent, key, room_bytes);                                    \
        call;                                                                                                          \
        close_part(&part);                                                                                             \
    } while (0)

void page_words_add(struct json *model, const struct render_input *input) {
    const struct report *report = input->report;
    const size_t top = input->options.top ? input->options.top : SIZE_MAX;
    struct writer writer = {.model = model,
                            .report = report,
                            .names = timeline_names(input->timeline),
                            .options = input->options,
                            .rows = json_array(model, model->root, "rows"),
                            .facts_room_bytes = FACTS_BYTES};
    struct json_node *words = json_object(model, model->root, "words");
    ADD_PART(words, "title", LIST_BYTES, text_title(screen, report));
    ADD_PART(words, "score", DETAIL_BYTES, text_score(screen, report));
    ADD_PART(words, "detail", DETAIL_BYTES, input->options.detail ? text_detail(screen, input) : (void)screen);
    writer.options.verbose = true; /* the page has room for the rest in full */
    ADD_PART(words, "findings_heading", LIST_BYTES, text_findings_heading(screen, report));
    struct json_node *findings = json_array(model, words, "findings");
    ARRAY_EACH (finding, &report->findings)
        ADD_PART(findings, NULL, LIST_BYTES, text_finding(screen, report, finding));
    ADD_PART(words, "kernels", WORK_BYTES, text_work(screen, report, top, false));
    ADD_PART(words, "fallbacks", LIST_BYTES, text_fallbacks(screen, report));
    ADD_PART(words, "devices", LIST_BYTES, text_devices(screen, report, top));
    ADD_PART(words, "tasks", LIST_BYTES, text_tasks(screen, report, top));
    ADD_PART(words, "path", LIST_BYTES, text_critical_path(screen, &report->graph));
}
