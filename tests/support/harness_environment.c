#include "harness_environment.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((format(printf, 2, 3))) static void variable_set(const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *value;
    if (vasprintf(&value, format, arguments) < 0 || setenv(name, value, 1) != 0)
        gpu_fail("cannot set %s", name);
    va_end(arguments);
    free(value);
}

/* Puts `item` first in a list with colons. */
static void variable_prepend(const char *name, const char *item) {
    const char *rest = getenv(name);
    variable_set(name, "%s%s%s", item, rest ? ":" : "", rest ? rest : "");
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_inherited(const char *entry) {
    if (starts_with(entry, "VK_DRIVER_FILES=") || starts_with(entry, "VK_ICD_FILENAMES=") ||
        starts_with(entry, "VKLAP_TEST_"))
        return true;
    return !starts_with(entry, "VK_") && !starts_with(entry, "VKLAP_") && !starts_with(entry, "XDG_");
}

static void inherited_prune(void) {
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (is_inherited(*entry))
            *kept++ = *entry;
    *kept = NULL;
}

static void driver_choose(const char *manifest, const char *stack) {
    if (!manifest && (getenv("VK_DRIVER_FILES") || getenv("VK_ICD_FILENAMES")))
        return;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/share/vulkan/icd.d/lvp_icd*.json", stack);
    glob_t found = {0};
    if (!manifest && glob(pattern, 0, NULL, &found) != 0)
        gpu_fail("no lavapipe at %s: install it, or name a driver in VK_DRIVER_FILES", pattern);
    unsetenv("VK_ICD_FILENAMES");
    variable_set("VK_DRIVER_FILES", "%s", manifest ? manifest : found.gl_pathv[0]);
    globfree(&found);
}

bool harness_validates(void) {
    const char *wish = getenv("VKLAP_TEST_VALIDATION");
    return !wish || strcmp(wish, "0") != 0;
}

/* The loader passes over a layer that it cannot find, which would look like a clean run. */
static void validation_enable(const char *stack) {
    char manifest[PATH_MAX];
    snprintf(manifest, sizeof manifest, "%s/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json", stack);
    if (access(manifest, R_OK) != 0)
        gpu_fail("no validation layer at %s: install it, or set VKLAP_TEST_VALIDATION=0", manifest);
    variable_set("VK_LAYER_PATH", "%s/share/vulkan/explicit_layer.d", stack);
    variable_set("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    /* The first is how version 1.3 is told to check synchronisation, and the others how 1.4 is. */
    variable_set("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    variable_set("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");
    variable_set("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true");
    variable_set("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error");
    /* Version 1.3.239 can wait for itself for 10 s when one thread signals a semaphore as another, such as the layer's,
     * finds a fence done. These messages report that wait, and nothing about the use of Vulkan. */
    variable_set("VK_LAYER_MESSAGE_ID_FILTER", "UNASSIGNED-VkFence-state-timeout:UNASSIGNED-VkSemaphore-state-timeout");
}

bool harness_choice(enum setting_id setting, size_t place, char choice[HARNESS_CHOICE_BYTES]) {
    const char *rest = settings_table[setting].value;
    for (; rest && place > 0; place--) {
        rest = strchr(rest, '|');
        rest = rest ? rest + 1 : NULL;
    }
    return rest && snprintf(choice, HARNESS_CHOICE_BYTES, "%.*s", (int)strcspn(rest, "|"), rest) > 0;
}

static void layer_enable(const struct harness_options *options, const struct harness_run *run) {
    char data[PATH_MAX];
    harness_build_path(HARNESS_DATA_FOLDER, data);
    variable_set("XDG_DATA_DIRS", "%s", data);
    variable_set("VKLAP_ENABLE", "1");
    variable_set("VK_VKLAP_PROFILER_OUTPUT_DIR", "%s", run->folder);
    char mode[HARNESS_CHOICE_BYTES];
    if (options->mode != CAPTURE_MODE_AUTO && harness_choice(SETTING_MODE, options->mode, mode))
        variable_set("VK_VKLAP_PROFILER_MODE", "%s", mode);
}

void harness_environment_apply(const struct harness_options *options, const struct harness_run *run) {
    inherited_prune();
    variable_set("HOME", "%s", run->home);
    const char *stack = getenv("VKLAP_TEST_STACK");
    if (stack) {
        char libraries[PATH_MAX];
        snprintf(libraries, sizeof libraries, "%s/lib", stack);
        variable_prepend("LD_LIBRARY_PATH", libraries);
    } else {
        stack = "/usr";
    }
    driver_choose(options->driver, stack);
    if (harness_validates() && !options->no_validation)
        validation_enable(stack);
    if (options->layer) { /* old loaders go by the order of the folders, and new ones by that of the names */
        variable_prepend("VK_LAYER_PATH", options->layer_folder);
        variable_prepend("VK_INSTANCE_LAYERS", options->layer);
    }
    layer_enable(options, run);
    /* The C library removes a variable that comes without '='. */
    for (const char *const *entry = options->environment; entry && *entry; entry++)
        putenv((char *)*entry);
}
