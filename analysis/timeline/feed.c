#include "timeline/feed.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/numbers.h"

enum {
    MAX_RECORDS_PER_READ = 1 << 16 /* so that progress shows also while a filter keeps nothing */
};

static struct capture_reader *open_part(const struct feed *feed, size_t place) {
    const char *path = feed->parts.items[place].path;
    return path ? capture_reader_open(path) : capture_reader_open_memory(feed->bytes, feed->size_bytes);
}

static bool note_part(const struct feed *feed, struct catalog *catalog, size_t place, const char *cause) {
    const char *path = feed->parts.items[place].path;
    char text[512];
    snprintf(text, sizeof text, "%s: %s", path ? basename(path) : "capture", cause);
    return catalog_note(catalog, TIMELINE_NOTE_FILE, text);
}

/* The size cap removes old parts at any moment. The next part's totals account for them. */
static bool was_rolled_over(const struct capture_status *status) {
    return status->state == CAPTURE_UNREADABLE && status->error == ENOENT;
}

/* INT64_MAX for a record that has no time. */
static int64_t time_of(const struct capture_record *record) {
    switch (record->kind) {
    case CAPTURE_RECORD_SUBMISSION:
        return record->submission->queue ? record->submission->submit_ns : INT64_MAX;
    case CAPTURE_RECORD_LAP:
        return record->lap.start_ns;
    case CAPTURE_RECORD_TASK:
        return record->task->start_ns;
    case CAPTURE_RECORD_COMPILE:
        return record->compile->start_ns;
    default:
        return INT64_MAX;
    }
}

