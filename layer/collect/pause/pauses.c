#include "collect/pause/pauses.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/folder.h"
#include "capture/write/disk/bus_guard.h"
#include "collect/sink.h"
#include "core/run.h"

#define CHECK_EVERY_NS NS_PER_S
#define FIRST_PATIENCE_NS (2 * NS_PER_S) /* of a paused process, which is of no use without its switch */
#define PATIENCE_NS (300 * NS_PER_MS)
#define PASS_PATIENCE_NS (20 * NS_PER_MS)
#define PAUSED_FLUSH_EVERY_NS NS_PER_S

static struct {
    const char *folder;
    size_t made_count; /* how many folders of its path were made for the switch alone */
    bool needs_file;
    bool is_mapped;             /* else run_is_paused() reads a copy of the head, which we keep up to date */
    int64_t check_ns, flush_ns; /* when each is next due */
    uint64_t dispatches;
} pauses;

static struct bus_guard *const guard = &bus_guards[BUS_GUARD_SWITCH];

static _Atomic uint32_t *turns_of(struct switch_head *head) {
    return (_Atomic uint32_t *)&head->turns;
}

static void *map_plain_head(void) {
    struct switch_head *head = mmap(NULL, sizeof *head, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (head != MAP_FAILED)
        head->turns = switch_is_paused(&run.follower);
    return head;
}

bool pauses_begin(const char *folder) {
    pauses.folder = folder;
    run.follower = switch_follower_make(run.settings.paused);
    struct switch_head *head = map_plain_head();
    if (head == MAP_FAILED)
        return false;
    guard->bytes = sizeof *head;
    guard->mapping = head;
    run.turns = turns_of(head);
    return true;
}

static void join(int64_t patience_ns) {
    pauses.needs_file = true;
    pauses.check_ns = clock_now_ns() + CHECK_EVERY_NS;
    if (!switch_join(&run.follower, pauses.folder, patience_ns))
        return;
    bus_guard_arm();
    pauses.is_mapped |=
        bus_guard_replace(guard, mmap(NULL, guard->bytes, PROT_READ, MAP_SHARED, run.follower.descriptor, 0));
}

void pauses_open(void) {
    if (!switch_is_paused(&run.follower) && !switch_read(pauses.folder).is_live)
        return;
    pauses.made_count = folder_count_missing(pauses.folder);
    join(switch_is_paused(&run.follower) ? FIRST_PATIENCE_NS : PATIENCE_NS);
}

void pauses_join(void) {
    if (!switch_is_in_place(&run.follower, pauses.folder))
        join(PATIENCE_NS);
    pauses_prepare_flush(true);
    capture_writer_flush(sink.writer, 0); /* a program that dies at once has still said that it was paused */
    capture_writer_wait(sink.writer);
}

/* Until there is a sound file again, the run stays as it was. */
static void unmap(void) {
    pauses.is_mapped = pauses.is_mapped && !bus_guard_replace(guard, map_plain_head());
}

void pauses_forget_parent(void) {
    if (!guard->mapping)
        return;
    switch_forget_parent(&run.follower);
    unmap();
    pauses.dispatches = pauses.made_count = 0;
    pauses.needs_file = false;
}

void pauses_follow(void) {
    const struct switch_head *head = guard->mapping;
    if (!sink.writer)
        return;
    if (run.follower.opening)
        join(0);
    if (!pauses.is_mapped) {
        switch_catch_up(&run.follower);
        *turns_of(guard->mapping) = switch_is_paused(&run.follower);
    } else if (head->magic != SWITCH_MAGIC || (*run.turns != run.follower.turns && !switch_catch_up(&run.follower))) {
        unmap();
        join(PASS_PATIENCE_NS);
    }
}

/* Each pause goes just ahead of the work that follows it, so that the size cap seldom parts the two. */
bool pauses_meet_submission(int64_t submit_ns) {
    if (run.follower.unwritten_count)
        switch_write_news(&run.follower, sink.writer, submit_ns);
    return run_was_paused(submit_ns);
}

void pauses_count(uint64_t dispatches) {
    pauses.dispatches += dispatches;
}

bool pauses_prepare_flush(bool must_flush) {
    const int64_t now_ns = clock_now_ns();
    if (pauses.needs_file && now_ns >= pauses.check_ns) {
        pauses.check_ns = now_ns + CHECK_EVERY_NS;
        if (!pauses.is_mapped || !switch_is_in_place(&run.follower, pauses.folder))
            join(PASS_PATIENCE_NS);
    }
    pauses_follow();
    switch_write_news(&run.follower, sink.writer, INT64_MAX);
    if (!must_flush && switch_is_paused(&run.follower) && now_ns < pauses.flush_ns &&
        !capture_writer_has_events(sink.writer))
        return false;
    pauses.flush_ns = now_ns + PAUSED_FLUSH_EVERY_NS;
    if (pauses.dispatches)
        capture_write_miss(sink.writer, &(struct capture_miss){CAPTURE_MISS_PAUSED, pauses.dispatches});
    pauses.dispatches = 0;
    return true;
}

void pauses_end(void) {
    char path[PATH_MAX];
    switch_leave(&run.follower, pauses.folder);
    snprintf(path, sizeof path, "%s", pauses.folder);
    for (size_t i = 0; i < pauses.made_count && rmdir(path) == 0; i++)
        dirname(path);
}
