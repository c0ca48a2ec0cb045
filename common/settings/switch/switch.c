#include "settings/switch/switch.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "base/guest.h"

enum {
    HOLDERS_BYTE, /* of the file's locks */
    WRITER_BYTE,
    LOCK_TRIES = 500,
    LOCK_RETRY_US = 1000,
};

static bool set_lock(int descriptor, short type, off_t byte) {
    return fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1}) == 0;
}

bool switch_lock_again(int descriptor) {
    return set_lock(descriptor, F_WRLCK, WRITER_BYTE) || (errno != EAGAIN && errno != EACCES);
}

void switch_unlock(int descriptor) {
    set_lock(descriptor, F_UNLCK, WRITER_BYTE);
}

void switch_hold(int descriptor) {
    set_lock(descriptor, F_RDLCK, HOLDERS_BYTE);
}

bool switch_is_held_by_another(int descriptor) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = HOLDERS_BYTE, .l_len = 1};
    return fcntl(descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static int refuse(int descriptor, int error) {
    close(descriptor);
    errno = error;
    return -1;
}

/* In a folder that many may write to, a stranger's file is no switch of ours. */
static bool is_trusted(const struct stat *file, const char *folder) {
    struct stat facts;
    return S_ISREG(file->st_mode) && file->st_nlink <= 1 &&
           (file->st_uid == geteuid() || (stat(folder, &facts) == 0 && file->st_uid == facts.st_uid));
}

/* The file is read-only, so that nobody empties it by mistake. Its owner lifts that for a moment. EAGAIN if another
 * process got in the way. */
static int try_to_lock(const char *folder, const char *path, bool creates) {
    struct stat facts;
    const int reader = guest_open(path, O_RDONLY | O_NONBLOCK | (creates ? O_CREAT : 0), 0400);
    if (reader < 0)
        return -1;
    if (fstat(reader, &facts) != 0 || !is_trusted(&facts, folder))
        return refuse(reader, EPERM);
    if (fchmod(reader, 0600) != 0)
        return refuse(reader, errno);
    const ino_t inode = facts.st_ino;
    const int writer = guest_open(path, O_RDWR | O_NONBLOCK, 0);
    const int error = errno;
    fchmod(reader, 0400);
    if (writer < 0)
        return refuse(reader, error == EACCES || error == ENOENT ? EAGAIN : error);
    close(reader);
    if (!switch_lock_again(writer))
        return refuse(writer, EAGAIN);
    if (fstat(writer, &facts) == 0 && facts.st_ino == inode && facts.st_nlink)
        return writer;
    switch_unlock(writer);
    return refuse(writer, EAGAIN);
}

int switch_lock(const char *folder, bool creates) {
    char path[PATH_MAX];
    if (!folder_join(folder, SWITCH_FILE_NAME, path))
        return -1;
    for (int tries = 1;; tries++) {
        const int descriptor = try_to_lock(folder, path, creates);
        if (descriptor >= 0 || errno != EAGAIN || tries == LOCK_TRIES)
            return descriptor;
        usleep(LOCK_RETRY_US);
    }
}

/* A write past the process's limit on files would end it with SIGXFSZ. */
static bool write_at(int descriptor, const void *bytes, size_t size_bytes, size_t offset) {
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size_bytes <= limit.rlim_cur &&
           pwrite(descriptor, bytes, size_bytes, (off_t)offset) == (ssize_t)size_bytes;
}

static size_t pause_offset(uint32_t turns, uint32_t age) {
    return sizeof(struct switch_head) + ((turns - 1) / 2 - age) % SWITCH_KEPT_PAUSES * sizeof(struct capture_pause);
}

/* The pause comes first, so that whoever sees the turn finds it. */
static bool write_turn(int descriptor, uint32_t turns, struct capture_pause pause) {
    const struct switch_head head = {SWITCH_MAGIC, turns, 0};
    return (!turns || write_at(descriptor, &pause, sizeof pause, pause_offset(turns, 0))) &&
           write_at(descriptor, &head, sizeof head, 0);
}

/* The count of turns starts at an arbitrary multiple of the ring's length, so that no follower takes it for the count
 * that it saw last. */
bool switch_reset(int descriptor, struct capture_pause latest) {
    const uint32_t base = (uint32_t)clock_now_ns() * 2 * SWITCH_KEPT_PAUSES;
    const uint32_t turns = latest.start_ns ? base + 1 + (latest.end_ns != 0) : 0;
    return write_turn(descriptor, turns, latest) &&
           ftruncate(descriptor, (off_t)(sizeof(struct switch_head) + (turns ? sizeof latest : 0))) == 0;
}

bool switch_read_turns(int descriptor, uint32_t *turns) {
    struct switch_head head;
    if (pread(descriptor, &head, sizeof head, 0) != sizeof head || head.magic != SWITCH_MAGIC)
        return false;
    *turns = head.turns;
    return true;
}

struct capture_pause switch_read_pause(int descriptor, uint32_t turns, uint32_t age) {
    struct capture_pause pause;
    const bool is_read = turns && age < SWITCH_KEPT_PAUSES &&
                         pread(descriptor, &pause, sizeof pause, (off_t)pause_offset(turns, age)) == sizeof pause;
    if (!is_read || pause.start_ns <= 0 || pause.start_ns > CAPTURE_MAX_TIME_NS)
        return (struct capture_pause){0};
    if (!age && turns % 2)
        return (struct capture_pause){pause.start_ns, 0};
    return pause.end_ns >= pause.start_ns && pause.end_ns <= CAPTURE_MAX_TIME_NS ? pause : (struct capture_pause){0};
}

struct switch_state switch_read(const char *folder) {
    char path[PATH_MAX];
    struct switch_state state = {0};
    const int descriptor =
        folder_join(folder, SWITCH_FILE_NAME, path) ? guest_open(path, O_RDONLY | O_NONBLOCK, 0) : -1;
    if (descriptor < 0)
        return state;
    uint32_t turns = 0;
    switch_read_turns(descriptor, &turns);
    state.is_live = switch_is_held_by_another(descriptor);
    state.is_paused = state.is_live && turns % 2;
    state.latest = switch_read_pause(descriptor, turns, 0);
    close(descriptor);
    return state;
}

static int turn(int descriptor, bool pauses) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || facts.st_uid != geteuid())
        return EPERM;
    if (!switch_is_held_by_another(descriptor))
        return ESRCH;
    const int64_t now_ns = clock_now_ns();
    struct capture_pause pause = {now_ns, pauses ? 0 : now_ns};
    uint32_t turns;
    if (!switch_read_turns(descriptor, &turns))
        return switch_reset(descriptor, pause) ? 0 : errno;
    if (turns % 2 == pauses)
        return EALREADY;
    const struct capture_pause latest = switch_read_pause(descriptor, turns, 0);
    if (!pauses && latest.start_ns)
        pause.start_ns = latest.start_ns;
    return write_turn(descriptor, turns + 1, pause) ? 0 : errno;
}

int switch_turn(const char *folder, bool pauses) {
    const int descriptor = switch_lock(folder, false);
    if (descriptor < 0)
        return errno == EACCES ? EPERM : errno;
    const int error = turn(descriptor, pauses);
    switch_unlock(descriptor); /* a child that was forked meanwhile would keep the lock */
    close(descriptor);
    return error;
}
