/* The terminal report's tables: work, devices and tasks. */
#include "base/numbers.h"
#include "base/units.h"
#include "render/text/text.h"
#include "report/rows/titles.h"

enum {
    LEAST_ROWS = 5,
};

#define SMALL_SHARE 0.01

/* Mixes are rows of the same table, so by default shared time has no say in the order. */
static int compare_rows(const void *left, const void *right, void *report) {
    const struct report_row *a = *(const struct report_row *const *)left, *b = *(const struct report_row *const *)right;
    const enum report_order order = ((const struct report *)report)->options.order;
    if (order == REPORT_ORDER_TOTAL && a->total_ns != b->total_ns)
        return LARGER_FIRST(a->total_ns, b->total_ns);
    return report_compare_rows(a, b, order);
}

static bool has_few_samples(const struct report_row *row) {
    return row->alone.count && row->alone.count * 10 < row->count * 9;
}

static void share_cells(struct screen_table *table, bool is_known, double share) {
    if (is_known) {
        screen_share_cells(table, share);
    } else {
        screen_cell(table, "%s", "");
        screen_cell(table, "%s", "");
    }
}

void text_total_cells(struct screen_table *table, const struct report_row *row) {
    share_cells(table, !row->has_no_time, row->share);
    if (row->has_no_time) {
        screen_cell(table, "no time");
    } else {
        screen_duration_cell(table, row->own_count, row->total_ns);
    }
    screen_duration_cell(table, row->own_count && row->error_ns, row->error_ns);
}

static void add_work_row(struct screen_table *table, const struct report_row *row, bool is_brief, bool with_self) {
    const bool has_samples = row->alone.count > 0;
    screen_cell(table, "%s", row->name);
    text_total_cells(table, row);
    screen_duration_cell(table, with_self && row->self_ns != REPORT_NO_TIME, row->self_ns);
    screen_duration_cell(table, row->shared_ns, row->shared_ns);
    screen_count_cell(table, row->count);
    screen_duration_cell(table, row->own_count, row->mean_ns);
    screen_duration_cell(table, row->running_count, report_mean_running_ns(row));
    screen_cell(table, "%s", has_few_samples(row) ? units_count(row->alone.count).text : "");
    screen_duration_cell(table, has_samples && !is_brief, row->alone.min_ns);
    screen_duration_cell(table, has_samples, row->median_ns);
    screen_duration_cell(table, has_samples && !is_brief, row->p95_ns);
    screen_duration_cell(table, has_samples && !is_brief, row->alone.max_ns);
}

struct row_listing {
    const char *title, *row_noun;
    const report_rows *lists[3]; /* the unused ones are NULL */
    size_t top;
    bool is_brief;
};

