#include "render/live/live.h"

#include <math.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/numbers.h"
#include "base/units.h"
#include "render/safe.h"
#include "render/text/text.h"

enum {
    SHOWN_DEVICES = 4,
    SHOWN_FINDINGS = 3,
    LIST_COUNT = 4,
};

struct live_row {
    const struct report_row *row;
    uint64_t recent_count;
    int64_t recent_ns, rank;
};

typedef ARRAY(struct live_row) live_rows;

static const report_rows *list_of(const struct report *report, int list) {
    return (const report_rows *[LIST_COUNT]){&report->kernels, &report->mixes, &report->operations,
                                             &report->sessions}[list];
}

size_t live_row_count(const struct report *report) {
    size_t count = 0;
    for (int list = 0; list < LIST_COUNT; list++)
        count += list_of(report, list)->count;
    return count;
}

const char *live_order_words(enum live_order order) {
    static const char *const words[] = {"recent time", "total time", "calls", "median", "name"};
    return words[order];
}

/* A device's growth since the earlier report. Records come in bursts, so rates are over their time and not ours. */
struct growth {
    int64_t window_ns, busy_ns;
};

static struct growth growth_of(const struct live_view *view, const struct report_device *device) {
    struct growth growth = {device->split.window_ns, device->usage.busy_ns};
    ARRAY_EACH (before, &view->earlier->devices) {
        if (before->index == device->index) {
            growth.window_ns -= before->split.window_ns;
            growth.busy_ns -= before->usage.busy_ns;
        }
    }
    return growth;
}

static void write_state(struct screen *screen, const struct report *report) {
    const size_t running_count = report_running_count(report), count = report->processes.count;
    if (!count) {
        screen_say(screen, SCREEN_BOLD, "Waiting for a capture in %s", report->folder);
        return;
    }
    const struct timeline_process *process = &report->processes.items[count - 1];
    while (running_count && !process->running)
        process--;
    screen_say(screen, SCREEN_BOLD, "%s: %s", safe_fitted(process->program, 40).text,
               !running_count      ? "ended"
               : report->is_paused ? "paused"
                                   : "running");
    if (count > 1)
        screen_say(screen, SCREEN_BOLD, " (%zu of %zu processes)", running_count ? running_count : count, count);
    if (!report->no_score_reason)
        screen_say(screen, SCREEN_BOLD, ", score %.0f/100", report->score);
    else if (report->sample.has_score_range)
        screen_say(screen, SCREEN_BOLD, ", score between %.0f and %.0f", report->sample.least_score,
                   report->sample.most_score);
    screen_line(screen, 0);
    const uint64_t rolled_over = report->counts.missed[CAPTURE_MISS_ROLLED_OVER];
    screen_say(screen, SCREEN_PLAIN, "%s, %s untimed, %s dropped", text_timed_dispatches(screen, report),
               units_count(report->untimed).text, units_count(report->dropped - rolled_over).text);
    if (report->excluded)
        screen_say(screen, SCREEN_PLAIN, ", %s excluded", units_count(report->excluded).text);
    if (rolled_over)
        screen_say(screen, SCREEN_PLAIN, ", %s rolled over", units_count(rolled_over).text);
    if (report->sample.outside_ns)
        screen_say(screen, SCREEN_PLAIN, "; sampled 1 in %s", units_count(report->sample.rate).text);
    screen_line(screen, 0);
    const bool may_come = running_count && !report->is_paused && !report->counts.paused_in_stretch;
    if (report->empty_reason)
        screen_say(screen, SCREEN_YELLOW, "Nothing timed%s%s.", may_come ? " yet" : ": ",
                   may_come ? "" : report->empty_reason);
}

static void write_devices(struct screen *screen, const struct live_view *view) {
    size_t count = 0;
    ARRAY_EACH (device, &view->report->devices) {
        if (!device->split.window_ns || count++ >= SHOWN_DEVICES)
            continue;
        screen_line(screen, 0);
        screen_say(screen, SCREEN_PLAIN, "%s: busy ", safe_fitted(device->title, screen_width(screen) / 2 - 6).text);
        if (view->earlier) {
            const struct growth growth = growth_of(view, device);
            screen_say(screen, SCREEN_BOLD, "%s now, ",
                       units_percent(fmin(1, share_of((double)growth.busy_ns, (double)growth.window_ns))).text);
        }
        screen_say(screen, SCREEN_PLAIN, "%s of %s", units_percent(device->usage.busy_share).text,
                   units_duration(device->split.window_ns).text);
    }
    screen_line(screen, 0);
    if (count > SHOWN_DEVICES)
        screen_say(screen, SCREEN_DIM, "and %zu more devices", count - SHOWN_DEVICES);
}

static void write_first_warning(struct screen *screen, const struct report *report, const char *key) {
    ARRAY_EACH (note, &report->notes) {
        if (note->is_warning && strcmp(note->key, key) == 0) {
            screen_line(screen, 0);
            screen_say(screen, SCREEN_YELLOW, "Warning: %s", note->text);
            return;
        }
    }
}

