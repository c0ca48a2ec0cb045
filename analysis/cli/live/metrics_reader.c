#include "cli/live/metrics_reader.h"

#include <errno.h>
#include <inttypes.h>

#include "base/map.h"
#include "capture/write/identity.h"
#include "cli/live/follow.h"
#include "render/live/prometheus.h"

#define RETIRED_PREFIX "# vklap retired "
#define READING_PREFIX "# vklap reading "

enum {
    /* Retiring reads the running writers' captures again, so while there are any it waits for this many to end. */
    RETIRED_AT_ONCE = 64
};

struct writer_set {
    ARRAY(uint64_t) ids;
    struct map places;
};

struct metrics_reader {
    const char *folder;
    struct follower follower; /* of the writers that are not retired */
    struct prometheus *exposition;
    struct writer_set retired;
    struct writer_set listed; /* the retired writers that the current listing of the folder has shown */
    size_t ended_when_tried;  /* how many writers had ended when retiring last failed */
    bool is_resuming, resumes_writers, is_out_of_memory;
    struct capture_process here;
    struct identity_text here_text;
};

static bool set_has(const struct writer_set *set, uint64_t id) {
    return map_find(&set->places, id, &(size_t){0});
}

static void set_add(struct metrics_reader *reader, struct writer_set *set, uint64_t id) {
    if (!set_has(set, id))
        reader->is_out_of_memory |= !ARRAY_PUSH(&set->ids, id) || !map_put(&set->places, id, 0);
}

static void set_free(struct writer_set *set) {
    ARRAY_FREE(&set->ids);
    map_free(&set->places);
    *set = (struct writer_set){0};
}

static bool admits(void *context, uint64_t writer_id) {
    struct metrics_reader *reader = context;
    const bool is_retired = set_has(&reader->retired, writer_id);
    if (is_retired)
        set_add(reader, &reader->listed, writer_id);
    return !is_retired;
}

static bool open_follower(struct metrics_reader *reader, struct follower *follower) {
    return follower_open(follower, reader->folder,
                         &(struct timeline_options){.follow = true, .admits = admits, .admits_context = reader});
}

/* Reads on, and forgets the retired writers whose captures are gone. NULL, with errno, on failure. */
static const struct report *read_on(struct metrics_reader *reader, struct follower *follower) {
    const struct report *report = follower_next(follower);
    if (report && reader->is_out_of_memory) {
        report_release(report);
        errno = ENOMEM;
        return NULL;
    }
    if (report) {
        set_free(&reader->retired);
        reader->retired = reader->listed;
        reader->listed = (struct writer_set){0};
    }
    return report;
}

/* Takes NULL, and releases the report. */
static bool count(struct metrics_reader *reader, const struct report *report, enum prometheus_change change) {
    const bool is_counted =
        report && prometheus_update(reader->exposition, report, timeline_run(reader->follower.timeline), change);
    report_release(report);
    return is_counted;
}

/* A capture with no end mark and no writer is a killed program's. But one from another machine may be a copy that is
 * brought up to date now and then. */
static bool has_ended(const struct metrics_reader *reader, const struct timeline_writer *writer) {
    const bool is_local = strcmp(writer->process->host, reader->here.host) == 0 ||
                          strcmp(writer->process->boot_id, reader->here.boot_id) == 0;
    return !writer->is_running && (writer->is_finished || (writer->is_open && is_local));
}

/* A new timeline reads the other writers exactly as far as the old one has. What it lacks is the retired writers'
 * share, also of figures that do not add up process by process, such as a device's busy time. */
static bool retire(struct metrics_reader *reader, size_t ended_count) {
    struct follower old = reader->follower, fresh = {0};
    bool is_fine = open_follower(reader, &fresh);
    struct timeline_writer writer;
    for (size_t i = 0; is_fine && timeline_writer(old.timeline, i, &writer); i++)
        is_fine =
            has_ended(reader, &writer) || timeline_aim(fresh.timeline, writer.process->writer_id, writer.position);
    const struct report *report = NULL;
    if (is_fine) {
        timeline_drain_next(fresh.timeline, true);
        report = read_on(reader, &fresh);
    }
    if (!report || !timeline_met_aims(fresh.timeline)) {
        reader->ended_when_tried = ended_count;
        report_release(report);
        follower_close(&fresh);
        return report != NULL;
    }
    for (size_t i = 0; timeline_writer(old.timeline, i, &writer); i++)
        if (has_ended(reader, &writer))
            set_add(reader, &reader->retired, writer.process->writer_id);
    follower_close(&old);
    reader->follower = fresh;
    reader->ended_when_tried = 0;
    return count(reader, report, PROMETHEUS_RETIRED);
}

