/* Sentences for the user about naming. Private to this folder. */
#ifndef VKLAP_NAMES_WARNINGS_H
#define VKLAP_NAMES_WARNINGS_H

#include <stdint.h>

enum {
    NAMES_MAX_WARNINGS = 8
};

struct names_warnings {
    char *texts[NAMES_MAX_WARNINGS];
    uint32_t count;
};

/* A warning that finds no room is left out. */
__attribute__((format(printf, 2, 3))) void names_warn(struct names_warnings *warnings, const char *format, ...);

/* Frees all but the first `kept_count`. */
void names_warnings_cut(struct names_warnings *warnings, uint32_t kept_count);

#endif
