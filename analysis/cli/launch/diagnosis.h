/* Why `vklap run` got no capture. */
#ifndef VKLAP_CLI_DIAGNOSIS_H
#define VKLAP_CLI_DIAGNOSIS_H

#include "cli/launch/child.h"

/* Says the cause and the remedy on stderr. Call it while the run's folder still exists. */
void diagnosis_say(char *const *command, const struct child_end *end, const char *folder);

#endif
