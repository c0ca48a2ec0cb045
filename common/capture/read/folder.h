/* Finds the captures in a run's folder. */
#ifndef VKLAP_CAPTURE_FOLDER_H
#define VKLAP_CAPTURE_FOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CAPTURE_FILE_SUFFIX ".vklap"
#define CAPTURE_DRAFT_SUFFIX ".draft" /* follows that one, until the file can be read */

bool capture_has_suffix(const char *name);

struct capture_file {
    char *path;
    uint64_t size_bytes;
    uint64_t writer_id; /* 0 when its header is of no use: a reader of the file says why */
    uint32_t part;
};

/* The parts of one writer, oldest first. A file with no usable header stands alone. */
struct capture_series {
    const struct capture_file *files;
    size_t file_count;
};

struct capture_listing {
    struct capture_file *files; /* by writer id and part, so names and the folder's order do not matter */
    size_t file_count;
    struct capture_series *series;
    size_t series_count;
    uint64_t size_bytes;
};

/* Lists the entries of the folder `path` that end in CAPTURE_FILE_SUFFIX, or `path` itself if it is no folder. Of
 * several copies of one part, only the longest is listed. Opens only regular files, one at a time, so it never waits
 * on a FIFO. False, with errno and an empty listing, on failure. */
bool capture_listing_read(struct capture_listing *listing, const char *path);
void capture_listing_free(struct capture_listing *listing);

bool capture_folder_has_any(const char *folder);

#endif
