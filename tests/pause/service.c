/* A service that does as it is told. It reads a line from the FIFO NAME.in, does it, and answers in NAME.out.
 *
 *     pause_service NAME
 *
 *     work N       N steps: each records three dispatches, submits them and waits
 *     flood N      such steps for N milliseconds; the answer is their number
 *     record       records a command buffer, and keeps it
 *     again N      submits that N times
 *     session      records a session and a task with libvklap
 *     start, stop, paused    libvklap's calls for this process's run; the answer is what they give
 *     turns N      N stretches of one step each
 *     fork NAME    forks another service, with an instance of its own
 *     pid, exit */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vklap/vklap.h>

#include "base/clock.h"
#include "gpu.h"

enum {
    CALLS = 3,
    ROUNDS = 5,
};

static struct {
    struct gpu *gpu;
    struct gpu_work work;
    VkCommandBuffer fresh, kept;
    VkFence fence;
    uint64_t steps;
} service;

static void record(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    gpu_begin(commands, usage);
    for (int i = 0; i < CALLS; i++) {
        gpu_work_record(commands, &service.work, 1, ROUNDS);
        gpu_barrier_all(commands);
    }
    gpu_end(commands);
}

static void step(VkCommandBuffer commands) {
    if (commands == service.fresh)
        record(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpu_submit(service.gpu, &(struct gpu_batch){.commands = commands, .fence = service.fence});
    gpu_fence_wait(service.gpu, service.fence);
    service.steps++;
}

static long flood(long ms) {
    long steps = 0;
    for (const int64_t end_ns = clock_now_ns() + ms * NS_PER_MS; clock_now_ns() < end_ns; steps++, gpu_sleep_ms(1))
        step(service.fresh);
    return steps;
}

static long record_session(void) {
    VklapProfiler *profiler = vklap_profiler_new();
    VklapProfileSession session = vklap_profiler_begin_session(profiler, "request");
    VklapAsyncTaskProfiler task = vklap_task_new("reply");
    vklap_task_on_poll_end(&task, true);
    vklap_profiler_record_task(profiler, &task);
    vklap_session_end(&session, 0, 0);
    const long count = (long)vklap_profiler_get_stats(profiler, "request").count;
    vklap_profiler_free(profiler);
    return count;
}

static long obey(const char *verb, long count) {
    if (strcmp(verb, "flood") == 0)
        return flood(count);
    if (strcmp(verb, "session") == 0)
        return record_session();
    if (strcmp(verb, "start") == 0 || strcmp(verb, "stop") == 0)
        return strcmp(verb, "start") == 0 ? vklap_start(NULL) : vklap_stop(NULL);
    if (strcmp(verb, "paused") == 0)
        return vklap_is_paused(NULL);
    if (strcmp(verb, "record") == 0)
        record(service.kept, 0);
    for (long i = 0; i < count; i++) {
        const bool turns = strcmp(verb, "turns") == 0;
        if (turns && !vklap_start(NULL))
            gpu_fail("cannot start");
        step(strcmp(verb, "again") == 0 ? service.kept : service.fresh);
        if (turns && !vklap_stop(NULL))
            gpu_fail("cannot stop");
    }
    return getpid();
}

static FILE *open_fifo(const char *name, const char *suffix) {
    char path[128];
    snprintf(path, sizeof path, "%s.%s", name, suffix);
    FILE *fifo = fopen(path, "r+");
    if (!fifo)
        gpu_fail("cannot open %s", path);
    setvbuf(fifo, NULL, _IOLBF, 0);
    return fifo;
}

static void serve(const char *name) {
    FILE *in = open_fifo(name, "in"), *out = open_fifo(name, "out");
    struct gpu *gpu = service.gpu = gpu_open(NULL);
    service.work = gpu_work(gpu, name, 1);
    service.fresh = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    service.kept = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    service.fence = gpu_fence(gpu);
    service.steps = 0;
    for (char line[100]; fgets(line, sizeof line, in) && strcmp(line, "exit\n") != 0;) {
        const char *verb = strtok(line, " \n"), *operand = strtok(NULL, " \n");
        if (strcmp(verb, "fork") == 0 && fork() == 0) {
#ifdef __SANITIZE_ADDRESS__
            /* The checker takes memory that the child maps for the stacks of its parent's threads, which lay there. */
            execl("/proc/self/exe", "pause_service", operand, NULL);
#endif
            serve(operand);
            _exit(EXIT_SUCCESS);
        }
        fprintf(out, "%ld\n", obey(verb, operand ? strtol(operand, NULL, 10) : 0));
    }
    gpu_work_check(&service.work, service.steps * CALLS * ROUNDS);
    gpu_close(gpu);
    fputs("0\n", out);
    fclose(in);
    fclose(out);
}

int main(int argc, char **argv) {
    if (argc != 2)
        gpu_fail("usage: pause_service NAME");
    serve(argv[1]);
    for (int status; wait(&status) > 0;)
        if (status != 0)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
