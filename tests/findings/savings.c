/* VK_DRIVER_FILES=MANIFEST savings [KIND...]: prints a Markdown table of what each finding predicts, beside what its
 * twin really saves on that driver's GPU, and exits with 1 if any is off by more than a quarter.
 *
 * The prediction is the finding's lost_ns. The twin of `barrier_gaps` fuses one pair, so there it is the time of the
 * pair's first kernel among the subjects, in each mode.
 *
 * The saving is the difference between the two programs' own clocks, with no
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

static const struct harness_run *planted_run(const char *kind, const char *variant, const char *mode_setting) {
    char planted[PATH_MAX];
    harness_build_path("tests/bin/planted", planted);
    const struct harness_run *run = harness_run(&(struct harness_options){
        .command = GPU_NAMES(planted, kind, variant),
        .environment = GPU_NAMES(mode_setting ? "VKLAP_ENABLE=1" : "VKLAP_ENABLE", mode_setting),
        .no_validation = true,
        .counts_only = true,
    });
    harness_expect_exit(run, EXIT_SUCCESS);
    return run;
}

static double elapsed_ms(const char *kind, const char *variant) {
    const char *line = strstr(planted_run(kind, variant, NULL)->err, ELAPSED_PREFIX);
    if (!line)
        gpu_fail("the program for %s did not give its time", kind);
    return strtod(line + strlen(ELAPSED_PREFIX), NULL) / NS_PER_MS;
}

/* One row of the table. */
struct prediction {
    const char *title, *mode_setting;
    const char *kinds[2]; /* the findings that are added up */
    const char *subject;  /* NULL for all of their loss */
    bool is_only_a_part;  /* of what the twin saves, so it is shown and not judged */
};

static const struct prediction pair_predictions[] = {
    {"a pair: `tiny_dispatches`", "VK_VKLAP_PROFILER_MODE=auto", {"tiny_dispatches"}, "scale", false},
    {"a pair, inside: `barrier_gaps`", "VK_VKLAP_PROFILER_MODE=inside", {"barrier_gaps"}, "scale", true},
    {"a pair, inside: both", "VK_VKLAP_PROFILER_MODE=inside", {"barrier_gaps", "tiny_dispatches"}, "scale", false},
};

static double predicted_ms(const char *program, const struct prediction *prediction) {
    cJSON *report = json_report(planted_run(program, "faulty", prediction->mode_setting));
    if (strstr(prediction->mode_setting, "inside") &&
        strcmp(cJSON_GetStringValue(json_at(report, "instrument")), "kernel_clocks") != 0)
        gpu_fail("the kernels of %s did not time themselves", program);
    int64_t lost_ns = 0;
    for (size_t i = 0; i < COUNT_OF(prediction->kinds) && prediction->kinds[i]; i++) {
        const cJSON *found = json_find(json_at(report, "findings"), "kind", prediction->kinds[i]);
        if (found && prediction->subject)
            found = json_find(json_at(found, "subjects"), "name", prediction->subject);
        lost_ns += found ? json_integer(found, prediction->subject ? "time_ns" : "lost_ns") : 0;
    }
    cJSON_Delete(report);
    return (double)lost_ns / NS_PER_MS;
}

static double median(const double runs[RUNS]) {
    return fmax(fmin(runs[0], runs[1]), fmin(fmax(runs[0], runs[1]), runs[2]));
}

/* Prints a row, and says whether it is within the tolerance. */
static bool row_measure(const char *program, const struct prediction *prediction) {
    double faulty[RUNS], fixed[RUNS], predicted[RUNS];
    for (int run = 0; run < RUNS; run++) {
        faulty[run] = elapsed_ms(program, "faulty");
        fixed[run] = elapsed_ms(program, "fixed");
        predicted[run] = predicted_ms(program, prediction);
    }
    double saved = median(faulty) - median(fixed), error = median(predicted) / saved - 1;
    printf("| %s | %.1f | %.1f | %.1f | %.1f | %+.0f%% |\n", prediction->title, median(faulty), median(fixed), saved,
           median(predicted), 100 * error);
    return fabs(error) <= TOLERANCE || prediction->is_only_a_part;
}

static bool kind_measure(const char *kind) {
    char title[64];
    snprintf(title, sizeof title, "`%s`", kind);
    if (strcmp(kind, "barrier_gaps") != 0)
        return row_measure(
            kind, &(struct prediction){.title = title, .mode_setting = "VK_VKLAP_PROFILER_MODE=auto", .kinds = {kind}});
    bool within = true;
    for (size_t i = 0; i < COUNT_OF(pair_predictions); i++)
        within &= row_measure(kind, &pair_predictions[i]);
    return within;
}

int main(int argc, char **argv) {
    if (!getenv("VK_DRIVER_FILES") && !getenv("VK_ICD_FILENAMES"))
        gpu_fail("name the GPU's driver manifest in VK_DRIVER_FILES");
    harness_start(argc, argv);
    const char *const *all = GPU_NAMES("gpu_starved", "sync_round_trip", "slow_poll", "compile_stall",
                                       "tiny_dispatches", "barrier_gaps", "transfer_heavy");
    puts("| Finding | Faulty, ms | Fixed, ms | Really saved, ms | Predicted, ms | Error |\n|---|--:|--:|--:|--:|--:|");
    bool within = true;
    for (const char *const *kind = argc > 1 ? (const char *const *)argv + 1 : all; *kind; kind++)
        within &= kind_measure(*kind);
    return within ? EXIT_SUCCESS : EXIT_FAILURE;
}
