/* Where a subcommand's results go. */
#ifndef VKLAP_CLI_OUTPUT_H
#define VKLAP_CLI_OUTPUT_H

#include "render/render.h"

/* Sets `columns`, `color` and `ascii` for `out`, from what it is and from COLUMNS, NO_COLOR, TERM and the locale. */
void cli_output_options(FILE *out, struct render_options *options);

/* Standard output for NULL or "-". Says why on failure, and gives NULL. */
FILE *cli_output_open(const char *path);

/* Says why on failure. Standard output stays open. */
bool cli_output_close(FILE *out, const char *path);

/* For struct timeline_options: a line on stderr, if that is a terminal and the reading takes a while. */
void cli_output_progress(uint64_t read_bytes, uint64_t total_bytes);
void cli_output_clear_progress(void);

#endif
