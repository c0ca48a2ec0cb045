#include "capture/read/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/numbers.h"
#include "capture/format/format.h"
#include "capture/read/source.h"

static void read_header(struct capture_file *file) {
    struct source source = {.path = file->path};
    uint8_t bytes[FORMAT_HEADER_BYTES];
    struct format_header header;
    if (source_refresh(&source) == 0 && source_read(&source, 0, bytes, sizeof bytes) == 0 &&
        format_get_header(bytes, sizeof bytes, &header) == CAPTURE_OPEN) {
        file->writer_id = header.writer_id;
        file->part = header.part;
    }
    file->size_bytes = source.size_bytes;
    source_close(&source);
}

bool capture_has_suffix(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && strcmp(suffix, CAPTURE_FILE_SUFFIX) == 0;
}

static int has_capture_suffix(const struct dirent *entry) {
    return capture_has_suffix(entry->d_name);
}

static bool allocate(struct capture_listing *listing, size_t file_count) {
    listing->files = calloc(file_count + 1, sizeof *listing->files);
    listing->series = calloc(file_count + 1, sizeof *listing->series);
    return listing->files && listing->series;
}

static bool add_file(struct capture_listing *listing, const char *folder, const char *name) {
    struct capture_file *file = &listing->files[listing->file_count];
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    if (asprintf(&file->path, "%s%s%s", folder, slash, name) < 0)
        return false;
    read_header(file);
    struct stat facts;
    if (!file->writer_id && lstat(file->path, &facts) != 0 && errno == ENOENT)
        free(file->path); /* the size cap has just removed it */
    else
        listing->file_count++;
    return true;
}

static bool find_files(struct capture_listing *listing, const char *path) {
    struct dirent **entries;
    const int count = scandir(path, &entries, has_capture_suffix, NULL);
    if (count < 0)
        return errno == ENOTDIR && allocate(listing, 1) && add_file(listing, "", path);
    bool found = allocate(listing, (size_t)count);
    for (int i = 0; i < count; i++) {
        found = found && add_file(listing, path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return found;
}

static int compare_files(const void *left, const void *right) {
    const struct capture_file *a = left, *b = right;
    if (a->writer_id != b->writer_id)
        return SMALLER_FIRST(a->writer_id, b->writer_id);
    if (a->part != b->part)
        return SMALLER_FIRST(a->part, b->part);
    if (a->size_bytes != b->size_bytes)
        return LARGER_FIRST(a->size_bytes, b->size_bytes);
    return strcmp(a->path, b->path);
}

static void group_files(struct capture_listing *listing) {
    qsort(listing->files, listing->file_count, sizeof *listing->files, compare_files);
    size_t kept = 0;
    for (size_t i = 0; i < listing->file_count; i++) {
        const struct capture_file file = listing->files[i];
        const bool same_writer = kept && file.writer_id && file.writer_id == listing->files[kept - 1].writer_id;
        if (same_writer && file.part == listing->files[kept - 1].part) {
            free(file.path);
            continue;
        }
        if (!same_writer)
            listing->series[listing->series_count++].files = &listing->files[kept];
        listing->series[listing->series_count - 1].file_count++;
        listing->files[kept++] = file;
        listing->size_bytes += file.size_bytes;
    }
    listing->file_count = kept;
}

bool capture_listing_read(struct capture_listing *listing, const char *path) {
    *listing = (struct capture_listing){0};
    if (!find_files(listing, path)) {
        const int error = errno;
        capture_listing_free(listing);
        errno = error;
        return false;
    }
    group_files(listing);
    return true;
}

void capture_listing_free(struct capture_listing *listing) {
    for (size_t i = 0; i < listing->file_count; i++)
        free(listing->files[i].path);
    free(listing->files);
    free(listing->series);
    *listing = (struct capture_listing){0};
}

bool capture_folder_has_any(const char *folder) {
    struct capture_listing listing;
    const bool any = capture_listing_read(&listing, folder) && listing.file_count;
    capture_listing_free(&listing);
    return any;
}
