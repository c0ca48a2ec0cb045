/* A fixture for settings: an empty environment, and a new temporary folder as both HOME and the current folder. */
#ifndef VKLAP_TESTS_SANDBOX_H
#define VKLAP_TESTS_SANDBOX_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "settings/settings.h"

#define SANDBOXED(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)
#define VKCONFIG_FILE ".local/share/vulkan/settings.d/vk_layer_settings.txt"

struct loaded {
    struct settings settings;
    char values[SETTING_COUNT][256], origins[SETTING_COUNT][256];
    char problems[8192]; /* a line each */
};

int sandbox_enter(void **state);
int sandbox_leave(void **state);

/* The absolute path of `name`. It lasts until the next call. */
const char *sandbox_path(const char *name);

/* Writes a file, and makes its folders. */
void sandbox_write(const char *name, const char *text);

/* Loads the settings. The result lasts until the next call. */
const struct loaded *sandbox_load(const struct settings_pair *from_program, size_t count);

#endif
