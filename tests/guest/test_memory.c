/* The layer's memory follows what the program does with its objects, and not how many it has or how large they may be.
 * Each scenario makes its argument's number of something on the mock, and says how far that made the process grow. */
#include <malloc.h>
#include <stdio.h>

#include "on_mock.h"

#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define GROWTH_PREFIX "grew by "

enum {
    ARRAY_BOUND = 4096,
    RANGE_BYTES = 256,
    SIGNALS = 500,
    SEMAPHORES_A_CALL = 100,
    BUFFERS_A_WAIT = 100,
};

static int64_t resident_bytes(void) {
    FILE *status = fopen("/proc/self/status", "re");
    char line[256] = "";
    while (strncmp(line, "RssAnon:", strlen("RssAnon:")) != 0)
        if (!status || !fgets(line, sizeof line, status))
            gpu_fail("cannot read the size of the process");
    fclose(status);
    return strtoll(line + strlen("RssAnon:"), NULL, 10) * 1024;
}

/* What is allocated once the layer has caught up. It leaves out what a backlog used, which the process does not return.
 */
static int64_t resting_bytes(void) {
    size_t least_bytes = SIZE_MAX;
    for (int sample = 0; sample < 5; sample++) {
        gpu_sleep_ms(60);
        const struct mallinfo2 heap = mallinfo2();
        least_bytes = heap.uordblks + heap.hblkhd < least_bytes ? heap.uordblks + heap.hblkhd : least_bytes;
    }
    return (int64_t)least_bytes;
}

struct scene {
    struct gpu *gpu;
    struct gpu_work work;
    uint32_t count;
    int64_t (*measure_bytes)(void), start_bytes;
};

/* One dispatch comes first, so that what the layer needs only once is not counted. */
static struct scene scene_open(const char *argument, int64_t (*measure_bytes)(void)) {
    struct gpu *gpu = gpu_open(NULL);
    const struct gpu_work work = gpu_work(gpu, "stir", 1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &work, 1, 1);
    gpu_run(gpu, commands);
    return (struct scene){gpu, work, (uint32_t)strtoul(argument, NULL, 10), measure_bytes, measure_bytes()};
}

static void scene_close(const struct scene *scene) {
    fprintf(stderr, GROWTH_PREFIX "%jd\n", (intmax_t)(scene->measure_bytes() - scene->start_bytes));
    gpu_close(scene->gpu);
}

static VkDescriptorSetAllocateInfo one_set(const struct scene *scene, const VkDescriptorSetLayout *layout) {
    const VkDescriptorPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,     NULL, 0, scene->count, 1,
        &(VkDescriptorPoolSize){STORAGE, 2 * scene->count}};
    VkDescriptorPool pool;
    GPU_CHECK(vkCreateDescriptorPool(scene->gpu->device, &info, NULL, &pool));
    gpu_own(scene->gpu, VK_OBJECT_TYPE_DESCRIPTOR_POOL, (uint64_t)pool);
    return (VkDescriptorSetAllocateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1, layout};
}

/* A buffer, a set that points at it, a fence, an event and a semaphore. */
SCENARIO(live_objects) {
    const struct scene scene = scene_open(argument, resident_bytes);
    struct gpu *gpu = scene.gpu;
    const VkDescriptorSetAllocateInfo allocation = one_set(&scene, &scene.work.kernel.set_layout);
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = RANGE_BYTES,
                                     .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    for (uint32_t i = 0; i < scene.count; i++) {
        VkBuffer buffer;
        VkDescriptorSet set;
        GPU_CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer));
        gpu_own(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer);
        GPU_CHECK(vkBindBufferMemory(gpu->device, buffer, scene.work.buffer.memory, 0));
        GPU_CHECK(vkAllocateDescriptorSets(gpu->device, &allocation, &set));
        gpu_set_write(gpu, set, 0, STORAGE, (VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE});
        gpu_fence(gpu);
        gpu_event(gpu);
        gpu_semaphore(gpu);
    }
    scene_close(&scene);
}

/* Sets whose layout allows ARRAY_BOUND buffers, and which hold two. The last set is used. */
SCENARIO(variable_arrays) {
    struct scene scene = scene_open(argument, resident_bytes);
    struct gpu *gpu = scene.gpu;
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, NULL, 1,
        &(VkDescriptorBindingFlags){VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT}};
    const VkDescriptorSetLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &flags, 0, 1,
        &(VkDescriptorSetLayoutBinding){0, STORAGE, ARRAY_BOUND, VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
    VkDescriptorSetLayout layout;
    GPU_CHECK(vkCreateDescriptorSetLayout(gpu->device, &info, NULL, &layout));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, (uint64_t)layout);
    VkDescriptorSetAllocateInfo allocation = one_set(&scene, &layout);
    allocation.pNext = &(VkDescriptorSetVariableDescriptorCountAllocateInfo){
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, NULL, 1, &(uint32_t){2}};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .descriptorCount = 1,
                                  .descriptorType = STORAGE,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){scene.work.buffer.handle, 0, RANGE_BYTES}};
    for (uint32_t i = 0; i < scene.count; i++) {
        GPU_CHECK(vkAllocateDescriptorSets(gpu->device, &allocation, &write.dstSet));
        for (uint32_t turn = 1; turn <= 3; turn++) { /* the second element, the first, and the second again */
            write.dstArrayElement = turn % 2;
            vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
        }
    }
    scene.work.set = write.dstSet;
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &scene.work, 1, 1);
    gpu_run(gpu, commands);
    scene_close(&scene);
}

