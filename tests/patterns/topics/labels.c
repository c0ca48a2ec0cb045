/* Debug labels. They belong to a queue, so one may begin in one buffer or submission and end in another. */
#include "pattern.h"

static void expect_labels(const struct captured *captured, const char *const *labels) {
    size_t count = 0;
    for (; labels[count] && count < captured->works.count; count++)
        assert_string_equal(captured->works.items[count].label, labels[count]);
    assert_null(labels[count]);
    assert_int_equal(captured->works.count, count);
}

SCENARIO(nested_in_one_buffer) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    char name[] = "outer";
    rig_step(commands, &rig.a);
    gpu_label_begin(rig.gpu, commands, name);
    name[0] = '?';
    gpu_work_record(commands, &rig.a, 1, 1);
    gpu_label_begin(rig.gpu, commands, "inner");
    rig_step(commands, &rig.b);
    gpu_label_end(rig.gpu, commands);
    VkDebugUtilsLabelEXT mark = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "mark"};
    GPU_PROC(rig.gpu, vkCmdInsertDebugUtilsLabelEXT)(commands, &mark);
    rig_step(commands, &rig.b);
    gpu_label_end(rig.gpu, commands);
    rig_step(commands, &rig.a);
    rig_run(rig.gpu, commands);
    rig_close(&rig, 3, 2);
}

TEST(nested_in_one_buffer) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a a+b b a");
    expect_labels(captured, GPU_NAMES("", "outer", "outer/inner", "outer", ""));
}

SCENARIO(across_buffers_and_submissions) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer opens = gpu_commands(rig.gpu, 0), closes = gpu_commands(rig.gpu, 0);
    gpu_label_begin(rig.gpu, opens, "frame"); /* a buffer with no work still moves the labels */
    gpu_label_begin(rig.gpu, opens, "pass");
    gpu_end(opens);
    rig_step(closes, &rig.b);
    gpu_label_end(rig.gpu, closes);
    rig_step(closes, &rig.b);
    gpu_label_end(rig.gpu, closes);
    rig_step(closes, &rig.b);
    rig_end(closes);
    VkCommandBuffer plain = rig_primary(rig.gpu, &rig.a, 0);

    rig_submit(rig.gpu, 2, (VkCommandBuffer[]){opens, plain});
    gpu_idle(rig.gpu);
    rig_submit(rig.gpu, 2, (VkCommandBuffer[]){closes, plain});
    gpu_idle(rig.gpu);
    rig_close(&rig, 2, 3);
}

TEST(across_buffers_and_submissions) {
    expect_labels(pattern_run(test), GPU_NAMES("frame/pass", "frame/pass", "frame", "", ""));
}

SCENARIO(on_the_queue) {
    struct rig rig = rig_open(NULL);
    VkQueue queue = rig.gpu->queues[0].handle;
    VkCommandBuffer commands = gpu_commands(rig.gpu, SIMULTANEOUS);
    gpu_label_begin(rig.gpu, commands, "layer");
    rig_step(commands, &rig.a);
    gpu_label_end(rig.gpu, commands);
    rig_step(commands, &rig.b);
    rig_end(commands);
    const char *const phases[] = {"prefill", "decode"};
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = phases[i]};
        GPU_PROC(rig.gpu, vkQueueBeginDebugUtilsLabelEXT)(queue, &label);
        rig_submit(rig.gpu, 1, &commands);
        GPU_PROC(rig.gpu, vkQueueEndDebugUtilsLabelEXT)(queue);
    }
    rig_submit(rig.gpu, 1, &commands);
    gpu_idle(rig.gpu);
    rig_close(&rig, 3, 3);
}

TEST(on_the_queue) {
    expect_labels(pattern_run(test), GPU_NAMES("prefill/layer", "prefill", "decode/layer", "decode", "layer", ""));
}

SCENARIO(around_a_secondary) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer secondary = gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    gpu_begin(secondary, SIMULTANEOUS);
    gpu_label_begin(rig.gpu, secondary, "block");
    rig_step(secondary, &rig.a);
    gpu_label_end(rig.gpu, secondary);
    gpu_end(secondary);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    const char *const callers[] = {"left", "right"};
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        gpu_label_begin(rig.gpu, commands, callers[i]);
        vkCmdExecuteCommands(commands, 1, &secondary);
        rig_step(commands, &rig.b);
        gpu_label_end(rig.gpu, commands);
    }
    rig_run(rig.gpu, commands);
    rig_close(&rig, 2, 2);
}

TEST(around_a_secondary) {
    expect_labels(pattern_run(test), GPU_NAMES("left/block", "left", "right/block", "right"));
}
