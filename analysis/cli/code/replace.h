/* The command's part in the setting `replace`. The layer's part is to judge whether a file fits its kernel. */
#ifndef VKLAP_CLI_CODE_REPLACE_H
#define VKLAP_CLI_CODE_REPLACE_H

#include "cli/options.h"
#include "report/report.h"
#include "settings/settings.h"

/* Takes the current option, which is --replace. It adds to those before it. */
void cli_replace_take(const struct cli_parser *parser);

/* Whether each file is valid SPIR-V. Says why not. */
bool cli_replace_check_files(const char *setting);

/* Whether each request replaced a kernel that ran, and none was refused. Says why not, but for a refusal
 * that the report's summary has shown. `report` may be NULL. */
bool cli_replace_check_run(const struct settings *settings, const struct report *report);

#endif
