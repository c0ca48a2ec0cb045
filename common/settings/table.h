/* Every setting, declared once. The reader and the flags of `vklap run` follow from this table; tests hold the
 * manifest, the sample file and the manual to it. */
#ifndef VKLAP_SETTINGS_TABLE_H
#define VKLAP_SETTINGS_TABLE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "capture/format/records.h"
#include "settings/replace.h"

#define SETTINGS_FILE_PREFIX "vklap_profiler."
#define SETTINGS_VARIABLE_PREFIX "VK_VKLAP_PROFILER_"

enum {
    SETTING_VARIABLE_BYTES = 64
};

enum settings_placement {
    SETTINGS_PLACEMENT_AUTO, /* launch stamps where the self-check proves them */
    SETTINGS_PLACEMENT_END,
    SETTINGS_PLACEMENT_BUFFER, /* stamps only where a command buffer begins, ends or waits */
};

enum settings_roofs {
    SETTINGS_ROOFS_AUTO, /* from the cache, where it has them */
    SETTINGS_ROOFS_MEASURE,
    SETTINGS_ROOFS_OFF,
};

struct settings {
    char output_dir[PATH_MAX]; /* "" for a new folder: see run_folder_choose() */
    enum capture_mode mode;
    enum settings_placement placement;
    uint32_t sample; /* time one in this many one-time command buffers */
    char kernel_filter[CAPTURE_MAX_TEXT_BYTES];
    bool paused;                         /* until `vklap start` */
    int64_t delay_ns;                    /* from the process's first instance */
    int64_t duration_ns;                 /* 0 for no end */
    uint64_t size_cap_bytes;             /* per process; 0 for no cap */
    char replace[REPLACE_SETTING_BYTES]; /* for replace_next(); "" for none */
    char spirv_dir[PATH_MAX];            /* "" for none */
    bool quiet;
    bool inspect;
    enum settings_roofs roofs;
};

enum setting_id {
    SETTING_OUTPUT_DIR,
    SETTING_MODE,
    SETTING_PLACEMENT,
    SETTING_SAMPLE,
    SETTING_KERNEL_FILTER,
    SETTING_PAUSED,
    SETTING_DELAY,
    SETTING_DURATION,
    SETTING_SIZE_CAP,
    SETTING_REPLACE,
    SETTING_SPIRV_DIR,
    SETTING_QUIET,
    SETTING_INSPECT,
    SETTING_ROOFS,
    SETTING_COUNT,
};

struct setting {
    const char *key;
    const char *flag;
    char letter;
    const char *value; /* a placeholder, or the choices as "a|b"; NULL for a switch */
    const char *default_value;
    const char *help;
    const char *expected;                                       /* completes "expected ..." */
    bool (*parse)(struct settings *settings, const char *text); /* false for a bad value, which changes nothing */
};

extern const struct setting settings_table[SETTING_COUNT];

/* The name of the setting's variable: `prefix`, then its key in capitals. Returns `name`. */
const char *setting_variable(const struct setting *setting, const char *prefix, char name[SETTING_VARIABLE_BYTES]);

#endif
