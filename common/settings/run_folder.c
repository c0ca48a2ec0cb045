#include "settings/run_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "base/shell.h"

#define ELSEWHERE_LINK "last-elsewhere"

bool run_folder_parent(char path[PATH_MAX]) {
    return folder_of_user(FOLDER_STATE, "vklap", path);
}

static bool make_runs_folder(char path[PATH_MAX]) {
    return run_folder_parent(path) && folder_make(path);
}

/* PROGRAM-DATE-TIME-XXXXXX */
static void name_run(const char *program, char name[NAME_MAX]) {
    const int bytes = snprintf(name, NAME_MAX, "%.40s", basename(program));
    for (int i = 0; i < bytes; i++)
        if (!strchr(SHELL_PLAIN_LETTERS, name[i]))
            name[i] = '_';
    const time_t now = time(NULL);
    struct tm local = {0};
    localtime_r(&now, &local);
    strftime(name + bytes, NAME_MAX - bytes, "-%Y%m%d-%H%M%S-XXXXXX", &local);
}

bool run_folder_new(const char *program, char path[PATH_MAX]) {
    char runs[PATH_MAX], name[NAME_MAX];
    name_run(program, name);
    return make_runs_folder(runs) && folder_join(runs, name, path) && mkdtemp(path);
}

void run_folder_remember(const char *path) {
    char runs[PATH_MAX], link[PATH_MAX];
    if (make_runs_folder(runs) && folder_join(runs, ELSEWHERE_LINK, link)) {
        unlink(link);
        (void)!symlink(path, link);
    }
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
        if (ns > newest_ns) {
            newest_ns = ns;
            memcpy(newest, candidate, sizeof newest);
        }
    }
    closedir(folder);
    return newest_ns && realpath(newest, path);
}
