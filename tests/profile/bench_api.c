/* Measures libvklap's calls, and prints one "NAME NANOSECONDS" line for each figure: the median of several rounds.
 * Set VK_VKLAP_PROFILER_OUTPUT_DIR to include the writing of a run.
 *
 * Figures ending in _cpu_ns are the whole process's CPU time for one call, libvklap's own threads included. Those
 * ending in _wall_ns are the time that one thread takes for one call, and need as many idle cores as threads. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <vklap/vklap.h>

#include "base/clock.h"

enum {
    ROUNDS = 9,
    MOST_THREADS = 8
};

static VklapProfiler *profiler;
static long call_count = 500000;

static void *time_sessions(void *unused) {
    static const char *const LABELS[] = {"attention", "feed_forward", "normalise", "sample"};
    for (long i = 0; i < call_count; i++) {
        VklapProfileSession session = vklap_profiler_begin_session(profiler, LABELS[i % 4]);
        vklap_session_end(&session, 4096, 64);
    }
    return unused;
}

static void *time_polls(void *unused) {
    VklapAsyncTaskProfiler task = vklap_task_new("poll");
    for (long i = 0; i < call_count; i++) {
        vklap_task_on_poll_start(&task);
        vklap_task_on_poll_end(&task, false);
    }
    return unused;
}

/* The clock reads of one poll. */
static void *read_clocks(void *unused) {
    for (long i = 0; i < 2 * call_count; i++) {
        volatile uint64_t sum = (uint64_t)clock_now_ns() + clock_cycles();
        (void)sum;
    }
    return unused;
}

static double cpu_ns(void) {
    return (double)clock() * NS_PER_S / CLOCKS_PER_SEC;
}

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double rounds[ROUNDS]) {
    qsort(rounds, ROUNDS, sizeof *rounds, compare_doubles);
    return rounds[ROUNDS / 2];
}

/* Prints both figures, and gives the one for CPU time. */
static double measure(const char *name, void *(*work)(void *), int thread_count) {
    double wall[ROUNDS], cpu[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[MOST_THREADS];
        const double start_cpu_ns = cpu_ns();
        const int64_t start_ns = clock_now_ns();
        for (int i = 0; i < thread_count; i++)
            if (pthread_create(&threads[i], NULL, work, NULL) != 0)
                exit(EXIT_FAILURE);
        for (int i = 0; i < thread_count; i++)
            pthread_join(threads[i], NULL);
        wall[round] = (double)(clock_now_ns() - start_ns) / (double)call_count;
        vklap_flush();
        cpu[round] = (cpu_ns() - start_cpu_ns) / (double)call_count / thread_count;
    }
    printf("%s_wall_ns %.1f\n%s_cpu_ns %.1f\n", name, median(wall), name, median(cpu));
    return median(cpu);
}

int main(int argument_count, char **arguments) {
    if (argument_count > 1)
        call_count = strtol(arguments[1], NULL, 10);
    profiler = vklap_profiler_new();
    if (!profiler || call_count <= 0 || argument_count > 2) {
        fprintf(stderr, "usage: %s [CALLS_PER_ROUND]\n", arguments[0]);
        return EXIT_FAILURE;
    }
    measure("session", time_sessions, 1);
    measure("session_8_threads", time_sessions, MOST_THREADS);
    const double poll_ns = measure("poll", time_polls, 1);
    printf("poll_beyond_clocks_cpu_ns %.1f\n", poll_ns - measure("poll_clocks", read_clocks, 1));
    const uint64_t recorded = vklap_profiler_get_stats(profiler, "attention").count;
    vklap_profiler_free(profiler);
    return recorded == (uint64_t)(call_count + 3) / 4 * ROUNDS * (1 + MOST_THREADS) ? EXIT_SUCCESS : EXIT_FAILURE;
}
