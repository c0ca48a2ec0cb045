/* Counter twins on a driver, under the validation layer: they compute what their kernels do, and count what is known.
 * Cooperative matrices are tried where the driver has them. A scenario that is run by hand says what it tried. */
#include <stdio.h>

#include "base/array.h"
#include "harness.h"
#include "rig.h"

#include "known_described.h"
#include "known_hlsl.h"
#include "known_hlsl_optimised.h"
#include "known_optimised.h"
#include "known_plain.h"
#include "matrices.h"
#include "ragged.h"
#include "spaces.h"
#include "tensors.h"

enum {
    WIDTH = 64,
    GROUPS = 20,
    N = WIDTH * GROUPS,
    MANY = 2000,
};

/* Sums over a call. A waste is steps over needed steps, and 0 where there are none. */
#define FIGURES(X)                                                                                                     \
    X(flops, 0)                                                                                                        \
    X(matrix_flops, 0)                                                                                                 \
    X(loaded, 0)                                                                                                       \
    X(stored, 0)                                                                                                       \
    X(shared, 0)                                                                                                       \
    X(atomics, 0)                                                                                                      \
    X(footprint, 0.02)                                                                                                 \
    X(load_waste, sampling_error)                                                                                      \
    X(bank_waste, sampling_error)                                                                                      \
    X(atomic_waste, sampling_error)

struct figures {
#define X(name, error) double name;
    FIGURES(X)
#undef X
};

struct known_case {
    const char *name;
    struct figures expected;
    uint32_t workgroups; /* 0 for GROUPS */
    double sampling_error, variance_ppb;
};

static bool has_failed;

static struct figures figures_of(const struct capture_counts *counts) {
    struct figures sums = {0};
    double steps[3] = {0}, needed[3] = {0}, *wastes[] = {&sums.load_waste, &sums.bank_waste, &sums.atomic_waste};
    for (const struct capture_site *site = counts->sites; site < counts->sites + counts->site_count; site++) {
        sums.flops += (double)site->operations[CAPTURE_ARITHMETIC_FP32];
        sums.matrix_flops += (double)site->operations[CAPTURE_ARITHMETIC_MATRIX];
        if (site->kind == CAPTURE_SITE_CODE)
            continue;
        const bool is_shared = counts->resources[site->resource - 1].space == CAPTURE_SPACE_SHARED;
        const uint32_t which = site->kind == CAPTURE_SITE_ATOMIC ? 2 : is_shared;
        if (site->kind == CAPTURE_SITE_ATOMIC)
            sums.atomics += (double)site->lanes;
        else
            *(is_shared                         ? &sums.shared
              : site->kind == CAPTURE_SITE_LOAD ? &sums.loaded
                                                : &sums.stored) += (double)site->bytes;
        if (which > 0 || site->kind == CAPTURE_SITE_LOAD) {
            steps[which] += (double)site->steps;
            needed[which] += (double)site->needed_steps;
        }
    }
    for (uint32_t i = 0; i < COUNT_OF(wastes); i++)
        *wastes[i] = needed[i] > 0 ? steps[i] / needed[i] : 0;
    for (uint32_t i = 0; i < counts->resource_count; i++)
        sums.footprint += (double)counts->resources[i].footprint_bytes;
    return sums;
}

static void expect(const char *title, const char *figure, double counted, double expected, double error) {
    if (counted >= expected * (1 - error) && counted <= expected * (1 + error))
        return;
    printf("%s: %s is %.10g, and not %.10g\n", title, figure, counted, expected);
    has_failed = true;
}

static void check(struct count_rig *rig, const char *style, struct rig_call call, const struct known_case *known) {
    char title[128];
    snprintf(title, sizeof title, "%s, %s", style, known->name);
    call.workgroups = known->workgroups ? known->workgroups : GROUPS;
    struct rig_counts counted = count_rig_run(rig, &call);
    const struct figures sums = figures_of(&counted.counts);
    const double sampling_error = known->sampling_error + 0.001;
#define X(name, error) expect(title, #name, sums.name, known->expected.name, error);
    FIGURES(X)
#undef X
    if (known->workgroups == MANY) /* so that only a sample is logged */
        expect(title, "the steps' variance", (double)counted.counts.steps_variance_ppb, known->variance_ppb, 0.5);
    expect(title, "the grid", counted.counts.grid[0], call.workgroups, 0);
    expect(title, "the subgroup size", counted.counts.subgroup_size, rig->subgroup_size, 0);
    rig_counts_free(&counted);
    fprintf(stderr, "tried %s\n", title);
}

