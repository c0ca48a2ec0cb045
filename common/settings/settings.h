/* The layer's settings, from variables, vk_layer_settings.txt and VK_EXT_layer_settings. */
#ifndef VKLAP_SETTINGS_SETTINGS_H
#define VKLAP_SETTINGS_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

#include "settings/table.h"

#define VKLAP_LAYER_NAME "VK_LAYER_VKLAP_profiler"

/* A value that the program gave through VK_EXT_layer_settings, as text. */
struct settings_pair {
    const char *key, *value;
};

/* Fills in every setting. A bad key or value gets one line on stderr, and is ignored. */
void settings_load(struct settings *settings, const struct settings_pair *from_program, size_t count);

/* Either function may be NULL. The strings live only for the call. */
struct settings_listener {
    /* Once for each setting, in the table's order. `origin` is "FILE:LINE", a variable's name, "default", ... */
    void (*chosen)(void *context, const struct setting *setting, const char *value, const char *origin);
    void (*problem)(void *context, const char *message);
    void *context;
};

/* As settings_load(), but tells `listener` where each value came from and what was wrong, and prints nothing. */
void settings_load_explained(struct settings *settings, const struct settings_pair *from_program, size_t count,
                             const struct settings_listener *listener);

/* Whether VKLAP_DISABLE=1 is set, which wins over every way of switching on. */
bool settings_vklap_is_disabled(void);

/* Whether `name` passes `filter`: comma-separated shell patterns, of which one must match. "" passes all. */
bool settings_filter_matches(const char *filter, const char *name);

/* The same for one of a kernel's names. A pattern may also be all that names_is_meant() takes. */
bool settings_filter_finds(const char *filter, const struct capture_kernel *kernel, const char *name);

#endif
