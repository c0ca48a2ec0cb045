/* The sessions that are open on each thread of a process. libvklap enters them, and the layer labels work with them.
 *
 * The two are loaded in either order, and libvklap may be a nameless part of the program. So each holds a pointer to
 * the one board, and an ELF note that says where that pointer is. No call goes from one to the other. */
#ifndef VKLAP_BASE_OPEN_SESSIONS_H
#define VKLAP_BASE_OPEN_SESSIONS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    OPEN_SESSIONS_DEPTH = 16,
    OPEN_SESSIONS_THREADS = 4096,
};

/* A change to these three needs a new type of note. */
struct open_session {
    _Atomic int64_t start_ns; /* 0 in a free slot. Any thread may end a session. */
    const char *name;         /* lasts as long as the process */
};

struct open_sessions_table {
    _Alignas(64) uint32_t used; /* no later slot is taken */
    struct open_session slots[OPEN_SESSIONS_DEPTH];
};

struct open_sessions_board {
    struct open_sessions_table tables[OPEN_SESSIONS_THREADS];
    _Atomic uint32_t threads[OPEN_SESSIONS_THREADS]; /* whose each table is, or 0 */
};

/* NULL in a process with no profiler. It is never freed. */
extern __attribute__((visibility("hidden"))) struct open_sessions_board *_Atomic open_sessions_board;

/* Finds the process's board. With `may_make` there is one afterwards, unless memory runs out. */
void open_sessions_connect(bool may_make);

/* Gives the calling thread a table, or NULL if none is free; and takes it back. */
struct open_sessions_table *open_sessions_claim(uint32_t thread);
void open_sessions_release(struct open_sessions_table *table);

/* In a forked child, whose one thread has a new id. */
void open_sessions_forget_parent(void);

/* Enters a session in the calling thread's table, and returns its place on the board, from 1. In a full table
 * it takes the last slot from the session that has it. */
static inline uint32_t open_sessions_begin(struct open_sessions_table *table, const char *name, int64_t start_ns) {
    uint32_t slot = 0;
    while (slot < OPEN_SESSIONS_DEPTH - 1 && atomic_load_explicit(&table->slots[slot].start_ns, memory_order_relaxed))
        slot++;
    table->slots[slot].name = name;
    atomic_store_explicit(&table->slots[slot].start_ns, start_ns, memory_order_relaxed);
    if (slot >= table->used)
        table->used = slot + 1;
    return 1 + (uint32_t)(table - open_sessions_board->tables) * OPEN_SESSIONS_DEPTH + slot;
}

static inline void open_sessions_end(uint32_t place, int64_t start_ns) {
    struct open_session *slot =
        &open_sessions_board->tables[(place - 1) / OPEN_SESSIONS_DEPTH].slots[(place - 1) % OPEN_SESSIONS_DEPTH];
    if (atomic_load_explicit(&slot->start_ns, memory_order_relaxed) == start_ns)
        atomic_store_explicit(&slot->start_ns, 0, memory_order_relaxed);
}

struct open_sessions {
    uint32_t depth;
    const char *names[OPEN_SESSIONS_DEPTH]; /* oldest first */
};

/* Those of the calling thread, in a process that has a board. */
void open_sessions_read(uint32_t thread, struct open_sessions *open);

/* Appends those of `inner` whose names `open` lacks, as far as there is room. */
void open_sessions_add(struct open_sessions *open, const struct open_sessions *inner);

#endif
