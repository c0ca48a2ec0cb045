/* A path as people type it where no shell reads it first. */
#ifndef VKLAP_SETTINGS_PATH_H
#define VKLAP_SETTINGS_PATH_H

#include <limits.h>
#include <stdbool.h>

/* Replaces a leading ~, and each $NAME or ${NAME}, and makes the path absolute. An absolute path that exists stays as
 * it is. False if the result is too long, if a variable is unset or empty, and for ~NAME. */
bool settings_path_expand(const char *typed, char path[PATH_MAX]);

#endif
