/* The variables that make the Vulkan loader use the layer that was built or installed with this command. */
#ifndef VKLAP_CLI_LAYER_ENV_H
#define VKLAP_CLI_LAYER_ENV_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "settings/table.h"

/* Makes a path absolute that is relative to the command's own folder. False, with errno, if the file is absent. */
bool layer_env_find(const char *from_command, char path[PATH_MAX]);

/* Switches our layer on for this process and its children, ahead of any other copy. False after a message. */
bool layer_env_enable(void);

/* Gives the layer a setting that overrides every other source. */
void layer_env_set(enum setting_id id, const char *value);

/* Writes, as one line for a shell, the variables that make another process join the run. */
void layer_env_write(FILE *out);

#endif