static void finish(struct count_rig *rig) {
    gpu_close(rig->gpu);
    if (has_failed)
        gpu_fail("some counts are wrong");
}

static double conflicts(const struct count_rig *rig) {
    return rig->subgroup_size < CAPTURE_BANKS ? rig->subgroup_size : CAPTURE_BANKS;
}

SCENARIO(known) {
    struct count_rig rig = count_rig_open();
    const struct known_case cases[] = {
        {"an early return", {.flops = 2000, .loaded = 8000, .stored = 4000, .footprint = 12000, .load_waste = 1}},
        {"needless work", {.flops = 2 * N, .loaded = 4 * N, .stored = 4 * N, .footprint = 8 * N, .load_waste = 1}},
        {"one member", {.loaded = 4 * N, .stored = 4 * N, .footprint = 36 * N, .load_waste = 8}},
        {"all members", {.flops = 7 * N, .loaded = 32 * N, .stored = 4 * N, .footprint = 36 * N, .load_waste = 1}},
        {"an uneven loop",
         {.flops = 3 * N,
          .loaded = 6 * N,
          .stored = 4 * N,
          .footprint = 16 * N,
          .load_waste = rig.subgroup_size < 32 ? 1 : 2},
         .sampling_error = 0.1},
        {"one bank",
         {.loaded = 4 * N,
          .stored = 4 * N,
          .shared = 8 * N,
          .footprint = 8 * N,
          .load_waste = 1,
          .bank_waste = conflicts(&rig)}},
        {"a broadcast",
         {.flops = N,
          .loaded = 4 * N,
          .stored = 4 * N,
          .shared = 12 * N,
          .footprint = 8 * N,
          .load_waste = 1,
          .bank_waste = 1}},
        {"atomics in fours", {.atomics = N, .footprint = N, .atomic_waste = 4}},
        {"vectors",
         {.flops = (6 + 7 + 5) * N, .loaded = 16 * N, .stored = 4 * N, .footprint = 20 * N, .load_waste = 1}},
    };
    const struct {
        const char *name;
        struct rig_call call;
    } styles[] = {
        {"GLSL", {GPU_CODE(known_plain)}},
        {"optimised GLSL", {GPU_CODE(known_optimised)}},
        {"HLSL with only a ballot", {GPU_CODE(known_hlsl), .has_only_ballot = true}},
        {"optimised HLSL", {GPU_CODE(known_hlsl_optimised)}},
    };
    for (uint32_t style = 0; style < COUNT_OF(styles); style++) {
        struct rig_call call = styles[style].call;
        for (; call.constants[0] < COUNT_OF(cases); call.constants[0]++)
            check(&rig, styles[style].name, call, &cases[call.constants[0]]);
    }
    finish(&rig);
}