static void write_rows(struct screen *screen, const struct report *report, const struct row_listing *listing) {
    ARRAY(const struct report_row *) rows = {0};
    for (size_t i = 0; i < COUNT_OF(listing->lists) && listing->lists[i]; i++)
        ARRAY_EACH (row, listing->lists[i])
            if (row->count || !row->inspection) /* a kernel that was only counted has no time to show */
                screen->pool.failed |= !ARRAY_PUSH(&rows, row);
    if (!rows.count)
        return;
    qsort_r(rows.items, rows.count, sizeof *rows.items, compare_rows, (void *)report);
    const struct screen_column columns[] = {{listing->row_noun, .is_left = true},
                                            {.heading = "share"},
                                            {"", .is_left = true, .spare = 5, .style = SCREEN_CYAN},
                                            {.heading = "total"},
                                            {.heading = "error"},
                                            {"self", .spare = 8},
                                            {"shared", .spare = 6},
                                            {"count", .spare = 8},
                                            {"mean", .spare = 7},
                                            {"running", .spare = 7},
                                            {"alone", .spare = 4, .style = SCREEN_DIM},
                                            {"min", .spare = 1},
                                            {"median", .spare = 4},
                                            {"p95", .spare = 3},
                                            {"max", .spare = 2}};
    struct screen_table table = {.screen = screen, .columns = columns, .column_count = COUNT_OF(columns)};
    table.rows = rows.items;
    size_t shown = rows.count < listing->top ? rows.count : listing->top;
    /* A table that has to be cut anyway stops at the rows that matter. */
    while (shown < rows.count && shown > LEAST_ROWS && !screen->options->top &&
           report->options.order == REPORT_ORDER_TOTAL && rows.items[shown - 1]->share < SMALL_SHARE)
        shown--;
    bool explains_alone = false, explains_running = false, explains_sample = false, explains_error = false,
         with_self = false;
    ARRAY_EACH (row, &rows)
        with_self |= (*row)->self_ns != REPORT_NO_TIME && (*row)->self_ns != (*row)->total_ns;
    double hidden_share = 0;
    for (size_t i = 0; i < rows.count; i++) {
        explains_alone |= i < shown && has_few_samples(rows.items[i]);
        explains_sample |= i < shown && rows.items[i]->outside_count;
        explains_error |= i < shown && rows.items[i]->error_ns;
        explains_running |= i < shown && rows.items[i]->running_count;
        if (i < shown)
            add_work_row(&table, rows.items[i], listing->is_brief, with_self);
        else
            hidden_share += rows.items[i]->share;
    }
    text_heading(screen, listing->title);
    screen_table_write(&table);
    screen_line(screen, 2);
    if (shown < rows.count)
        screen_say(screen, SCREEN_DIM, "and %s more with %s%s", units_count(rows.count - shown).text,
                   units_percent(hidden_share).text, listing->is_brief ? "" : " (--top all shows them)");
    screen_line(screen, 2);
    if (explains_sample)
        screen_say(screen, SCREEN_DIM, "%sThe median is of the calls that were timed alone.",
                   explains_error ? "A total is within its error 19 times in 20. " : "");
    else if (explains_alone)
        screen_say(screen, SCREEN_DIM,
                   strcmp(report->placement, "buffer") == 0
                       ? "The mean counts calls that were timed together; the median only those timed alone."
                       : "The mean counts calls that ran side by side; the median only those that ran alone.");
    screen_line(screen, 2);
    if (explains_running)
        screen_say(screen, SCREEN_DIM,
                   "Times are what calls add to the run; running is a call's mean from its own start to its own end.");
    ARRAY_FREE(&rows);
}

static void write_cut(struct screen_table *table, size_t count, size_t top) {
    screen_table_write(table);
    screen_line(table->screen, 2);
    if (count > top)
        screen_say(table->screen, SCREEN_DIM, "and %s more (--top all shows them)", units_count(count - top).text);
}

static void write_rolled_over(struct screen *screen, const struct report *report, size_t top) {
    static const struct screen_column columns[] = {{"kernel", .is_left = true},
                                                   {.heading = "total"},
                                                   {.heading = "error"},
                                                   {"shared", .spare = 1},
                                                   {.heading = "count"}};
    const report_rows *rows = &report->rolled_over;
    if (!rows->count)
        return;
    struct screen_table table = {.screen = screen, .columns = columns, .column_count = COUNT_OF(columns)};
    for (const struct report_row *row = rows->items;
         row < rows->items + rows->count && (size_t)(row - rows->items) < top; row++) {
        screen_cell(&table, "%s", row->name);
        if (row->has_no_time)
            screen_cell(&table, "no time");
        else
            screen_duration_cell(&table, row->total_ns, row->total_ns);
        screen_duration_cell(&table, row->error_ns, row->error_ns);
        screen_duration_cell(&table, row->shared_ns, row->shared_ns);
        screen_count_cell(&table, row->count);
    }
    text_heading(screen, "Earlier calls, which the size cap removed from all other figures");
    write_cut(&table, rows->count, top);
}

void text_work(struct screen *screen, const struct report *report, size_t top, bool is_brief) {
    struct row_listing listing = {"Where the time went",
                                  report_grouping_key(report->options.grouping),
                                  {&report->kernels, &report->operations, &report->mixes},
                                  top,
                                  is_brief};
    if (report->counts.missed[CAPTURE_MISS_ROLLED_OVER])
        listing.title = "Where the time went, in what the size cap kept";
    if (report->options.grouping != REPORT_BY_KERNEL) {
        listing.lists[0] = &report->groups;
        listing.lists[1] = NULL;
    }
    write_rows(screen, report, &listing);
    write_rolled_over(screen, report, top);
    if (report->lap_count || report->options.grouping == REPORT_BY_KERNEL)
        write_rows(screen, report,
                   &(struct row_listing){report->counts.rolled_over_sessions
                                             ? "The program's own sessions, of those that the size cap kept"
                                             : "The program's own sessions",
                                         "session",
                                         {&report->sessions},
                                         top,
                                         is_brief});
}

