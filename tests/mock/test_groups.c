/* Groups of every size and make-up, against the mock's own account of when each piece of work ran. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "expect.h"
#include "inside.h"
#include "trace.h"

static struct rig traced_rig_open(void) {
    return rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3}, "trace=1");
}

static void false_barrier(VkCommandBuffer commands) {
    gpu_barrier_between(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
}

enum {
    REPEATS = 100
};

/* A plain kernel and a group by turns. The argument spells the group: a dispatch for each 'w', a barrier that orders
 * nothing for '-', one that holds back only transfers for 't', and the setting of an event for 'e'. Ends by saying how
 * many barriers the layer added. */
SCENARIO(repeated_group) {
    struct rig rig = traced_rig_open();
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    uint32_t barriers = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++, barriers += 2) {
        rig_repeat(&rig, commands, PIECE_SHORT, 1);
        gpu_barrier(commands);
        for (const char *letter = argument; *letter; letter++) {
            barriers += *letter == '-' || *letter == 't';
            if (*letter == 'w')
                rig_record(&rig, commands, PIECE_WIDE);
            else if (*letter == '-')
                false_barrier(commands);
            else if (*letter == 't')
                gpu_barrier_between(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
            else
                vkCmdSetEvent(commands, gpu_event(rig.gpu), VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
        }
    }
    gpu_run(rig.gpu, commands);
    fprintf(stderr, "added %u\n", GPU_PROC(rig.gpu, vkCountBarriersMOCK)(commands) - barriers);
    gpu_close(rig.gpu);
}

/* Gives the number of barriers that the layer added. */
static long expect_true_groups(const struct harness_run *run) {
    assert_int_equal(run->captured.laps.count, 2 * REPEATS);
    expect_capture_matches_trace(run, 0);
    const char *added = strstr(run->err, "added ");
    assert_non_null(added);
    return strtol(added + strlen("added "), NULL, 10);
}

/* Later members wait for room on the GPU, but the stamp after them does not. */
static void small_group_needs_only_a_launch_stamp(void **state) {
    const struct harness_run *run = trial_run(*state, "repeated_group");
    assert_int_equal(expect_true_groups(run), 0);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_END_STAMP), 1);
}

static void interrupted_group_rarely_gets_a_barrier(void **state) {
    assert_in_range(expect_true_groups(trial_run(*state, "repeated_group")), 0, 1 + REPEATS / 32);
}

static void dispatch_after_a_transfer_barrier_is_kept_from_the_stamp(void **state) {
    assert_int_equal(expect_true_groups(trial_run(*state, "repeated_group")), 1);
}

enum {
    SEEDS = 4,
    STREAM_BUFFERS = 100,
    MAX_OPERATIONS = 40,
    ODD_PERCENT = 12,
    CROWD = 2000,
};

struct stream {
    struct rig rig;
    VkQueryPool queries;
    unsigned short random[3];
};

static uint32_t draw(struct stream *stream, uint32_t below) {
    return (uint32_t)nrand48(stream->random) % below;
}

static void oddity_record(struct stream *stream, VkCommandBuffer commands) {
    const struct rig *rig = &stream->rig;
    uint32_t choice = draw(stream, 10);
    if (choice < 2)
        rig_record(rig, commands, choice ? PIECE_INDIRECT : PIECE_COPY);
    else if (choice == 2)
        false_barrier(commands);
    else if (choice == 3)
        vkCmdSetEvent(commands, gpu_event(rig->gpu), VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    else if (choice == 4)
        vkCmdResetQueryPool(commands, stream->queries, 0, 1);
    else
        rig_depend(rig, commands, draw(stream, DEPENDENCY_COUNT));
}

/* The layer keeps a kernel to end stamps for a while after each surprise, and knows nothing of new ones. */
static void kernels_renew(struct rig *rig, int generation) {
    for (int i = 0; i < PIECE_KERNEL_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "kernel %d.%d", generation, i);
        rig->kernels[i].kernel = gpu_work_kernel(rig->gpu, name, GPU_WORK_LANES);
    }
}

/* The argument is the seed, and then "crowded" if other command buffers are to hold all of the layer's seats. */
SCENARIO(random_stream) {
    struct stream stream = {.rig = traced_rig_open(), .random = {0, 0, (unsigned short)strtoul(argument, NULL, 10)}};
    struct gpu *gpu = stream.rig.gpu;
    stream.queries = rig_queries(&stream.rig, 1);
    for (int i = 0; strstr(argument, "crowded") && i < CROWD; i++)
        rig_commands(&stream.rig, 0, 0);
    for (int buffer = 0; buffer < STREAM_BUFFERS; buffer++) {
        VkCommandBuffer commands =
            rig_commands(&stream.rig, 0, draw(&stream, 4) ? 0 : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
        kernels_renew(&stream.rig, buffer);
        for (uint32_t left = draw(&stream, MAX_OPERATIONS); left > 0; left--) {
            uint32_t percent = draw(&stream, 100);
            if (percent < ODD_PERCENT)
                oddity_record(&stream, commands);
            else if (percent % 5 < 2)
                rig_record(&stream.rig, commands, draw(&stream, TURN_DISPATCHES));
            else
                gpu_barrier(commands);
        }
        gpu_end(commands);
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands});
    }
    gpu_idle(gpu);
    gpu_close(gpu);
}

