#include "capture/write/disk/parts.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/guest.h"
#include "capture/format/layout.h"
#include "capture/read/folder.h"
#include "capture/read/tally.h"
#include "capture/write/disk/part_file.h"

struct parts {
    char *folder;
    char stem[160]; /* of the files' names */
    uint64_t writer_id, size_cap_bytes;
    struct part_file current;
    uint32_t part_count;
    bool is_ruined, said_deleted;
    ARRAY(uint64_t) older_bytes; /* of each earlier part that is still there, oldest first */
    struct format_stop stop;     /* as the current header should have it */

    /* For the totals that open a part. */
    struct capture_tally *tally; /* only with a cap */
    bool tally_failed;
    uint64_t written_dispatches, lost_dispatches;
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
    struct parts *parts = calloc(1, sizeof *parts);
    if (!parts)
        return NULL;
    parts->folder = absolute_path(options->folder ? options->folder : "");
    parts->writer_id = options->process.writer_id;
    parts->size_cap_bytes = options->size_cap_bytes;
    parts->tally = options->size_cap_bytes ? tally_new() : NULL;
    name_files(parts, &options->process);
    if (parts->folder && (parts->tally || !parts->size_cap_bytes))
        return parts;
    parts_free(parts);
    return NULL;
}

void parts_leave(struct parts *parts) {
    part_file_leave(&parts->current);
}

void parts_free(struct parts *parts) {
    if (!parts)
        return;
    part_file_close(&parts->current);
    tally_free(parts->tally);
    ARRAY_FREE(&parts->older_bytes);
    free(parts->folder);
    free(parts);
}

const char *parts_folder(const struct parts *parts) {
    return parts->folder;
}

static bool part_path(const struct parts *parts, uint32_t number, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%s.%" PRIu32 CAPTURE_FILE_SUFFIX, parts->folder, parts->stem, number) <
           PATH_MAX;
}

/* Deletes old parts until the cap has room for so many more bytes, and for an end mark after them. */
static void make_room(struct parts *parts, size_t more_bytes) {
    uint64_t total_bytes = parts->current.size_bytes + more_bytes + FORMAT_FRAME_BYTES + 1;
    ARRAY_EACH (bytes, &parts->older_bytes)
        total_bytes += *bytes;
    while (parts->size_cap_bytes && parts->older_bytes.count && total_bytes > parts->size_cap_bytes) {
        char path[PATH_MAX];
        if (part_path(parts, parts->part_count - 1 - (uint32_t)parts->older_bytes.count, path))
            unlink(path);
        total_bytes -= parts->older_bytes.items[0];
        memmove(parts->older_bytes.items, parts->older_bytes.items + 1, --parts->older_bytes.count * sizeof(uint64_t));
    }
}

static void say_deleted(struct parts *parts, const char *what, const char *outcome) {
    if (!parts->said_deleted)
        guest_say("the capture in %s was %s while the program ran. %s", parts->folder, what, outcome);
    parts->said_deleted = true;
}

/* From here on, functions that return an int give 0 or an errno value. */
static int mend_current(struct parts *parts) {
    enum part_file_health health;
    if (!parts->part_count || parts->is_ruined)
        return 0;
    int error = part_file_examine(&parts->current, &health);
    if (error || health == PART_FILE_SOUND)
        return error;
    if (health == PART_FILE_RUINED) {
        say_deleted(parts, "cut short or replaced", "It goes on in a new file, which counts what is gone.");
        parts->is_ruined = true;
        return 0;
    }
    error = folder_make(parts->folder) ? part_file_restore(&parts->current) : errno;
    if (!error)
        say_deleted(parts, "deleted", "Its newest part has been written again, and goes on.");
    return error;
}

static void write_stop(struct parts *parts) {
    uint8_t bytes[FORMAT_STOP_BYTES];
    format_put_stop(bytes, &parts->stop);
    if (parts->part_count && mend_current(parts) == 0 && !parts->is_ruined)
        part_file_overwrite(&parts->current, FORMAT_STOP_OFFSET, bytes, sizeof bytes);
}

static void count_lost(struct parts *parts, uint64_t dispatches) {
    parts->stop.lost_dispatches += dispatches;
    parts->lost_dispatches += dispatches;
    const struct capture_miss miss = {CAPTURE_MISS_WRITE_FAILED, dispatches};
    if (parts->tally)
        tally_add_record(parts->tally, &(struct capture_tables){0},
                         &(struct capture_record){.kind = CAPTURE_RECORD_MISS, .miss = &miss});
}

void parts_set_stop(struct parts *parts, struct format_stop stop) {
    if (!stop.lost_dispatches && stop.error == parts->stop.error &&
        stop.waiting_dispatches == parts->stop.waiting_dispatches)
        return;
    count_lost(parts, stop.lost_dispatches);
    parts->stop.error = stop.error;
    parts->stop.waiting_dispatches = stop.waiting_dispatches;
    write_stop(parts);
}

