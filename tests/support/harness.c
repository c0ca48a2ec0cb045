#include "harness.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "harness_environment.h"
#include "scratch.h"

enum {
    DEFAULT_TIMEOUT_S = 120,
    SHOWN_BYTES = 6000,
    MAX_EMULATED_WORDS = 64,
};

struct scenario {
    const char *name;
    void (*run)(const char *argument);
};

static ARRAY(struct scenario) scenarios;
static ARRAY(struct harness_run *) runs;
static char program[PATH_MAX];
static char root[PATH_MAX]; /* holds every folder that the harness makes */

void harness_register(const char *name, void (*run)(const char *argument)) {
    if (!ARRAY_PUSH(&scenarios, (struct scenario){name, run}))
        gpu_fail("out of memory");
}

static void path_join(const char *folder, const char *name, char path[PATH_MAX]) {
    if (!folder_join(folder, name, path))
        gpu_fail("the path of %s is too long", name);
}

void harness_build_path(const char *relative, char path[PATH_MAX]) {
    char build[PATH_MAX];
    memcpy(build, program, sizeof build);
    path_join(dirname(dirname(dirname(build))), relative, path); /* from tests/bin/PROGRAM */
}

static void folder_make_within(const char *parent, char path[PATH_MAX]) {
    path_join(parent, "vklap-test-XXXXXX", path);
    if (!mkdtemp(path))
        gpu_fail("cannot make a folder in %s: %s", parent, strerror(errno));
}

void harness_new_folder(char path[PATH_MAX]) {
    folder_make_within(root, path);
}

static void harness_finish(void) {
    ARRAY_EACH (run, &runs) {
        captured_free(&(*run)->captured);
        free((*run)->out);
        free((*run)->err);
        free(*run);
    }
    ARRAY_FREE(&runs);
    if (!getenv("VKLAP_TEST_KEEP"))
        scratch_remove(root);
}

static void scenario_play(const char *name, const char *argument) {
    ARRAY_EACH (scenario, &scenarios) {
        if (strcmp(scenario->name, name) == 0) {
            scenario->run(argument);
            exit(EXIT_SUCCESS);
        }
    }
    gpu_fail("no scenario is named %s", name);
}

void harness_start(int argc, char **argv) {
    if (!realpath("/proc/self/exe", program))
        gpu_fail("cannot find this program: %s", strerror(errno));
    if (argc >= 3 && strcmp(argv[1], "--scenario") == 0)
        scenario_play(argv[2], argc > 3 ? argv[3] : "");
    const char *temporary = getenv("TMPDIR");
    folder_make_within(temporary ? temporary : "/tmp", root);
    atexit(harness_finish);
    cmocka_set_test_filter(getenv("VKLAP_TEST_FILTER"));
}

__attribute__((noreturn)) static void child_become(const struct harness_options *options, const struct harness_run *run,
                                                   bool layer_off, FILE *out, FILE *err) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(fileno(out), STDOUT_FILENO);
    dup2(fileno(err), STDERR_FILENO);
    if (chdir(run->home) != 0)
        gpu_fail("cannot enter %s: %s", run->home, strerror(errno));
    harness_environment_apply(options, run);
    if (layer_off)
        unsetenv("VKLAP_ENABLE");
    const char *own[] = {program, "--scenario", options->scenario, options->argument, NULL};
    const char *const *command = options->command ? options->command : own;
#ifdef HARNESS_EMULATOR
    const char *emulated[MAX_EMULATED_WORDS + 1] = {HARNESS_EMULATOR};
    for (size_t i = 1; i < MAX_EMULATED_WORDS && command[i - 1]; i++)
        emulated[i] = command[i - 1];
    command = emulated;
#endif
    execvp(command[0], (char *const *)command);
    gpu_fail("cannot run %s: %s", command[0], strerror(errno));
}

/* Gives the child's status, or -1 if it ran out of time and was killed with its own children. */
static int child_wait(pid_t child, uint32_t timeout_s) {
    int64_t deadline_ns = clock_now_ns() + timeout_s * NS_PER_S;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (clock_now_ns() > deadline_ns) {
            kill(-child, SIGKILL);
            waitpid(child, NULL, 0);
            return -1;
        }
        gpu_sleep_ms(5);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* All that a stream holds, up to a NUL. Closes it. */
static char *stream_take(FILE *stream) {
    char *text = NULL;
    size_t capacity = 0;
    rewind(stream);
    if (getdelim(&text, &capacity, '\0', stream) < 0) {
        free(text);
        text = strdup("");
    }
    fclose(stream);
    return text;
}

/* cmocka's own printing cuts long text. */
static void output_show(const struct harness_run *run) {
    fflush(stdout);
    fprintf(stderr, "--- stdout\n%.*s--- stderr\n%.*s---\n", SHOWN_BYTES, run->out, SHOWN_BYTES, run->err);
}

static struct harness_run *run_prepare(const struct harness_options *options) {
    struct harness_run *run = calloc(1, sizeof *run);
    if (!run || !ARRAY_PUSH(&runs, run))
        gpu_fail("out of memory");
    char own[PATH_MAX];
    harness_new_folder(own);
    snprintf(run->home, sizeof run->home, "%s", options->home ? options->home : own);
    if (options->folder)
        snprintf(run->folder, sizeof run->folder, "%s", options->folder);
    else
        path_join(own, "run", run->folder);
    if (getenv("VKLAP_TEST_KEEP"))
        print_message("the run is in %s\n", run->folder);
    return run;
}

static struct harness_run *run_to_end(const struct harness_options *options, bool layer_off) {
    struct harness_run *run = run_prepare(options);
    FILE *out = tmpfile(), *err = tmpfile();
    fflush(NULL);
    pid_t child = out && err ? fork() : -1;
    if (child < 0)
        gpu_fail("cannot start a process: %s", strerror(errno));
    if (child == 0)
        child_become(options, run, layer_off, out, err);
    run->status = child_wait(child, options->timeout_s ? options->timeout_s : DEFAULT_TIMEOUT_S);
    run->out = stream_take(out);
    run->err = stream_take(err);
    if (run->status < 0) {
        output_show(run);
        fail_msg("the program ran out of time");
    }
    return run;
}

const struct harness_run *harness_run(const struct harness_options *options) {
    struct harness_run *run = run_to_end(options, false);
    if (run->status == GPU_EXIT_UNSUPPORTED) {
        print_message("%s", run->err);
        if (run_to_end(options, true)->status != GPU_EXIT_UNSUPPORTED)
            fail_msg("the device lacks that only under the layer");
        skip();
    }
    captured_load(&run->captured, run->folder, options->counts_only);
    return run;
}

void harness_expect_exit(const struct harness_run *run, int status) {
    if (run->status == status && !*run->out)
        return;
    output_show(run);
    fail_msg("expected status %d and nothing on stdout; the status is %d", status, run->status);
}

void harness_test_without_layer(void **state) {
    harness_expect_exit(
        harness_run(&(struct harness_options){.scenario = *state, .environment = GPU_NAMES("VKLAP_ENABLE")}),
        EXIT_SUCCESS);
}

const struct harness_run *harness_run_clean(const struct harness_options *options) {
    const struct harness_run *run = harness_run(options);
    harness_expect_exit(run, EXIT_SUCCESS);
    if (run->captured.files.count == 0) {
        output_show(run);
        fail_msg("the layer wrote no capture");
    }
    ARRAY_EACH (file, &run->captured.files) {
        if (file->status->state != CAPTURE_COMPLETE) {
            output_show(run);
            fail_msg("a capture is not complete: %s", file->status->message);
        }
    }
    return run;
}
