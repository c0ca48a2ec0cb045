/* Loading the settings with an account of where each came from, and of what was wrong. */
#ifndef VKLAP_SETTINGS_EXPLAIN_H
#define VKLAP_SETTINGS_EXPLAIN_H

#include "settings/table.h"

/* Either function may be NULL. The strings live only for the call. */
struct settings_listener {
    /* Once for each setting, in the table's order. `origin` is "FILE:LINE", a variable's name, "default", ... */
    void (*chosen)(void *context, const struct setting *setting, const char *value, const char *origin);
    void (*problem)(void *context, const char *message);
    void *context;
};

/* As settings_load(), but prints nothing. */
void settings_load_explained(struct settings *settings, const struct settings_pair *from_program, size_t count,
                             const struct settings_listener *listener);

#endif
