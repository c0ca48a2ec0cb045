/* Runs a Vulkan program in a child process under the built layer, and loads what the layer wrote.
 *
 *     SCENARIO(one_dispatch) { struct gpu *gpu = gpu_open(NULL); ... gpu_close(gpu); }
 *
 *     static void one_dispatch_is_timed(void **state) {
 *         const struct harness_run *run = harness_run_clean(&(struct harness_options){.scenario = "one_dispatch"});
 *         assert_int_equal(run->recording.timed, 1);
 *     }
 *
 *     int main(int argc, char **argv) { harness_start(argc, argv); ... return cmocka_run_group_tests(...); }
 *
 * The child is the test's own program, started as `PROGRAM --scenario NAME [ARGUMENT]`, which also works by hand. It
 * has a private HOME, and none of the caller's Vulkan or vklap variables but for the choice of driver. The layer is
 * found relative to the program, so a build tree can be moved. For one thread only. These variables steer the tests:
 *
 *     VKLAP_TEST_FILTER        run only the tests whose names match this pattern
 *     VKLAP_TEST_STACK         a prefix whose loader, lavapipe and validation layer stand in for those of /usr
 *     VKLAP_TEST_VALIDATION    0 to run without the validation layer; without it one must be installed
 *     VKLAP_TEST_QUEUE_FAMILY  see gpu.h
 *     VKLAP_TEST_MOCK_LIKE     the mock's personality. Kernels' results go unchecked, since it runs none.
 *     VKLAP_TEST_KEEP          keep the runs' folders, and say where they are
 *     VK_DRIVER_FILES or VK_ICD_FILENAMES   a driver in place of lavapipe */
#ifndef VKLAP_SUPPORT_HARNESS_H
#define VKLAP_SUPPORT_HARNESS_H

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "captured.h"
#include "gpu.h"
#include "settings/table.h"

#ifndef HARNESS_SANITIZED
#define HARNESS_SANITIZED 0 /* 1 in a build with sanitizers */
#endif

/* Defines a scenario. Its body sees `const char *argument`, which is "" if none was given. */
#define SCENARIO(name)                                                                                                 \
    static void scenario_##name(const char *argument);                                                                 \
    __attribute__((constructor)) static void scenario_##name##_register(void) {                                        \
        harness_register(#name, scenario_##name);                                                                      \
    }                                                                                                                  \
    static void scenario_##name(__attribute__((unused)) const char *argument)

/* For `environment`: as under `vklap run`, a process is captured even if it submits nothing. */
#define HARNESS_CAPTURES_IDLE "VKLAP_RUN=1"

struct harness_options {
    const char *scenario, *argument;
    const char *const *command; /* in place of a scenario: another program and its arguments, as GPU_NAMES() */
    enum capture_mode mode;
    /* "NAME=value" sets a variable and "NAME" removes it, after all that the harness sets. The layer is switched on by
     * VKLAP_ENABLE, found through XDG_DATA_DIRS, and writes to VK_VKLAP_PROFILER_OUTPUT_DIR. */
    const char *const *environment;
    const char *driver; /* an ICD manifest, in place of lavapipe or the caller's choice */
    const char *layer;  /* a layer to stand between ours and validation; its manifest is in `layer_folder` */
    const char *layer_folder;
    const char *home;   /* an earlier run's, to share its caches; NULL for a new one */
    const char *folder; /* where the layer writes, and the records are read; NULL for a new one */
    bool no_validation;
    bool counts_only;   /* see recording_load() */
    uint32_t timeout_s; /* 0 for 120 */
};

struct harness_run {
    int status;      /* the exit status, or 128 plus the signal */
    char *out, *err; /* the validation layer reports on `out` */
    char home[PATH_MAX], folder[PATH_MAX];
    struct captured captured; /* empty if the layer wrote nothing */
};

/* Call first in main(). In a child it runs the scenario and exits. */
void harness_start(int argc, char **argv);
void harness_register(const char *name, void (*run)(const char *argument));

/* Fails the test on a timeout, and skips it if the child ends with GPU_EXIT_UNSUPPORTED, without the layer too. Runs,
 * and their folders, last until the test program exits. */
const struct harness_run *harness_run(const struct harness_options *options);

/* Also fails it unless the child succeeded, stdout and so validation was silent, the layer was loaded, and its captures
 * are complete. */
const struct harness_run *harness_run_clean(const struct harness_options *options);

/* Fails the test, showing the child's output, unless it ended with `status` and wrote nothing on stdout. */
void harness_expect_exit(const struct harness_run *run, int status);

/* A whole test: the scenario that its state names checks itself, with our layer off. */
void harness_test_without_layer(void **state);

/* The path of something in the build tree, such as "bin/vklap" or "tests/lib". */
void harness_build_path(const char *relative, char path[PATH_MAX]);

/* A new, empty, private folder, removed when the test program exits. */
void harness_new_folder(char path[PATH_MAX]);

enum {
    HARNESS_CHOICE_BYTES = 32
};

/* One of a setting's choices, by the value of its enum, or false past the last. So tests keep no list of their own. */
bool harness_choice(enum setting_id setting, size_t place, char choice[HARNESS_CHOICE_BYTES]);

/* Whether runs have the validation layer unless they decline it. */
bool harness_validates(void);

#endif
