/* Finds a run's writers, and takes turns reading them so that little has to wait in the merge. */
#include "timeline/timeline.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "capture/read/folder.h"
#include "timeline/feed.h"
#include "timeline/pauses.h"

enum {
    MAX_HELD_BYTES = 32 << 20, /* past it, events are delivered whether they are settled or not */
    ROUND_BYTES = 256 << 10,   /* read between two deliveries, and some more for each writer */
    ROUND_BYTES_PER_FEED = 1 << 10,
    MIN_TURN_BYTES = 4 << 10,
    MIN_THREAD_BYTES = 512 << 10, /* of captures. Less is read too soon to gain from a second thread. */
};

struct timeline {
    struct catalog catalog;
    struct merge merge;
    ARRAY(struct feed *) feeds;   /* by when they began */
    ARRAY(struct feed *) reading; /* those not at their end */
    struct map writers;
    const void *bytes;
    size_t size_bytes;
    uint64_t total_bytes;
    struct timeline_counts replay_counts;
    bool was_full; /* the merge has had to deliver what was not settled */

    /* For the next advance. */
    bool drains, has_only_aims;
    ARRAY(struct timeline_position) aims;
    struct map aim_places; /* by writer id */
    bool met_aims;
};

static struct timeline *create(const char *path, const char *names_folder, const struct timeline_options *options) {
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (!timeline)
        return NULL;
    struct catalog *catalog = &timeline->catalog;
    catalog->options = *options;
    catalog->run.folder = pool_text(&catalog->pool, path);
    catalog->names = names_new(names_folder, options->names_file);
    if (catalog->names && names_use_spirv_folder(catalog->names, options->spirv_dir) && !catalog->pool.failed)
        return timeline;
    timeline_close(timeline);
    errno = ENOMEM;
    return NULL;
}

struct timeline *timeline_open(const char *path, const struct timeline_options *options) {
    struct stat facts;
    const bool is_file = stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode);
    return create(path, is_file ? NULL : path, options);
}

struct timeline *timeline_open_memory(const void *bytes, size_t size_bytes, const struct timeline_options *options) {
    struct timeline *timeline = create("", NULL, options);
    if (timeline) {
        timeline->bytes = bytes;
        timeline->size_bytes = size_bytes;
    }
    return timeline;
}

static void free_feed(struct feed *feed) {
    feed_rewind(feed);
    ARRAY_FREE(&feed->parts);
    free(feed);
}

void timeline_close(struct timeline *timeline) {
    if (!timeline)
        return;
    ARRAY_EACH (feed, &timeline->feeds)
        free_feed(*feed);
    ARRAY_FREE(&timeline->feeds);
    ARRAY_FREE(&timeline->reading);
    ARRAY_FREE(&timeline->aims);
    map_free(&timeline->aim_places);
    map_free(&timeline->writers);
    merge_free(&timeline->merge);
    catalog_free(&timeline->catalog);
    free(timeline);
}

static bool take_series(struct timeline *timeline, const struct capture_series *series) {
    size_t place;
    const uint64_t id = series->files[0].writer_id;
    if (map_find(&timeline->writers, id, &place)) {
        timeline->feeds.items[place]->times_unlisted = 0;
        return feed_add_parts(timeline->feeds.items[place], &timeline->catalog.pool, series);
    }
    const struct timeline_options *options = &timeline->catalog.options;
    const struct timeline_position *aim =
        map_find(&timeline->aim_places, id, &place) ? &timeline->aims.items[place] : NULL;
    if (id && ((options->admits && !options->admits(options->admits_context, id)) || (timeline->has_only_aims && !aim)))
        return true;
    struct feed *feed = calloc(1, sizeof *feed);
    if (!feed)
        return false;
    *feed = (struct feed){
        .bytes = timeline->bytes, .size_bytes = timeline->size_bytes, .record_limit = UINT64_MAX, .aim = aim};
    bool usable = false;
    const bool fine =
        feed_add_parts(feed, &timeline->catalog.pool, series) && feed_peek(feed, &timeline->catalog, &usable);
    if (fine && usable && ARRAY_PUSH(&timeline->feeds, feed))
        return true;
    timeline->catalog.run.unusable_file_count += series->file_count;
    free_feed(feed);
    return fine && !usable;
}

