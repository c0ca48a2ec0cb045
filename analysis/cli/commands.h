/* The subcommands, one file each. */
#ifndef VKLAP_CLI_COMMANDS_H
#define VKLAP_CLI_COMMANDS_H

#include "cli/options.h"
#include "report/report.h"

extern const struct cli_command cli_run, cli_inspect, cli_report, cli_diff, cli_spirv, cli_start, cli_stop, cli_top,
    cli_metrics, cli_list, cli_clean, cli_doctor, cli_help, cli_complete, cli_manual;

/* All of them, in the order of --help. Ends with NULL. */
extern const struct cli_command *const cli_commands[];

/* NULL if there is none of that name. */
const struct cli_command *cli_find_command(const char *name);

/* The list of them, for `vklap --help`. */
void cli_help_overview(FILE *out);

/* The part of `vklap report` that `vklap run` uses. Reads the run, which stores its kernels' names in it. Unless
 * `quiet`, sums it up on stderr. The caller releases the report, which may be NULL. */
const struct report *cli_report_summary(const char *run_folder, bool quiet);

#endif