/* How many writers have ended, if it is time to retire them, or else 0. */
static size_t due_count(const struct metrics_reader *reader, bool is_last) {
    size_t all = 0, ended = 0;
    for (struct timeline_writer writer; timeline_writer(reader->follower.timeline, all, &writer); all++)
        ended += has_ended(reader, &writer);
    return is_last || ended == all || ended >= reader->ended_when_tried + RETIRED_AT_ONCE ? ended : 0;
}

static bool count_all(struct metrics_reader *reader, enum prometheus_change change) {
    timeline_drain_next(reader->follower.timeline, change == PROMETHEUS_RESUMED && reader->resumes_writers);
    return count(reader, read_on(reader, &reader->follower), change);
}

bool metrics_reader_update(struct metrics_reader *reader, bool is_last) {
    /* What was read before comes first, so that new work cannot hide that some of it is gone. */
    if (reader->is_resuming && !count_all(reader, PROMETHEUS_RESUMED))
        return false;
    reader->is_resuming = false;
    if (!is_last && !count(reader, read_on(reader, &reader->follower), PROMETHEUS_GROWN))
        return false;
    if (!is_last && !due_count(reader, false))
        return true;
    if (!count_all(reader, PROMETHEUS_GROWN))
        return false;
    const size_t ended_count = due_count(reader, is_last);
    return !ended_count || retire(reader, ended_count);
}

static void resume_writer(struct metrics_reader *reader, char *text) {
    const uint64_t id = strtoull(text, &text, 16);
    struct timeline_position position = {.part = (uint32_t)strtoul(text, &text, 10)};
    position.records = strtoull(text, NULL, 10);
    reader->is_out_of_memory |= !timeline_aim(reader->follower.timeline, id, position);
    reader->resumes_writers = true;
}

bool metrics_reader_resume(struct metrics_reader *reader, FILE *earlier) {
    for (char line[PROMETHEUS_MAX_LINE_BYTES]; fgets(line, sizeof line, earlier);) {
        if (strncmp(line, RETIRED_PREFIX, strlen(RETIRED_PREFIX)) == 0)
            set_add(reader, &reader->retired, strtoull(line + strlen(RETIRED_PREFIX), NULL, 16));
        else if (strncmp(line, READING_PREFIX, strlen(READING_PREFIX)) == 0)
            resume_writer(reader, line + strlen(READING_PREFIX));
        else
            prometheus_resume(reader->exposition, line);
    }
    reader->is_resuming = true;
    return !ferror(earlier);
}

void metrics_reader_write(const struct metrics_reader *reader, FILE *out) {
    prometheus_write(reader->exposition, out);
    prometheus_write_carried(reader->exposition, out);
    ARRAY_EACH (id, &reader->retired.ids)
        fprintf(out, RETIRED_PREFIX "%016" PRIx64 "\n", *id);
    struct timeline_writer writer;
    for (size_t i = 0; timeline_writer(reader->follower.timeline, i, &writer); i++)
        fprintf(out, READING_PREFIX "%016" PRIx64 " %" PRIu32 " %" PRIu64 "\n", writer.process->writer_id,
                writer.position.part, writer.position.records);
}

struct metrics_reader *metrics_reader_new(const char *folder, const char *run_name) {
    struct metrics_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->folder = folder;
    identity_fill(&reader->here, &reader->here_text);
    if ((reader->exposition = prometheus_new(run_name)) && open_follower(reader, &reader->follower))
        return reader;
    metrics_reader_free(reader);
    return NULL;
}

void metrics_reader_free(struct metrics_reader *reader) {
    if (!reader)
        return;
    follower_close(&reader->follower);
    prometheus_free(reader->exposition);
    set_free(&reader->retired);
    set_free(&reader->listed);
    free(reader);
}
