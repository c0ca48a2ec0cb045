#include "settings/run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/map.h"
#include "base/shell.h"
#include "capture/read/folder.h"

#define ELSEWHERE_LINK "last-elsewhere"

bool run_folder_parent(char path[PATH_MAX]) {
    return folder_of_user(FOLDER_STATE, "vklap", path);
}

/* PROGRAM-DATE-TIME-RANDOM */
bool run_folder_choose(const char *program, char path[PATH_MAX]) {
    char runs[PATH_MAX], name[NAME_MAX];
    size_t bytes = (size_t)snprintf(name, sizeof name, "%.40s", basename(program));
    for (size_t i = 0; i < bytes; i++)
        if (!strchr(SHELL_PLAIN_LETTERS, name[i]))
            name[i] = '_';
    const time_t now = time(NULL);
    struct tm local = {0};
    localtime_r(&now, &local);
    bytes += strftime(name + bytes, sizeof name - bytes, "-%Y%m%d-%H%M%S-", &local);
    const uint64_t unique = map_key_number(map_key_number(0, (uint64_t)getpid()), (uint64_t)clock_now_ns());
    snprintf(name + bytes, sizeof name - bytes, "%08" PRIx32, (uint32_t)unique);
    return run_folder_parent(runs) && folder_join(runs, name, path);
}

bool run_folder_is_claimed(int folder) {
    return file_is_locked_against(folder, F_WRLCK);
}

bool run_folder_claim(const char *path) {
    const int lock = folder_lock(path, LOCK_EX);
    const int folder = folder_make(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    const int error = folder < 0 ? errno : run_folder_is_claimed(folder) ? EBUSY : 0;
    if (!error)
        fcntl(folder, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    else if (folder >= 0)
        close(folder);
    folder_unlock(lock);
    errno = error;
    return !error;
}

static bool find_link(char link[PATH_MAX]) {
    return folder_of_user(FOLDER_STATE, "vklap/" ELSEWHERE_LINK, link);
}

void run_folder_remember(const char *path) {
    char runs[PATH_MAX], link[PATH_MAX];
    run_folder_forget();
    if (run_folder_parent(runs) && folder_make(runs) && find_link(link))
        (void)!symlink(path, link);
}

void run_folder_announce(const char *path) {
    char name[32], link[PATH_MAX];
    snprintf(name, sizeof name, "vklap/.running-%d", (int)getpid());
    if (!folder_of_user(FOLDER_STATE, name, link))
        return;
    unlink(link);
    if (path)
        (void)!symlink(path, link);
}

bool run_folder_recall(char path[PATH_MAX]) {
    char link[PATH_MAX];
    return find_link(link) && realpath(link, path);
}

void run_folder_forget(void) {
    char link[PATH_MAX];
    if (find_link(link))
        unlink(link);
}

/* Other folders may lie among the runs, such as one that `vklap clean` kept for a user's files. */
static bool holds_run(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool holds = run_folder_is_claimed(dirfd(folder));
    for (const struct dirent *entry; !holds && (entry = readdir(folder));)
        holds = capture_has_suffix(entry->d_name);
    closedir(folder);
    return holds;
}

/* When a folder, or a link to one, was made; 0 for anything else. Later writes into a run do not make it newer. */
static int64_t started_ns(const char *path) {
    struct stat target;
    struct statx status;
    if (stat(path, &target) != 0 || !S_ISDIR(target.st_mode) ||
        statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_MTIME, &status) != 0)
        return 0;
    const struct statx_timestamp made = status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_mtime;
    return made.tv_sec * NS_PER_S + made.tv_nsec;
}

bool run_folder_newest(char path[PATH_MAX]) {
    char runs[PATH_MAX], candidate[PATH_MAX], newest[PATH_MAX];
    DIR *folder = run_folder_parent(runs) ? opendir(runs) : NULL;
    if (!folder)
        return false;
    int64_t newest_ns = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            !folder_join(runs, entry->d_name, candidate))
            continue;
        const int64_t ns = started_ns(candidate);
        if (ns > newest_ns && (strcmp(entry->d_name, ELSEWHERE_LINK) == 0 || holds_run(candidate))) {
            newest_ns = ns;
            memcpy(newest, candidate, sizeof newest);
        }
    }
    closedir(folder);
    return newest_ns && realpath(newest, path);
}
