/* What code that lives inside someone else's process may do: speak on stderr, open files, and run quiet threads. */
#ifndef VKLAP_BASE_GUEST_H
#define VKLAP_BASE_GUEST_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Writes "vklap: MESSAGE\n" to stderr in one write. Control characters become '?'. Raises no signal, keeps errno. */
__attribute__((format(printf, 1, 2))) void guest_say(const char *format, ...);

/* Notes which file stderr is, before any thread of ours speaks. From then on guest_say() is silent if descriptor 2 is
 * another file, or seemed to be one of the program's own from the start. */
void guest_note_stderr(void);

/* As open(), for a descriptor that we keep. Its number is one that the program is unlikely to be given next, should it
 * close descriptors that are not its own, and never that of stdin, stdout or stderr. Follows no final link. */
int guest_open(const char *path, int flags, mode_t mode);

/* Starts a named thread that blocks signals, so that those sent to the program reach the program's own threads.
 * The signals that a fault raises stay open, because the kernel kills a process that faults with one blocked. Sandboxes
 * answer system calls in a SIGSYS handler, and capture layers track mapped memory in a SIGSEGV handler. */
bool guest_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* exit() and fork() may be called from a signal handler that interrupted a lock's holder, so they wait only so long for
 * a lock or a thread. The second sets errno. */
bool guest_lock_within(pthread_mutex_t *lock, int64_t patience_ns);
bool guest_join_within(pthread_t thread, int64_t patience_ns);

/* The kernel's id for the calling thread. A system call on a thread's first use only. */
uint32_t guest_thread_id(void);

/* In a forked child, whose one thread has a new id. */
void guest_forget_parent(void);

#endif
