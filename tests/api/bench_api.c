/* Measures libvklap's calls, and prints one "NAME NANOSECONDS" line for each figure: the median of several rounds.
 * Set VK_VKLAP_PROFILER_OUTPUT_DIR to include the writing of a run.
 *
 * NAME_wall_ns is the time that a call takes, and needs as many idle cores as threads. NAME_cpu_ns is the calling
 * thread's CPU time for it, and NAME_process_cpu_ns adds that of libvklap's own threads. */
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

static void time_sessions(void) {
    static const char *const LABELS[] = {"attention", "feed_forward", "normalise", "sample"};
    for (long i = 0; i < call_count; i++) {
        VklapProfileSession session = vklap_profiler_begin_session(profiler, LABELS[i % 4]);
        vklap_session_end(&session, 4096, 64);
    }
}

static void time_polls(void) {
    VklapAsyncTaskProfiler task = vklap_task_new("poll");
    for (long i = 0; i < call_count; i++) {
        vklap_task_on_poll_start(&task);
        vklap_task_on_poll_end(&task, false);
    }
}

/* The clock reads of one poll. */
static void read_clocks(void) {
    for (long i = 0; i < 2 * call_count; i++) {
        volatile uint64_t sum = (uint64_t)clock_now_ns() + clock_cycles();
        (void)sum;
    }
}

static double cpu_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)(time.tv_sec * NS_PER_S + time.tv_nsec);
}

struct worker {
    pthread_t thread;
    void (*work)(void);
    double cpu_ns;
};

static void *run_worker(void *argument) {
    struct worker *worker = argument;
    worker->work();
    worker->cpu_ns = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double rounds[ROUNDS]) {
    qsort(rounds, ROUNDS, sizeof *rounds, compare_doubles);
    return rounds[ROUNDS / 2];
}

/* Prints the three figures, and gives the calling thread's CPU time. */
static double measure(const char *name, void (*work)(void), int thread_count) {
    double wall[ROUNDS], cpu[ROUNDS] = {0}, process_cpu[ROUNDS];
    const double all_calls = (double)call_count * thread_count;
    for (int round = 0; round < ROUNDS; round++) {
        struct worker workers[MOST_THREADS];
        const double start_cpu_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
        const int64_t start_ns = clock_now_ns();
        for (int i = 0; i < thread_count; i++) {
            workers[i].work = work;
            if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) != 0)
                exit(EXIT_FAILURE);
        }
        for (int i = 0; i < thread_count; i++) {
            pthread_join(workers[i].thread, NULL);
            cpu[round] += workers[i].cpu_ns / all_calls;
        }
        wall[round] = (double)(clock_now_ns() - start_ns) / (double)call_count;
        vklap_flush();
        process_cpu[round] = (cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns) / all_calls;
    }
    printf("%s_wall_ns %.1f\n%s_cpu_ns %.1f\n", name, median(wall), name, median(cpu));
    printf("%s_process_cpu_ns %.1f\n", name, median(process_cpu));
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
