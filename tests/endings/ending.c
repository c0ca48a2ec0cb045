#include "ending.h"

#include <glob.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

struct rig the_rig;
atomic_uint write_ms, write_count;

/* The layer's calls of pwrite() come here. */
__attribute__((visibility("default"))) ssize_t write_slowly(int descriptor, const void *bytes, size_t size_bytes,
                                                            off_t offset) __asm__("pwrite");

ssize_t write_slowly(int descriptor, const void *bytes, size_t size_bytes, off_t offset) {
    write_count++;
    if (write_ms)
        gpu_sleep_ms(write_ms);
    return syscall(SYS_pwrite64, descriptor, bytes, size_bytes, offset);
}

const char *run_folder(void) {
    return getenv("VK_VKLAP_PROFILER_OUTPUT_DIR");
}

void end_by(const char *how) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (strcmp(how, "exec") == 0)
        execlp("true", "true", NULL);
    if (strcmp(how, "exit") == 0)
        exit(EXIT_SUCCESS);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "int") == 0 && signal(SIGINT, SIG_DFL) != SIG_ERR) /* a shell's background job ignores it */
        raise(SIGINT);
    if (strcmp(how, "term") == 0)
        raise(SIGTERM);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    _exit(EXIT_SUCCESS);
}

int64_t accounted(const cJSON *report) {
    return json_integer(report, "dispatches.timed") + json_integer(report, "dispatches.untimed") +
           json_integer(report, "dispatches.dropped") + json_integer(report, "dispatches.excluded");
}

const char *ask_vklap(const char *command, const char *option) {
    static char text[1 << 16];
    char vklap[PATH_MAX];
    harness_build_path("bin/vklap", vklap);
    const int output = memfd_create("output", 0);
    const pid_t child = fork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execl(vklap, vklap, command, run_folder(), option, NULL);
        _exit(EXIT_FAILURE);
    }
    waitpid(child, NULL, 0);
    memset(text, 0, sizeof text);
    if (pread(output, text, sizeof text - 1, 0) <= 0)
        gpu_fail("vklap %s printed nothing", command);
    close(output);
    return text;
}

const char *await_words(const char *command, const char *option, const char *words) {
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += 50) {
        const char *text = ask_vklap(command, option);
        if (strstr(text, words))
            return text;
        gpu_sleep_ms(50);
    }
    gpu_fail("vklap %s never said '%s': %s", command, words, ask_vklap(command, option));
}

void run_one_chain(void) {
    rig_run(&the_rig, 0, rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), CHAIN_TURNS));
}

void *open_and_work(void *unused) {
    the_rig = rig_open(NULL, "");
    run_one_chain();
    return unused;
}

size_t each_file(const char *pattern, int (*act)(const char *path)) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", run_folder(), pattern);
    glob_t found = {0};
    glob(path, 0, NULL, &found);
    const size_t count = found.gl_pathc;
    for (size_t i = 0; act && i < count; i++)
        if (act(found.gl_pathv[i]) != 0)
            gpu_fail("cannot change %s", found.gl_pathv[i]);
    globfree(&found);
    return count;
}
