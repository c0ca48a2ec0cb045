#include "settings/switch/follower.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/guest.h"
#include "base/numbers.h"
#include "capture/read/folder.h"
#include "capture/write/writer.h"

static struct capture_pause latest_of(const struct switch_follower *follower) {
    return follower->pauses.count ? follower->pauses.items[follower->pauses.count - 1] : (struct capture_pause){0};
}

/* Takes in a pause that is news, or the end of the latest. */
static void take_pause(struct switch_follower *follower, struct capture_pause pause) {
    const struct capture_pause latest = latest_of(follower);
    if (switch_is_paused(follower)) {
        if (pause.end_ns < latest.start_ns)
            return;
        follower->pauses.items[follower->pauses.count - 1].end_ns = pause.end_ns;
        follower->unwritten_count += !follower->unwritten_count;
        return;
    }
    if (pause.start_ns <= latest.start_ns || pause.start_ns < latest.end_ns)
        return;
    if (follower->pauses.count == 2 * (size_t)SWITCH_KEPT_PAUSES) {
        follower->pauses.count /= 2;
        memcpy(follower->pauses.items, follower->pauses.items + SWITCH_KEPT_PAUSES, SWITCH_KEPT_PAUSES * sizeof pause);
    }
    follower->unwritten_count += ARRAY_PUSH(&follower->pauses, pause);
}

struct switch_follower switch_follower_make(bool is_paused) {
    struct switch_follower follower = {.descriptor = -1, .is_provisional = true};
    if (is_paused)
        take_pause(&follower, (struct capture_pause){follower.paused_until_ns = clock_now_ns(), 0});
    return follower;
}

/* Takes in the pauses since the latest that it knows. A process that is new to the run needs only the last of them. */
static void take_turns(struct switch_follower *follower, uint32_t turns) {
    const int64_t known_ns = latest_of(follower).start_ns;
    uint32_t age = 0;
    while (!follower->is_provisional && switch_read_pause(follower->descriptor, turns, age).start_ns > known_ns)
        age++;
    do
        take_pause(follower, switch_read_pause(follower->descriptor, turns, age));
    while (age--);
    follower->turns = turns;
    /* A file that was made again may have lost a turn. */
    const int64_t now_ns = clock_now_ns();
    if (switch_is_paused(follower) != turns % 2)
        take_pause(follower, (struct capture_pause){now_ns, turns % 2 ? 0 : now_ns});
}

bool switch_catch_up(struct switch_follower *follower) {
    uint32_t turns;
    if (follower->descriptor < 0 || !switch_read_turns(follower->descriptor, &turns))
        return false;
    if (turns != follower->turns)
        take_turns(follower, turns);
    return true;
}

static bool is_open(const struct switch_follower *follower) {
    struct stat facts;
    return fstat(follower->descriptor, &facts) == 0 && file_is(&facts, follower->identity);
}

bool switch_is_in_place(const struct switch_follower *follower, const char *folder) {
    char path[PATH_MAX];
    struct stat facts;
    if (!is_open(follower) || !folder_join(folder, SWITCH_FILE_NAME, path))
        return false;
    /* A process that has lost the right to look at the file can still read it. */
    return lstat(path, &facts) == 0 ? file_is(&facts, follower->identity) : errno != ENOENT;
}

static void close_file(struct switch_follower *follower) {
    if (is_open(follower))
        close(follower->descriptor);
    follower->descriptor = -1;
}

/* The part of a join that writes. It may have to wait for the disk, so it has a thread. */
struct switch_opening {
    pthread_t thread;
    char folder[PATH_MAX];
    struct capture_pause latest; /* that the follower knows of */
    int descriptor, error;
    uint32_t turns;
    struct stat facts;
};

