/* Lets a process survive a fault in a file that we have mapped.
 *
 * Touching a mapped file raises SIGBUS if the file was cut short, or if its disk has no room for the page. Our handler
 * then puts zeroed memory in the mapping's place, and lets the access go on. Any other SIGBUS goes to whatever the
 * program had before. The handler is never removed, so this is only for code that is never unloaded. */
#ifndef VKLAP_CAPTURE_BUS_GUARD_H
#define VKLAP_CAPTURE_BUS_GUARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    BUS_GUARD_DOCKET,
    BUS_GUARD_SWITCH,
    BUS_GUARD_COUNT
};

struct bus_guard {
    _Atomic size_t bytes;
    _Atomic(void *) mapping; /* or NULL */
    atomic_bool has_faulted;
};

extern struct bus_guard bus_guards[BUS_GUARD_COUNT];

/* Installs the handler on first use. False if the program has replaced it since. */
bool bus_guard_arm(void);

/* Moves the new mapping `fresh`, which may be MAP_FAILED, over the guarded one, while other threads go on using it. */
bool bus_guard_replace(struct bus_guard *guard, void *fresh);

#endif
