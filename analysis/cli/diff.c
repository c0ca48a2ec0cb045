/* `vklap diff`: compares runs, for tuning and for CI. */
#include <errno.h>
#include <string.h>

#include "base/guest.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "render/diff/diff.h"

#define SEPARATOR "vs"

enum {
    EXIT_REGRESSION = 1,
    EXIT_UNDECIDED = 3,
};

enum {
    OPTION_FAIL_ABOVE,
    OPTION_GATE,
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
    [OPTION_FAIL_ABOVE] = {"fail-above", 0, "PERCENT",
                           "exit with 1 if a kernel, a step's GPU time or its elapsed time is this much slower"},
    [OPTION_GATE] = {"gate", 0, "kernels,gpu,step", "hold only these to the limit"},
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

static unsigned take_gates(const struct cli_parser *parser) {
    unsigned gates = 0;
    const char *word = parser->value;
    do {
        word += strspn(word, " ");
        const size_t length = strcspn(word, ", ");
        size_t gate = 0;
        while (strlen(diff_gate_keys[gate]) != length || strncasecmp(word, diff_gate_keys[gate], length) != 0)
            if (++gate == COUNT_OF(diff_gate_keys))
                cli_refuse_value(parser, "kernels, gpu or step, or several with commas between them");
        gates |= 1U << gate;
        word += length + strspn(word + length, ", ");
    } while (*word);
    return gates;
}

static void take_option(const struct cli_parser *parser, struct diff_request *request) {
    switch (parser->option) {
    case OPTION_FAIL_ABOVE:
        request->diff.has_limit = true;
        request->diff.limit = take_limit(parser);
        break;
    case OPTION_GATE:
        request->diff.gates |= take_gates(parser);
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

/* A CI log should say why the job failed, also when the diff went to a file. Returns the exit status. */
static int explain_outcome(const struct diff *diff, bool is_in_file) {
    for (size_t i = 0; is_in_file && i < diff->regression_count; i++)
        guest_say("regression: %s is %.1f%% slower", diff->rows.items[i].name, 100 * diff->rows.items[i].change);
    for (enum diff_total_kind kind = 0; is_in_file && kind < DIFF_TOTAL_COUNT; kind++)
        if (diff->whole.totals[kind].regression)
            guest_say("regression: %s is %.1f%% longer", diff_total_name(diff, kind),
                      100 * diff->whole.totals[kind].change);
    ARRAY_EACH (note, &diff->notes)
        if (is_in_file && (diff->outcome == DIFF_INCOMPLETE
                               ? note->is_limit
                               : diff->outcome == DIFF_UNDECIDED && strcmp(note->key, DIFF_TOTAL_TOO_NOISY) == 0))
            guest_say("%s", note->text);
    switch (diff->outcome) {
    case DIFF_REGRESSED:
        return EXIT_REGRESSION;
    case DIFF_UNRELATED:
        guest_say("%s, so the limit cannot be checked", diff->options.gates & DIFF_GATE_KERNELS
                                                            ? "the two sides time no kernel or group in common"
                                                            : "a run with no dispatches has no totals");
        return CLI_EXIT_ERROR;
    case DIFF_INCOMPLETE:
        guest_say("a run is incomplete, so the limit cannot be checked");
        return CLI_EXIT_ERROR;
    case DIFF_UNDECIDED:
        return EXIT_UNDECIDED;
    default:
        return EXIT_SUCCESS;
    }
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
    return explain_outcome(diff, out != stdout);
}

static int run_diff(struct cli_parser *parser) {
    struct diff_request request = {.diff.timeline = {.uses_thread = true, .progress = cli_output_progress}};
    while (cli_next_option(parser))
        take_option(parser, &request);
    take_runs(parser, &request.diff);
    if (request.diff.gates && !request.diff.has_limit)
        cli_usage_error(parser, "--gate needs a limit: add --fail-above PERCENT");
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
    .summary = "compare two runs, or fail a CI job when a program got slower",
    .details =
        "Finds each kernel again, also after its shader was rebuilt, and compares the median time of calls of the "
        "same shape. For several runs a side, write OLD... " SEPARATOR " NEW...\n"
        "--fail-above holds three things to its limit: each kernel's calls (kernels), GPU time a step (gpu) and "
        "elapsed time a step (step). With no steps, the last two are those of the whole run. With --kernel, step "
        "counts only if --gate names it.\n"
        "The exit status is 1 if one of them is slower by more than the limit and more than noise, and 3 if gpu or "
        "step is over the limit but noise hides the answer. It is 2 on an error, such as a run with nothing timed, and "
        "when no regression shows but the size cap or another limit left a run incomplete.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_diff,
};
