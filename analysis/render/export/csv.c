/* CSV with a row for each kernel. docs/exports.md lists the columns. */
#include "render/export/csv.h"

#include <inttypes.h>
#include <string.h>

#include "render/safe.h"

void csv_write_text(FILE *out, const char *bytes) {
    const struct safe_text safe = safe_printable(bytes);
    const char first = safe.text[strspn(safe.text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
    for (const char *next = safe.text; *next; next++) {
        if (*next == '"')
            putc('"', out);
        putc(*next, out);
    }
    fputs("\",", out);
}

/* What was not measured is empty, and never 0. */
static void write_measured(FILE *out, bool measured, double value) {
    if (measured)
        fprintf(out, "%.0f", value);
    putc(',', out);
}

static void write_row(FILE *out, const char *type, const struct report_row *row) {
    csv_write_text(out, row->name);
    fprintf(out, "%s,%" PRIu64 ",", type, row->count);
    write_measured(out, !row->has_no_time, (double)row->total_ns);
    write_measured(out, !row->has_no_time, (double)row->shared_ns);
    write_measured(out, row->own_count, (double)row->mean_ns);
    fprintf(out, "%" PRIu64 ",", row->alone.count);
    const int64_t spread_ns[] = {row->alone.min_ns, row->median_ns, row->p95_ns, row->alone.max_ns};
    for (size_t i = 0; i < COUNT_OF(spread_ns); i++)
        write_measured(out, row->alone.count, (double)spread_ns[i]);
    write_measured(out, row->compute_units, (double)row->compute_units);
    write_measured(out, row->bytes_per_s > 0, (double)row->memory_bytes);
    write_measured(out, row->bytes_per_s > 0, row->bytes_per_s);
    fprintf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",", row->overlapped_count, row->uncertain_count,
            row->preempted_count);
    write_measured(out, row->running_count, (double)row->running_ns);
    write_measured(out, row->running_count, (double)row->running_count);
    write_measured(out, !row->has_no_time, (double)row->error_ns);
    fprintf(out, "%" PRIu64 "\n", row->outside_count);
}

static void write_rows(FILE *out, const char *type, const report_rows *rows, size_t top) {
    for (size_t i = 0; i < rows->count && (!top || i < top); i++)
        write_row(out, type, &rows->items[i]);
}

bool render_csv(FILE *out, const struct render_input *input) {
    if (input->options.per_dispatch)
        return csv_write_dispatches(out, input);
    fputs("name,type,count,total_ns,shared_ns,mean_ns,samples,min_ns,median_ns,p95_ns,max_ns,"
          "compute_units,memory_bytes,bytes_per_s,overlapped,uncertain,preempted,running_ns,running_count,"
          "error_ns,outside_count\n",
          out);
    const struct report *report = input->report;
    const size_t top = input->options.top;
    if (report->options.grouping != REPORT_BY_KERNEL) {
        write_rows(out, report_grouping_key(report->options.grouping), &report->groups, top);
        return true;
    }
    write_rows(out, "kernel", &report->kernels, top);
    write_rows(out, "mix", &report->mixes, top);
    write_rows(out, "operation", &report->operations, top);
    write_rows(out, "session", &report->sessions, top);
    return true;
}
