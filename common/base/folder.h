/* Paths and folders. Each function returns false, with errno, on failure. */
#ifndef VKLAP_BASE_FOLDER_H
#define VKLAP_BASE_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum folder_kind {
    FOLDER_DATA,  /* $XDG_DATA_HOME, or ~/.local/share */
    FOLDER_STATE, /* $XDG_STATE_HOME, or ~/.local/state */
    FOLDER_CACHE, /* $XDG_CACHE_HOME, or ~/.cache */
};

/* "folder/name". Neither may be `path` itself. */
bool folder_join(const char *folder, const char *name, char path[PATH_MAX]);

/* The path of `name` in one of the user's folders. Makes nothing. */
bool folder_of_user(enum folder_kind kind, const char *name, char path[PATH_MAX]);

/* Makes a folder and its missing parents, private to the user. One that exists is fine. */
bool folder_make(const char *path);

/* For an absolute path: how many folders that would make, and whether we may make them and write in the last. */
size_t folder_count_missing(const char *path);
bool folder_can_be_made(const char *path);

/* Takes flock()'s LOCK_SH or LOCK_EX on a folder, for a moment's work in it. Gives a descriptor, or -1 with errno,
 * which is EWOULDBLOCK if another kept its lock for a fifth of a second. */
int folder_lock(const char *path, int kind);
void folder_unlock(int lock); /* takes -1 */

#endif
