/* `vklap spirv`: writes a kernel's code out of an inspected run. */
#include <errno.h>
#include <unistd.h>

#include "base/guest.h"
#include "cli/code/spirv_tools.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "render/code/code.h"
#include "render/safe.h"
#include "settings/value.h"
#include "spirv/source_text.h"

enum {
    OPTION_OUTPUT,
    OPTION_FORMAT,
    OPTION_FILE,
    OPTION_NAMES,
    OPTION_SPIRV_DIR,
};

enum format {
    FORMAT_BINARY,
    FORMAT_ASSEMBLY,
    FORMAT_SOURCE,
};

enum {
    MAX_LISTED = 12
};

static const struct cli_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write to this file, and not to standard output"},
    [OPTION_FORMAT] = {"format", 'f', "binary|assembly|source",
                       "the module, its disassembly, or the source that it carries; binary, unless the output's "
                       "suffix is .spvasm, or .comp, .glsl, .hlsl or .slang"},
    [OPTION_FILE] = {"file", 0, "NAME", "which source file, if it is not the main one"},
    [OPTION_NAMES] = {"names", 0, "FILE", "your own names for kernels"},
    [OPTION_SPIRV_DIR] = CLI_SPIRV_DIR_OPTION,
};

struct spirv_request {
    const char *folder, *kernel, *output, *file;
    enum format format;
    struct timeline_options timeline;
    struct pool pool;
};

static enum format format_for(const char *output) {
    const char *suffix = output ? strrchr(output, '.') : NULL;
    size_t place;
    if (!suffix || !value_parse_choice(suffix, ".spvasm|.comp|.glsl|.hlsl|.slang", &place))
        return FORMAT_BINARY;
    return place ? FORMAT_SOURCE : FORMAT_ASSEMBLY;
}

static bool is_meant(const char *typed, const struct report_row *row) {
    return row->kernel &&
           (strcmp(typed, row->name) == 0 || names_is_meant(typed, &row->kernel->facts, row->kernel->base_name));
}

/* Variants that share a module need no telling apart. Says why if there is not exactly one. */
static const struct names_kernel *find_kernel(const struct spirv_request *request, const struct report *report) {
    const struct names_kernel *found = NULL;
    bool is_ambiguous = false;
    ARRAY_EACH (row, &report->kernels) {
        if (!is_meant(request->kernel, row))
            continue;
        is_ambiguous |= found && found->facts.spirv != row->kernel->facts.spirv;
        found = row->kernel;
    }
    if (found && !is_ambiguous)
        return found;
    guest_say(found ? "'%s' names kernels with different code in %s. Choose one:"
                    : "no kernel is named '%s' in %s. Its largest are:",
              request->kernel, request->folder);
    size_t listed = 0;
    ARRAY_EACH (row, &report->kernels)
        if ((!found || is_meant(request->kernel, row)) && listed++ < MAX_LISTED)
            fprintf(stderr, "  %s\n", safe_printable(row->name).text);
    return NULL;
}

static const char *find_source(struct spirv_request *request, const uint32_t *words, size_t word_count) {
    spirv_source_list sources = spirv_sources_read(words, word_count, &request->pool);
    const char *text = NULL;
    ARRAY_EACH (source, &sources)
        if (!text && (!request->file || strcmp(request->file, source->file) == 0))
            text = source->text;
    if (!sources.count)
        guest_say("the module carries no source: compile it with glslang -g or dxc -Zi, or take --format assembly");
    else if (!text || (sources.count > 1 && !request->file))
        guest_say("the module carries these files, of which --file chooses one:");
    for (size_t i = 0; i < sources.count && (!text || (sources.count > 1 && !request->file)); i++)
        fprintf(stderr, "  %s\n", safe_printable(sources.items[i].file).text);
    ARRAY_FREE(&sources);
    return text;
}

/* A file gets the text as it is. A terminal gets nothing that could control it. */
static void write_text(FILE *out, const char *text, struct pool *pool) {
    if (!isatty(fileno(out))) {
        fputs(text, out);
        return;
    }
    for (const char *line; (line = code_next_line(&text, pool));)
        fprintf(out, "%s\n", safe_printable(line).text);
}

static bool write_code(struct spirv_request *request, const struct report *report, const struct names_kernel *kernel) {
    size_t word_count;
    const char *problem, *text = NULL;
    const uint32_t *words = code_read_module(report, kernel, &request->pool, &word_count, &problem);
    if (!words) {
        guest_say("%s", problem);
        return false;
    }
    if (request->format == FORMAT_ASSEMBLY && !(text = spirv_tools_text(words, word_count, &request->pool)))
        guest_say("vklap's SPIRV-Tools cannot read all of this module: write it out with -o FILE.spv, and use a newer "
                  "spirv-dis");
    if (request->format == FORMAT_SOURCE)
        text = find_source(request, words, word_count);
    FILE *out = text || request->format == FORMAT_BINARY ? cli_output_open(request->output) : NULL;
    if (out && text)
        write_text(out, text, &request->pool);
    else if (out)
        fwrite(words, sizeof *words, word_count, out);
    return out && cli_output_close(out, request->output);
}

static void read_options(struct cli_parser *parser, struct spirv_request *request) {
    bool has_format = false;
    while (cli_next_option(parser)) {
        has_format |= parser->option == OPTION_FORMAT;
        if (parser->option == OPTION_FORMAT)
            request->format = (enum format)cli_choice(parser);
        else if (parser->option == OPTION_NAMES || parser->option == OPTION_SPIRV_DIR)
            cli_take_filter(parser, &request->timeline);
        else
            *(parser->option == OPTION_FILE ? &request->file : &request->output) = parser->value;
    }
    if (!has_format)
        request->format = request->file ? FORMAT_SOURCE : format_for(request->output);
    if (!parser->operand_count)
        cli_usage_error(parser, "name a kernel: vklap spirv [DIR] KERNEL -o FILE.spv");
    if (request->format == FORMAT_BINARY && (!request->output || strcmp(request->output, "-") == 0) &&
        isatty(STDOUT_FILENO))
        cli_usage_error(parser, "binary SPIR-V is not for a terminal: add -o FILE, or choose a --format");
    request->kernel = parser->operands[--parser->operand_count];
    request->folder = cli_run_operand(parser);
}

static int run_spirv(struct cli_parser *parser) {
    struct spirv_request request = {0};
    read_options(parser, &request);
    struct timeline *timeline = timeline_open(request.folder, &request.timeline);
    const struct report *report = timeline ? report_build(timeline, &(struct report_options){0}) : NULL;
    const struct names_kernel *kernel = NULL;
    if (!report)
        guest_say("cannot read %s: %s", request.folder, strerror(errno));
    else if (!report->kernels.count)
        guest_say("%s holds no run with a kernel in it", request.folder);
    else
        kernel = find_kernel(&request, report);
    const bool is_written = kernel && write_code(&request, report, kernel);
    pool_free(&request.pool);
    report_release(report);
    timeline_close(timeline);
    return is_written ? EXIT_SUCCESS : CLI_EXIT_ERROR;
}

const struct cli_command cli_spirv = {
    .name = "spirv",
    .operands = "[DIR] KERNEL",
    .summary = "write a kernel's code out of an inspected run",
    .details = "KERNEL is a name as the report shows it, or a hash. Without DIR, the newest run is read. Only `vklap "
               "inspect` stores code.\n"
               "To try an edited kernel in the program, give it to `vklap run --replace KERNEL=FILE.spv`.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_spirv,
};