static void keep_header(struct feed *feed, struct pool *pool, struct capture_reader *reader) {
    struct capture_process *header = &feed->header;
    *header = *capture_reader_tables(reader)->process;
    const char **texts[] = {&header->kernel_filter, &header->program, &header->host, &header->boot_id,
                            &header->vklap_version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = pool_text(pool, *texts[i]);
    int64_t first_ns = INT64_MAX;
    for (const struct capture_record *record; first_ns == INT64_MAX && (record = capture_reader_next(reader));)
        first_ns = time_of(record);
    feed->first_ns = min_of(first_ns, header->opened_ns);
}

bool feed_peek(struct feed *feed, struct catalog *catalog, bool *usable) {
    *usable = false;
    bool fine = true;
    for (size_t place = 0; fine && !*usable && place < feed->parts.count; place++) {
        struct capture_reader *reader = open_part(feed, place);
        if (!reader)
            return false;
        const struct capture_status *status = capture_reader_status(reader);
        *usable = capture_reader_next(reader) != NULL;
        const bool is_being_made =
            status->writer_running ||
            (catalog->options.follow && (status->state == CAPTURE_OPEN || status->state == CAPTURE_CUT));
        if (*usable)
            keep_header(feed, &catalog->pool, reader);
        else if (!is_being_made && !was_rolled_over(status))
            fine = note_part(feed, catalog, place, status->message);
        capture_reader_close(reader);
    }
    return fine && !catalog->pool.failed;
}

static void close_part(struct feed *feed) {
    capture_reader_close(feed->reader);
    feed->reader = NULL;
    feed->counted_bytes = 0;
}

static void finish(struct feed *feed) {
    close_part(feed);
    intake_free(&feed->intake);
    feed->at_end = feed->finished = true;
}

bool feed_add_parts(struct feed *feed, struct pool *pool, const struct capture_series *series) {
    for (size_t i = 0; i < series->file_count; i++) {
        const struct capture_file *file = &series->files[i];
        if (feed->parts.count && file->part <= feed->parts.items[feed->parts.count - 1].number)
            continue;
        if (!ARRAY_PUSH(&feed->parts, (struct feed_part){file->path ? pool_text(pool, file->path) : NULL, file->part}))
            return false;
    }
    return !pool->failed;
}

/* A running program may have rolled over since its folder was listed. False when memory runs out. */
static bool find_later_parts(struct feed *feed) {
    struct catalog *catalog = feed->intake.catalog;
    struct capture_listing listing;
    bool fine = true;
    capture_listing_read(&listing, catalog->run.folder);
    for (size_t i = 0; i < listing.series_count; i++)
        if (listing.series[i].files[0].writer_id == feed->header.writer_id)
            fine = feed_add_parts(feed, &catalog->pool, &listing.series[i]);
    capture_listing_free(&listing);
    return fine;
}

static bool counts_work(const struct feed *feed) {
    return !feed->intake.is_replay && !feed->intake.catalog->is_survey;
}

/* At the end of the writer's newest part. The docket of one that has ended is a step in the feed's position, as a
 * record is, since it adds to the counts. False when memory runs out. */
static bool read_docket(struct feed *feed) {
    const struct capture_tables *tables = capture_reader_tables(feed->reader);
    const char *path = feed->parts.items[feed->next_part - 1].path;
    const bool is_running = capture_reader_status(feed->reader)->writer_running;
    if (!path || !tables->process || tables->process->source != CAPTURE_SOURCE_LAYER || !counts_work(feed) ||
        (!is_running && feed->records_at_end == feed->records))
        return true;
    feed->position.records += !is_running && !feed->records_at_end;
    feed->records_at_end = is_running ? feed->records_at_end : feed->records;
    return unfinished_take_docket(&feed->unfinished, &feed->intake, tables, path, is_running);
}

/* Called when a part gives no more records: waits for more, goes on to the next part, or finishes. */
static bool end_part(struct feed *feed) {
    struct catalog *catalog = feed->intake.catalog;
    const struct capture_status *status = capture_reader_status(feed->reader);
    const bool expects_next = (status->state == CAPTURE_COMPLETE && status->continues) || was_rolled_over(status);
    if (expects_next && feed->next_part == feed->parts.count && !catalog->options.follow && !feed->intake.is_replay &&
        !find_later_parts(feed))
        return false;
    const bool has_next = feed->next_part < feed->parts.count;
    if (!has_next && !expects_next && !read_docket(feed))
        return false;
    const bool is_stopped = status->state == CAPTURE_STOPPED;
    /* A live process's complete file grows again with its next instance, and a stopped one when the disk lets it. */
    const bool may_grow = status->state == CAPTURE_OPEN || status->state == CAPTURE_CUT ||
                          ((status->state == CAPTURE_COMPLETE || is_stopped) && status->writer_running);
    if (!feed->intake.is_replay)
        feed->running = status->writer_running || (expects_next && catalog->options.follow);
    if (!has_next && catalog->options.follow && (may_grow || expects_next)) {
        feed->at_end = true;
        return true;
    }
    const char *cause = status->message;
    if (expects_next)
        cause = has_next ? "" : "the part that follows it is missing, so the newest records are too";
    const bool fine = !*cause || (may_grow && status->writer_running && !is_stopped) || feed->intake.is_replay ||
                      note_part(feed, catalog, feed->next_part - 1, cause);
    feed->intake.missing_work |= !expects_next;
    if (has_next)
        close_part(feed);
    else
        finish(feed);
    return fine;
}

bool feed_is_at_aim(const struct feed *feed) {
    return feed->aim && feed->position.part == feed->aim->part && feed->position.records == feed->aim->records;
}

/* One listing can miss all the parts of a writer that rolls over fast. */
void feed_finish_if_deleted(struct feed *feed) {
    if (feed->times_unlisted < 2 || (feed->reader && capture_reader_status(feed->reader)->writer_running))
        return;
    finish(feed);
    feed->running = false;
}

/* How many more records may be read before the limit or the aim. */
static uint64_t records_left(const struct feed *feed) {
    const uint64_t left = feed->record_limit - feed->records;
    const bool nears_aim =
        feed->aim && feed->aim->part == feed->position.part && feed->aim->records >= feed->position.records;
    return nears_aim && feed->aim->records - feed->position.records < left ? feed->aim->records - feed->position.records
                                                                           : left;
}

static __attribute__((noinline)) bool take_unfinished(struct feed *feed, const struct capture_unfinished *unfinished) {
    return !counts_work(feed) ||
           unfinished_take_record(&feed->unfinished, &feed->intake, capture_reader_tables(feed->reader), unfinished);
}

/* Sets `exhausted` if the part has no more for now. Nearly every record is a lap, a submission or a task, whose whole
 * path from the file to its inbox is inlined here. */
__attribute__((flatten)) static bool read_records(struct feed *feed, size_t held_bytes, bool *exhausted) {
    struct capture_reader *const reader = feed->reader;
    const struct capture_tables *tables = capture_reader_tables(reader);
    const uint64_t most = records_left(feed);
    uint64_t count = 0;
    while (count != most) {
        const struct capture_record *record = capture_reader_next(reader);
        if (!record) {
            *exhausted = true;
            break;
        }
        count++;
        const enum capture_record_kind kind = record->kind;
        if ((kind == CAPTURE_RECORD_UNFINISHED && !take_unfinished(feed, record->unfinished)) ||
            !intake_record(&feed->intake, tables, record))
            return false;
        /* A submission takes its place in time from its first lap. */
        if ((feed->intake.merge->held_bytes >= held_bytes || count >= MAX_RECORDS_PER_READ) &&
            kind != CAPTURE_RECORD_SUBMISSION && kind != CAPTURE_RECORD_WORK)
            break;
    }
    feed->records += count;
    feed->position.records += count;
    return true;
}

bool feed_read(struct feed *feed, size_t held_bytes) {
    if (!feed->reader) {
        feed->position = (struct timeline_position){.part = feed->parts.items[feed->next_part].number};
        if (!(feed->reader = open_part(feed, feed->next_part++)))
            return false;
    }
    const uint64_t records_before = feed->records;
    bool exhausted = false;
    if (!read_records(feed, held_bytes, &exhausted))
        return false;
    if (feed->intake.catalog->options.follow && feed->records != records_before)
        feed->grew_ns = clock_now_ns();
    const uint64_t read_bytes = capture_reader_status(feed->reader)->read_bytes;
    feed->intake.catalog->run.read_bytes += read_bytes - feed->counted_bytes;
    feed->counted_bytes = read_bytes;
    if (exhausted)
        return end_part(feed);
    if (feed->records == feed->record_limit) {
        finish(feed);
    } else if (feed_is_at_aim(feed)) {
        feed->at_end = true;
        feed->running = true; /* for all that is known, until it is read to its end */
    }
    return true;
}

void feed_rewind(struct feed *feed) {
    finish(feed);
    feed->intake = (struct intake){.process = feed->intake.process, .shift_ns = feed->intake.shift_ns};
    feed->next_part = 0;
    feed->records = 0;
    feed->at_end = feed->finished = false;
}
