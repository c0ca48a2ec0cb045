#include "cli/help.h"

#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

enum {
    LINE_COLUMNS = 80,
    HELP_COLUMN = 30,
};

/* Writes `text` from `column` on, folded at spaces, with every line starting at `indent` or later. */
static void write_folded(FILE *out, const char *text, int column, int indent) {
    for (bool starts_line = column <= indent; *text;) {
        const int word = (int)strcspn(text, " \n");
        if (!starts_line && (column + 1 + word > LINE_COLUMNS)) {
            fputc('\n', out);
            column = 0;
            starts_line = true;
        }
        column += fprintf(out, "%*s%.*s", starts_line ? indent - column : 1, "", word, text);
        text += word;
        starts_line = *text == '\n' && text[1];
        if (starts_line) {
            fputs("\n\n", out);
            column = 0;
        }
        text += strspn(text, " \n");
    }
    fputc('\n', out);
}

static void write_option(FILE *out, const struct cli_option *option) {
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    write_folded(out, option->help, column, HELP_COLUMN);
}

void cli_help_command(FILE *out, const struct cli_command *command) {
    fprintf(out, "vklap %s: %s\n\nUsage: vklap %s [OPTION]...%s%s\n\n", command->name, command->summary, command->name,
            command->operands ? " " : "", command->operands ? command->operands : "");
    if (command->details) {
        write_folded(out, command->details, 0, 0);
        fputc('\n', out);
    }
    struct cli_option options[CLI_MAX_OPTIONS];
    const size_t count = cli_list_options(command, options);
    for (size_t i = 0; i < count; i++)
        write_option(out, &options[i]);
}

void cli_help_overview(FILE *out) {
    fputs("vklap shows where a Vulkan compute program's GPU time goes, and what to fix.\n\n"
          "Usage: vklap COMMAND [OPTION]...\n"
          "       vklap --version\n\n",
          out);
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        if ((*command)->summary)
            fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs("\nStart with `vklap run -- YOUR-PROGRAM`. `vklap COMMAND --help` lists the options.\n", out);
}

static int run_help(struct cli_parser *parser) {
    while (cli_next_option(parser)) {
    }
    const struct cli_command *command = parser->operand_count ? cli_find_command(parser->operands[0]) : NULL;
    if (command && command->summary)
        cli_help_command(stdout, command);
    else if (parser->operand_count)
        cli_usage_error(parser, "unknown command '%s'", parser->operands[0]);
    else
        cli_help_overview(stdout);
    return EXIT_SUCCESS;
}

const struct cli_command cli_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "show how to use vklap, or one of its commands",
    .run = run_help,
};
