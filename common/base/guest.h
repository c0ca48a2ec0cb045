/* What code that lives inside someone else's process may do: speak on stderr, and run quiet threads. */
#ifndef VKLAP_BASE_GUEST_H
#define VKLAP_BASE_GUEST_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Writes "vklap: MESSAGE\n" to stderr in one write. Control characters become '?'. Raises no signal, keeps errno. */
__attribute__((format(printf, 1, 2))) void guest_say(const char *format, ...);

/* Starts a named thread that blocks signals, so that those sent to the program reach the program's own threads.
 * The signals that a fault raises stay open, because the kernel kills a process that faults with one blocked. Sandboxes
 * answer system calls in a SIGSYS handler, and capture layers track mapped memory in a SIGSEGV handler. */
bool guest_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* The kernel's id for the calling thread. A system call on a thread's first use only. */
uint32_t guest_thread_id(void);

#endif
