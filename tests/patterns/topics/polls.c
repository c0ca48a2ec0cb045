/* Every wait is a task. Its polls equal the program's own count, and it names the submission that it waited for. */
#include "pattern.h"

#include <pthread.h>
#include <stdio.h>

enum {
    PENDING_POLLS = 1000,
    REPEATS = 3,
};

/* What a submission signals, in every way that a program can look at. */
struct target {
    const struct gpu *gpu;
    VkFence fence;
    VkSemaphore timeline;
    VkEvent event;
    VkQueryPool pool;
};

static bool is_ready(VkResult result, VkResult ready) {
    REQUIRE(result >= 0);
    return result == ready;
}

static bool fence_status(const struct target *target, uint64_t timeout_ns) {
    (void)timeout_ns;
    return is_ready(vkGetFenceStatus(target->gpu->device, target->fence), VK_SUCCESS);
}

static bool fence_wait(const struct target *target, uint64_t timeout_ns) {
    return is_ready(vkWaitForFences(target->gpu->device, 1, &target->fence, VK_TRUE, timeout_ns), VK_SUCCESS);
}

static bool timeline_value(const struct target *target, uint64_t timeout_ns) {
    (void)timeout_ns;
    uint64_t value;
    GPU_CHECK(vkGetSemaphoreCounterValue(target->gpu->device, target->timeline, &value));
    return value >= 1;
}

static bool timeline_wait(const struct target *target, uint64_t timeout_ns) {
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &target->timeline,
                                .pValues = &(uint64_t){1}};
    return is_ready(vkWaitSemaphores(target->gpu->device, &info, timeout_ns), VK_SUCCESS);
}

static bool event_status(const struct target *target, uint64_t timeout_ns) {
    (void)timeout_ns;
    return is_ready(vkGetEventStatus(target->gpu->device, target->event), VK_EVENT_SET);
}

static bool query_results(const struct target *target, uint64_t timeout_ns) {
    (void)timeout_ns;
    uint32_t ticks;
    return is_ready(vkGetQueryPoolResults(target->gpu->device, target->pool, 0, 1, sizeof ticks, &ticks, 0, 0),
                    VK_SUCCESS);
}

static bool queue_idle(const struct target *target, uint64_t timeout_ns) {
    (void)timeout_ns;
    return is_ready(vkQueueWaitIdle(target->gpu->queues[0].handle), VK_SUCCESS);
}

static bool device_idle(const struct target *target, uint64_t timeout_ns) {
    (void)timeout_ns;
    return is_ready(vkDeviceWaitIdle(target->gpu->device), VK_SUCCESS);
}

static const struct way {
    const char *name;
    bool (*poll)(const struct target *target, uint64_t timeout_ns);
    bool blocks;        /* its last poll may sleep */
    bool waits_for_all; /* it cannot return while any work is held back; lavapipe's query results are like that */
    bool names_nothing; /* it waits for the latest submission */
} ways[] = {
    {"vkGetFenceStatus", fence_status, false, false, false},
    {"vkWaitForFences", fence_wait, true, false, false},
    {"vkGetSemaphoreCounterValue", timeline_value, false, false, false},
    {"vkWaitSemaphores", timeline_wait, true, false, false},
    {"vkGetEventStatus", event_status, false, false, false},
    {"vkGetQueryPoolResults", query_results, false, true, false},
    {"vkQueueWaitIdle", queue_idle, true, true, true},
    {"vkDeviceWaitIdle", device_idle, true, true, true},
};

static struct rig rig_open_for_polls(void) {
    VkPhysicalDeviceHostQueryResetFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, .hostQueryReset = VK_TRUE};
    return rig_open(&(struct gpu_options){.device_next = &feature});
}

