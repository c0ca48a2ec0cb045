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
static void learn(struct switch_follower *follower, struct capture_pause pause) {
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
        learn(&follower, (struct capture_pause){follower.paused_until_ns = clock_now_ns(), 0});
    return follower;
}

/* A newcomer needs only the latest pause. */
static void take_turns(struct switch_follower *follower, uint32_t turns) {
    const int64_t known_ns = latest_of(follower).start_ns;
    uint32_t age = 0;
    while (!follower->is_provisional && switch_read_pause(follower->descriptor, turns, age).start_ns > known_ns)
        age++;
    do
        learn(follower, switch_read_pause(follower->descriptor, turns, age));
    while (age--);
    follower->turns = turns;
    /* A file that was made again may have lost a turn. */
    const int64_t now_ns = clock_now_ns();
    if (switch_is_paused(follower) != turns % 2)
        learn(follower, (struct capture_pause){now_ns, turns % 2 ? 0 : now_ns});
}

bool switch_catch_up(struct switch_follower *follower) {
    uint32_t turns;
    if (follower->descriptor < 0 || !switch_read_turns(follower->descriptor, &turns))
        return false;
    if (turns != follower->turns)
        take_turns(follower, turns);
    return true;
}

static bool is_followed(const struct switch_follower *follower, const struct stat *facts) {
    return follower->descriptor >= 0 && facts->st_dev == follower->device && facts->st_ino == follower->inode;
}

/* The program may have closed our descriptor, and have its number for a file of its own. */
static bool is_open(const struct switch_follower *follower) {
    struct stat facts;
    return fstat(follower->descriptor, &facts) == 0 && is_followed(follower, &facts);
}

bool switch_is_in_place(const struct switch_follower *follower, const char *folder) {
    char path[PATH_MAX];
    struct stat facts;
    if (!is_open(follower) || !folder_join(folder, SWITCH_FILE_NAME, path))
        return false;
    /* A process that has lost the right to look at the file can still read it. */
    return lstat(path, &facts) == 0 ? is_followed(follower, &facts) : errno != ENOENT;
}

static void let_go(struct switch_follower *follower) {
    if (is_open(follower))
        close(follower->descriptor);
    follower->descriptor = -1;
}

/* The part of a join that writes, and so may have to wait for the disk. */
struct switch_errand {
    pthread_t thread;
    char folder[PATH_MAX];
    struct capture_pause latest; /* that the follower knows of */
    int descriptor, error;
    uint32_t turns;
    struct stat facts;
};

/* Makes the file say what the follower knows, unless it is a live run's. */
static bool settle(struct switch_errand *errand) {
    const bool is_sound = switch_read_turns(errand->descriptor, &errand->turns);
    if (is_sound && switch_is_held_by_another(errand->descriptor))
        return true;
    struct capture_pause latest = errand->latest;
    if (is_sound && errand->turns % 2 && !latest.start_ns) /* this ends the pause that earlier captures end in */
        latest.start_ns = latest.end_ns = clock_now_ns();
    return switch_reset(errand->descriptor, latest) && switch_read_turns(errand->descriptor, &errand->turns);
}

static void *run_errand(void *argument) {
    struct switch_errand *errand = argument;
    errand->descriptor = folder_make(errand->folder) ? switch_lock(errand->folder, true) : -1;
    if (errand->descriptor < 0 || fstat(errand->descriptor, &errand->facts) != 0 || !settle(errand))
        errand->error = errno ? errno : EIO;
    else
        switch_hold(errand->descriptor);
    switch_unlock(errand->descriptor);
    if (errand->error && errand->descriptor >= 0)
        close(errand->descriptor);
    return NULL;
}

/* Gives an errand that is done, or NULL with errno. */
static struct switch_errand *await_errand(struct switch_follower *follower, const char *folder, int64_t patience_ns) {
    struct switch_errand *errand = follower->errand ? follower->errand : calloc(1, sizeof *errand);
    if (errand && !follower->errand) {
        snprintf(errand->folder, sizeof errand->folder, "%s", folder);
        errand->latest = latest_of(follower);
        if (!guest_thread_start(&errand->thread, "vklap-switch", run_errand, errand)) {
            free(errand);
            errno = EAGAIN;
            return NULL;
        }
    }
    const struct timespec deadline = clock_wall_deadline(patience_ns);
    follower->errand = errand && (errno = pthread_timedjoin_np(errand->thread, NULL, &deadline)) ? errand : NULL;
    return follower->errand ? NULL : errand;
}

bool switch_join(struct switch_follower *follower, const char *folder, int64_t patience_ns) {
    struct switch_errand *errand = await_errand(follower, folder, patience_ns);
    if (!errand)
        return false;
    const int error = errand->error;
    const uint32_t turns = errand->turns;
    if (!error) {
        if (follower->descriptor != errand->descriptor)
            let_go(follower);
        follower->descriptor = errand->descriptor;
        follower->device = errand->facts.st_dev;
        follower->inode = errand->facts.st_ino;
    }
    free(errand);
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
    let_go(follower);
    follower->errand = NULL;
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
    if (follower->errand && !switch_join(follower, folder, 0) && follower->errand)
        pthread_detach(follower->errand->thread);
    if (!follower->errand && switch_is_in_place(follower, folder) && switch_lock_again(follower->descriptor)) {
        switch_catch_up(follower);
        if (!switch_is_held_by_another(follower->descriptor) &&
            (!switch_is_paused(follower) || !capture_folder_has_any(folder)) &&
            folder_join(folder, SWITCH_FILE_NAME, path))
            unlink(path);
        switch_unlock(follower->descriptor);
    }
    let_go(follower);
    ARRAY_FREE(&follower->pauses);
}
