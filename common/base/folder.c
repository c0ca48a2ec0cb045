#include "base/folder.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool folder_join(const char *folder, const char *name, char path[PATH_MAX]) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Services often start with no HOME. */
static bool join_home(const char *name, char path[PATH_MAX]) {
    const char *home = secure_getenv("HOME");
    if (home && *home)
        return folder_join(home, name, path);
    char strings[PATH_MAX];
    struct passwd entry, *found;
    const int error = getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found);
    errno = error ? error : ENOENT;
    return found && folder_join(found->pw_dir, name, path);
}

bool folder_of_user(enum folder_kind kind, const char *name, char path[PATH_MAX]) {
    static const struct {
        const char *variable, *in_home;
    } kinds[] = {
        [FOLDER_DATA] = {"XDG_DATA_HOME", ".local/share"},
        [FOLDER_STATE] = {"XDG_STATE_HOME", ".local/state"},
        [FOLDER_CACHE] = {"XDG_CACHE_HOME", ".cache"},
    };
    const char *chosen = secure_getenv(kinds[kind].variable);
    if (chosen && *chosen == '/')
        return folder_join(chosen, name, path);
    char usual[PATH_MAX];
    return join_home(kinds[kind].in_home, usual) && folder_join(usual, name, path);
}

bool folder_make(const char *path) {
    char partial[PATH_MAX];
    if (!folder_join(path, ".", partial))
        return false;
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial, S_IRWXU) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return *path && access(partial, F_OK) == 0;
}