bool live_write_head(FILE *out, const struct live_view *view) {
    const struct report *report = view->report;
    struct screen screen = {.out = out, .options = &view->options};
    write_state(&screen, report);
    write_devices(&screen, view);
    for (size_t i = 0; i < report->findings.count && i < SHOWN_FINDINGS; i++) {
        const struct report_finding *finding = &report->findings.items[i];
        screen_line(&screen, 0);
        screen_say(&screen, SCREEN_YELLOW, "%zu. %s", i + 1, finding->title);
        if (finding->lost_ns)
            screen_say(&screen, SCREEN_PLAIN, ": %.1f points", finding->points);
        screen_say(&screen, SCREEN_DIM, " [%s]", report_kind_key(finding->kind));
    }
    static const char *const keys[] = {"device_lost",         "unfinished",          "damaged_file",
                                       REPORT_LIMIT_REACHED,  "inside_fell_back",    "timed_by_stamps",
                                       REPORT_MUCH_UNSAMPLED, REPORT_RECORDED_PAUSED};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        write_first_warning(&screen, report, keys[i]);
    screen_blank_line(&screen);
    return screen_close(&screen);
}

/* A kernel's name may change from one report to the next, but its index does not. */
static uint64_t key_of(const struct report_row *row) {
    return row->kernel ? row->kernel->index : map_key_text(0, row->name);
}

static bool add_entries(live_rows *entries, const struct live_view *view, int list) {
    const report_rows *earlier = view->earlier ? list_of(view->earlier, list) : &(report_rows){0};
    struct map places = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < earlier->count; i++)
        ok = map_put(&places, key_of(&earlier->items[i]), i);
    ARRAY_EACH (row, list_of(view->report, list)) {
        struct live_row entry = {row, row->count, row->total_ns, 0};
        size_t place;
        if (earlier->count && map_find(&places, key_of(row), &place) && earlier->items[place].count <= row->count) {
            entry.recent_count -= earlier->items[place].count;
            take_from(&entry.recent_ns, earlier->items[place].total_ns); /* an estimate may fall */
        }
        const int64_t ranks[LIVE_ORDER_COUNT] = {entry.recent_ns, row->total_ns, (int64_t)row->count, row->median_ns};
        entry.rank = ranks[view->order];
        ok = ok && ARRAY_PUSH(entries, entry);
    }
    map_free(&places);
    return ok;
}

static int compare_entries(const void *left, const void *right, void *order) {
    const struct live_row *a = left, *b = right;
    if (a->rank != b->rank)
        return LARGER_FIRST(a->rank, b->rank);
    if (*(const enum live_order *)order != LIVE_BY_NAME && a->row->total_ns != b->row->total_ns)
        return LARGER_FIRST(a->row->total_ns, b->row->total_ns);
    return strcmp(a->row->name, b->row->name);
}

static void add_cells(struct screen_table *table, const struct live_view *view, const struct live_row *entry,
                      int64_t span_ns) {
    const struct report_row *row = entry->row;
    const double recent_share = share_of((double)entry->recent_ns, (double)span_ns);
    const double calls_per_s = share_of((double)entry->recent_count * NS_PER_S, (double)span_ns);
    screen_cell(table, "%s", row->name);
    screen_cell(table, "%s", view->earlier && !row->has_no_time ? units_percent(recent_share).text : "");
    screen_cell(table, "%s", view->earlier ? units_count(llround(calls_per_s)).text : "");
    text_total_cells(table, row);
    screen_duration_cell(table, row->shared_ns, row->shared_ns);
    screen_count_cell(table, row->count);
    screen_duration_cell(table, row->running_count, report_mean_running_ns(row));
    screen_duration_cell(table, row->median_ns, row->median_ns);
    screen_duration_cell(table, row->p95_ns, row->p95_ns);
}

bool live_write_table(FILE *out, const struct live_view *view) {
    static const struct screen_column columns[] = {
        {"kernel", .is_left = true}, {"now", .spare = 0},     {"calls/s", .spare = 4}, {"share", .spare = 7},
        {"", true, .spare = 1},      {"total", .spare = 0},   {"error", .spare = 0},   {"shared", .spare = 3},
        {"calls", .spare = 5},       {"running", .spare = 3}, {"median", .spare = 6},  {"p95", .spare = 2},
    };
    struct screen screen = {.out = out, .options = &view->options};
    live_rows entries = {0};
    for (int list = 0; list < LIST_COUNT; list++)
        screen.pool.failed |= !add_entries(&entries, view, list);
    if (entries.count)
        qsort_r(entries.items, entries.count, sizeof *entries.items, compare_entries, &(enum live_order){view->order});

    int64_t span_ns = 0;
    for (size_t i = 0; view->earlier && i < view->report->devices.count; i++)
        span_ns = max_of(span_ns, growth_of(view, &view->report->devices.items[i]).window_ns);
    struct screen_table table = {.screen = &screen, .columns = columns, .column_count = COUNT_OF(columns)};
    const size_t most = view->options.top ? view->options.top : SIZE_MAX;
    for (size_t i = view->first_row; i < entries.count && i - view->first_row < most; i++)
        add_cells(&table, view, &entries.items[i], span_ns);
    screen_table_write(&table);
    ARRAY_FREE(&entries);
    return screen_close(&screen);
}
