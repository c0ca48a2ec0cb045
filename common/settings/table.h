/* Every setting, declared once. The reader and the flags of `vklap run` follow from this table; tests hold the
 * manifest, the sample file and the manual to it. */
#ifndef VKLAP_SETTINGS_TABLE_H
#define VKLAP_SETTINGS_TABLE_H

#include "settings/settings.h"

#define SETTINGS_FILE_PREFIX "vklap_profiler."
#define SETTINGS_VARIABLE_PREFIX "VK_VKLAP_PROFILER_"

enum {
    SETTING_VARIABLE_BYTES = 64
};

enum setting_id {
    SETTING_OUTPUT_DIR,
    SETTING_MODE,
    SETTING_PLACEMENT,
    SETTING_SAMPLE,
    SETTING_KERNEL_FILTER,
    SETTING_DELAY,
    SETTING_DURATION,
    SETTING_SIZE_CAP,
    SETTING_QUIET,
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