/* A device that ran no dispatch has no window to be busy in. */
static void usage_cells(struct screen_table *table, const struct report_usage *usage, bool has_window) {
    share_cells(table, has_window, usage->busy_share);
    screen_duration_cell(table, true, usage->total_ns);
    screen_count_cell(table, usage->operations);
    screen_count_cell(table, usage->submissions);
    screen_cell(table, "%s", usage->bytes_per_s > 0 ? units_rate(usage->bytes_per_s).text : "");
}

static void add_device_rows(struct screen_table *table, const struct report *report, const struct report_device *device,
                            size_t queue_rows) {
    screen_cell(table, "%s", device->title);
    screen_cell(table, "%s", device->scored ? pool_format(&table->screen->pool, "%.0f", device->score) : "");
    screen_duration_cell(table, device->split.window_ns, device->split.window_ns);
    usage_cells(table, &device->usage, device->split.window_ns);
    for (size_t i = 0; i < queue_rows; i++) {
        const struct report_queue *queue = &device->queues.items[i];
        if (!queue->usage.busy_ns && !table->screen->options->verbose)
            continue;
        screen_cell(table, "  %s %s", queue->name,
                    report->processes.count > 1 ? titles_process(&table->screen->pool, queue->process, false) : "");
        screen_cell(table, "%s", "");
        screen_cell(table, "%s", "");
        usage_cells(table, &queue->usage, device->split.window_ns);
    }
}

static bool is_listed(const struct report_device *device) {
    return device->usage.operations && (!device->identity.is_own || device->scored);
}

void text_fallbacks(struct screen *screen, const struct report *report) {
    static const struct screen_column columns[] = {
        {"kernel", .is_left = true}, {.heading = "count"}, {"why", .is_left = true, .spare = 1}};
    if (!report->fallbacks.count)
        return;
    struct screen_table table = {.screen = screen, .columns = columns, .column_count = COUNT_OF(columns)};
    ARRAY_EACH (fallback, &report->fallbacks) {
        screen_cell(&table, "%s", fallback->name);
        screen_count_cell(&table, fallback->count);
        screen_cell(&table, "%s", fallback->words);
    }
    text_heading(screen, "Timed by stamps");
    screen_table_write(&table);
}

void text_devices(struct screen *screen, const struct report *report, size_t top) {
    static const struct screen_column columns[] = {
        {"device", .is_left = true}, {.heading = "score"},        {"window", .spare = 6},
        {.heading = "busy"},         {"", true, 3, SCREEN_CYAN},  {"total", .spare = 5},
        {"operations", .spare = 4},  {"submissions", .spare = 2}, {"moves at most", .spare = 1}};
    size_t devices = 0, queues = 0, shown = 0;
    ARRAY_EACH (device, &report->devices) {
        devices += is_listed(device);
        ARRAY_EACH (queue, &device->queues)
            queues += is_listed(device) && (queue->usage.busy_ns || screen->options->verbose);
    }
    if (!devices || (devices == 1 && queues <= 1 && !screen->options->verbose))
        return;
    struct screen_table table = {.screen = screen, .columns = columns, .column_count = COUNT_OF(columns)};
    const bool with_queues = queues > devices && devices + queues <= top;
    ARRAY_EACH (device, &report->devices)
        if (is_listed(device) && shown++ < top)
            add_device_rows(&table, report, device, with_queues ? device->queues.count : 0);
    text_heading(screen, "Devices");
    write_cut(&table, devices, top);
}

void text_tasks(struct screen *screen, const struct report *report, size_t top) {
    static const struct screen_column columns[] = {{"task", .is_left = true}, {"waits", .spare = 4},
                                                   {.heading = "polls"},      {"yields", .spare = 2},
                                                   {"in polls", .spare = 3},  {"elapsed", .spare = 1}};
    if (!report->tasks.count)
        return;
    struct screen_table table = {.screen = screen, .columns = columns, .column_count = COUNT_OF(columns)};
    for (size_t i = 0; i < report->tasks.count && i < top; i++) {
        const struct report_task *task = &report->tasks.items[i];
        screen_cell(&table, "%s", task->name);
        screen_count_cell(&table, task->count);
        screen_count_cell(&table, task->poll_count);
        screen_count_cell(&table, task->yield_count);
        screen_duration_cell(&table, true, (int64_t)task->total_poll_ns);
        screen_duration_cell(&table, true, task->elapsed_ns);
    }
    text_heading(screen, "What the host waited for");
    write_cut(&table, report->tasks.count, top);
}
