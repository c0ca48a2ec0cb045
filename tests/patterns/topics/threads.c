/* Many threads, devices and instances in one process. */
#include "pattern.h"

#include <pthread.h>

enum {
    THREADS = 4,
    TURNS = 50,
};

static const char *const names[THREADS] = {"k0", "k1", "k2", "k3"};
static bool with_labels;

struct worker {
    pthread_t thread;
    const char *name;
    struct gpu *gpu;
};

static void workers_run(struct gpu *gpu, void *(*run)(void *)) {
    struct worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.name = names[i], .gpu = gpu};
        REQUIRE(pthread_create(&workers[i].thread, NULL, run, &workers[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(workers[i].thread, NULL) == 0);
}

/* Each thread makes its own kernel and buffers, and they take turns at the one queue. */
static void *work_on_a_device(void *argument) {
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
    const struct worker *worker = argument;
    struct gpu *gpu = worker->gpu;
    struct gpu_work work = gpu_work(gpu, worker->name, 1);
    VkCommandPool pool = gpu_pool(gpu, gpu->queues[0].family, 0);
    VkFence fence = gpu_fence(gpu);
    for (int turn = 0; turn < TURNS; turn++) {
        VkCommandBuffer commands = gpu_commands_in(gpu, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        gpu_begin(commands, turn % 3 ? ONE_TIME : SIMULTANEOUS);
        if (with_labels)
            gpu_label_begin(gpu, commands, worker->name);
        rig_step(commands, &work);
        rig_step(commands, &work);
        if (with_labels)
            gpu_label_end(gpu, commands);
        rig_end(commands);
        pthread_mutex_lock(&queue_lock);
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands, .fence = fence});
        pthread_mutex_unlock(&queue_lock);
        gpu_fence_wait(gpu, fence);
        vkFreeCommandBuffers(gpu->device, pool, 1, &commands);
    }
    gpu_work_check(&work, 2 * TURNS);
    return NULL;
}

static void expect_workers(const struct captured *captured, size_t device_count) {
    assert_int_equal(captured->files.count, 1);
    assert_int_equal(captured->devices.count, device_count);
    assert_int_equal(captured->laps.count, THREADS * 2 * TURNS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(captured_count(captured, names[i]), 2 * TURNS);
    ARRAY_EACH (work, &captured->works) {
        const struct captured_submission *own = work_submission(captured, work);
        for (size_t i = 0; i < THREADS; i++) {
            const struct captured_submission *other = work_submission(captured, captured_find(captured, names[i], 0));
            bool same_worker = strcmp(names[i], work->name) == 0;
            assert_int_equal(own->record.thread == other->record.thread, same_worker);
            assert_int_equal(own->queue->device == other->queue->device, same_worker || device_count == 1);
        }
    }
}

SCENARIO(threads_share_a_queue) {
    with_labels = *argument;
    struct gpu *gpu = gpu_open(NULL);
    workers_run(gpu, work_on_a_device);
    gpu_close(gpu);
}

TEST(threads_share_a_queue) {
    expect_workers(pattern_run(test), 1);
}

/* In the validation layer of 1.3.239, freeing one buffer races with a label in another. Its locks would also hide races
 * from the thread sanitizer. */
TEST(threads_with_labels) {
    const struct harness_options options = {
        .scenario = "threads_share_a_queue", .argument = "labels", .no_validation = true};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_workers(captured, 1);
    ARRAY_EACH (work, &captured->works)
        assert_string_equal(work->label, work->name);
}

/* Makes a device, on the worker's instance if it has one. */
static void *work_on_an_own_device(void *argument) {
    struct worker worker = *(struct worker *)argument;
    worker.gpu = gpu_open(&(struct gpu_options){.sibling = worker.gpu});
    work_on_a_device(&worker);
    gpu_close(worker.gpu);
    return NULL;
}

SCENARIO(a_device_for_each_thread) {
    struct gpu *first = gpu_open(NULL);
    workers_run(first, work_on_an_own_device);
    gpu_close(first);
}

TEST(a_device_for_each_thread) {
    expect_workers(pattern_run(test), THREADS + 1);
}

SCENARIO(an_instance_for_each_thread) {
    workers_run(NULL, work_on_an_own_device);
}

/* When the last instance goes, the capture may be closed and another opened. */
TEST(an_instance_for_each_thread) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->devices.count, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(captured_count(captured, names[i]), 2 * TURNS);
}

SCENARIO(instances_one_after_another) {
    for (size_t i = 0; i < THREADS; i++) {
        struct gpu *gpu = gpu_open(NULL);
        struct gpu_work work = gpu_work(gpu, names[i], 1);
        rig_run_step(gpu, &work);
        gpu_work_check(&work, 1);
        gpu_close(gpu);
    }
}

TEST(instances_one_after_another) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->timed, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(captured_count(captured, names[i]), 1);
}

/* Two devices by turns on one thread, and then the first goes on alone. */
SCENARIO(devices_by_turns) {
    struct rig first = rig_open(NULL), second = rig_open(&(struct gpu_options){.sibling = first.gpu});
    VkCommandBuffer one = gpu_commands(first.gpu, 0), other = gpu_commands(second.gpu, 0);
    for (int turn = 0; turn < 3; turn++) {
        rig_step(one, &first.a);
        rig_step(other, &second.b);
    }
    rig_run(second.gpu, other);
    rig_close(&second, 0, 3);
    rig_run(first.gpu, one);
    rig_close(&first, 3, 0);
}

TEST(devices_by_turns) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "b*3 | a*3");
    assert_int_equal(captured->devices.count, 2);
    assert_memory_equal(captured->devices.items[0]->uuid, captured->devices.items[1]->uuid, VK_UUID_SIZE);
}
