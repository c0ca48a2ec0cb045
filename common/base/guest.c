#include "base/guest.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

/* A closed pipe on stderr must not kill the program on our account. */
static void write_without_sigpipe(const char *text, size_t bytes) {
    sigset_t pipe_only, before;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
    if (write(STDERR_FILENO, text, bytes) < 0 && errno == EPIPE)
        sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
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
    write_without_sigpipe(line, bytes);
    errno = saved_errno;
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

uint32_t guest_thread_id(void) {
    static _Thread_local uint32_t id;
    if (!id)
        id = (uint32_t)gettid();
    return id;
}
