#include "cli/launch/layer_env.h"

#include <argz.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/folder.h"
#include "base/guest.h"
#include "base/shell.h"
#include "settings/run_folder.h"
#include "settings/settings.h"

/* A tree that holds our manifest and nothing else, so that searching it first reorders no driver and no other layer. */
#define OWN_TREE VKLAP_DATA_FROM_BIN "/vklap"
#define OWN_MANIFESTS OWN_TREE "/vulkan/implicit_layer.d"

bool layer_env_find(const char *from_command, char path[PATH_MAX]) {
    char command[PATH_MAX], joined[PATH_MAX];
    return realpath("/proc/self/exe", command) && folder_join(dirname(command), from_command, joined) &&
           realpath(joined, path);
}

/* Puts `entry` first in a list. `usual` stands for the list when it is unset. */
static bool prepend(const char *variable, const char *entry, const char *separator, const char *usual) {
    const char *rest = getenv(variable);
    if (!rest || !*rest)
        rest = usual;
    char *list;
    if (asprintf(&list, "%s%s%s", entry, *rest ? separator : "", rest) < 0)
        return false;
    const bool set = setenv(variable, list, true) == 0;
    free(list);
    return set;
}

/* Whether the manifest's switch may not be enough: a filter can shut implicit layers out, and vkconfig 3 hands the
 * loader our explicit manifest, which has none. The loader warns the program about a forced layer, so we ask first. */
static bool needs_forcing(void) {
    char path[PATH_MAX];
    return getenv("VK_LOADER_LAYERS_DISABLE") ||
           (folder_of_user(FOLDER_DATA, "vulkan/loader_settings.d/vk_loader_settings.json", path) &&
            access(path, F_OK) == 0);
}

/* Old loaders would answer our name in this list with an installed copy, perhaps below validation. */
static bool unlist_layer(void) {
    const char *listed = getenv("VK_INSTANCE_LAYERS");
    if (!listed || !strstr(listed, VKLAP_LAYER_NAME))
        return true;
    char *list;
    size_t bytes;
    if (argz_create_sep(listed, ':', &list, &bytes) != 0)
        return false;
    for (char *name = NULL; (name = argz_next(list, bytes, name));) {
        if (strcmp(name, VKLAP_LAYER_NAME) == 0) {
            argz_delete(&list, &bytes, name);
            name = NULL;
        }
    }
    argz_stringify(list, bytes, ':');
    const bool set = (list ? setenv("VK_INSTANCE_LAYERS", list, true) : unsetenv("VK_INSTANCE_LAYERS")) == 0;
    free(list);
    return set;
}

/* Of several copies of a layer, new loaders keep the first that they find, and 1.3.239 the last that is switched on.
 * So ours comes first, and has a switch of its own. Loaders from 1.3.296 have variables for the search path of implicit
 * layers; on older ones, XDG_CONFIG_DIRS is the earliest list in it. Being implicit puts the layer above validation
 * and the other explicit layers. */
static bool point_loader(const char *tree, const char *manifests) {
    const char *path_variable =
        getenv("VK_IMPLICIT_LAYER_PATH") ? "VK_IMPLICIT_LAYER_PATH" : "VK_ADD_IMPLICIT_LAYER_PATH";
    return prepend(path_variable, manifests, ":", "") && prepend("XDG_CONFIG_DIRS", tree, ":", "/etc/xdg") &&
           (!needs_forcing() || prepend("VK_LOADER_LAYERS_ENABLE", VKLAP_LAYER_NAME, ",", "")) && unlist_layer() &&
           unsetenv("VKLAP_ENABLE") == 0 && setenv(RUN_FOLDER_RUN_VARIABLE, "1", true) == 0;
}

bool layer_env_enable(void) {
    char tree[PATH_MAX], manifests[PATH_MAX], library[PATH_MAX];
    if (!layer_env_find(OWN_TREE, tree) || !layer_env_find(OWN_MANIFESTS, manifests) ||
        !layer_env_find(VKLAP_LAYER_FROM_BIN, library)) {
        guest_say("the layer is missing: this command needs " VKLAP_LAYER_FROM_BIN " and " OWN_MANIFESTS
                  " beside it. Build or install all of vklap; link to the command instead of copying it");
        return false;
    }
    if (strchr(tree, ':')) {
        guest_say("the Vulkan loader cannot search %s: move vklap to a path with no ':' in it", tree);
        return false;
    }
    /* The loader takes any value, even 0, for a yes. */
    if (!settings_vklap_is_disabled())
        unsetenv("VKLAP_DISABLE");
    if (!point_loader(tree, manifests)) {
        guest_say("cannot set the loader's variables: %s", strerror(errno));
        return false;
    }
    return true;
}

void layer_env_set(enum setting_id id, const char *value) {
    char name[SETTING_VARIABLE_BYTES];
    setenv(setting_variable(&settings_table[id], SETTINGS_VARIABLE_PREFIX, name), value, true);
}

static void write_variable(FILE *out, const char *name) {
    const char *value = getenv(name);
    if (value)
        fprintf(out, " %s=%s", name, shell_quote(value).text);
}

void layer_env_write(FILE *out) {
    static const char *const names[] = {RUN_FOLDER_RUN_VARIABLE, "XDG_CONFIG_DIRS", "VK_IMPLICIT_LAYER_PATH",
                                        "VK_ADD_IMPLICIT_LAYER_PATH", "VK_LOADER_LAYERS_ENABLE"};
    fputs("   ", out);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        write_variable(out, names[i]);
    char name[SETTING_VARIABLE_BYTES];
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (id != SETTING_QUIET)
            write_variable(out, setting_variable(&settings_table[id], SETTINGS_VARIABLE_PREFIX, name));
    fputc('\n', out);
}
