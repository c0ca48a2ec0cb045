/* The layer's settings, from variables, vk_layer_settings.txt and VK_EXT_layer_settings. */
#ifndef VKLAP_SETTINGS_SETTINGS_H
#define VKLAP_SETTINGS_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/format/records.h"

#define VKLAP_LAYER_NAME "VK_LAYER_VKLAP_profiler"

enum settings_placement {
    SETTINGS_PLACEMENT_AUTO, /* launch stamps where the self-check proves them */
    SETTINGS_PLACEMENT_END,
};

struct settings {
    char output_dir[PATH_MAX]; /* "" for a new folder: see run_folder_new() */
    enum capture_mode mode;
    enum settings_placement placement;
    uint32_t sample; /* time one in this many one-time command buffers */
    char kernel_filter[CAPTURE_MAX_TEXT_BYTES];
    int64_t delay_ns;        /* from the process's first instance */
    int64_t duration_ns;     /* 0 for no end */
    uint64_t size_cap_bytes; /* per process; 0 for no cap */
    bool quiet;
};

/* A value that the program gave through VK_EXT_layer_settings, as text. */
struct settings_pair {
    const char *key, *value;
};

/* Fills in every setting. A bad key or value gets one line on stderr, and is ignored. */
void settings_load(struct settings *settings, const struct settings_pair *from_program, size_t count);

/* Whether VKLAP_DISABLE=1 is set, which wins over every way of switching on. */
bool settings_vklap_is_disabled(void);

/* Whether `name` passes `filter`: comma-separated shell patterns, of which one must match. "" passes all. */
bool settings_filter_matches(const char *filter, const char *name);

#endif
