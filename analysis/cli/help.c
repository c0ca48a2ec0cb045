/* `vklap help`, and the list of subcommands. */
#include <stdlib.h>

#include "cli/commands.h"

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
        cli_write_help(stdout, command);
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
