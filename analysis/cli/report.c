/* vklap report: one run, in any format. */
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/guest.h"
#include "capture/format/words.h"
#include "cli/code/spirv_tools.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "timeline/limits.h"

enum {
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_GROUP_BY,
    OPTION_SORT,
    OPTION_TOP,
    OPTION_DETAIL,
    OPTION_VERBOSE,
    OPTION_KERNEL,
    OPTION_LABEL,
    OPTION_FROM,
    OPTION_TO,
    OPTION_ALLOW,
    OPTION_PER,
    OPTION_NAMES,
    OPTION_SPIRV_DIR,
};

static const struct cli_option options[] = {
    [OPTION_FORMAT] = {"format", 'f', RENDER_FORMAT_KEYS, "what to write; text, unless the output's suffix names one"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write to this file, and not to standard output"},
    [OPTION_GROUP_BY] = {"group-by", 'g', REPORT_GROUPINGS, "what a row of the table stands for"},
    [OPTION_SORT] = {"sort", 's', REPORT_ORDERS, "the order of the rows"},
    [OPTION_TOP] = {"top", 'n', "N", "show this many rows, or 'all'"},
    [OPTION_DETAIL] = {"detail", 'd', "PATTERNS", "show these kernels in full, with their histograms, counts and code"},
    [OPTION_VERBOSE] = {"verbose", 'v', NULL, "show every finding in full, and every row"},
    [OPTION_KERNEL] = {"kernel", 'k', "PATTERNS",
                       "keep only the kernels that fit one of these comma-separated patterns"},
    [OPTION_LABEL] = {"label", 'l', "PATTERNS", "keep only the work within a debug label or session that fits"},
    [OPTION_FROM] = {"from", 0, "TIME", "keep only what starts this long after the run began, such as 1.5s"},
    [OPTION_TO] = {"to", 0, "TIME", "keep only what starts before this time"},
    [OPTION_ALLOW] = {"allow", 'a', "KIND", "hide this kind of finding and leave the score; may be repeated"},
    [OPTION_PER] = {"per", 0, "kernel|dispatch", "what a row of CSV stands for"},
    [OPTION_NAMES] = {"names", 0, "FILE", "your own names for kernels"},
    [OPTION_SPIRV_DIR] = CLI_SPIRV_DIR_OPTION,
};

struct report_request {
    const struct render_format *format;
    const char *output;
    struct timeline_options timeline;
    struct report_options report;
    struct render_options render;
};

_Noreturn static void refuse_kind(const struct cli_parser *parser) {
    char choices[512], *end = choices;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        end += sprintf(end, "%s%s", kind ? "|" : "", report_kind_key(kind));
    cli_refuse_value(parser, choices);
}

static void take_option(const struct cli_parser *parser, struct report_request *request) {
    switch (parser->option) {
    case OPTION_FORMAT:
        if (!(request->format = render_find_format(parser->value)))
            cli_refuse_value(parser, RENDER_FORMAT_KEYS);
        break;
    case OPTION_OUTPUT:
        request->output = parser->value;
        break;
    case OPTION_GROUP_BY:
        request->report.grouping = (enum report_grouping)cli_choice(parser);
        break;
    case OPTION_SORT:
        request->report.order = (enum report_order)cli_choice(parser);
        break;
    case OPTION_TOP:
        request->render.top =
            strcasecmp(parser->value, "all") == 0 ? SIZE_MAX : (size_t)cli_integer(parser, 1, INT32_MAX);
        break;
    case OPTION_DETAIL:
        request->render.detail = parser->value;
        break;
    case OPTION_VERBOSE:
        request->render.verbose = true;
        break;
    case OPTION_ALLOW:
        if (!report_parse_kinds(parser->value, &request->report.allowed))
            refuse_kind(parser);
        break;
    case OPTION_PER:
        request->render.per_dispatch = cli_choice(parser) == 1;
        break;
    default:
        cli_take_filter(parser, &request->timeline);
    }
}

/* Says why on failure. The caller closes `input->timeline` and releases `input->report` either way. */
static bool read_run(const char *folder, struct report_request *request, struct render_input *input) {
    request->timeline.progress = cli_output_progress;
    request->timeline.uses_thread = true;
    *input = (struct render_input){.timeline = timeline_open(folder, &request->timeline), .options = request->render};
    bool was_read = input->timeline != NULL;
    if (was_read && request->format && !render_needs_report(request->format, &request->render))
        was_read = timeline_survey(input->timeline);
    else if (was_read)
        was_read = (input->report = report_build(input->timeline, &request->report)) != NULL;
    const int error = errno;
    cli_output_clear_progress();
    if (!was_read)
        guest_say("cannot read %s: %s", folder, strerror(error));
    return was_read;
}

/* False if no capture can be read. Damaged files are named here where no report will name them, as in an export. */
static bool check_captures(const struct render_input *input) {
    const struct timeline_run *run = timeline_run(input->timeline);
    ARRAY_EACH (note, &run->notes)
        if (note->kind == TIMELINE_NOTE_FILE && (!run->processes.count || !input->report))
            guest_say("%s", note->text);
    if (!run->processes.count)
        guest_say("%s holds no capture%s", run->folder,
                  run->file_count ? " that can be read"
                                  : ": it is not a run's folder, or the layer was not loaded (see `vklap doctor`)");
    return run->processes.count > 0;
}

static bool write_report(const struct report_request *request, struct render_input *input) {
    FILE *out = cli_output_open(request->output);
    if (!out)
        return false;
    cli_output_options(out, &input->options);
    const bool rendered = request->format->render(out, input);
    const int error = errno;
    cli_output_clear_progress();
    if (!rendered)
        guest_say("cannot make the report: %s", strerror(error));
    return cli_output_close(out, request->output) && rendered;
}

/* Says what limits took from the report's tables, and `said` lacks. */
static void say_table_limits(const struct report *report, const struct limits *said) {
    ARRAY_EACH (note, &report->notes) {
        bool is_news = strcmp(note->key, REPORT_LIMIT_REACHED) == 0 || strcmp(note->key, REPORT_UNWATCHED_SHAPES) == 0;
        for (size_t i = 0; i < said->count; i++)
            is_news &= strcmp(note->text, said->items[i]) != 0;
        if (is_news)
            guest_say("%s", note->text);
    }
}

/* An export has no place for warnings, and finds some limits only as it is written. */
static void say_limits(const struct report_request *request, const struct render_input *input) {
    const struct timeline_run *run = timeline_run(input->timeline);
    const bool has_every_label = !render_needs_report(request->format, &request->render);
    struct pool pool = {0};
    const struct limits limits = limits_describe(
        run, report_concerns(request->report.grouping) | (has_every_label ? LIMITS_OF_LABELS : 0), &pool);
    for (size_t i = 0; i < limits.count; i++)
        guest_say("%s", limits.items[i]);
    if (input->report)
        say_table_limits(input->report, &limits);
    pool_free(&pool);
    for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++) {
        bool is_missed = false;
        ARRAY_EACH (process, &run->processes)
            is_missed |= (*process)->counts.missed[reason] > 0;
        if (is_missed && limits_explain_miss(reason))
            guest_say("some dispatches are missing: %s", capture_miss_words(reason));
    }
}

