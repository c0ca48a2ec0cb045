/* The layer keeps no process alive, and holds up an exit for under a second. */
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

#include "ending.h"

/* Prints when it began to end. */
SCENARIO(exit_on_a_hung_disk) {
    open_and_work(NULL);
    await_words("report", "--format=text", "30 dispatches timed");
    write_ms = 1000000;
    run_one_chain();
    printf("%" PRId64 "\n", clock_now_ns());
    if (*argument)
        gpu_close(the_rig.gpu);
}

static void a_hung_disk_holds_up_an_exit_for_under_a_second(void **state) {
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const struct harness_run *run = mock_run("", trial_options(*state, "exit_on_a_hung_disk"));
        const int64_t took_ns = clock_now_ns() - strtoll(run->out, NULL, 10);
        assert_int_equal(run->status, EXIT_SUCCESS);
        assert_non_null(strstr(run->err, "the disk does not answer"));
        cJSON *report = json_report(run);
        assert_int_equal(json_integer(report, "dispatches.timed"), CHAIN_DISPATCHES);
        assert_int_equal(json_integer(report, "miss_reasons.cut_off"), CHAIN_DISPATCHES);
        cJSON_Delete(report);
        if (took_ns < NS_PER_S || HARNESS_SANITIZED) /* a sanitizer takes its own time at exit */
            return;
    }
    fail_msg("the exit always took over a second");
}

/* The layer's own thread writes every 15 ms, or sooner if hundreds of submissions wait. */
SCENARIO(worker_that_waits_often) {
    const int waits = 5000;
    int status = 0;
    if (fork())
        _exit(wait(&status) < 0 || status);
    const int64_t start_ns = clock_now_ns();
    the_rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), 1);
    for (int i = 0; i < waits; i++)
        rig_run(&the_rig, 0, commands);
    if (write_count > 500 + (clock_now_ns() - start_ns) / (9 * NS_PER_MS))
        gpu_fail("%d waits caused %d writes", waits, write_count);
    end_by("_exit");
}

static void a_worker_writes_at_few_of_many_waits(void **state) {
    harness_expect_exit(mock_run("", trial_options(*state, "worker_that_waits_often")), EXIT_SUCCESS);
}

static void *work_later(void *unused) {
    gpu_sleep_ms(400); /* the layer's threads have ended by now */
    run_one_chain();
    return unused;
}

static void say_exit(void) {
    gpu_sleep_ms(100); /* a second exit() would cut this short */
    fputs("exit handlers ran to their end\n", stderr);
}

/* The thread that made the device ends first, then the main one, and then another that still uses the device. */
SCENARIO(last_thread_ends) {
    atexit(say_exit);
    pthread_t thread;
    pthread_create(&thread, NULL, open_and_work, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, work_later, NULL);
    pthread_detach(thread);
    pthread_exit(NULL);
}

static void a_process_ends_with_its_last_thread(void **state) {
    const struct harness_run *run = trial_run(*state, "last_thread_ends");
    assert_non_null(strstr(run->err, "exit handlers ran to their end"));
    expect_all_true(run, 2 * CHAIN_DISPATCHES);
}

static void on_alarm(int signal) {
    (void)signal;
    exit(EXIT_SUCCESS); // NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): as careless programs do
}

/* The second submission reads the first one's stamps, slowly and under the layer's lock. The signal comes then. */
SCENARIO(exit_from_a_handler) {
    the_rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), 1);
    signal(SIGALRM, on_alarm);
    mock_script(the_rig.gpu, "read_ns=60000000000");
    alarm(1);
    rig_run(&the_rig, 0, commands);
    rig_run(&the_rig, 0, commands);
    pause();
}

static void an_exit_does_not_wait_for_a_held_lock(void **state) {
    struct harness_options options = trial_options(*state, "exit_from_a_handler");
    options.timeout_s = 5;
    const struct harness_run *run = mock_run("", options);
    harness_expect_exit(run, EXIT_SUCCESS);
    cJSON *report = json_report(run);
    assert_in_range(json_integer(report, "miss_reasons.unfinished"), TURN_DISPATCHES, 2 * TURN_DISPATCHES);
    cJSON_Delete(report);
}

static atomic_bool is_starved, may_go_on;