/* A live run's switch is taken as it is. Any other is filled anew, with what the follower knows. */
static bool adopt_or_reset(struct switch_opening *opening) {
    const bool is_sound = switch_read_turns(opening->descriptor, &opening->turns);
    if (is_sound && switch_is_held_by_another(opening->descriptor))
        return true;
    struct capture_pause latest = opening->latest;
    if (is_sound && opening->turns % 2 && !latest.start_ns) /* this ends the pause that earlier captures end in */
        latest.start_ns = latest.end_ns = clock_now_ns();
    return switch_reset(opening->descriptor, latest) && switch_read_turns(opening->descriptor, &opening->turns);
}

static void *open_switch(void *argument) {
    struct switch_opening *opening = argument;
    opening->descriptor = folder_make(opening->folder) ? switch_lock(opening->folder, true) : -1;
    if (opening->descriptor < 0 || fstat(opening->descriptor, &opening->facts) != 0 || !adopt_or_reset(opening))
        opening->error = errno ? errno : EIO;
    else
        switch_hold(opening->descriptor);
    switch_unlock(opening->descriptor);
    if (opening->error && opening->descriptor >= 0)
        close(opening->descriptor);
    return NULL;
}

/* Gives an opening that is done, or NULL with errno. */
static struct switch_opening *await_opening(struct switch_follower *follower, const char *folder, int64_t patience_ns) {
    struct switch_opening *opening = follower->opening ? follower->opening : calloc(1, sizeof *opening);
    if (opening && !follower->opening) {
        snprintf(opening->folder, sizeof opening->folder, "%s", folder);
        opening->latest = latest_of(follower);
        if (!guest_thread_start(&opening->thread, "vklap-switch", open_switch, opening)) {
            free(opening);
            errno = EAGAIN;
            return NULL;
        }
    }
    follower->opening = opening && !guest_join_within(opening->thread, patience_ns) ? opening : NULL;
    return follower->opening ? NULL : opening;
}

bool switch_join(struct switch_follower *follower, const char *folder, int64_t patience_ns) {
    struct switch_opening *opening = await_opening(follower, folder, patience_ns);
    if (!opening)
        return false;
    const int error = opening->error;
    const uint32_t turns = opening->turns;
    if (!error) {
        if (follower->descriptor != opening->descriptor)
            close_file(follower);
        follower->descriptor = opening->descriptor;
        follower->identity = file_identify(&opening->facts);
    }
    free(opening);
    if ((errno = error))
        return false;
    const bool began_paused = follower->is_provisional && switch_is_paused(follower);
    if (follower->is_provisional)
        follower->pauses.count = follower->unwritten_count = 0;
    take_turns(follower, turns);
    if (began_paused)
        follower->paused_until_ns = latest_of(follower).start_ns;
    follower->is_provisional = false;
    switch_catch_up(follower);
    return true;
}

void switch_forget_parent(struct switch_follower *follower) {
    switch_catch_up(follower);
    close_file(follower);
    follower->opening = NULL;
    follower->unwritten_count = 1; /* the child's capture has none of them */
}

void switch_write_news(struct switch_follower *follower, struct capture_writer *writer, int64_t until_ns) {
    size_t left = (size_t)min_of((int64_t)follower->unwritten_count, (int64_t)follower->pauses.count);
    for (; left && follower->pauses.items[follower->pauses.count - left].start_ns <= until_ns; left--) {
        capture_write_pause(writer, &follower->pauses.items[follower->pauses.count - left]);
        follower->is_provisional = false;
    }
    follower->unwritten_count = left;
}

void switch_leave(struct switch_follower *follower, const char *folder) {
    char path[PATH_MAX];
    if (follower->opening && !switch_join(follower, folder, 0) && follower->opening)
        pthread_detach(follower->opening->thread);
    if (!follower->opening && switch_is_in_place(follower, folder) && switch_lock_again(follower->descriptor)) {
        switch_catch_up(follower);
        if (!switch_is_held_by_another(follower->descriptor) &&
            (!switch_is_paused(follower) || !capture_folder_has_any(folder)) &&
            folder_join(folder, SWITCH_FILE_NAME, path))
            unlink(path);
        switch_unlock(follower->descriptor);
    }
    close_file(follower);
    ARRAY_FREE(&follower->pauses);
}