static int compare_beginnings(const void *left, const void *right) {
    const struct feed *a = *(struct feed *const *)left, *b = *(struct feed *const *)right;
    const int64_t a_ns = a->header.opened_ns + a->header.realtime_offset_ns;
    const int64_t b_ns = b->header.opened_ns + b->header.realtime_offset_ns;
    return a_ns != b_ns ? SMALLER_FIRST(a_ns, b_ns) : SMALLER_FIRST(a->header.writer_id, b->header.writer_id);
}

static void start_feed(struct timeline *timeline, struct feed *feed, bool is_replay) {
    const struct timeline_options *options = &timeline->catalog.options;
    const int64_t origin_ns = timeline->catalog.run.origin_ns;
    struct intake *intake = &feed->intake;
    intake->catalog = &timeline->catalog;
    intake->merge = &timeline->merge;
    intake->is_replay = is_replay;
    intake->counts = is_replay ? &timeline->replay_counts : &intake->process->counts;
    timeline->catalog.run.from_ns =
        options->from_ns ? origin_ns + up_to(options->from_ns, CAPTURE_MAX_TIME_NS) : INT64_MIN;
    intake->from_ns = timeline->catalog.run.from_ns;
    intake->to_ns = options->to_ns ? origin_ns + up_to(options->to_ns, CAPTURE_MAX_TIME_NS) : INT64_MAX;
    intake->settled_ns = intake->progress_ns = feed->first_ns + intake->shift_ns;
}

/* Identities are handed out in the order in which writers began, so that the names of files do not matter. */
static bool enrol_feeds(struct timeline *timeline, size_t first) {
    struct catalog *catalog = &timeline->catalog;
    struct feed **feeds = timeline->feeds.items;
    const size_t count = timeline->feeds.count;
    if (count > first)
        qsort(feeds + first, count - first, sizeof *feeds, compare_beginnings);
    for (size_t i = first; i < count; i++) {
        struct intake *intake = &feeds[i]->intake;
        intake->process = catalog_process(catalog, &feeds[i]->header);
        if (!intake->process || !catalog_shift(catalog, &feeds[i]->header, &intake->shift_ns) ||
            !map_put(&timeline->writers, feeds[i]->header.writer_id, i))
            return false;
        const int64_t first_ns = feeds[i]->first_ns + intake->shift_ns;
        if (!first)
            catalog->run.origin_ns = i ? min_of(catalog->run.origin_ns, first_ns) : first_ns;
    }
    for (size_t i = first; i < count; i++)
        start_feed(timeline, feeds[i], false);
    return true;
}

static bool find_feeds(struct timeline *timeline) {
    struct timeline_run *run = &timeline->catalog.run;
    const size_t known = timeline->feeds.count;
    run->unusable_file_count = 0;
    bool fine = true;
    if (timeline->bytes) {
        run->file_count = 1;
        fine = known || take_series(timeline, &(struct capture_series){&(struct capture_file){0}, 1});
    } else {
        ARRAY_EACH (feed, &timeline->feeds)
            (*feed)->times_unlisted++;
        struct capture_listing listing;
        if (!capture_listing_read(&listing, run->folder))
            return errno == ENOENT && timeline->catalog.options.follow;
        run->file_count = listing.file_count;
        timeline->total_bytes = listing.size_bytes;
        for (size_t i = 0; fine && i < listing.series_count; i++)
            fine = take_series(timeline, &listing.series[i]);
        capture_listing_free(&listing);
    }
    if (fine && enrol_feeds(timeline, known))
        return true;
    errno = ENOMEM;
    return false;
}