static void starve(int signal) {
    (void)signal;
    for (is_starved = true; !may_go_on;)
        poll(NULL, 0, 1);
}

static pid_t find_collector(void) {
    pid_t found = 0;
    glob_t names = {0};
    glob("/proc/self/task/*/comm", 0, NULL, &names);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[16] = "";
        const int file = open(names.gl_pathv[i], O_RDONLY);
        if (read(file, name, sizeof name - 1) > 0 && strcmp(name, "vklap-collect\n") == 0)
            found = (pid_t)strtol(names.gl_pathv[i] + strlen("/proc/self/task/"), NULL, 10);
        close(file);
    }
    globfree(&names);
    return found;
}

static void close_and_linger(void) {
    gpu_close(the_rig.gpu);
    may_go_on = true;
    gpu_sleep_ms(200);
}

/* The collector gets no processor until the exit has given up on it, and a later handler has destroyed the device. */
SCENARIO(starved_at_exit) {
    mallopt(M_PERTURB, 0x5a);
    atexit(close_and_linger);
    signal(SIGTRAP, starve); /* one of the few that our threads take */
    open_and_work(NULL);
    await_words("report", "--format=text", "30 dispatches timed");
    gpu_sleep_ms(300); /* it is asleep by now, and holds no lock */
    if (tgkill(getpid(), find_collector(), SIGTRAP) != 0)
        gpu_fail("there is no collector");
    while (!is_starved)
        gpu_sleep_ms(1);
}

static void a_late_collector_touches_no_destroyed_device(void **state) {
    const struct harness_run *run = mock_run("", trial_options(*state, "starved_at_exit"));
    harness_expect_exit(run, EXIT_SUCCESS);
    assert_int_equal(run->captured.timed, CHAIN_DISPATCHES);
}

/* No file may grow, and stderr is one. The program itself writes nothing. */
SCENARIO(stderr_at_its_limit) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/log", getenv("HOME"));
    dup2(open(path, O_WRONLY | O_CREAT | O_APPEND, 0666), STDERR_FILENO);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0});
    unsetenv("VK_VKLAP_PROFILER_QUIET");
    open_and_work(NULL);
    gpu_close(the_rig.gpu);
    end_by("_exit");
}

static void a_full_stderr_raises_no_signal(void **state) {
    harness_expect_exit(mock_run("", trial_options(*state, "stderr_at_its_limit")), EXIT_SUCCESS);
}

/* Closes its standard descriptors, before or after it starts Vulkan, and gets number 2 back for its results. The layer
 * then has something to say: that its capture was deleted. */
SCENARIO(reuses_stderr) {
    const bool is_early = strcmp(argument, "early") == 0;
    if (!is_early)
        open_and_work(NULL);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/results", getenv("HOME"));
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    if (open("/dev/null", O_RDONLY) != 0 || open("/dev/null", O_WRONLY) != 1 ||
        open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666) != STDERR_FILENO)
        _exit(EXIT_FAILURE);
    if (is_early)
        open_and_work(NULL);
    each_file("*", unlink);
    gpu_close(the_rig.gpu);
    if (lseek(STDERR_FILENO, 0, SEEK_END) != 0)
        _exit(EXIT_FAILURE);
    end_by("exec"); /* at any exit, a sanitizer could use the descriptor */
}

static void a_reused_stderr_is_left_alone(void **state) {
    harness_expect_exit(mock_run("", trial_options(*state, "reuses_stderr")), EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(a_hung_disk_holds_up_an_exit_for_under_a_second, "", ""),
        TRIAL(a_hung_disk_holds_up_an_exit_for_under_a_second, "", "destroys"),
        TRIAL(a_full_stderr_raises_no_signal, "", ""),
        TRIAL(a_reused_stderr_is_left_alone, "", "early"),
        TRIAL(a_reused_stderr_is_left_alone, "", "late"),
    };
    const struct CMUnitTest process_tests[] = {
        TRIAL(a_worker_writes_at_few_of_many_waits, "", ""),
        TRIAL(a_process_ends_with_its_last_thread, "", ""),
        TRIAL(an_exit_does_not_wait_for_a_held_lock, "", ""),
        TRIAL(a_late_collector_touches_no_destroyed_device, "", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (HAS_THREAD_SANITIZER ? 0 : cmocka_run_group_tests(process_tests, NULL, NULL));
}