SCENARIO(spaces) {
    struct count_rig rig = count_rig_open();
    const double sectors = rig.subgroup_size / 8.0, many = WIDTH * MANY; /* of a request for words side by side */
    const bool is_cpu = rig.gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    const struct known_case cases[] = {
        {"a device address", {.flops = 3 * N, .loaded = 16 * N, .stored = 4 * N, .footprint = 20 * N, .load_waste = 1}},
        {"a column in a uniform buffer",
         {.flops = 7 * N,
          .loaded = 32 * N,
          .stored = 4 * N,
          .footprint = 20 * N + 64,
          .load_waste = (4 * sectors + 2) / (4 * sectors + 1)}},
        {"an image", {.loaded = 4 * N, .stored = 8 * N, .atomics = N, .footprint = 8 * N + 128, .atomic_waste = 2}},
        {"a matrix times a vector",
         {.flops = 16 * many, .loaded = 64 * many, .stored = 4 * many, .footprint = 36 * many + 2048, .load_waste = 1},
         .workgroups = MANY},
        {"a periodic pattern",
         {.loaded = 4 * many, .stored = 4 * many, .footprint = 21 * many, .load_waste = 4.5},
         MANY,
         0.15,
         2.1e5 * sectors}, /* of 2048 / sectors loads with a waste of 1 or 8, which have 82% of the steps */
        {"a specialised tile",
         {.loaded = 4 * N,
          .stored = 4 * N,
          .shared = 8 * N,
          .footprint = 8 * N,
          .load_waste = 1,
          .bank_waste = conflicts(&rig) / 2}},
        {"wide shared values",
         {.flops = 8 * N,
          .loaded = 16 * N,
          .stored = 4 * N,
          .shared = 32 * N,
          .footprint = 20 * N,
          .load_waste = 1,
          .bank_waste = 1}},
        {"a stencil",
         {.flops = 2 * N,
          .loaded = 12 * N,
          .stored = 4 * N,
          .footprint = 8 * N + 64,
          .load_waste = 1 + 2 / (3 * sectors)}},
        {"a long loop",
         {.flops = 60000 * WIDTH,
          .loaded = 240000 * WIDTH,
          .stored = 4 * WIDTH,
          .footprint = 16384 + 4 * WIDTH,
          .load_waste = 1},
         .workgroups = 1},
        {"wild indices", {.flops = 2 * N, .loaded = 4 * N, .stored = 4 * N, .footprint = 36 * N, .load_waste = 8}},
        {"many blocks",
         .expected = {.flops = 136 * GROUPS, .loaded = 4 * N, .stored = 4 * N, .footprint = 8 * N, .load_waste = 1}},
        {"a shared scale",
         .expected = {.flops = 2 * N, .loaded = 12 * N, .stored = 4 * N, .footprint = 12 * N, .load_waste = 1}},
        {"a column at a device address",
         .expected = {.flops = 3 * N, .loaded = 16 * N, .stored = 4 * N, .footprint = 68 * N, .load_waste = 4}},
        {"many loads",
         .expected =
             {.flops = 72 * N, .loaded = 288 * N, .stored = 4 * N, .footprint = 292 * N, .load_waste = !is_cpu}},
    };
    struct rig_call call = {GPU_CODE(spaces), .constants = {0, 16}, .is_cpu = is_cpu};
    for (; call.constants[0] < COUNT_OF(cases); call.constants[0]++) {
        call.moves_push = call.constants[0] % 2 == 0;
        check(&rig, "GLSL", call, &cases[call.constants[0]]);
    }
    finish(&rig);
}

SCENARIO(shapes) {
    static const uint32_t pointers[] = {
#include "pointers.inc"
    };
    struct count_rig rig = count_rig_open();
    check(&rig, "assembly", (struct rig_call){GPU_CODE(pointers), .constants = {0}},
          &(struct known_case){"a stepped pointer",
                               .expected = {.loaded = 4 * N, .stored = 4 * N, .footprint = 8 * N, .load_waste = 1}});
    check(&rig, "assembly", (struct rig_call){GPU_CODE(pointers), .constants = {1}},
          &(struct known_case){"a chosen pointer", .expected = {.loaded = 4 * N, .stored = 4 * N, .footprint = 4 * N}});
    check(&rig, "assembly", (struct rig_call){GPU_CODE(pointers), .constants = {2}},
          &(struct known_case){"one function for two buffers",
                               .expected = {.flops = N, .loaded = 8 * N, .stored = 4 * N}});
    /* Lavapipe makes a subgroup of each row, and those straddle sectors. */
    for (uint32_t has_bias = 0; has_bias < 2; has_bias++)
        check(&rig, has_bias ? "with a bias" : "with none",
              (struct rig_call){GPU_CODE(ragged), .constants = {has_bias}},
              &(struct known_case){"a ragged workgroup",
                                   .expected = {.loaded = (1 + has_bias) * 60 * GROUPS,
                                                .stored = 60 * GROUPS,
                                                .footprint = (2 + has_bias) * 64 * GROUPS,
                                                .load_waste = 1},
                                   .sampling_error = 0.34});
    finish(&rig);
}

