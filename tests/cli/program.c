/* Runs the kernels "first" and "second" once each, checks them and prints "computed". Then, given an argument, it
 * makes a file of that name and waits for a signal. Given "--helper", it is killed with its device open, and leaves a
 * forked child behind, whose id it prints. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpu.h"

static void die_leaving_a_helper(void) {
    gpu_sleep_ms(300); /* for the layer to begin its file */
    const pid_t helper = fork();
    if (helper == 0) {
        sleep(60);
        _exit(0);
    }
    printf("%d\n", helper);
    fflush(stdout);
    raise(SIGKILL);
}

int main(int argc, char **argv) {
    struct gpu *gpu = gpu_open(NULL);
    const struct gpu_work first = gpu_work(gpu, "first", 1), second = gpu_work(gpu, "second", 1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &first, 1, 1);
    gpu_barrier_all(commands);
    gpu_work_record(commands, &second, 1, 1);
    gpu_barrier_all(commands);
    gpu_run(gpu, commands);
    gpu_work_check(&first, 1);
    gpu_work_check(&second, 1);
    if (argc > 1 && strcmp(argv[1], "--helper") == 0)
        die_leaving_a_helper();
    gpu_close(gpu);
    puts("computed");
    fflush(stdout);
    if (argc > 1 && freopen(argv[1], "w", stdout))
        sleep(60);
    return 0;
}
