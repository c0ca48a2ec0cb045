/* VK_DRIVER_FILES=MANIFEST savings [KIND...]: prints a Markdown table of what each finding predicts, beside what its
 * twin really saves on that driver's GPU, and exits with 1 if any is off by more than a quarter.
 *
 * The prediction is the finding's lost_ns. The saving is the difference between the two programs' own clocks, with no
 * layer loaded. Each figure is a median of interleaved runs. Every run has a new HOME, and so an empty shader cache. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "json_report.h"

#define TOLERANCE 0.25
#define ELAPSED_PREFIX "elapsed_ns "

enum {
    RUNS = 3
};

static const struct harness_run *planted_run(const char *kind, const char *variant, bool profiled) {
    char planted[PATH_MAX];
    harness_build_path("tests/bin/planted", planted);
    const struct harness_run *run = harness_run(&(struct harness_options){
        .command = GPU_NAMES(planted, kind, variant),
        .environment = GPU_NAMES(profiled ? "VKLAP_ENABLE=1" : "VKLAP_ENABLE"),
        .no_validation = true,
        .counts_only = true,
    });
    harness_expect_exit(run, EXIT_SUCCESS);
    return run;
}

static double elapsed_ms(const char *kind, const char *variant) {
    const char *line = strstr(planted_run(kind, variant, false)->err, ELAPSED_PREFIX);
    if (!line)
        gpu_fail("the program for %s did not give its time", kind);
    return strtod(line + strlen(ELAPSED_PREFIX), NULL) / NS_PER_MS;
}

static double predicted_ms(const char *kind) {
    cJSON *report = json_report(planted_run(kind, "faulty", true));
    const cJSON *finding = json_find(json_at(report, "findings"), "kind", kind);
    double lost_ms = finding ? (double)json_integer(finding, "lost_ns") / NS_PER_MS : 0;
    cJSON_Delete(report);
    return lost_ms;
}

static double median(const double runs[RUNS]) {
    return fmax(fmin(runs[0], runs[1]), fmin(fmax(runs[0], runs[1]), runs[2]));
}

/* Prints a row, and says whether it is within the tolerance. */
static bool kind_measure(const char *kind) {
    double faulty[RUNS], fixed[RUNS], predicted[RUNS];
    for (int run = 0; run < RUNS; run++) {
        faulty[run] = elapsed_ms(kind, "faulty");
        fixed[run] = elapsed_ms(kind, "fixed");
        predicted[run] = predicted_ms(kind);
    }
    double saved = median(faulty) - median(fixed), error = median(predicted) / saved - 1;
    printf("| `%s` | %.1f | %.1f | %.1f | %.1f | %+.0f%% |\n", kind, median(faulty), median(fixed), saved,
           median(predicted), 100 * error);
    return fabs(error) <= TOLERANCE;
}

int main(int argc, char **argv) {
    if (!getenv("VK_DRIVER_FILES") && !getenv("VK_ICD_FILENAMES"))
        gpu_fail("name the GPU's driver manifest in VK_DRIVER_FILES");
    harness_start(argc, argv);
    const char *const *all =
        GPU_NAMES("gpu_starved", "sync_round_trip", "slow_poll", "compile_stall", "tiny_dispatches", "transfer_heavy");
    puts("| Finding | Faulty, ms | Fixed, ms | Really saved, ms | Predicted, ms | Error |\n|---|--:|--:|--:|--:|--:|");
    bool within = true;
    for (const char *const *kind = argc > 1 ? (const char *const *)argv + 1 : all; *kind; kind++)
        within &= kind_measure(*kind);
    return within ? EXIT_SUCCESS : EXIT_FAILURE;
}
