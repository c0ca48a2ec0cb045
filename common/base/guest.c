#include "base/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum {
    /* Near the end of the 64 that a process's table starts with: to grow it would stall the program's threads. */
    FIRST_OWN_DESCRIPTOR = 56
};

static _Atomic enum {
    STDERR_ANY,
    STDERR_NOTED,
    STDERR_NONE
} stderr_state;
static struct stat noted_stderr;
static _Thread_local uint32_t thread_id;

static bool is_path_of(const char *path, const struct stat *file) {
    struct stat found;
    return stat(path, &found) == 0 && file_is(&found, file_identify(file));
}

static bool is_cut_off(int descriptor) {
    struct stat file;
    return fstat(descriptor, &file) != 0 || is_path_of("/dev/null", &file);
}

/* A program that closes its standard descriptors gets their numbers back for the next files that it opens. No record
 * of that is kept, so the signs must do: a flag that no inherited descriptor has, or a plain file that is neither a log
 * nor the parent's stderr, in a process with no input and no output. */
static bool seems_reused(const struct stat *file) {
    if (fcntl(STDERR_FILENO, F_GETFD) & FD_CLOEXEC)
        return true;
    char parents[64];
    snprintf(parents, sizeof parents, "/proc/%d/fd/2", getppid());
    return S_ISREG(file->st_mode) && !(fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) && is_cut_off(STDIN_FILENO) &&
           is_cut_off(STDOUT_FILENO) && !is_path_of(parents, file);
}

void guest_note_stderr(void) {
    const int saved_errno = errno;
    stderr_state =
        fstat(STDERR_FILENO, &noted_stderr) == 0 && !seems_reused(&noted_stderr) ? STDERR_NOTED : STDERR_NONE;
    errno = saved_errno;
}

static bool may_use_stderr(void) {
    struct stat file;
    if (stderr_state != STDERR_NOTED)
        return stderr_state == STDERR_ANY;
    /* A sandbox may refuse the question. A closed descriptor may be reused at any moment. */
    return fstat(STDERR_FILENO, &file) == 0 ? file_is(&file, file_identify(&noted_stderr)) : errno != EBADF;
}

/* A closed pipe, a file at its size limit or a terminal in the background must not kill or stop the program on our
 * account. */
static void write_without_signals(const char *text, size_t bytes) {
    sigset_t raised, before;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    sigaddset(&raised, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    if (write(STDERR_FILENO, text, bytes) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void guest_say(const char *format, ...) {
    const int saved_errno = errno;
    char line[2048] = "vklap: ";
    size_t bytes = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + bytes, sizeof line - bytes, format, arguments);
    va_end(arguments);
    text_mask_controls(line);
    bytes = strlen(line);
    line[bytes++] = '\n';
    if (may_use_stderr())
        write_without_signals(line, bytes);
    errno = saved_errno;
}

int guest_open(const char *path, int flags, mode_t mode) {
    const int low = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, mode);
    if (low < 0 || low >= FIRST_OWN_DESCRIPTOR)
        return low;
    int high = fcntl(low, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
    if (high < 0) /* the limit on open files is lower than that */
        high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int error = errno;
    close(low);
    if (high < 0 && (flags & O_EXCL))
        unlink(path);
    errno = error;
    return high;
}

bool guest_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGSYS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++)
        sigdelset(&blocked, FAULTS[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_setname_np(*thread, name);
    return started;
}

bool guest_lock_within(pthread_mutex_t *lock, int64_t patience_ns) {
    const struct timespec deadline = clock_wall_deadline(patience_ns);
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}

bool guest_join_within(pthread_t thread, int64_t patience_ns) {
    const struct timespec deadline = clock_wall_deadline(patience_ns);
    return (errno = pthread_timedjoin_np(thread, NULL, &deadline)) == 0;
}

uint32_t guest_thread_id(void) {
    if (!thread_id)
        thread_id = (uint32_t)gettid();
    return thread_id;
}

void guest_forget_parent(void) {
    thread_id = 0;
}
