#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/guest.h"

enum {
    LOCK_TRIES = 100,
    LOCK_RETRY_US = 2000,
};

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

/* Leaves the part of the path that is there in `existing`. */
static size_t cut_missing(const char *path, char existing[PATH_MAX]) {
    size_t count = 0;
    snprintf(existing, PATH_MAX, "%s", path);
    for (; eaccess(existing, F_OK) != 0 && strlen(existing) > 1; dirname(existing))
        count++;
    return count;
}

size_t folder_count_missing(const char *path) {
    char existing[PATH_MAX];
    return cut_missing(path, existing);
}

bool folder_can_be_made(const char *path) {
    char existing[PATH_MAX];
    cut_missing(path, existing);
    return eaccess(existing, W_OK | X_OK) == 0;
}

int folder_lock(const char *path, int kind) {
    char inside[PATH_MAX]; /* `path` itself may be a link */
    const int lock = folder_join(path, ".", inside) ? guest_open(inside, O_RDONLY | O_DIRECTORY, 0) : -1;
    for (int tries = 1; lock >= 0 && flock(lock, kind | LOCK_NB) != 0; tries++) {
        const int error = errno;
        if (error != EWOULDBLOCK || tries == LOCK_TRIES) {
            close(lock);
            errno = error;
            return -1;
        }
        usleep(LOCK_RETRY_US);
    }
    return lock;
}

void folder_unlock(int lock) {
    if (lock < 0)
        return;
    flock(lock, LOCK_UN); /* a child that was forked meanwhile would keep it */
    close(lock);
}
