#include "capture/write/disk/bus_guard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

struct bus_guard bus_guards[BUS_GUARD_COUNT];

static struct sigaction programs_action;

bool bus_guard_replace(struct bus_guard *guard, void *fresh) {
    const size_t bytes = guard->bytes;
    if (fresh == MAP_FAILED)
        return false;
    if (mremap(fresh, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)guard->mapping) != MAP_FAILED)
        return true;
    munmap(fresh, bytes);
    return false;
}

static bool mend(const void *address) {
    for (struct bus_guard *guard = bus_guards; guard < bus_guards + BUS_GUARD_COUNT; guard++) {
        const void *mapping = guard->mapping;
        if (!mapping || (uintptr_t)address - (uintptr_t)mapping >= guard->bytes)
            continue;
        const int saved_errno = errno;
        const bool is_mended = bus_guard_replace(
            guard, mmap(NULL, guard->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        guard->has_faulted = true;
        errno = saved_errno;
        return is_mended;
    }
    return false;
}

static bool is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* The program's handler is called, and not put back: the program may live on, and a later handler may have called us.
 */
static void on_bus_error(int signal, siginfo_t *info, void *context) {
    const struct sigaction *programs = &programs_action;
    const bool is_fault = info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
    if (is_fault ? mend(info->si_addr) : programs->sa_handler == SIG_IGN)
        return;
    if (!is_function(programs) || (programs->sa_flags & SA_RESETHAND)) {
        sigaction(signal, programs, NULL); /* a fault comes again by itself once we return */
        if (!is_fault)
            raise(signal);
    } else if (programs->sa_flags & SA_SIGINFO) {
        programs->sa_sigaction(signal, info, context);
    } else {
        programs->sa_handler(signal);
    }
}

/* Ours takes over the mask and flags of the program's handler, so that this runs as it would have. */
static void install(void) {
    struct sigaction action;
    if (sigaction(SIGBUS, NULL, &action) != 0)
        return;
    const int kept_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER;
    action.sa_flags = SA_SIGINFO | (is_function(&action) ? action.sa_flags & kept_flags : SA_ONSTACK | SA_RESTART);
    action.sa_sigaction = on_bus_error;
    sigaction(SIGBUS, &action, &programs_action);
}

bool bus_guard_arm(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct sigaction action;
    pthread_once(&once, install);
    return sigaction(SIGBUS, NULL, &action) == 0 && action.sa_sigaction == on_bus_error;
}
