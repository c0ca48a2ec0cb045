#include "cli/launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/guest.h"

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

struct signals {
    sigset_t watched, mask_before;
    struct sigaction child_action_before;
};

static void signals_take_over(struct signals *signals) {
    static const int watched[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(&signals->watched);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&signals->watched, watched[i]);
    pthread_sigmask(SIG_BLOCK, &signals->watched, &signals->mask_before);
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->child_action_before);
}

static void signals_restore(const struct signals *signals) {
    sigaction(SIGCHLD, &signals->child_action_before, NULL);
    pthread_sigmask(SIG_SETMASK, &signals->mask_before, NULL);
}

/* The child's pid, or -1 with errno. If exec fails, the child sends errno through a pipe that exec would close. */
static pid_t start(char *const *arguments, const struct signals *signals) {
    int channel[2];
    if (pipe2(channel, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        signals_restore(signals);
        execvp(arguments[0], arguments);
        (void)!write(channel[1], &errno, sizeof errno);
        _exit(STATUS_CANNOT_RUN);
    }
    int error = errno;
    close(channel[1]);
    if (pid > 0 && read(channel[0], &error, sizeof error) > 0) {
        waitpid(pid, NULL, 0);
        pid = -1;
    }
    close(channel[0]);
    errno = error;
    return pid;
}

/* The terminal sends Ctrl-C to the program itself, and a second one would make many programs skip their clean-up.
 * A hang-up goes to the session's leader alone. */
static bool needs_passing_on(const siginfo_t *signal, pid_t child) {
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGHUP && getsid(0) == getpid();
    return signal->si_signo != SIGCHLD && signal->si_pid != child;
}

static siginfo_t wait_for(pid_t child, const struct signals *signals) {
    siginfo_t status = {0};
    while (waitid(P_PID, child, &status, WEXITED | WNOHANG) == 0 && !status.si_pid) {
        siginfo_t signal;
        if (sigwaitinfo(&signals->watched, &signal) > 0 && needs_passing_on(&signal, child))
            kill(child, signal.si_signo);
    }
    /* What is still pending was meant for the program. */
    while (sigtimedwait(&signals->watched, NULL, &(struct timespec){0}) > 0) {
    }
    return status;
}

struct child_end child_run(char *const *arguments) {
    struct signals signals;
    signals_take_over(&signals);
    const pid_t child = start(arguments, &signals);
    struct child_end end = {.started = child > 0};
    if (end.started) {
        const siginfo_t status = wait_for(child, &signals);
        end.signal = status.si_code == CLD_EXITED ? 0 : status.si_status;
        end.status = end.signal ? STATUS_SIGNAL_BASE + end.signal : status.si_status;
        end.user = status.si_uid;
    } else {
        end.status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
        guest_say("cannot run %s: %s", arguments[0], errno == ENOENT ? "not found" : strerror(errno));
    }
    signals_restore(&signals);
    return end;
}
