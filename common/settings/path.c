#include "settings/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folder.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

static bool append(char path[PATH_MAX], const char *text, size_t bytes) {
    const size_t used = strlen(path);
    return snprintf(path + used, PATH_MAX - used, "%.*s", (int)bytes, text) < (int)(PATH_MAX - used);
}

static bool append_variable(char path[PATH_MAX], const char *name, size_t name_bytes) {
    char whole[PATH_MAX] = "";
    const char *value = append(whole, name, name_bytes) ? secure_getenv(whole) : NULL;
    return value && *value && append(path, value, strlen(value));
}

static bool replace_variables(const char *typed, char path[PATH_MAX]) {
    *path = '\0';
    if (*typed == '~' && (!strchr("/", *++typed) || !append_variable(path, "HOME", strlen("HOME"))))
        return false;
    while (*typed) {
        const bool is_braced = strncmp(typed, "${", 2) == 0;
        const char *name = typed + 1 + is_braced;
        const size_t name_bytes = *typed == '$' ? strspn(name, NAME_LETTERS) : 0;
        if (is_braced && (!name_bytes || name[name_bytes] != '}'))
            return false;
        if (!(name_bytes ? append_variable(path, name, name_bytes) : append(path, typed, 1)))
            return false;
        typed = name + name_bytes + is_braced;
    }
    return true;
}

bool settings_path_expand(const char *typed, char path[PATH_MAX]) {
    char replaced[PATH_MAX], current[PATH_MAX];
    const bool is_literal = *typed == '/' && access(typed, F_OK) == 0;
    if (!is_literal && !replace_variables(typed, replaced))
        return false;
    const char *result = is_literal ? typed : replaced;
    if (*result && *result != '/')
        return getcwd(current, sizeof current) && folder_join(current, result, path);
    return snprintf(path, PATH_MAX, "%s", result) < PATH_MAX;
}
