/* The text of --help, from the commands' own tables. */
#ifndef VKLAP_CLI_HELP_H
#define VKLAP_CLI_HELP_H

#include <stdio.h>

#include "cli/options.h"

void cli_help_overview(FILE *out);
void cli_help_command(FILE *out, const struct cli_command *command);

#endif
