/* planted KIND faulty|fixed: runs one program, and prints the nanoseconds from its first dispatch's submission to the
 * end of its last wait. */
#include "planted.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

/* Large kernels, and the next buffer always queued. */
static void plant_nothing(struct stage *stage) {
    for (int step = 0; step < 10; step++)
        stage_submit(stage, stage_chain(stage, 25, 2 * ROUNDS_PER_MS), VK_NULL_HANDLE);
    stage_run(stage, VK_NULL_HANDLE);
}

static const struct {
    const char *kind;
    void (*run)(struct stage *stage);
} programs[] = {
    {"gpu_starved", plant_gpu_starved},
    {"sync_round_trip", plant_sync_round_trip},
    {"slow_poll", plant_slow_poll},
    {"compile_stall", plant_compile_stall},
    {"tiny_dispatches", plant_tiny_dispatches},
    {"barrier_gaps", plant_barrier_gaps},
    {"transfer_heavy", plant_transfer_heavy},
    {"inefficient_workgroups", plant_inefficient_workgroups},
    {"device_imbalance", plant_device_imbalance},
    {"busy_poll", plant_busy_poll},
    {"long_kernel", plant_long_kernel},
    {"service", plant_service},
    {"well_fed", plant_nothing},
};

int main(int argc, char **argv) {
    bool faulty = argc == 3 && strcmp(argv[2], "faulty") == 0, fixed = argc == 3 && strcmp(argv[2], "fixed") == 0;
    for (size_t i = 0; (faulty || fixed) && i < COUNT_OF(programs); i++) {
        if (strcmp(argv[1], programs[i].kind) == 0) {
            struct stage stage = stage_open(NULL, faulty);
            programs[i].run(&stage);
            fprintf(stderr, "elapsed_ns %" PRId64 "\n", stage.end_ns - stage.start_ns);
            gpu_close(stage.gpu);
            return EXIT_SUCCESS;
        }
    }
    fputs("usage: planted KIND faulty|fixed\nkinds:", stderr);
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        fprintf(stderr, " %s", programs[i].kind);
    fputc('\n', stderr);
    return 2;
}
