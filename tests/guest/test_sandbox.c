/* A program whose sandbox answers system calls in a SIGSYS handler, as browsers do, on whichever thread makes them. */
#include <errno.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "inside.h"
#include "on_mock.h"

#if defined(__x86_64__)
#define REGISTERS(context) ((context)->uc_mcontext.gregs)
static const int RESULT = REG_RAX, ARGUMENTS[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8};
#else
#define REGISTERS(context) ((context)->uc_mcontext.regs)
static const int RESULT = 0, ARGUMENTS[] = {0, 1, 2, 3, 4};
#endif

enum {
    PASS = 0x5eccb0c5, /* as a sixth argument, it lets a call through */
    ROUNDS = 20,
    ROUND_MS = 30, /* all of them last long enough for the layer's threads to write */
};

static atomic_int answered_for_other_threads;

static void answer(int signal, siginfo_t *info, void *state) {
    (void)signal;
    const int saved_errno = errno;
    __auto_type registers = REGISTERS((ucontext_t *)state);
    const long result = syscall(info->si_syscall, registers[ARGUMENTS[0]], registers[ARGUMENTS[1]],
                                registers[ARGUMENTS[2]], registers[ARGUMENTS[3]], registers[ARGUMENTS[4]], (long)PASS);
    registers[RESULT] = result < 0 ? -errno : result;
    answered_for_other_threads += gettid() != getpid();
    errno = saved_errno;
}

#define TRAP(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)

static void sandbox_enter(void) {
    static struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PASS, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        TRAP(openat),
        TRAP(close),
        TRAP(write),
        TRAP(writev),
        TRAP(pwrite64),
        TRAP(pwritev),
        TRAP(ftruncate),
        TRAP(fallocate),
        TRAP(newfstatat),
        TRAP(fcntl),
        TRAP(pipe2),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL) != 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                &(struct sock_fprog){COUNT_OF(filter), filter}) != 0)
        gpu_unsupported("a kernel with seccomp filters");
}

/* The signals that a thread blocks, with signal 1 in the lowest bit. 0 for a thread that is not the layer's. */
static uint64_t blocked_by_layer_thread(const char *status_path) {
    FILE *status = fopen(status_path, "re");
    char line[256];
    bool is_ours = false;
    uint64_t blocked = 0;
    while (status && fgets(line, sizeof line, status)) {
        is_ours |= strncmp(line, "Name:\tvklap-", strlen("Name:\tvklap-")) == 0;
        if (is_ours && strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
            blocked = strtoull(line + strlen("SigBlk:"), NULL, 16);
    }
    if (status)
        fclose(status);
    return blocked;
}

#define BIT(signal) (UINT64_C(1) << ((signal)-1))

static bool masks_are_right(void) {
    const uint64_t faults = BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGSYS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGTRAP);
    const uint64_t sent = BIT(SIGINT) | BIT(SIGTERM) | BIT(SIGALRM) | BIT(SIGCHLD) | BIT(SIGPIPE) | BIT(SIGUSR1);
    glob_t threads;
    if (glob("/proc/self/task/*/status", 0, NULL, &threads) != 0)
        gpu_fail("cannot list the threads");
    size_t count = 0, right = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        const uint64_t blocked = blocked_by_layer_thread(threads.gl_pathv[i]);
        right += (blocked & (faults | sent)) == sent;
        count += blocked != 0;
    }
    globfree(&threads);
    return count && right == count;
}

/* The sandbox closes before the layer is loaded, or round its running threads. */
SCENARIO(sandboxed) {
    const bool is_early = strcmp(argument, "early") == 0;
    if (is_early)
        sandbox_enter();
    struct gpu *gpu = gpu_open(NULL);
    if (!is_early)
        sandbox_enter();
    const struct gpu_work work = gpu_work(gpu, "stir", 1);
    for (int round = 0; round < ROUNDS; round++) {
        VkCommandBuffer commands = gpu_commands(gpu, 0);
        gpu_work_record(commands, &work, 1, 1);
        gpu_run(gpu, commands);
        gpu_sleep_ms(ROUND_MS);
    }
    gpu_close(gpu);
    if (!answered_for_other_threads)
        gpu_fail("the sandbox answered no call of the layer's threads");
}

SCENARIO(masks) {
    struct gpu *gpu = gpu_open(NULL);
    /* The C library starts a thread with every signal blocked, until that thread first runs. */
    for (int tries = 0; !masks_are_right(); tries++) {
        if (tries == ROUNDS * ROUNDS)
            gpu_fail("the layer has no thread, or one that blocks the wrong signals");
        gpu_sleep_ms(ROUND_MS);
    }
    gpu_close(gpu);
}

static void all_work_is_timed(void **state) {
    const struct harness_options options = {.scenario = "sandboxed", .argument = *state};
    assert_int_equal(mock_run_clean("", options)->captured.timed, ROUNDS);
}

/* The mock's kernels have no clock, so this needs a real driver. */
static void all_work_is_timed_inside(void **state) {
    const struct harness_options options = {
        .scenario = "sandboxed", .argument = *state, .mode = CAPTURE_MODE_INSIDE, .no_validation = true};
    const struct captured *captured = &harness_run_clean(&options)->captured;
    assert_int_equal(captured->timed, ROUNDS);
    expect_timed_inside(captured, NULL);
    if (getenv("VKLAP_TEST_STACK"))
        assert_true(is_timed_inside(captured));
}

static void threads_block_all_signals_but_faults(void **state) {
    (void)state;
    mock_run_clean("", (struct harness_options){.scenario = "masks", .environment = GPU_NAMES(HARNESS_CAPTURES_IDLE)});
}

int main(int argc, char **argv) {
    static char early[] = "early", late[] = "late";
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        {"in a sandbox from the start", all_work_is_timed, NULL, NULL, early},
        {"in a sandbox once the device exists", all_work_is_timed, NULL, NULL, late},
        {"in a sandbox from the start (inside)", all_work_is_timed_inside, NULL, NULL, early},
        cmocka_unit_test(threads_block_all_signals_but_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
