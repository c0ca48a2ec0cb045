/* `vklap diff`: compares runs, for tuning and for CI. */
#include <errno.h>
#include <string.h>

#include "base/guest.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "render/diff/diff.h"

#define SEPARATOR "vs"

enum {
    EXIT_REGRESSION = 1
};

enum {
    OPTION_FAIL_ABOVE,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_VERBOSE,
    OPTION_KERNEL,
    OPTION_LABEL,
    OPTION_FROM,
    OPTION_TO,
    OPTION_NAMES,
    OPTION_SPIRV_DIR,
};

static const struct cli_option options[] = {
    [OPTION_FAIL_ABOVE] = {"fail-above", 0, "PERCENT", "exit with 1 if a kernel's calls are this much slower"},
    [OPTION_FORMAT] = {"format", 'f', "text|markdown|json",
                       "what to write; text, unless the output's suffix names one"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write to this file, and not to standard output"},
    [OPTION_VERBOSE] = {"verbose", 'v', NULL, "show every row, also those that did not change"},
    [OPTION_KERNEL] = {"kernel", 'k', "PATTERNS", "compare only the kernels that fit one of these patterns"},
    [OPTION_LABEL] = {"label", 'l', "PATTERNS", "compare only the work within a debug label or session that fits"},
    [OPTION_FROM] = {"from", 0, "TIME", "leave out what starts sooner than this after each run began"},
    [OPTION_TO] = {"to", 0, "TIME", "leave out what starts at this time or later"},
    [OPTION_NAMES] = {"names", 0, "FILE", "your own names for kernels"},
    [OPTION_SPIRV_DIR] = CLI_SPIRV_DIR_OPTION,
};

static const struct format {
    const char *suffix;
    render_diff_function *render;
} formats[] = {{".txt", render_diff_text}, {".md", render_diff_markdown}, {".json", render_diff_json}};

struct diff_request {
    struct diff_options diff;
    struct render_options render;
    const struct format *format;
    const char *output;
};

static double take_limit(const struct cli_parser *parser) {
    char *end;
    const double percent = strtod(parser->value, &end);
    if (end == parser->value || end[*end == '%'] || !(percent >= 0 && percent <= 1e6))
        cli_refuse_value(parser, "a percentage, such as 5");
    return percent / 100;
}

static void take_option(const struct cli_parser *parser, struct diff_request *request) {
    switch (parser->option) {
    case OPTION_FAIL_ABOVE:
        request->diff.has_limit = true;
        request->diff.limit = take_limit(parser);
        break;
    case OPTION_FORMAT:
        request->format = &formats[cli_choice(parser)];
        break;
    case OPTION_OUTPUT:
        request->output = parser->value;
        break;
    case OPTION_VERBOSE:
        request->render.verbose = true;
        break;
    default:
        cli_take_filter(parser, &request->diff.timeline);
    }
}

static void take_runs(const struct cli_parser *parser, struct diff_options *diff) {
    const char *const *operands = (const char *const *)parser->operands;
    const size_t count = parser->operand_count;
    size_t split = 0;
    while (split < count && strcmp(operands[split], SEPARATOR) != 0)
        split++;
    if (count != 2 && (split == 0 || split + 1 >= count))
        cli_usage_error(parser, "name two runs, OLD NEW, or several a side: OLD... " SEPARATOR " NEW...");
    diff->run_count[DIFF_OLD] = count == 2 ? 1 : split;
    diff->run_count[DIFF_NEW] = count == 2 ? 1 : count - split - 1;
    diff->paths[DIFF_OLD] = operands;
    diff->paths[DIFF_NEW] = operands + count - diff->run_count[DIFF_NEW];
    if (diff->run_count[DIFF_OLD] > DIFF_MAX_RUNS || diff->run_count[DIFF_NEW] > DIFF_MAX_RUNS)
        cli_usage_error(parser, "a side takes at most %d runs", DIFF_MAX_RUNS);
}

static const struct format *format_for(const char *output) {
    const char *suffix = output ? strrchr(output, '.') : NULL;
    for (size_t i = 0; suffix && i < COUNT_OF(formats); i++)
        if (strcasecmp(suffix, formats[i].suffix) == 0)
            return &formats[i];
    return &formats[0];
}

static int conclude(const struct diff *diff, struct diff_request *request) {
    FILE *out = cli_output_open(request->output);
    if (!out)
        return CLI_EXIT_ERROR;
    cli_output_options(out, &request->render);
    const struct format *format = request->format ? request->format : format_for(request->output);
    const bool rendered = format->render(out, diff, &request->render);
    if (!rendered)
        guest_say("cannot show the diff: %s", strerror(errno));
    if (!cli_output_close(out, request->output) || !rendered)
        return CLI_EXIT_ERROR;
    if (diff->options.has_limit && !diff->compared_count) {
        guest_say("the two sides time no kernel or group in common, so the limit cannot be checked");
        return CLI_EXIT_ERROR;
    }
    if (diff->options.has_limit && diff->is_incomplete && !diff->regression_count) {
        ARRAY_EACH (note, &diff->notes)
            if (note->is_limit && out != stdout)
                guest_say("%s", note->text);
        guest_say("a run is incomplete, so the limit cannot be checked");
        return CLI_EXIT_ERROR;
    }
    /* A CI log should say why the job failed. */
    for (size_t i = 0; out != stdout && i < diff->regression_count; i++)
        guest_say("regression: %s is %.1f%% slower", diff->rows.items[i].name, 100 * diff->rows.items[i].change);
    return diff->regression_count ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static int run_diff(struct cli_parser *parser) {
    struct diff_request request = {.diff.timeline.progress = cli_output_progress};
    while (cli_next_option(parser))
        take_option(parser, &request);
    take_runs(parser, &request.diff);
    struct diff diff;
    const bool built = diff_build(&diff, &request.diff);
    cli_output_clear_progress();
    if (!built)
        guest_say("%s", diff.error ? diff.error : "out of memory");
    const int status = built ? conclude(&diff, &request) : CLI_EXIT_ERROR;
    diff_free(&diff);
    return status;
}

const struct cli_command cli_diff = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "compare two runs, or fail a CI job when a kernel got slower",
    .details =
        "Finds each kernel again, also after its shader was rebuilt, and compares the median time of calls of the "
        "same shape. For several runs a side, write OLD... " SEPARATOR " NEW...\n"
        "The exit status is 1 if, with --fail-above, a kernel is slower by more than the limit and more than "
        "noise. More calls are shown, but do not fail. It is 2 on an error, such as a run with nothing timed, and when "
        "no regression shows but the size cap or another limit left a run incomplete.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_diff,
};
