/* The run's files while the program runs: emptied, deleted, without room, rolling over, and across a fork. */
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "ending.h"

static int empty_file(const char *path) {
    return chmod(path, 0600) || truncate(path, 0);
}

/* Empties or deletes every file of the run between two chains, and dies in the end with work in flight. */
SCENARIO(vandal) {
    open_and_work(NULL);
    await_words("report", "--format=text", "30 dispatches timed");
    if (each_file("*", strcmp(argument, "empty") == 0 ? empty_file : unlink) < 2)
        gpu_fail("the run has no docket");
    for (int chain = 0; chain < 10; chain++) {
        run_one_chain();
        gpu_sleep_ms(20);
    }
    await_words("report", "--format=text", " dispatches timed");
    run_one_chain();
    end_by("kill");
}

static void a_run_that_is_emptied_or_deleted_harms_nobody_and_is_still_counted(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = mock_run(trial->script, trial_options(trial, "vandal"));
    harness_expect_exit(run, 128 + SIGKILL);
    assert_non_null(strstr(run->err, "while the program ran"));
    cJSON *report = json_report(run);
    assert_int_equal(accounted(report), 12 * CHAIN_DISPATCHES);
    cJSON_Delete(report);
}

static void on_bus_error(int signal) {
    _exit(signal);
}

/* Faults on a mapping of its own, with a handler of its own if there is an argument. */
SCENARIO(own_bus_error) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGBUS, *argument ? on_bus_error : SIG_DFL);
    open_and_work(NULL);
    volatile char *past_the_end = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
    *past_the_end = 1;
}

static void a_programs_own_bus_error_is_its_own(void **state) {
    const struct trial *trial = *state;
    harness_expect_exit(mock_run("", trial_options(trial, "own_bus_error")), *trial->argument ? SIGBUS : 128 + SIGBUS);
}

static struct {
    volatile sig_atomic_t first, later, misled;
    struct sigaction before_later;
} handled;

/* Mends a fault, as a program that maps files does. It was installed to run with SIGUSR1 blocked. */
static void mend_bus_error(int signal, siginfo_t *info, void *context) {
    (void)signal;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    handled.first++;
    if (!context || !sigismember(&blocked, SIGUSR1))
        handled.misled = true;
    if (info->si_code > 0)
        (void)mmap(info->si_addr, 1, PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    else if (info->si_code != SI_QUEUE)
        handled.misled = true;
}

static void pass_bus_error_on(int signal, siginfo_t *info, void *context) {
    handled.later++;
    handled.before_later.sa_sigaction(signal, info, context);
}

/* Survives two faults and a signal of its own, and then the emptying of its docket. With an argument, a second handler
 * comes after the layer's, and passes everything on. */
SCENARIO(mends_bus_errors) {
    struct sigaction action = {.sa_sigaction = mend_bus_error, .sa_flags = SA_SIGINFO}, after;
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGBUS, &action, NULL);
    open_and_work(NULL);
    while (!each_file("*.docket", NULL))
        gpu_sleep_ms(1);
    action.sa_sigaction = pass_bus_error_on;
    do
        sigaction(SIGBUS, NULL, &after);
    while (after.sa_sigaction == mend_bus_error);
    if (*argument)
        sigaction(SIGBUS, &action, &handled.before_later);
    sigaction(SIGBUS, NULL, &action);
    pthread_sigqueue(pthread_self(), SIGBUS, (union sigval){0});
    for (int i = 0; i < 2; i++)
        *(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
    sigaction(SIGBUS, NULL, &after);
    if (handled.first != 3 || handled.later != (*argument ? 3 : 0) || handled.misled ||
        after.sa_sigaction != action.sa_sigaction)
        gpu_fail("the handlers ran %d and %d times; misled: %d", handled.first, handled.later, handled.misled);
    each_file("*.docket", empty_file);
    run_one_chain();
    gpu_close(the_rig.gpu);
}

static void a_program_that_survives_bus_errors_keeps_its_handlers_and_ours(void **state) {
    const struct harness_run *run = mock_run("", trial_options(*state, "mends_bus_errors"));
    harness_expect_exit(run, EXIT_SUCCESS);
    expect_all_true(run, 2 * CHAIN_DISPATCHES);
}

SCENARIO(leaves_no_docket) {
    open_and_work(NULL);
    gpu_close(the_rig.gpu);
    for (int waited_ms = 0; each_file("*.docket", NULL); waited_ms++) {
        if (waited_ms == PATIENCE_MS)
            gpu_fail("the docket is still there");
        gpu_sleep_ms(1);
    }
}

static void a_complete_capture_has_no_docket(void **state) {
    expect_all_true(trial_run(*state, "leaves_no_docket"), CHAIN_DISPATCHES);
}

/* The docket finds no room at first. The program dies with its last chain in flight. */
SCENARIO(no_room_at_first) {
    struct rlimit room;
    getrlimit(RLIMIT_FSIZE, &room);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){32 << 10, room.rlim_max});
    open_and_work(NULL);
    await_words("report", "--format=text", "30 dispatches timed");
    setrlimit(RLIMIT_FSIZE, &room);
    int chains = 1;
    for (bool is_there = false; !is_there; chains++) {
        is_there = each_file("*.docket", NULL);
        run_one_chain();
        gpu_sleep_ms(PROMISE_MS);
    }
    run_one_chain();
    printf("%d\n", (chains + 1) * CHAIN_DISPATCHES);
    fflush(stdout);
    end_by("kill");
}