static int compare_progress(const void *left, const void *right) {
    const struct intake *a = &(*(struct feed *const *)left)->intake, *b = &(*(struct feed *const *)right)->intake;
    return a->progress_ns != b->progress_ns ? LARGER_FIRST(b->progress_ns, a->progress_ns)
                                            : compare_beginnings(left, right);
}

/* Reads on in the writers that are furthest behind, each until it has passed the next. */
static bool read_round(struct timeline *timeline) {
    struct feed **feeds = timeline->reading.items;
    const size_t count = timeline->reading.count;
    const size_t *held_bytes = &timeline->merge.held_bytes;
    const size_t enough_bytes = *held_bytes + min_of(ROUND_BYTES + count * ROUND_BYTES_PER_FEED, MAX_HELD_BYTES / 8);
    const size_t turn_bytes = max_of(min_of(MAX_HELD_BYTES / 4 / count, ROUND_BYTES), MIN_TURN_BYTES);
    ARRAY_SORT(&timeline->reading, compare_progress);
    for (size_t i = 0; i < count && *held_bytes < enough_bytes; i++) {
        do {
            if (!feed_read(feeds[i], *held_bytes + turn_bytes))
                return false;
        } while (!feeds[i]->at_end && *held_bytes < enough_bytes && i + 1 < count &&
                 feeds[i]->intake.progress_ns <= feeds[i + 1]->intake.progress_ns);
    }
    return true;
}

/* Takes the writers that are at their end off the list, and lowers `*waiting_ns` for those that may yet add to what
 * is unsettled. Returns the time up to which everything has been read. */
static int64_t settle(struct timeline *timeline, int64_t *waiting_ns) {
    int64_t settled_ns = INT64_MAX;
    size_t kept = 0;
    ARRAY_EACH (entry, &timeline->reading) {
        struct feed *feed = *entry;
        if (!feed->at_end) {
            timeline->reading.items[kept++] = feed;
            settled_ns = min_of(settled_ns, feed->intake.settled_ns);
        } else if (!timeline->drains && !feed->finished && feed->running &&
                   feed->header.source == CAPTURE_SOURCE_LAYER &&
                   clock_now_ns() - feed->grew_ns < TIMELINE_SILENCE_NS) {
            *waiting_ns = min_of(*waiting_ns, feed->intake.settled_ns);
        }
    }
    timeline->reading.count = kept;
    return min_of(settled_ns, *waiting_ns);
}

static bool read_and_deliver(struct timeline *timeline, struct relay *relay) {
    timeline->reading.count = 0;
    ARRAY_EACH (feed, &timeline->feeds) {
        (*feed)->at_end = (*feed)->finished;
        if (!(*feed)->finished && !ARRAY_PUSH(&timeline->reading, *feed))
            return false;
    }
    if (!timeline->reading.count) /* but a writer whose captures were deleted may have left events waiting */
        return merge_deliver(&timeline->merge, INT64_MAX, SIZE_MAX, relay);
    int64_t waiting_ns = INT64_MAX, delivered_ns = INT64_MIN;
    while (timeline->reading.count) {
        if (!read_round(timeline)) {
            errno = ENOMEM;
            return false;
        }
        const int64_t settled_ns = settle(timeline, &waiting_ns);
        const bool is_full = timeline->merge.held_bytes > MAX_HELD_BYTES;
        if ((is_full || settled_ns > delivered_ns || !timeline->reading.count) &&
            !merge_deliver(&timeline->merge, settled_ns, is_full ? MAX_HELD_BYTES / 2 : SIZE_MAX, relay))
            return false;
        timeline->was_full |= is_full;
        delivered_ns = settled_ns;
        if (timeline->catalog.options.progress)
            timeline->catalog.options.progress(timeline->catalog.run.read_bytes, timeline->total_bytes);
    }
    return !timeline->was_full || !timeline->merge.has_latecomers ||
           catalog_note(&timeline->catalog, TIMELINE_NOTE_WARNING,
                        "Some work outlasted so many laps of other queues that they were read without it. Its overlap "
                        "with them is missed, and the time between them counts as idle.");
}

