/* Usage: test_shims DRIVER statistics | test_shims DRIVER twins LEAST FIRST STRIDE FILE...
 * Mesa's real drivers, over shims that stand in for the kernel and run nothing, under the newer validation layer. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

static const struct driver {
    const char *name, *release, *icd, *shim, *gpu;
    bool is_free; /* a plain run has its statistics */
    bool has_clock_twins, has_counter_twins;
    uint32_t cores, core_subgroups;
    uint32_t light_subgroups; /* on a core, of the lightest kernel */
    const char *in_assembly;
} drivers[] = {
    {"radv25", "bookworm", "radeon", "amdgpu", "AMDGPU_GPU_ID=navi21", false, true, true, 60, 32, 32, "s_endpgm"},
    {"radv26", "trixie", "radeon", "amdgpu", "AMDGPU_GPU_ID=navi31", false, true, true, 96, 32, 32, "s_endpgm"},
    {"turnip", "trixie", "freedreno", "freedreno", "FD_GPU_ID=740", true, true, true, 0, 0, 16, "stib"},
    {"nvk", "trixie", "nouveau", "nouveau", "NOUVEAU_CHIPSET=172", true, true, true, 2, 48, 48, "s2r"},
    {"honeykrisp", "trixie", "asahi", "asahi", NULL, true, false, false, 0, 0, 32, NULL},
};

static const struct driver *driver;
static char **arguments;

/* The drivers need their own release's C library, so that release's linker starts the program. */
static const struct harness_run *run_on_shim(const char *name, char *const *rest, const char *const *variables) {
    char root[512], libraries[PATH_MAX], linkers[PATH_MAX], manifest[PATH_MAX], shim[64], program[PATH_MAX];
    snprintf(root, sizeof root, DEPS_FOLDER "/mesa-%s", driver->release);
    snprintf(libraries, sizeof libraries, "%s/usr/lib/" TRIPLET ":%s/lib/" TRIPLET ":" DEPS_FOLDER "/vk14/lib", root,
             root);
    snprintf(linkers, sizeof linkers, "%s{,/usr}/lib/" TRIPLET "/ld-linux*", root);
    snprintf(manifest, sizeof manifest, "%s/usr/share/vulkan/icd.d/%s_icd.json", root, driver->icd);
    snprintf(shim, sizeof shim, "lib%s_noop_drm_shim.so", driver->shim);
    harness_build_path(name, program);
    glob_t linker;
    assert_int_equal(glob(linkers, GLOB_BRACE, NULL, &linker), 0);

    ARRAY(const char *) command = {0};
    const char *const start[] = {linker.gl_pathv[0], "--library-path", libraries, "--preload", shim, program};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        assert_true(ARRAY_PUSH(&command, start[i]));
    do
        assert_true(ARRAY_PUSH(&command, *rest));
    while (*rest++);
    const struct harness_run *run = harness_run(&(struct harness_options){
        .command = command.items,
        .driver = manifest,
        .environment = GPU_NAMES("MESA_SHADER_CACHE_DISABLE=true", variables[0], variables[1], driver->gpu),
        .timeout_s = 1400});
    ARRAY_FREE(&command);
    globfree(&linker);
    harness_expect_exit(run, 0);
    return run;
}

static double stated(const struct capture_compiler *compiler, const char *name) {
    for (uint32_t i = 0; i < compiler->statistic_count; i++)
        if (strcmp(compiler->statistics[i].name, name) == 0)
            return compiler->statistics[i].value;
    return -1;
}

static const struct capture_compiler *described(const struct harness_run *run, const char *name) {
    const struct capture_compiler *compiler = compiler_of(run, name);
    if (!compiler)
        gpu_fail("the capture has no statistics of %s", name);
    return compiler;
}

