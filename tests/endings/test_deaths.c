/* After _exit, exec or a signal, the counts add up to what was submitted. */
#include <inttypes.h>
#include <sys/mman.h>

#include "ending.h"
#include "inside.h"

enum {
    DEATHS = 24,
    LONGEST_LIFE_US = 120000,
    WORKERS = 4,
    DIARY_DESCRIPTOR = 20,
};

/* What a child has submitted, in memory that outlives it. */
struct diary {
    _Atomic uint64_t begun, made; /* dispatches of the calls of vkQueueSubmit that it entered, and that it left */
    atomic_bool is_due;
};

static struct diary *diary_map(void) {
    return mmap(NULL, sizeof(struct diary), PROT_READ | PROT_WRITE, MAP_SHARED, DIARY_DESCRIPTOR, 0);
}

/* NULL stands for SIGKILL from outside. */
static const char *ending_of(unsigned seed) {
    static const char *const endings[] = {"_exit", "exec", "int", NULL};
    return endings[seed % COUNT_OF(endings)];
}

/* Chains of many lengths, of which it waits for about one in three. The argument is a seed. */
SCENARIO(life) {
    unsigned seed = (unsigned)strtoul(argument, NULL, 10);
    const char *ending = ending_of(seed);
    struct diary *diary = diary_map();
    struct gpu *gpu = the_rig.gpu = gpu_open(NULL);
    const struct gpu_work work = gpu_work(gpu, "step", 1);
    while (!ending || !diary->is_due || !diary->made) {
        const uint32_t steps = 1 + (uint32_t)rand_r(&seed) % 120;
        VkCommandBuffer commands = gpu_commands(gpu, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        for (uint32_t step = 0; step < steps; step++) {
            gpu_barrier(commands);
            gpu_work_record(commands, &work, 1, 100);
        }
        gpu_end(commands);
        diary->begun += steps;
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands});
        diary->made = diary->begun;
        if (rand_r(&seed) % 3 == 0)
            gpu_idle(gpu);
    }
    end_by(ending);
}

/* The argument is a seed. One life in five ends within microseconds of its first submission, and one in three is a
 * forked worker's. Prints the diary. */
SCENARIO(random_death) {
    unsigned seed = (unsigned)strtoul(argument, NULL, 10);
    const char *ending = ending_of(seed);
    const bool is_worker = seed % 3 == 0;
    const useconds_t life_us = seed % 5 ? (useconds_t)rand_r(&seed) % LONGEST_LIFE_US : 0;
    if (ftruncate(dup2(memfd_create("diary", 0), DIARY_DESCRIPTOR), sizeof(struct diary)) != 0)
        gpu_fail("no memory to share");
    struct diary *diary = diary_map();
    diary->is_due = !life_us;
    const pid_t child = fork();
    if (child == 0 && is_worker)
        scenario_life(argument);
    if (child == 0)
        _exit(execl("/proc/self/exe", "life", "--scenario", "life", argument, NULL));
    for (; !diary->begun; usleep(50))
        if (waitpid(child, NULL, WNOHANG) == child)
            gpu_fail("the child submitted nothing");
    usleep(life_us);
    if (ending)
        diary->is_due = true;
    else
        kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    printf("%" PRIu64 " %" PRIu64 "\n", diary->made, diary->begun);
}

/* With no script, it runs on lavapipe. */
static const struct harness_run *expect_counts_after_death(const struct trial *trial, int seed) {
    char argument[16], *rest;
    snprintf(argument, sizeof argument, "%d", seed);
    const struct harness_options options = {.scenario = "random_death",
                                            .argument = argument,
                                            .mode = trial->mode,
                                            .no_validation = true,
                                            .counts_only = trial->script != NULL,
                                            .environment = GPU_NAMES(trial->argument)};
    const struct harness_run *run = trial->script ? mock_run(trial->script, options) : harness_run(&options);
    const int64_t made = strtoll(run->out, &rest, 10), begun = strtoll(rest, NULL, 10);
    if (begun && !made && !run->captured.files.count) /* killed in its first submission, before that reached the GPU */
        return run;
    cJSON *report = json_report(run);
    /* The two differ only if SIGKILL came during vkQueueSubmit, and that call counts whole or not at all. */
    if (!begun || (accounted(report) != made && accounted(report) != begun))
        fail_msg("seed %d: %" PRId64 " were submitted, and %" PRId64 " are counted", seed, made, accounted(report));
    cJSON_Delete(report);
    return run;
}

