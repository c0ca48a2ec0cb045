#include "capture/write/parts.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/guest.h"
#include "capture/read/folder.h"
#include "capture/read/tally.h"

struct part {
    int descriptor; /* -1 for none */
    dev_t device;
    ino_t inode;
    uint32_t number;
    uint64_t size_bytes;
};

struct parts {
    char *folder;
    char stem[160]; /* of the files' names */
    uint64_t writer_id, size_cap_bytes;
    struct part current;
    ARRAY(uint64_t) older_bytes; /* of each earlier part that is still there, oldest first */
    struct capture_tally *tally; /* only with a cap */
    struct format_stop stop;
};

static void name_files(struct parts *parts, const struct capture_process *process) {
    snprintf(parts->stem, sizeof parts->stem, "%.48s-%.64s-%" PRIu32 "-%08" PRIx32, process->program, process->host,
             process->pid, (uint32_t)process->writer_id);
    for (char *letter = parts->stem; *letter; letter++)
        if (!isascii(*letter) || !(isalnum(*letter) || (*letter == '-' && letter != parts->stem)))
            *letter = '_';
}

/* The program may change its directory before the folder is used. */
static char *absolute_path(const char *path) {
    char here[PATH_MAX], *joined;
    if (*path == '/' || !getcwd(here, sizeof here))
        return strdup(path);
    return asprintf(&joined, "%s/%s", here, path) < 0 ? NULL : joined;
}

struct parts *parts_new(const struct capture_writer_options *options) {
    struct parts *parts = malloc(sizeof *parts);
    if (!parts)
        return NULL;
    *parts = (struct parts){
        .folder = absolute_path(options->folder ? options->folder : ""),
        .writer_id = options->process.writer_id,
        .size_cap_bytes = options->size_cap_bytes,
        .current = {.descriptor = -1},
        .tally = options->size_cap_bytes ? tally_new() : NULL,
    };
    name_files(parts, &options->process);
    if (parts->folder && (parts->tally || !parts->size_cap_bytes))
        return parts;
    parts_free(parts);
    return NULL;
}

/* A program may close descriptors that are not its own, and then get their numbers back for its own files. */
static bool is_still_ours(const struct part *part) {
    struct stat facts;
    return fstat(part->descriptor, &facts) == 0 && facts.st_dev == part->device && facts.st_ino == part->inode;
}

static void close_part(struct part *part) {
    if (is_still_ours(part))
        close(part->descriptor);
    part->descriptor = -1;
}

void parts_leave(struct parts *parts) {
    close_part(&parts->current);
}

void parts_free(struct parts *parts) {
    if (!parts)
        return;
    close_part(&parts->current);
    tally_free(parts->tally);
    ARRAY_FREE(&parts->older_bytes);
    free(parts->folder);
    free(parts);
}

/* From here on, functions that return an int give 0 or an errno value. */
static int part_path(const struct parts *parts, uint32_t number, char path[PATH_MAX]) {
    const int bytes =
        snprintf(path, PATH_MAX, "%s/%s.%" PRIu32 CAPTURE_FILE_SUFFIX, parts->folder, parts->stem, number);
    return bytes < PATH_MAX ? 0 : ENAMETOOLONG;
}

static void remove_part(const struct parts *parts, uint32_t number) {
    char path[PATH_MAX];
    if (part_path(parts, number, path) == 0)
        unlink(path);
}

static int open_part(const struct parts *parts, struct part *part, int flags) {
    char path[PATH_MAX];
    if (part_path(parts, part->number, path) != 0)
        return ENAMETOOLONG;
    int descriptor = open(path, flags | O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) { /* the program would print into the capture */
        const int low = descriptor;
        descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    struct stat facts;
    if (descriptor < 0 || fstat(descriptor, &facts) != 0)
        return errno;
    *part = (struct part){descriptor, facts.st_dev, facts.st_ino, part->number, part->size_bytes};
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}); /* tells readers that we are alive */
    return 0;
}

static int write_at(const struct parts *parts, struct part *part, uint64_t offset, const uint8_t *bytes, size_t size) {
    const int error = is_still_ours(part) ? 0 : open_part(parts, part, 0);
    for (size_t done = 0; !error && done < size;) {
        const ssize_t wrote =
            TEMP_FAILURE_RETRY(pwrite(part->descriptor, bytes + done, size - done, (off_t)(offset + done)));
        if (wrote <= 0)
            return wrote ? errno : EIO;
        done += (size_t)wrote;
    }
    return error;
}

static int append_chunk(const struct parts *parts, struct part *part, const uint8_t *chunk, size_t chunk_bytes) {
    if (!chunk_bytes)
        return 0;
    uint8_t frame[FORMAT_FRAME_BYTES];
    format_put_frame(frame, part->size_bytes, chunk, chunk_bytes);
    int error = write_at(parts, part, part->size_bytes, frame, sizeof frame);
    if (!error && !(error = write_at(parts, part, part->size_bytes + sizeof frame, chunk, chunk_bytes)))
        part->size_bytes += sizeof frame + chunk_bytes;
    return error;
}

