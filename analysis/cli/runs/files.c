#include "cli/runs/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/numbers.h"
#include "capture/format/docket.h"
#include "capture/format/format.h"
#include "capture/read/attachment.h"
#include "capture/read/folder.h"
#include "settings/run_folder.h"
#include "settings/switch/switch.h"

#define HEX_4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define HASH HEX_4 HEX_4 HEX_4 HEX_4
#define ATTACHMENT HASH ".@(spv|txt)"

static bool is_named(const char *name, const char *pattern) {
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static int64_t changed_unix_ns(const struct stat *facts) {
    return clamped(facts->st_mtim.tv_sec, 0, INT64_MAX / NS_PER_S - 1) * NS_PER_S + facts->st_mtim.tv_nsec;
}

static int open_file(const struct run_file *file, int folder) {
    return openat(folder, file->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static bool has_end_mark(int descriptor, uint64_t size_bytes) {
    uint8_t mark[FORMAT_FRAME_BYTES + 1];
    const uint64_t offset = size_bytes - sizeof mark;
    return pread(descriptor, mark, sizeof mark, (off_t)offset) == sizeof mark && format_get_frame(mark, offset) == 1 &&
           (mark[FORMAT_FRAME_BYTES] == TAG_END || mark[FORMAT_FRAME_BYTES] == TAG_END_OF_PART);
}

/* A capture that was renamed, or copied under another name, is one that the user means to keep. */
static void read_capture(struct run_file *file, int folder, enum run_file_kind kind) {
    const int descriptor = open_file(file, folder);
    if (descriptor < 0) {
        file->kind = errno == ENOENT ? RUN_FILE_OTHER : RUN_FILE_UNREADABLE;
        return;
    }
    file->is_being_written = file_is_locked_against(descriptor, F_RDLCK);
    uint8_t bytes[FORMAT_HEADER_BYTES];
    struct format_header header = {0};
    if (pread(descriptor, bytes, sizeof bytes, 0) == sizeof bytes)
        format_get_header(bytes, sizeof bytes, &header);
    if (header.writer_id) {
        char own_name[64];
        snprintf(own_name, sizeof own_name, "*-%08" PRIx32 ".%" PRIu32 CAPTURE_FILE_SUFFIX "%s",
                 (uint32_t)header.writer_id, header.part, kind == RUN_FILE_DRAFT ? CAPTURE_DRAFT_SUFFIX : "");
        file->kind = kind;
        file->writer_id = header.writer_id;
        file->is_ours &= is_named(file->name, own_name);
        file->has_end_mark = has_end_mark(descriptor, file->size_bytes);
    }
    close(descriptor);
}

static bool is_switch(const struct run_file *file, int folder) {
    const int descriptor = strcmp(file->name, SWITCH_FILE_NAME) == 0 ? open_file(file, folder) : -1;
    if (descriptor < 0)
        return false;
    const bool is_sound = switch_read_turns(descriptor, &(uint32_t){0});
    close(descriptor);
    return is_sound;
}

static void identify(struct run_file *file, int folder) {
    if (capture_has_suffix(file->name)) {
        read_capture(file, folder, RUN_FILE_CAPTURE);
    } else if (is_named(file->name, "*" CAPTURE_FILE_SUFFIX CAPTURE_DRAFT_SUFFIX)) {
        read_capture(file, folder, RUN_FILE_DRAFT);
    } else if (is_named(file->name, HASH ".docket") && file->size_bytes == sizeof(struct docket_page)) {
        file->kind = RUN_FILE_DOCKET;
        file->writer_id = strtoull(file->name, NULL, 16);
    } else if (is_named(file->name, ATTACHMENT) || is_named(file->name, "symbols-" HASH ".txt") ||
               is_switch(file, folder)) {
        file->kind = RUN_FILE_SHARED;
    }
}

static bool add_file(struct run_files *files, int folder, const char *name) {
    struct stat facts;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return true;
    if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    if (!ARRAY_RESERVE(&files->all, 1))
        return false;
    struct run_file *file = &files->all.items[files->all.count++];
    *file = (struct run_file){.name = strdup(name),
                              .is_ours = facts.st_uid == geteuid(),
                              .size_bytes = (uint64_t)facts.st_size,
                              .changed_unix_ns = changed_unix_ns(&facts)};
    if (file->name && S_ISREG(facts.st_mode))
        identify(file, folder);
    file->is_ours &= file->kind != RUN_FILE_OTHER && file->kind != RUN_FILE_UNREADABLE;
    return file->name;
}

static int compare_files(const void *left, const void *right) {
    const struct run_file *a = left, *b = right;
    return a->writer_id != b->writer_id ? SMALLER_FIRST(a->writer_id, b->writer_id) : SMALLER_FIRST(a->kind, b->kind);
}

static void pass_on(const struct run_file *from, struct run_file *to) {
    if (!from->writer_id || from->writer_id != to->writer_id)
        return;
    to->is_being_written |= from->is_being_written;
    to->changed_unix_ns = max_of(to->changed_unix_ns, from->changed_unix_ns);
}

static void group_by_writer(struct run_files *files) {
    ARRAY_SORT(&files->all, compare_files);
    for (size_t i = 1; i < files->all.count; i++)
        pass_on(&files->all.items[i - 1], &files->all.items[i]);
    for (size_t i = files->all.count; i > 1; i--)
        pass_on(&files->all.items[i - 1], &files->all.items[i - 2]);
}

bool run_files_read(struct run_files *files, const char *folder) {
    *files = (struct run_files){0};
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    const struct switch_state state = switch_read(folder);
    files->is_paused = state.is_paused;
    files->is_claimed = state.is_live || run_folder_is_claimed(dirfd(entries));
    bool is_read = true;
    for (const struct dirent *entry; is_read && (entry = readdir(entries));)
        is_read = add_file(files, dirfd(entries), entry->d_name);
    struct stat facts;
    is_read = is_read && fstat(dirfd(entries), &facts) == 0;
    const int error = errno;
    closedir(entries);
    if (is_read)
        files->changed_unix_ns = changed_unix_ns(&facts);
    else
        run_files_free(files);
    group_by_writer(files);
    errno = error;
    return is_read;
}

void run_files_free(struct run_files *files) {
    ARRAY_EACH (file, &files->all)
        free(file->name);
    ARRAY_FREE(&files->all);
}

bool run_file_is_genuine(const struct run_file *file, const char *folder) {
    if (!is_named(file->name, ATTACHMENT))
        return true;
    char *suffix;
    const uint64_t hash = strtoull(file->name, &suffix, 16);
    void *bytes = capture_attachment_read(
        &(struct capture_attachment){.folder = folder, .hash = hash, .suffix = suffix}, &(size_t){0});
    const bool is_genuine = bytes;
    free(bytes);
    return is_genuine;
}
