#include "sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folder.h"
#include "scratch.h"

static char home[PATH_MAX];

int sandbox_enter(void **state) {
    (void)state;
    char made[] = "/tmp/vklap-settings-XXXXXX";
    return mkdtemp(made) && realpath(made, home) && !chdir(home) && !clearenv() ? setenv("HOME", home, true) : -1;
}

int sandbox_leave(void **state) {
    (void)state;
    return scratch_remove(home) ? 0 : -1;
}

const char *sandbox_path(const char *name) {
    static char path[PATH_MAX];
    assert_true(folder_join(home, name, path));
    return path;
}

void sandbox_write(const char *name, const char *text) {
    assert_true(scratch_write(name, text, strlen(text)));
}

static void keep_choice(void *context, const struct setting *setting, const char *value, const char *origin) {
    struct loaded *loaded = context;
    snprintf(loaded->values[setting - settings_table], sizeof loaded->values[0], "%s", value);
    snprintf(loaded->origins[setting - settings_table], sizeof loaded->origins[0], "%s", origin);
}

static void keep_problem(void *context, const char *message) {
    struct loaded *loaded = context;
    const size_t used = strlen(loaded->problems);
    snprintf(loaded->problems + used, sizeof loaded->problems - used, "%s\n", message);
}

const struct loaded *sandbox_load(const struct settings_pair *from_program, size_t count) {
    static struct loaded loaded;
    loaded = (struct loaded){0};
    settings_load_explained(&loaded.settings, from_program, count,
                            &(struct settings_listener){keep_choice, keep_problem, &loaded});
    return &loaded;
}