/* What the three kernels' sources declare is the oracle: 32 KiB of shared memory, and an array of 2 KiB. */
static void check_figures(const struct harness_run *run) {
    const struct capture_compiler *light = described(run, "light"), *shares = described(run, "shares"),
                                  *spills = described(run, "spills");
    assert_in_range(light->registers, 4, 32);
    assert_int_equal(light->spill_bytes, 0);
    assert_int_equal(light->core_subgroups, driver->light_subgroups);
    assert_true(light->statistic_count >= 10);
    if (strcmp(driver->name, "turnip") == 0) /* it counts only the instructions */
        assert_true(spills->spill_bytes == UNKNOWN && stated(spills, "STP Count") > 0);
    else
        assert_in_range(spills->spill_bytes, 2048, 2048 + 512);
    if (strcmp(driver->icd, "radeon") == 0) {
        assert_true(light->shared_bytes == 0 && light->scarcity == CAPTURE_SCARCITY_NONE);
        assert_true(shares->shared_bytes == 32768 && shares->scarcity == CAPTURE_SCARCITY_SHARED_MEMORY);
        assert_int_equal(shares->core_subgroups, 2); /* two workgroups share a core's 64 KiB */
    } else {
        assert_true(light->shared_bytes == 0 && shares->shared_bytes == UNKNOWN);
        assert_int_equal(shares->core_subgroups, strcmp(driver->name, "turnip") == 0 ? 2 : 0);
    }
    const struct capture_size *size = &run->captured.devices.items[0]->size;
    assert_int_equal(size->cores, driver->cores);
    assert_int_equal(size->core_subgroups, driver->core_subgroups);
}

static void statistics_are_read_rightly(void **state) {
    (void)state;
    char *const none[] = {NULL};
    const struct harness_run *run =
        run_on_shim("tests/bin/shim_kernels", none, GPU_NAMES("VKLAP_ENABLE=1", "VKLAP_DISABLE"));
    assert_int_equal(run->captured.devices.count, 1);
    if (driver->is_free)
        check_figures(run);
    else
        assert_int_equal(run->captured.compilers.count, 0);

    run = run_on_shim("tests/bin/shim_kernels", none, INSPECT);
    check_figures(run);
    if (!driver->in_assembly) {
        assert_int_equal(described(run, "light")->assembly, 0);
        return;
    }
    char *assembly = assembly_of(run, described(run, "light"));
    if (!strcasestr(assembly, driver->in_assembly))
        fail_msg("this is not the assembly: %.500s", assembly);
    free(assembly);
}

static void twins_compile(void **state) {
    (void)state;
    const struct harness_run *run =
        run_on_shim("tests/bin/shim_twins", arguments + 1, GPU_NAMES("VKLAP_ENABLE", "VKLAP_DISABLE=1"));
    char *counts = strstr(run->err, "compiled ");
    assert_non_null(counts);
    print_message("%s", counts);
    const uint64_t kernels = strtoul(counts + strlen("compiled "), &counts, 10);
    const uint64_t clock_twins = strtoul(counts, &counts, 10), counter_twins = strtoul(counts, NULL, 10);
    assert_true(kernels >= strtoul(arguments[0], NULL, 10));
    assert_in_range(clock_twins, driver->has_clock_twins ? kernels * 9 / 10 : 0, driver->has_clock_twins ? kernels : 0);
    assert_int_equal(counter_twins, driver->has_counter_twins ? kernels : 0);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    for (size_t i = 0; argc > 2 && i < COUNT_OF(drivers); i++)
        driver = strcmp(drivers[i].name, argv[1]) == 0 ? &drivers[i] : driver;
    if (!driver)
        gpu_fail("usage: test_shims DRIVER statistics | test_shims DRIVER twins LEAST FIRST STRIDE FILE...");
    arguments = argv + 3;
    setenv("VKLAP_TEST_STACK", DEPS_FOLDER "/vk14", 1);
    const struct CMUnitTest tests[] = {argc > 6 ? (struct CMUnitTest)cmocka_unit_test(twins_compile)
                                                : (struct CMUnitTest)cmocka_unit_test(statistics_are_read_rightly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
