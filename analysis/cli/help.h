/* The list of subcommands, for `vklap --help`. */
#ifndef VKLAP_CLI_HELP_H
#define VKLAP_CLI_HELP_H

#include <stdio.h>

void cli_help_overview(FILE *out);

#endif
