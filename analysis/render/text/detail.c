/* One row in full, with its histogram. */
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "base/units.h"
#include "naming/values.h"
#include "render/text/text.h"
#include "settings/settings.h"

enum {
    BINS = 12,
    SLICES = 8,
    BAR_COLUMNS = 32,
    VALUE_COLUMN = 14,
};

void text_fact(struct screen *screen, const char *name) {
    screen_line(screen, 2);
    screen_say(screen, SCREEN_LABEL, "%s", name);
    screen->indent = VALUE_COLUMN;
}

static void write_identity(struct screen *screen, const struct names_kernel *kernel) {
    const struct capture_kernel *facts = &kernel->facts;
    text_fact(screen, "kernel");
    screen_say(screen, SCREEN_PLAIN, "%016" PRIx64 ", named by %s", facts->hash, names_source_key(kernel->source));
    if (facts->workgroup[0])
        screen_say(screen, SCREEN_PLAIN, ", workgroup %ux%ux%u", facts->workgroup[0], facts->workgroup[1],
                   facts->workgroup[2]);
    if (*facts->replace_words) {
        text_fact(screen, "--replace");
        screen_say(screen, SCREEN_YELLOW, "%s", facts->replace_words);
    }
    if (facts->constant_count)
        text_fact(screen, "constants");
    for (uint32_t i = 0; i < facts->constant_count; i++)
        screen_say(screen, SCREEN_PLAIN, "%s%u=%s", i ? " " : "", facts->constants[i].id,
                   values_constant(facts, i).text);
}

void text_row_facts(struct screen *screen, const struct report_row *row) {
    if (row->kernel)
        write_identity(screen, row->kernel);
    if (row->own_count) {
        text_fact(screen, "time");
        screen_say(screen, SCREEN_PLAIN, "%s (%s) in %s, %s on average", units_duration(row->total_ns).text,
                   units_percent(row->share).text, units_counted(row->own_count, "call").text,
                   units_duration(row->mean_ns).text);
    }
    if (row->outside_count) {
        text_fact(screen, "sample");
        screen_say(screen, SCREEN_PLAIN, "%s of its %s call%s outside it", units_count(row->outside_count).text,
                   units_count(row->count).text, row->count == 1 ? " lies" : "s lie");
        if (row->has_no_time)
            screen_say(screen, SCREEN_PLAIN, ", so it has no time");
        else if (row->own_count && row->error_ns)
            screen_say(screen, SCREEN_PLAIN, ", so its time is an estimate, within %s",
                       units_duration(row->error_ns).text);
    }
    if (row->running_count) {
        text_fact(screen, "running");
        screen_say(screen, SCREEN_PLAIN, "%s in %s, %s on average",
                   units_duration((int64_t)(row->running_ns & INT64_MAX)).text,
                   units_counted(row->running_count, "call").text, units_duration(report_mean_running_ns(row)).text);
    }
    const uint64_t shared_count = (uint64_t)max_of((int64_t)(row->count - row->own_count - row->ordered_count), 0);
    if (row->shared_ns) {
        text_fact(screen, "shared");
        screen_say(screen, SCREEN_PLAIN, "%s with other work, in %s", units_duration(row->shared_ns).text,
                   units_counted(shared_count, "call").text);
    }
    if (row->ordered_count) {
        text_fact(screen, "in turn");
        screen_say(screen, SCREEN_PLAIN, "%s timed together with the work before or after",
                   units_counted(row->ordered_count, "call").text);
    }
    if (row->bytes_per_s > 0) {
        text_fact(screen, "memory");
        screen_say(screen, SCREEN_PLAIN, "%s%s a call, %s in all%s, at %s", row->kernel ? "at most " : "",
                   units_bytes(share_of((double)row->memory_bytes, (double)row->sized_count)).text,
                   units_bytes((double)row->memory_bytes).text, row->outside_count ? " that were timed" : "",
                   units_rate(row->bytes_per_s).text);
    }
    if (row->overlapped_count || row->uncertain_count || row->preempted_count) {
        text_fact(screen, "doubtful");
        screen_say(screen, SCREEN_PLAIN, "%s overlapped, %s uncertain, %s possibly preempted",
                   units_count(row->overlapped_count).text, units_count(row->uncertain_count).text,
                   units_count(row->preempted_count).text);
    }
    if (row->warm_up_count) {
        text_fact(screen, "warm-up");
        screen_say(screen, SCREEN_PLAIN, "%s longer than usual, in %s", units_duration(row->warm_up_ns).text,
                   units_counted(row->warm_up_count, "first call").text);
    }
    text_fact(screen, "timed alone");
    screen_say(screen, SCREEN_PLAIN, "%s", units_count(row->alone.count).text);
    if (row->alone.count)
        screen_say(screen, SCREEN_PLAIN, ": min %s, median %s, p95 %s, max %s", units_duration(row->alone.min_ns).text,
                   units_duration(row->median_ns).text, units_duration(row->p95_ns).text,
                   units_duration(row->alone.max_ns).text);
    if (row->alone.count > DISTRIBUTION_EXACT_SAMPLES)
        screen_say(screen, SCREEN_DIM, " (median and p95 to within %s)", units_percent(DISTRIBUTION_ERROR).text);
}