static int run_report(struct cli_parser *parser) {
    struct report_request request = {.render.disassemble = spirv_tools_disassemble};
    while (cli_next_option(parser))
        take_option(parser, &request);
    if (!request.format)
        request.format = render_format_for_file(request.output ? request.output : "");
    if (request.timeline.to_ns && request.timeline.to_ns <= request.timeline.from_ns)
        cli_usage_error(parser, "--to must be later than --from");
    if (request.render.detail && request.format->render != render_text && request.format->render != render_html)
        cli_usage_error(parser, "--detail is for text and html; --kernel narrows any format");
    if (request.render.per_dispatch && strcmp(request.format->key, "csv") != 0)
        cli_usage_error(parser, "--per dispatch needs --format csv");
    if (request.format->is_binary && !request.output && isatty(STDOUT_FILENO))
        cli_usage_error(parser, "%s is not for a terminal: add -o FILE", request.format->key);

    struct render_input input;
    const bool done =
        read_run(cli_run_operand(parser), &request, &input) && check_captures(&input) && write_report(&request, &input);
    if (done && !request.format->has_warnings)
        say_limits(&request, &input);
    report_release(input.report);
    timeline_close(input.timeline);
    return done ? EXIT_SUCCESS : CLI_EXIT_ERROR;
}

const struct report *cli_report_summary(const char *run_folder, bool quiet) {
    struct render_input input;
    if (read_run(run_folder, &(struct report_request){0}, &input) && !quiet) {
        cli_output_options(stderr, &input.options);
        fputc('\n', stderr);
        render_summary(stderr, &input);
        if (report_running_count(input.report))
            guest_say("a process of this run is still running, so a later report will hold more");
    }
    timeline_close(input.timeline);
    return input.report;
}

const struct cli_command cli_report = {
    .name = "report",
    .operands = "[DIR]",
    .summary = "show a run's score, what to fix, and where the time went",
    .details = "DIR is a run's folder, or one capture. Without it, the newest run is shown. Captures of several hosts "
               "report together once they are in one folder.\n"
               "A pattern is a shell's, so 'mul_mat*' keeps every kernel whose name starts so.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_report,
};
