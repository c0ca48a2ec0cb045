#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/guest.h"
#include "cli/commands.h"

const struct cli_command *const cli_commands[] = {
    &cli_run,     &cli_inspect, &cli_report, &cli_diff,   &cli_spirv, &cli_start,    &cli_stop,   &cli_top,
    &cli_metrics, &cli_list,    &cli_clean,  &cli_doctor, &cli_help,  &cli_complete, &cli_manual, NULL,
};

const struct cli_command *cli_find_command(const char *name) {
    const struct cli_command *const *command = cli_commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        cli_help_overview(stderr);
        return CLI_EXIT_ERROR;
    }
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        puts("vklap " VKLAP_VERSION);
        return EXIT_SUCCESS;
    }
    const struct cli_command *command =
        strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 ? &cli_help : cli_find_command(name);
    if (!command) {
        guest_say("unknown command '%s' (see `vklap --help`; to profile a program, `vklap run -- COMMAND`)", name);
        return CLI_EXIT_ERROR;
    }
    return command->run(&(struct cli_parser){.command = command, .operands = argv + 2, .operand_count = argc - 2});
}

int main(int argc, char **argv) {
    const int status = dispatch(argc, argv);
    if (status != CLI_EXIT_ERROR && (fflush(stdout) != 0 || ferror(stdout))) {
        guest_say("cannot write the output: %s", strerror(errno));
        return CLI_EXIT_ERROR;
    }
    return status;
}