/* VKLAP_TEST_SEEDS asks for more seeds than the usual few. */
static void random_streams_read_true(void **state) {
    struct trial trial = *(const struct trial *)*state;
    const char *wish = getenv("VKLAP_TEST_SEEDS");
    for (unsigned long number = wish ? strtoul(wish, NULL, 10) : SEEDS; number > 0; number--) {
        char seed[24];
        snprintf(seed, sizeof seed, "%lu", number);
        trial.argument = seed;
        const struct harness_run *run = trial_run(&trial, "random_stream");
        size_t laps = run->captured.laps.count, launched = laps - laps_with_flag(run, CAPTURE_LAP_END_STAMP);
        print_message("seed %s: %zu laps, %zu closed with no end stamp\n", seed, laps, launched);
        assert_true(laps > 100);
        assert_int_equal(launched > laps / 10,
                         first_queue(run)->placement == CAPTURE_PLACEMENT_LAUNCH || trial.mode == CAPTURE_MODE_INSIDE);
        expect_timed_inside(&run->captured, NULL);
        expect_capture_matches_trace(run, 0);
    }
}

/* A line for each work, which the caller frees. */
static char *list_works(const struct captured *captured) {
    char *text = NULL;
    size_t bytes;
    FILE *list = open_memstream(&text, &bytes);
    ARRAY_EACH (work, &captured->works) {
        const struct captured_lap *lap = &captured->laps.items[work->lap];
        const struct capture_work *record = &work->record;
        fprintf(list, "%s lap %zu flags %u, %" PRId64 " ns; flags %u, grid %u, %" PRIu64 " bytes, push", work->name,
                work->lap, lap->flags, lap->duration_ns, record->flags, record->grid[0], record->memory_bytes);
        for (uint32_t i = 0; i < record->push_bytes; i++)
            fprintf(list, " %u", record->push[i]);
        fputc('\n', list);
    }
    fclose(list);
    return text;
}

/* A buffer with no seat gets the full handlers for every command. */
static void short_handlers_record_what_the_full_ones_do(void **state) {
    struct trial trial = *(const struct trial *)*state;
    trial.argument = "5";
    char *by_short = list_works(&trial_run(&trial, "random_stream")->captured);
    trial.argument = "5 crowded";
    const struct captured *captured = &trial_run(&trial, "random_stream")->captured;
    char *by_full = list_works(captured);
    assert_true(captured->works.count > 500);
    assert_string_equal(by_short, by_full);
    free(by_short);
    free(by_full);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(small_group_needs_only_a_launch_stamp, "", "wwww"),
        TRIAL(small_group_needs_only_a_launch_stamp, "chained=1", "ww"),
        TRIAL(small_group_needs_only_a_launch_stamp, "chained=1", "wwww"),
        TRIAL(interrupted_group_rarely_gets_a_barrier, "", "wwwww"),
        TRIAL(interrupted_group_rarely_gets_a_barrier, "chained=1", "wwwww"),
        TRIAL(interrupted_group_rarely_gets_a_barrier, "chained=1", "w-w"),
        TRIAL(interrupted_group_rarely_gets_a_barrier, "chained=1", "wew"),
        TRIAL(interrupted_group_rarely_gets_a_barrier, "chained=1", "we"),
        TRIAL(dispatch_after_a_transfer_barrier_is_kept_from_the_stamp, "chained=1", "wtw"),
        TRIAL(short_handlers_record_what_the_full_ones_do, "", ""),
        TRIAL(short_handlers_record_what_the_full_ones_do, "chained=1 host_reset=0", ""),
        TRIAL(short_handlers_record_what_the_full_ones_do,
              "late_launch=indirect,copy early_launch=execution,image,sync2,event", ""),
        TRIAL(random_streams_read_true, "", ""),
        TRIALS(random_streams_read_true, "chained=1", ""),
        TRIAL(random_streams_read_true, "chained=1 host_reset=0", ""),
        INSIDE_TRIAL(random_streams_read_true, "host_reset=0 families=ct/1/36 period_ns=52.08", ""),
        INSIDE_TRIAL(random_streams_read_true, "clock_bits=32 period_ns=0.02", ""),
        TRIAL(random_streams_read_true, "late_launch=all", ""),
        TRIALS(random_streams_read_true, "top_waits=1 late_stamps=stream", ""),
        TRIAL(random_streams_read_true, "late_launch=indirect,copy early_launch=execution,image,sync2,event", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
