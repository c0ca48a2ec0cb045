/* The part of `vklap report` that `vklap run` uses. */
#ifndef VKLAP_CLI_REPORT_H
#define VKLAP_CLI_REPORT_H

#include <stdbool.h>

/* Reads the run, which stores its kernels' names in it. Unless `quiet`, sums it up on stderr. */
void cli_report_summary(const char *run_folder, bool quiet);

#endif