/* In the loop of known.comp, three quarters of the lanes turn once, half twice, and a quarter three times. */
SCENARIO(lines) {
    struct count_rig rig = count_rig_open();
    const struct rig_call calls[] = {{GPU_CODE(known_plain), .constants = {4}, .workgroups = GROUPS},
                                     {GPU_CODE(known_described), .constants = {4}, .workgroups = GROUPS}};
    for (uint32_t i = 0; i < COUNT_OF(calls); i++) {
        const char *title = i == 0 ? "OpLine" : "DebugLine";
        struct rig_counts counted = count_rig_run(&rig, &calls[i]);
        const struct capture_counts *counts = &counted.counts;
        struct capture_site load = {0}, product = {0};
        for (const struct capture_site *site = counts->sites; site < counts->sites + counts->site_count; site++) {
            expect(title, "the order of sites", site == counts->sites || site[-1].offset <= site->offset, true, 0);
            load = site->kind == CAPTURE_SITE_LOAD ? *site : load;
            product = site->operations[CAPTURE_ARITHMETIC_FP32] ? *site : product;
        }
        expect(title, "the load's line", load.line, 35, 0);
        expect(title, "its file", load.file && strstr(counts->files[load.file - 1].name, "known.comp"), true, 0);
        expect(title, "its buffer", load.resource && strcmp(counts->resources[load.resource - 1].name, "A") == 0, true,
               0);
        expect(title, "its loop and depth", load.loop == 1 && load.depth == 1, true, 0);
        expect(title, "its lanes", (double)load.lanes, 1.5 * N, 0);
        expect(title, "its requests", (double)load.requests, 3.0 * N / rig.subgroup_size, 0);
        expect(title, "the line in a function", product.line, 13, 0);
        rig_counts_free(&counted);
    }
    finish(&rig);
}

SCENARIO(matrices) {
    struct count_rig rig = count_rig_open();
    const uint32_t side = rig.gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 8 : 16;
    const double tile = side * side, weights = 100 * 256 * 18 / 32.0, columns = 32 * 256 * 2, results = 100 * 32 * 4;
    if (rig.has_matrices)
        check(&rig, "subgroups", (struct rig_call){GPU_CODE(matrices), .constants = {rig.subgroup_size, side / 2}},
              &(struct known_case){"cooperative matrices", .expected = {.flops = GROUPS * tile,
                                                                        .matrix_flops = GROUPS * 8 * tile * side,
                                                                        .loaded = GROUPS * 16 * tile,
                                                                        .stored = GROUPS * 4 * tile,
                                                                        .footprint = (GROUPS * 12 + 8) * tile}});
    if (rig.has_matrices)
        check(&rig, rig.has_tensors ? "workgroups" : "only the counting code",
              (struct rig_call){GPU_CODE(tensors), .only_counts = !rig.has_tensors},
              &(struct known_case){"quantised tensors",
                                   .expected = {.matrix_flops = 2 * 128 * 32 * 256,
                                                .loaded = weights + 4 * columns,
                                                .stored = results,
                                                .footprint = weights + columns + results},
                                   .workgroups = 4});
    finish(&rig);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        {"counts_are_the_same_from_each_language_and_style", harness_test_without_layer,
         .initial_state = (char[]){"known"}},
        {"each_kind_of_memory_is_counted", harness_test_without_layer, .initial_state = (char[]){"spaces"}},
        {"odd_pointers_and_workgroups_are_counted", harness_test_without_layer, .initial_state = (char[]){"shapes"}},
        {"sites_have_their_lines_loops_and_lanes", harness_test_without_layer, .initial_state = (char[]){"lines"}},
        {"cooperative_matrices_are_counted_by_shape", harness_test_without_layer,
         .initial_state = (char[]){"matrices"}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