/* Command buffers of one dispatch each, which are all recorded before any is submitted. */
SCENARIO(live_command_buffers) {
    const struct scene scene = scene_open(argument, resting_bytes);
    VkCommandBuffer *buffers = calloc(scene.count, sizeof(VkCommandBuffer));
    if (!buffers)
        gpu_fail("out of memory");
    for (uint32_t i = 0; i < scene.count; i++) {
        buffers[i] = gpu_commands(scene.gpu, 0);
        gpu_work_record(buffers[i], &scene.work, 1, 1);
        gpu_end(buffers[i]);
    }
    for (uint32_t i = 0; i < scene.count; i++) {
        gpu_submit(scene.gpu, &(struct gpu_batch){.commands = buffers[i]});
        if (i % BUFFERS_A_WAIT == 0)
            gpu_idle(scene.gpu);
    }
    gpu_idle(scene.gpu);
    free(buffers);
    scene_close(&scene);
}

/* Binary semaphores that are each signalled and waited for SIGNALS times, a few at a time. */
SCENARIO(busy_semaphores) {
    const struct scene scene = scene_open(argument, resting_bytes);
    VkSemaphore semaphores[SEMAPHORES_A_CALL];
    VkPipelineStageFlags stages[SEMAPHORES_A_CALL];
    const VkSubmitInfo infos[] = {
        {VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = SEMAPHORES_A_CALL, .pSignalSemaphores = semaphores},
        {VK_STRUCTURE_TYPE_SUBMIT_INFO, .waitSemaphoreCount = SEMAPHORES_A_CALL, .pWaitSemaphores = semaphores,
         .pWaitDstStageMask = stages}};
    for (uint32_t made = 0; made < scene.count; made += SEMAPHORES_A_CALL) {
        for (size_t i = 0; i < SEMAPHORES_A_CALL; i++) {
            semaphores[i] = gpu_semaphore(scene.gpu);
            stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        }
        for (int signal = 0; signal < SIGNALS; signal++) {
            GPU_CHECK(vkQueueSubmit(scene.gpu->queues[0].handle, COUNT_OF(infos), infos, VK_NULL_HANDLE));
            gpu_idle(scene.gpu);
        }
    }
    scene_close(&scene);
}

struct budget {
    const char *scenario;
    uint32_t count;
    int64_t bytes_each;
    uint64_t last_memory_bytes; /* of the scenario's last dispatch */
    bool dispatches_each;       /* it makes one dispatch with each of its objects */
    enum capture_mode mode;
};

static int64_t growth_bytes(const struct harness_run *run) {
    harness_expect_exit(run, EXIT_SUCCESS);
    const char *said = strstr(run->err, GROWTH_PREFIX);
    assert_non_null(said);
    return said ? strtoll(said + strlen(GROWTH_PREFIX), NULL, 10) : 0;
}

/* A sanitizer pads memory and holds on to it, so there only the results mean anything. */
static void layer_stays_within(void **state) {
    const struct budget *budget = *state;
    const uint32_t count = HARNESS_SANITIZED ? SEMAPHORES_A_CALL : budget->count;
    char argument[16];
    snprintf(argument, sizeof argument, "%u", count);
    struct harness_options options = {.scenario = budget->scenario, .argument = argument, .mode = budget->mode};
    const struct harness_run *run = mock_run_clean("", options);
    if (budget->dispatches_each)
        assert_int_equal(run->captured.timed, 1 + count);
    assert_int_equal(run->captured.works.items[run->captured.works.count - 1].record.memory_bytes,
                     budget->last_memory_bytes);
    if (HARNESS_SANITIZED)
        return;
    options.environment = GPU_NAMES("VKLAP_ENABLE");
    const int64_t bytes_each = (growth_bytes(run) - growth_bytes(mock_run("", options))) / budget->count;
    print_message("the layer keeps %jd bytes for each\n", (intmax_t)bytes_each);
    assert_true(bytes_each <= budget->bytes_each);
}

#define BUDGET(scenario, ...)                                                                                          \
    {                                                                                                                  \
#scenario, layer_stays_within, NULL, NULL, &(struct budget) {                                                  \
#scenario, __VA_ARGS__                                                                                     \
        }                                                                                                              \
    }

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        BUDGET(live_objects, 250000, 128, RANGE_BYTES, .dispatches_each = false),
        BUDGET(variable_arrays, 10000, 400, 2 * RANGE_BYTES, .dispatches_each = false),
        BUDGET(busy_semaphores, 1000, 2000, RANGE_BYTES, .dispatches_each = false),
        /* These include what the mock keeps for our commands. */
        BUDGET(live_command_buffers, 100000, 1500, RANGE_BYTES, .dispatches_each = true),
        {"live_command_buffers (inside)", layer_stays_within, NULL, NULL,
         &(struct budget){"live_command_buffers", 100000, 1500, RANGE_BYTES, true, CAPTURE_MODE_INSIDE}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