/* The bins grow by one factor up to the 99th percentile, and the last takes the rest, so that a few outliers cannot
 * squeeze all the other calls into one bin. */
static void write_histogram(struct screen *screen, const struct distribution *alone) {
    static const struct screen_column columns[] = {
        {.heading = "from"}, {.heading = "calls"}, {"", .is_left = true, .style = SCREEN_CYAN}};
    const double least = (double)max_of(alone->min_ns, 1);
    const double step = log(fmax((double)distribution_quantile(alone, 0.99), least * 1.25) / least) / (BINS - 1);
    uint64_t counts[BINS] = {0}, most = 0;
    size_t last = 0;
    for (struct distribution_cursor cursor = {0}; distribution_next(alone, &cursor);) {
        /* A bucket may straddle bins, and is spread over its width so that none seems to have a dip. */
        for (uint64_t slice = 0; slice < SLICES; slice++) {
            const int64_t ns = cursor.ns + cursor.width_ns * (2 * (int64_t)slice + 1 - SLICES) / SLICES / 2;
            const size_t bin = (size_t)up_to((int64_t)(log(fmax((double)ns, least) / least) / step), BINS - 1);
            counts[bin] += cursor.count * (slice + 1) / SLICES - cursor.count * slice / SLICES;
            most = counts[bin] > most ? counts[bin] : most;
            last = counts[bin] && bin > last ? bin : last;
        }
    }
    struct screen_table table = {.screen = screen, .columns = columns, .column_count = COUNT_OF(columns)};
    for (size_t bin = 0; bin <= last; bin++) {
        screen_cell(&table, "%s", units_duration(llround(least * exp(step * (double)bin))).text);
        screen_cell(&table, "%s", units_count(counts[bin]).text);
        screen_cell(&table, "%s",
                    screen_bar(screen, share_of((double)counts[bin], (double)most),
                               (int)min_of(BAR_COLUMNS, screen_width(screen) / 3)));
    }
    screen_blank_line(screen);
    screen_table_write(&table);
}

static bool is_wanted(const struct report_row *row, const char *pattern) {
    return strcmp(pattern, row->name) == 0 || settings_filter_matches(pattern, row->name) ||
           (row->kernel && settings_filter_finds(pattern, &row->kernel->facts, row->kernel->base_name));
}

void text_detail(struct screen *screen, const struct render_input *input) {
    const struct report *report = input->report;
    const char *pattern = input->options.detail;
    const report_rows *lists[] = {&report->groups, &report->kernels, &report->operations, &report->sessions,
                                  &report->mixes};
    const struct text_grids *grids = NULL;
    bool found = false;
    /* A grouping's rows replace the others, and mixes show only if nothing else fits. */
    for (size_t i = 0; i < COUNT_OF(lists) && !(found && (i == 1 || lists[i] == &report->mixes)); i++) {
        ARRAY_EACH (row, lists[i]) {
            if (!is_wanted(row, pattern))
                continue;
            found = true;
            text_heading(screen, row->name);
            text_row_facts(screen, row);
            if (lists[i] == &report->kernels && (grids || (grids = text_grids_read(screen, input->timeline))))
                text_grids(screen, grids, row->kernel);
            text_kernel_facts(screen, report, row);
            if (row->alone.count)
                write_histogram(screen, &row->alone);
            text_kernel_code(screen, input, row);
        }
    }
    if (!found) {
        screen_blank_line(screen);
        screen_say(screen, SCREEN_PLAIN, "No kernel is named '%s'. A pattern may hold * and ?.", pattern);
    }
}