static int append_end(struct parts *parts, enum format_tag tag) {
    return append_chunk(parts, &parts->current, &(uint8_t){(uint8_t)tag}, 1);
}

static int write_opening(struct parts *parts, struct part *part, const struct parcel *parcel) {
    uint8_t header[FORMAT_HEADER_BYTES];
    format_put_header(header, parts->writer_id, part->number);
    part->size_bytes = sizeof header;
    int error = write_at(parts, part, 0, header, sizeof header);
    if (!error)
        error = append_chunk(parts, part, parcel->definitions, parcel->definition_bytes);
    if (error || !part->number)
        return error;
    struct codec totals = {0};
    error = tally_write(parts->tally, &totals) ? append_chunk(parts, part, totals.written.items, totals.written.count)
                                               : ENOMEM;
    codec_free(&totals);
    return error;
}

/* The new part is readable before the old one says that it continues. On failure the old one stays current. */
static int start_part(struct parts *parts, const struct parcel *parcel) {
    const bool is_first = !parts->current.size_bytes;
    struct part next = {.descriptor = -1, .number = is_first ? 0 : parts->current.number + 1};
    if (!folder_make(parts->folder))
        return errno;
    int error = ARRAY_RESERVE(&parts->older_bytes, 1) ? open_part(parts, &next, O_CREAT | O_EXCL) : ENOMEM;
    if (error)
        return error;
    error = write_opening(parts, &next, parcel);
    if (!error && !is_first)
        error = append_end(parts, TAG_END_OF_PART);
    if (error) {
        close_part(&next);
        remove_part(parts, next.number);
        return error;
    }
    if (!is_first)
        parts->older_bytes.items[parts->older_bytes.count++] = parts->current.size_bytes;
    close_part(&parts->current);
    parts->current = next;
    return 0;
}

static void make_room(struct parts *parts, size_t chunk_bytes) {
    const size_t framing_bytes = 2 * FORMAT_FRAME_BYTES + 1; /* of the chunk, and of an end mark after it */
    uint64_t total_bytes = parts->current.size_bytes + chunk_bytes + framing_bytes;
    ARRAY_EACH (bytes, &parts->older_bytes)
        total_bytes += *bytes;
    while (parts->older_bytes.count && total_bytes > parts->size_cap_bytes) {
        remove_part(parts, parts->current.number - (uint32_t)parts->older_bytes.count);
        total_bytes -= parts->older_bytes.items[0];
        memmove(parts->older_bytes.items, parts->older_bytes.items + 1, --parts->older_bytes.count * sizeof(uint64_t));
    }
}

static int write_parcel(struct parts *parts, const struct parcel *parcel) {
    if (parts->tally && !tally_add(parts->tally, parcel->definitions + parcel->repeated_bytes,
                                   parcel->definition_bytes - parcel->repeated_bytes))
        return ENOMEM;
    const int error = parcel->starts_part
                          ? start_part(parts, parcel)
                          : append_chunk(parts, &parts->current, parcel->definitions, parcel->definition_bytes);
    if (error)
        return error;
    if (parts->tally && !tally_add(parts->tally, parcel->events, parcel->event_bytes))
        return ENOMEM;
    make_room(parts, parcel->event_bytes);
    return append_chunk(parts, &parts->current, parcel->events, parcel->event_bytes);
}

static void stop_writing(struct parts *parts, int error) {
    parts->stop.error = (uint32_t)error;
    guest_say("cannot write the capture in %s: %s. The program runs on, and its records from here on are dropped.",
              parts->folder, strerror(error));
    if (is_still_ours(&parts->current) && ftruncate(parts->current.descriptor, (off_t)parts->current.size_bytes) != 0)
        return; /* readers skip the torn chunk */
}

static void count_lost(struct parts *parts, uint64_t dispatches) {
    uint8_t bytes[FORMAT_STOP_BYTES];
    parts->stop.lost_dispatches += dispatches;
    format_put_stop(bytes, &parts->stop);
    if (parts->current.size_bytes)
        write_at(parts, &parts->current, FORMAT_STOP_OFFSET, bytes, sizeof bytes);
}

void parts_write(struct parts *parts, const struct parcel *parcel) {
    int error = parts->stop.error ? 0 : write_parcel(parts, parcel);
    const bool was_written = !error && !parts->stop.error;
    if (was_written && parcel->marks_end)
        error = append_end(parts, TAG_END);
    if (error)
        stop_writing(parts, error);
    if (parts->stop.error)
        count_lost(parts, was_written ? 0 : parcel->dispatches);
}
