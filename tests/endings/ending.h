/* What the tests of a process's end share. */
#ifndef VKLAP_ENDINGS_ENDING_H
#define VKLAP_ENDINGS_ENDING_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.h"

/* It has a thread of its own, holds signals back, and allows no thread after a fork. */
#ifdef __SANITIZE_THREAD__
#define HAS_THREAD_SANITIZER 1
#else
#define HAS_THREAD_SANITIZER 0
#endif

enum {
    PROMISE_MS = 50, /* work that finished so long before the end is timed */
    PATIENCE_MS = 20000,
    TRIES = 10, /* a busy machine can starve any thread, so a promise about time must hold in one of so many runs */
};

/* Timed, untimed, dropped and excluded together. */
int64_t accounted(const cJSON *report);

/* The rest is for scenarios. */
extern struct rig the_rig;                /* still reachable at exit, for leak checkers */
extern atomic_uint write_ms, write_count; /* how long each of the layer's writes takes, and how many have begun */

const char *run_folder(void);
void run_one_chain(void);
void *open_and_work(void *unused);

/* "exec", "exit", "_exit", "abort", "int", "term" or "kill". */
void end_by(const char *how);

/* What a vklap command prints about the scenario's own run. The text lasts until the next call. */
const char *ask_vklap(const char *command, const char *option);

/* The same, once it holds `words`. */
const char *await_words(const char *command, const char *option, const char *words);

/* Counts the run's files that match, and does `act` to each unless that is NULL. */
size_t each_file(const char *pattern, int (*act)(const char *path));

#endif
