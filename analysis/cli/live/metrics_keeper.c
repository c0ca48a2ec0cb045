#include "cli/live/metrics_keeper.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/guest.h"
#include "base/map.h"
#include "cli/live/metrics_reader.h"

#define FILE_MODE 0644 /* node_exporter runs as a user of its own */

struct metrics_keeper {
    const char *folder, *file;
    int64_t interval_ns;
    struct metrics_reader *reader;
    int last_error; /* said once, until it changes */
    int stop_event;
    pthread_t thread;
};

struct heading {
    char text[64];
};

/* Tells whether a file was written from the same folder, without showing its path to all who can read the file. */
static struct heading heading_of(const struct metrics_keeper *keeper) {
    char path[PATH_MAX];
    struct heading heading;
    snprintf(heading.text, sizeof heading.text, "# vklap folder %016" PRIx64 "\n",
             map_key_text(0, realpath(keeper->folder, path) ? path : keeper->folder));
    return heading;
}

static bool resume(struct metrics_keeper *keeper) {
    FILE *earlier = fopen(keeper->file, "re");
    if (!earlier)
        return true;
    struct heading heading;
    const bool is_ours =
        fgets(heading.text, sizeof heading.text, earlier) && strcmp(heading.text, heading_of(keeper).text) == 0;
    const bool is_fine = !is_ours || metrics_reader_resume(keeper->reader, earlier);
    fclose(earlier);
    return is_fine;
}

static void write_metrics(FILE *out, const void *context) {
    const struct metrics_keeper *keeper = context;
    fputs(heading_of(keeper).text, out);
    metrics_reader_write(keeper->reader, out);
}

static bool refresh(struct metrics_keeper *keeper, bool is_last) {
    const bool was_read = metrics_reader_update(keeper->reader, is_last);
    const int error = was_read && file_replace(keeper->file, FILE_MODE, write_metrics, keeper) ? 0 : errno;
    if (error && error != keeper->last_error)
        guest_say("cannot %s %s: %s", was_read ? "write" : "read", was_read ? keeper->file : keeper->folder,
                  strerror(error));
    keeper->last_error = error;
    return !error;
}

static void free_keeper(struct metrics_keeper *keeper) {
    metrics_reader_free(keeper->reader);
    if (keeper->stop_event >= 0)
        close(keeper->stop_event);
    free(keeper);
}

/* The file's name is the `run` label: node_exporter refuses a series that two files both hold. */
static bool name_run(const char *file, char name[NAME_MAX + 1]) {
    const char *base = basename(file), *suffix = strrchr(base, '.');
    struct stat facts;
    if (!suffix || suffix == base || strcmp(suffix, METRICS_SUFFIX) != 0)
        guest_say("'%s' must be named NAME" METRICS_SUFFIX ", or node_exporter will not read it", file);
    else if (lstat(file, &facts) == 0 && !S_ISREG(facts.st_mode))
        guest_say("cannot replace %s: it is not a regular file", file);
    else
        return snprintf(name, NAME_MAX + 1, "%.*s", (int)(suffix - base), base) > 0;
    return false;
}

/* Writes the file once. */
static struct metrics_keeper *open_keeper(const char *run_folder, const char *file, bool goes_on) {
    char name[NAME_MAX + 1];
    if (!name_run(file, name))
        return NULL;
    struct metrics_keeper *keeper = malloc(sizeof *keeper);
    if (!keeper) {
        guest_say("out of memory");
        return NULL;
    }
    *keeper = (struct metrics_keeper){.folder = run_folder,
                                      .file = file,
                                      .reader = metrics_reader_new(run_folder, name),
                                      .stop_event = eventfd(0, EFD_CLOEXEC)};
    if (keeper->reader && keeper->stop_event >= 0 && resume(keeper)) {
        if (refresh(keeper, !goes_on))
            return keeper;
    } else {
        guest_say("cannot keep %s: %s", file, strerror(errno));
    }
    free_keeper(keeper);
    return NULL;
}

static void *keep_current(void *argument) {
    struct metrics_keeper *keeper = argument;
    const struct timespec interval = clock_timespec(keeper->interval_ns);
    while (ppoll(&(struct pollfd){.fd = keeper->stop_event, .events = POLLIN}, 1, &interval, NULL) <= 0)
        refresh(keeper, false);
    return NULL;
}

struct metrics_keeper *metrics_keeper_start(const char *run_folder, const char *file, int64_t interval_ns) {
    struct metrics_keeper *keeper = open_keeper(run_folder, file, true);
    if (!keeper)
        return NULL;
    keeper->interval_ns = interval_ns;
    if (guest_thread_start(&keeper->thread, "vklap-metrics", keep_current, keeper))
        return keeper;
    guest_say("cannot start a thread to keep %s", file);
    free_keeper(keeper);
    return NULL;
}

bool metrics_keeper_stop(struct metrics_keeper *keeper) {
    if (!keeper)
        return true;
    eventfd_write(keeper->stop_event, 1);
    pthread_join(keeper->thread, NULL);
    const bool ok = refresh(keeper, true);
    free_keeper(keeper);
    return ok;
}

bool metrics_write_once(const char *run_folder, const char *file) {
    if (access(run_folder, F_OK) != 0) {
        guest_say("cannot read %s: %s", run_folder, strerror(errno));
        return false;
    }
    struct metrics_keeper *keeper = open_keeper(run_folder, file, false);
    if (!keeper)
        return false;
    free_keeper(keeper);
    return true;
}