static void counts_add_up_after_any_death(void **state) {
    for (int seed = 0; seed < DEATHS; seed++)
        expect_counts_after_death(*state, seed);
}

static void counts_add_up_when_kernels_time_themselves(void **state) {
    (void)state;
    bool any_ran_inside = false;
    for (int seed = 0; seed < DEATHS / 3 || (!any_ran_inside && seed < 4 * DEATHS); seed++) {
        const struct captured *captured =
            &expect_counts_after_death(&(struct trial){.mode = CAPTURE_MODE_INSIDE}, seed)->captured;
        ARRAY_EACH (work, &captured->works)
            any_ran_inside |= work_ran_inside(work);
    }
    assert_true(any_ran_inside);
}

/* The program never rests. It prints how much had finished when the last PROMISE_MS began. */
SCENARIO(busy_to_the_end) {
    the_rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), CHAIN_TURNS);
    const int64_t start_ns = clock_now_ns();
    int64_t finished = 0;
    for (; clock_now_ns() < start_ns + 70 * NS_PER_MS; finished += CHAIN_DISPATCHES)
        rig_run(&the_rig, 0, commands);
    printf("%" PRId64 "\n", finished);
    fflush(stdout);
    for (const int64_t end_ns = clock_now_ns() + PROMISE_MS * NS_PER_MS; clock_now_ns() < end_ns;)
        rig_run(&the_rig, 0, commands);
    end_by("kill");
}

static void work_that_finished_a_moment_before_death_is_timed(void **state) {
    const struct trial *trial = *state;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const struct harness_run *run = mock_run(trial->script, trial_options(trial, "busy_to_the_end"));
        assert_int_equal(run->status, 128 + SIGKILL);
        if (run->captured.timed >= strtoull(run->out, NULL, 10))
            return;
    }
    fail_msg("work that had finished %d ms before the end was never timed", PROMISE_MS);
}

/* As a pool of Python workers does. The parent has an instance, and each child makes its device on that. */
SCENARIO(pool) {
    struct gpu *parent = gpu_open(NULL);
    for (int worker = 0; worker < WORKERS; worker++) {
        const pid_t child = fork();
        if (child == 0) {
            struct gpu *gpu = gpu_open(&(struct gpu_options){.sibling = parent});
            const struct gpu_work work = gpu_work(gpu, "in_child", 1);
            VkCommandBuffer commands = gpu_commands(gpu, 0);
            gpu_work_record(commands, &work, 1, 1);
            gpu_run(gpu, commands);
            if (worker % 2)
                gpu_close(gpu);
            end_by(worker < 2 ? "_exit" : "term");
        }
        waitpid(child, NULL, 0);
    }
    gpu_close(parent);
}

static void a_pool_of_forked_workers_loses_nothing(void **state) {
    const struct trial *trial = *state;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const struct harness_run *run = mock_run(trial->script, trial_options(trial, "pool"));
        harness_expect_exit(run, EXIT_SUCCESS);
        assert_int_equal(run->captured.files.count, WORKERS);
        ARRAY_EACH (submission, &run->captured.submissions)
            assert_int_equal(submission->record.thread,
                             run->captured.files.items[submission->file].tables->process->pid);
        cJSON *report = json_report(run);
        assert_int_equal(accounted(report), WORKERS);
        cJSON_Delete(report);
        if (captured_count(&run->captured, "in_child") == WORKERS)
            return;
    }
    fail_msg("the workers' last dispatches were never all timed");
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(counts_add_up_after_any_death, "", "VK_VKLAP_PROFILER_SAMPLE=2"),
        TRIAL(counts_add_up_after_any_death, "host_reset=0", "VK_VKLAP_PROFILER_SIZE_CAP=8k"),
        TRIAL(work_that_finished_a_moment_before_death_is_timed, "", ""),
    };
    const struct CMUnitTest process_tests[] = {
        TRIAL(a_pool_of_forked_workers_loses_nothing, "", ""),
        TRIAL(a_pool_of_forked_workers_loses_nothing, "host_reset=0", ""),
    };
    const struct CMUnitTest inside_tests[] = {cmocka_unit_test(counts_add_up_when_kernels_time_themselves)};
    if (argc > 1)
        return cmocka_run_group_tests(inside_tests, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (HAS_THREAD_SANITIZER ? 0 : cmocka_run_group_tests(process_tests, NULL, NULL));
}