static void the_docket_comes_when_there_is_room_and_counts_all(void **state) {
    const struct harness_run *run = mock_run("", trial_options(*state, "no_room_at_first"));
    assert_int_equal(run->status, 128 + SIGKILL);
    cJSON *report = json_report(run);
    assert_int_equal(accounted(report), strtoll(run->out, NULL, 10));
    cJSON_Delete(report);
}

static bool holds_a_file_of_the_run(void) {
    static char text[1 << 20];
    size_t bytes = 0;
    const int maps = open("/proc/self/maps", O_RDONLY);
    for (ssize_t got; (got = read(maps, text + bytes, sizeof text / 2 - bytes)) > 0;)
        bytes += (size_t)got;
    close(maps);
    glob_t found = {0};
    glob("/proc/self/fd/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const ssize_t got = readlink(found.gl_pathv[i], text + bytes, sizeof text - 1 - bytes);
        bytes += got > 0 ? (size_t)got : 0;
    }
    globfree(&found);
    text[bytes] = '\0';
    return strstr(text, run_folder());
}

static void expect_a_child_to_hold_nothing(void) {
    int status = 0;
    const pid_t child = fork();
    if (child == 0)
        _exit(holds_a_file_of_the_run());
    if (waitpid(child, &status, 0) != child || status)
        gpu_fail("a forked child holds a file of its parent's");
}

/* The first fork comes while the layer is making its files. */
SCENARIO(forks) {
    VkInstance instance;
    write_ms = 30;
    GPU_CHECK(
        vkCreateInstance(&(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL, &instance));
    while (!write_count)
        gpu_sleep_ms(1);
    write_ms = 0;
    expect_a_child_to_hold_nothing();
    open_and_work(NULL);
    await_words("report", "--format=text", "30 dispatches timed");
    if (!holds_a_file_of_the_run())
        gpu_fail("the parent seems to hold no file");
    expect_a_child_to_hold_nothing();
    vkDestroyInstance(instance, NULL);
}

static void a_forked_child_holds_no_file_of_its_parents(void **state) {
    const struct harness_run *run = NULL;
    struct harness_options options = trial_options(*state, "forks");
    options.environment = GPU_NAMES(HARNESS_CAPTURES_IDLE);
    for (int attempt = 0; attempt < TRIES && (!run || run->status); attempt++) /* a fork waits only so long */
        run = mock_run("", options);
    harness_expect_exit(run, EXIT_SUCCESS);
    expect_all_true(run, CHAIN_DISPATCHES);
}

static atomic_bool has_read_enough;

static void *work_on(void *unused) {
    VkCommandBuffer commands = rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), CHAIN_TURNS);
    while (!has_read_enough)
        rig_run(&the_rig, 0, commands);
    return unused;
}

SCENARIO(read_while_it_rolls_over) {
    open_and_work(NULL);
    pthread_t worker;
    pthread_create(&worker, NULL, work_on, NULL);
    await_words("report", "--format=json", "rolled_over");
    for (int reader = 0; reader < 100; reader++) {
        const char *text = ask_vklap("report", "--format=json");
        if (!strstr(text, "rolled_over") || strstr(text, "damaged_file") || strstr(text, "cut_off"))
            gpu_fail("reader %d was misled: %s", reader, text);
        if (reader % 4 == 0 && !strstr(text = ask_vklap("clean", "--all"), "Freed 0 B"))
            gpu_fail("a running run was cleaned: %s", text);
    }
    has_read_enough = true;
    pthread_join(worker, NULL);
}

static void readers_miss_no_part_during_roll_over(void **state) {
    struct harness_options options = trial_options(*state, "read_while_it_rolls_over");
    options.environment = GPU_NAMES("VK_VKLAP_PROFILER_SIZE_CAP=16k");
    options.counts_only = true;
    harness_expect_exit(mock_run("", options), EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(a_run_that_is_emptied_or_deleted_harms_nobody_and_is_still_counted, "", "empty"),
        TRIAL(a_run_that_is_emptied_or_deleted_harms_nobody_and_is_still_counted, "", "delete"),
        TRIAL(a_programs_own_bus_error_is_its_own, "", ""),
        TRIAL(a_programs_own_bus_error_is_its_own, "", "handled"),
        TRIAL(a_program_that_survives_bus_errors_keeps_its_handlers_and_ours, "", ""),
        TRIAL(a_program_that_survives_bus_errors_keeps_its_handlers_and_ours, "", "chained"),
        TRIAL(a_complete_capture_has_no_docket, "", ""),
        TRIAL(the_docket_comes_when_there_is_room_and_counts_all, "", ""),
        TRIAL(a_forked_child_holds_no_file_of_its_parents, "", ""),
        TRIAL(readers_miss_no_part_during_roll_over, "", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