/* Submits a step of "a" that waits for `gate`, if there is one, and then signals the target. */
static struct target target_submit(const struct rig *rig, VkSemaphore gate) {
    struct gpu *gpu = rig->gpu;
    struct target target = {gpu, gpu_fence(gpu), gpu_timeline(gpu), gpu_event(gpu),
                            rig_query_pool(gpu, VK_QUERY_TYPE_TIMESTAMP, 1)};
    vkResetQueryPool(gpu->device, target.pool, 0, 1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_step(commands, &rig->a);
    vkCmdSetEvent(commands, target.event, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, target.pool, 0);
    rig_end(commands);
    gpu_submit(gpu, &(struct gpu_batch){.commands = commands,
                                        .wait = gate,
                                        .wait_value = gate != VK_NULL_HANDLE,
                                        .signal = target.timeline,
                                        .signal_value = 1,
                                        .fence = target.fence});
    return target;
}

static void tell_about(const char *command, const char *what, int64_t value) {
    char name[64];
    snprintf(name, sizeof name, "%s %s", command, what);
    scenario_tell(name, value);
}

/* A step of "b" follows as a decoy: the latest submission is not the one that is waited for. */
static void way_play(const struct rig *rig, const struct way *way) {
    VkSemaphore gate = way->waits_for_all ? VK_NULL_HANDLE : gpu_timeline(rig->gpu);
    struct target target = target_submit(rig, gate);
    if (!way->names_nothing)
        gpu_submit(rig->gpu, &(struct gpu_batch){.commands = rig_primary(rig->gpu, &rig->b, 0)});
    int64_t yields = 0;
    for (; gate && yields < PENDING_POLLS; yields++)
        REQUIRE(!way->poll(&target, 0));
    if (gate)
        gpu_timeline_signal(rig->gpu, gate, 1);
    for (; !way->poll(&target, UINT64_MAX); yields++)
        gpu_sleep_ms(1);
    for (int i = 0; i < REPEATS; i++)
        REQUIRE(way->poll(&target, 0));
    tell_about(way->name, "yields", yields);
}

SCENARIO(every_wait_command) {
    struct rig rig = rig_open_for_polls();
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        way_play(&rig, &ways[i]);
    rig_close(&rig, COUNT_OF(ways), COUNT_OF(ways) - 2);
}

static struct capture_task tasks_sum(const struct captured *captured, const char *name) {
    struct capture_task sum = {0};
    ARRAY_EACH (task, &captured->tasks) {
        if (strcmp(task->name, name) != 0)
            continue;
        assert_true(task->record.start_ns <= task->record.end_ns);
        sum.poll_count += task->record.poll_count;
        sum.yield_count += task->record.yield_count;
        sum.total_poll_ns += task->record.total_poll_ns;
        sum.total_poll_cycles += task->record.total_poll_cycles;
    }
    return sum;
}

static void expect_way(const struct harness_run *run, const struct way *way, uint64_t submission) {
    char key[64];
    snprintf(key, sizeof key, "%s yields", way->name);
    uint64_t yields = scenario_told(run, key);
    struct capture_task sum = tasks_sum(&run->captured, way->name);
    if (sum.poll_count != yields + 1 + REPEATS || sum.yield_count != yields)
        fail_msg("%s has %ju polls and %ju yields, not %ju and %ju", way->name, (uintmax_t)sum.poll_count,
                 (uintmax_t)sum.yield_count, (uintmax_t)(yields + 1 + REPEATS), (uintmax_t)yields);
    assert_true(sum.total_poll_ns > 0 && sum.total_poll_cycles > 0);
    size_t count = 0;
    ARRAY_EACH (task, &run->captured.tasks) {
        if (strcmp(task->name, way->name) != 0 || (task->record.flags & CAPTURE_TASK_REPEAT))
            continue;
        if (task->record.submission != submission)
            fail_msg("%s names submission %ju, not %ju", way->name, (uintmax_t)task->record.submission,
                     (uintmax_t)submission);
        assert_int_equal(task->record.flags, CAPTURE_TASK_READY | (way->blocks ? CAPTURE_TASK_BLOCKING : 0));
        count++;
    }
    if (count != 1)
        fail_msg("%s has %zu tasks for one wait", way->name, count);
}

TEST(every_wait_command) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    assert_int_equal(captured_count(&run->captured, "a"), COUNT_OF(ways));
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        expect_way(run, &ways[i], work_submission(&run->captured, captured_find(&run->captured, "a", i))->record.id);
}

enum {
    POLLERS = 4,
    POLLS_EACH = 50000,
};