static bool walk(struct timeline *timeline, const struct timeline_visitor *visitor) {
    struct catalog *catalog = &timeline->catalog;
    struct relay relay = {.visitor = visitor};
    if (catalog->options.uses_thread && !catalog->is_survey &&
        timeline->total_bytes > catalog->run.read_bytes + MIN_THREAD_BYTES)
        relay_start_thread(&relay);
    catalog->relay = &relay;
    const bool was_read = read_and_deliver(timeline, &relay);
    catalog->relay = NULL;
    return relay_end(&relay) && was_read;
}

static void end_advance(struct timeline *timeline) {
    size_t met_count = 0;
    ARRAY_EACH (feed, &timeline->feeds) {
        met_count += feed_is_at_aim(*feed);
        (*feed)->aim = NULL;
        feed_finish_if_deleted(*feed);
    }
    timeline->met_aims = met_count == timeline->aims.count;
    timeline->drains = timeline->has_only_aims = false;
    timeline->aims.count = 0;
    map_free(&timeline->aim_places);
}

bool timeline_advance(struct timeline *timeline, const struct timeline_visitor *visitor) {
    if (!find_feeds(timeline) || !walk(timeline, visitor))
        return false;
    end_advance(timeline);
    ARRAY_EACH (process, &timeline->catalog.run.processes)
        (*process)->running = false;
    ARRAY_EACH (feed, &timeline->feeds)
        (*feed)->intake.process->running |= (*feed)->running;
    const size_t count = timeline->feeds.count;
    if (pauses_ask_switch(&timeline->catalog, count && !timeline->feeds.items[count - 1]->intake.shift_ns) &&
        catalog_resolve(&timeline->catalog))
        return true;
    errno = ENOMEM;
    return false;
}

bool timeline_survey(struct timeline *timeline) {
    timeline->catalog.is_survey = true;
    const bool fine = timeline_advance(timeline, &(struct timeline_visitor){0});
    timeline->catalog.is_survey = false;
    return fine;
}

bool timeline_replay(struct timeline *timeline, const struct timeline_visitor *visitor) {
    merge_free(&timeline->merge);
    timeline->catalog.run.read_bytes = 0;
    ARRAY_EACH (feed, &timeline->feeds) {
        if (!(*feed)->intake.is_replay)
            (*feed)->record_limit = (*feed)->records;
        feed_rewind(*feed);
        start_feed(timeline, *feed, true);
    }
    return walk(timeline, visitor);
}

bool timeline_writer(const struct timeline *timeline, size_t index, struct timeline_writer *writer) {
    if (index >= timeline->feeds.count)
        return false;
    const struct feed *feed = timeline->feeds.items[index];
    *writer = (struct timeline_writer){
        .process = &feed->header,
        .position = feed->position,
        .is_running = feed->running,
        .is_finished = feed->finished,
        .is_open = feed->reader && capture_reader_status(feed->reader)->state == CAPTURE_OPEN,
    };
    return true;
}

void timeline_drain_next(struct timeline *timeline, bool only_aims) {
    timeline->drains = true;
    timeline->has_only_aims = only_aims;
}

bool timeline_aim(struct timeline *timeline, uint64_t writer_id, struct timeline_position position) {
    return map_put(&timeline->aim_places, writer_id, timeline->aims.count) && ARRAY_PUSH(&timeline->aims, position);
}

bool timeline_met_aims(const struct timeline *timeline) {
    return timeline->met_aims;
}

const struct timeline_run *timeline_run(const struct timeline *timeline) {
    return &timeline->catalog.run;
}

const struct timeline_options *timeline_options(const struct timeline *timeline) {
    return &timeline->catalog.options;
}

struct names *timeline_names(const struct timeline *timeline) {
    return timeline->catalog.names;
}
