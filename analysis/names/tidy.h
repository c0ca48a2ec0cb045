/* Turns a symbol or a path into a kernel's name. Private to this folder. */
#ifndef VKLAP_NAMES_TIDY_H
#define VKLAP_NAMES_TIDY_H

#include <stdbool.h>

enum {
    NAMES_TIDY_BYTES = 256
};

/* Both return false when what is left says nothing, as with `shader_data` or shader.comp. */

/* Gives only letters, digits and '_'. */
bool names_tidy_symbol(const char *symbol, char name[NAMES_TIDY_BYTES]);
bool names_tidy_path(const char *path, char name[NAMES_TIDY_BYTES]);

#endif