static void tally_bytes(struct parts *parts, const uint8_t *chunk, size_t chunk_bytes) {
    parts->tally_failed |= parts->tally && !tally_add(parts->tally, chunk, chunk_bytes);
}

static void tally_definitions(struct parts *parts, const struct parcel *parcel) {
    tally_bytes(parts, parcel->definitions + parcel->repeated_bytes, parcel->definition_bytes - parcel->repeated_bytes);
}

void parts_skip(struct parts *parts, const struct parcel *parcel) {
    tally_definitions(parts, parcel);
    count_lost(parts, parcel->dispatches);
}

/* With no cap, a part only follows one that was ruined, and its totals are bare counts. */
static void frame_totals(struct parts *parts, struct framing *framing) {
    struct codec totals = {0};
    if (!parts->tally)
        layout_write(&totals, TAG_TOTALS,
                     &(struct capture_totals){.timed = parts->written_dispatches,
                                              .missed[CAPTURE_MISS_WRITE_FAILED] = parts->lost_dispatches});
    if (parts->tally_failed || (parts->tally && !tally_write(parts->tally, &totals)) || totals.fault)
        codec_fail(framing->bytes, CODEC_NO_MEMORY);
    else
        framing_add_chunk(framing, totals.written.items, totals.written.count);
    codec_free(&totals);
}

static void frame_opening(struct parts *parts, struct framing *framing, const struct parcel *parcel) {
    uint8_t header[FORMAT_HEADER_BYTES];
    format_put_header(header, parts->writer_id, parts->part_count);
    if (!parts->part_count)
        format_put_stop(header + FORMAT_STOP_OFFSET, &parts->stop);
    code_bytes(framing->bytes, header, sizeof header);
    framing_add_chunk(framing, parcel->definitions, parcel->definition_bytes);
    if (parts->part_count)
        frame_totals(parts, framing);
    struct parcel rest = *parcel;
    rest.definition_bytes = 0;
    framing_add_parcel(framing, &rest);
}

static int end_current(struct parts *parts) {
    uint8_t mark[FORMAT_FRAME_BYTES + 1] = {[FORMAT_FRAME_BYTES] = TAG_END_OF_PART};
    format_put_frame(mark, parts->current.size_bytes, mark + FORMAT_FRAME_BYTES, 1);
    parts_set_stop(parts, (struct format_stop){0});
    const int error = mend_current(parts);
    return error || parts->is_ruined ? error : part_file_append(&parts->current, mark, sizeof mark);
}

/* The new part is readable before the old one says that it continues. On failure the old one stays current. */
static int start_part(struct parts *parts, const struct codec *bytes) {
    struct part_file next = {0};
    if (!part_path(parts, parts->part_count, next.path))
        return ENAMETOOLONG;
    if (!ARRAY_RESERVE(&parts->older_bytes, 1))
        return ENOMEM;
    int error =
        folder_make(parts->folder) ? part_file_create(&next, bytes->written.items, bytes->written.count) : errno;
    if (error)
        return error;
    if (parts->part_count) {
        if ((error = end_current(parts))) {
            unlink(next.path);
            part_file_close(&next);
            return error;
        }
        parts->older_bytes.items[parts->older_bytes.count++] = parts->current.size_bytes;
        parts->stop = (struct format_stop){0};
    }
    part_file_close(&parts->current);
    parts->current = next;
    parts->part_count++;
    parts->is_ruined = false;
    make_room(parts, 0);
    return 0;
}

static int write_bytes(struct parts *parts, const struct codec *bytes, bool starts_part) {
    if (bytes->fault)
        return ENOMEM;
    make_room(parts, bytes->written.count);
    if (starts_part) {
        const int lock = folder_lock(parts->folder, LOCK_SH); /* see settings/run_folder.h */
        const int error = start_part(parts, bytes);
        folder_unlock(lock);
        return error;
    }
    const int error = mend_current(parts);
    if (error || parts->is_ruined)
        return error ? error : PARTS_RUINED;
    return part_file_append(&parts->current, bytes->written.items, bytes->written.count);
}

int parts_write(struct parts *parts, const struct parcel *const *parcels, size_t count) {
    /* If the process died after the write, the header would count the same dispatches again. */
    parts_set_stop(parts, (struct format_stop){.error = parts->stop.error});
    const bool starts_part = parcels[0]->starts_part;
    struct codec bytes = {0};
    struct framing framing = {&bytes, starts_part ? 0 : parts->current.size_bytes};
    if (starts_part)
        frame_opening(parts, &framing, parcels[0]);
    for (size_t i = starts_part; i < count; i++)
        framing_add_parcel(&framing, parcels[i]);
    const int error = write_bytes(parts, &bytes, starts_part);
    codec_free(&bytes);
    for (size_t i = 0; !error && i < count; i++) {
        tally_definitions(parts, parcels[i]);
        tally_bytes(parts, parcels[i]->events, parcels[i]->event_bytes);
        parts->written_dispatches += parcels[i]->dispatches;
    }
    return error;
}