static void *poll_in_vain(void *target) {
    for (int i = 0; i < POLLS_EACH; i++)
        REQUIRE(!fence_status(target, 0));
    return NULL;
}

/* The threads give up and end while the fence is pending, and the main thread never looks at it again. */
SCENARIO(threads_poll_one_fence) {
    struct rig rig = rig_open_for_polls();
    VkSemaphore gate = gpu_timeline(rig.gpu);
    struct target target = target_submit(&rig, gate);
    pthread_t threads[POLLERS];
    for (size_t i = 0; i < POLLERS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, poll_in_vain, &target) == 0);
    poll_in_vain(&target);
    for (size_t i = 0; i < POLLERS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    gpu_timeline_signal(rig.gpu, gate, 1);
    gpu_idle(rig.gpu);
    rig_close(&rig, 1, 0);
}

TEST_ONCE(threads_poll_one_fence) {
    const struct captured *captured = pattern_run(test);
    struct capture_task sum = tasks_sum(captured, "vkGetFenceStatus");
    assert_int_equal(sum.poll_count, (POLLERS + 1) * POLLS_EACH);
    assert_int_equal(sum.yield_count, sum.poll_count);
    assert_true(captured->tasks.count < 1000); /* never a record for each poll */
}

enum {
    TURNS = 25
};

/* One fence serves every turn, and one thread polls it and a fence that is never submitted, by turns. */
SCENARIO(one_fence_again_and_again) {
    struct rig rig = rig_open(NULL);
    struct target target = {.gpu = rig.gpu, .fence = gpu_fence(rig.gpu)};
    const struct target never = {.gpu = rig.gpu, .fence = gpu_fence(rig.gpu)};
    VkCommandBuffer commands = rig_primary(rig.gpu, &rig.a, 0);
    int64_t polls = 0;
    for (int turn = 0; turn < TURNS; turn++, polls++) {
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands, .fence = target.fence});
        for (; !fence_status(&target, 0); polls += 2) {
            REQUIRE(!fence_status(&never, 0));
            gpu_sleep_ms(1);
        }
        GPU_CHECK(vkResetFences(rig.gpu->device, 1, &target.fence));
    }
    scenario_tell("polls", polls);
    rig_close(&rig, TURNS, 0);
}

TEST_ONCE(one_fence_again_and_again) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    const struct captured *captured = &run->captured;
    expect_laps_repeated(captured, "a", TURNS);
    struct capture_task sum = tasks_sum(captured, "vkGetFenceStatus");
    assert_int_equal(sum.poll_count, scenario_told(run, "polls"));
    assert_int_equal(sum.yield_count, sum.poll_count - TURNS);
    ARRAY_EACH (submission, &captured->submissions) {
        size_t ready = 0;
        ARRAY_EACH (task, &captured->tasks)
            ready += task->record.submission == submission->record.id && (task->record.flags & CAPTURE_TASK_READY);
        assert_int_equal(ready, 1);
    }
}

/* A wait for all of several fences ends with the last submission, and a wait for any with the one that is done. */
SCENARIO(several_fences) {
    struct rig rig = rig_open_for_polls();
    VkSemaphore gate = gpu_timeline(rig.gpu);
    VkFence first = target_submit(&rig, VK_NULL_HANDLE).fence;
    VkFence second = target_submit(&rig, gate).fence, third = target_submit(&rig, gate).fence;
    GPU_CHECK(vkWaitForFences(rig.gpu->device, 3, (VkFence[]){second, first, third}, VK_FALSE, UINT64_MAX));
    gpu_timeline_signal(rig.gpu, gate, 1);
    GPU_CHECK(vkWaitForFences(rig.gpu->device, 3, (VkFence[]){second, third, first}, VK_TRUE, UINT64_MAX));
    rig_close(&rig, 3, 0);
}

TEST_ONCE(several_fences) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->tasks.count, 2);
    assert_int_equal(captured->submissions.count, 3);
    const struct captured_task *tasks = captured->tasks.items;
    bool swapped = tasks[0].record.start_ns > tasks[1].record.start_ns;
    assert_int_equal(tasks[swapped].record.submission, captured->submissions.items[0].record.id);
    assert_int_equal(tasks[!swapped].record.submission, captured->submissions.items[2].record.id);
}
