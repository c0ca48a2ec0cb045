/* Which kernel a dispatch belongs to, as pipelines come, go and change their names. */
#include "pattern.h"

#include <stdio.h>

#include "reduce.comp.h"

static void idle_step(VkCommandBuffer commands, const struct gpu_kernel *kernel) {
    gpu_bind(commands, kernel, VK_NULL_HANDLE, &(struct gpu_work_push){0});
    rig_step_bound(commands);
}

SCENARIO(identity) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_kernel narrow = gpu_work_kernel(gpu, "narrow", 16);
    struct gpu_work work = gpu_work_on(gpu, &narrow, gpu_buffer(gpu, 16 * sizeof(uint32_t), GPU_MEMORY_HOST));
    const struct gpu_kernel kernels[] = {
        rig_idle_kernel(gpu, "one", 1),
        rig_idle_kernel(gpu, "twin", 1),
        rig_idle_kernel(gpu, "variant", 2),
        rig_idle_kernel(gpu, NULL, 3),
        gpu_kernel(gpu, &(struct gpu_kernel_options){.name = "other",
                                                     GPU_CODE(reduce_comp),
                                                     .entry_point = "reduce",
                                                     .push_bytes = sizeof(struct gpu_work_push)}),
    };
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        idle_step(commands, &kernels[i]);
    rig_step(commands, &work);
    rig_run(gpu, commands);
    gpu_work_check(&work, 1);
    gpu_close(gpu);
}

TEST(identity) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, kernel->workgroup[0], 4, 4, 4, 4, 8, 16);
    EXPECT_EACH(captured, kernel->workgroup[1], 2, 2, 2, 2, 1, 1);
    EXPECT_EACH(captured, kernel->workgroup[2], 3, 3, 3, 3, 1, 1);
    EXPECT_EACH(captured, kernel->constant_count, 1, 1, 1, 1, 0, 2);
    const struct captured_work *works = captured->works.items;
    const char *const names[] = {"one", "twin", "variant", "", "other", "narrow"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(works[i].name, names[i]);
        assert_string_equal(works[i].kernel->entry_point, i == 4 ? "reduce" : "main");
        assert_int_equal(works[i].kernel->hash == works[0].kernel->hash, i < 2);
        assert_int_equal(works[i].kernel->code_hash == works[0].kernel->code_hash, i < 4);
    }
    assert_int_equal(works[2].kernel->constants[0].value, 2);
    assert_int_equal(captured->compiles.count, COUNT_OF(names));
}

/* Two runs can be compared only if a kernel has the same hash in both. */
TEST_ONCE(identity_is_the_same_in_every_run) {
    const struct harness_options options = {.scenario = "identity"};
    const struct captured *first = &pattern_run_with(test, options)->captured;
    const struct captured *second = &pattern_run_with(test, options)->captured;
    assert_int_equal(first->works.count, 6);
    assert_int_equal(second->works.count, 6);
    for (size_t i = 0; i < first->works.count; i++)
        assert_int_equal(first->works.items[i].kernel->hash, second->works.items[i].kernel->hash);
}

enum {
    GENERATIONS = 12
};

/* Drivers and allocators hand the same handles out again. */
SCENARIO(destroyed_right_after_the_fence) {
    struct gpu *gpu = gpu_open(NULL);
    VkFence fence = gpu_fence(gpu);
    VkCommandBuffer commands = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (uint32_t i = 0; i < GENERATIONS; i++) {
        char name[16];
        snprintf(name, sizeof name, "k%u", i);
        struct gpu_kernel kernel = rig_idle_kernel(gpu, i % 3 == 2 ? NULL : name, i);
        gpu_begin(commands, 0);
        idle_step(commands, &kernel);
        gpu_end(commands);
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands, .fence = fence});
        gpu_fence_wait(gpu, fence);
        gpu_destroy(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)kernel.pipeline);
        gpu_destroy(gpu, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)kernel.layout);
    }
    vkDestroyPipeline(gpu->device, VK_NULL_HANDLE, NULL);
    gpu_close(gpu);
}

TEST(destroyed_right_after_the_fence) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->works.count, GENERATIONS);
    for (uint32_t i = 0; i < GENERATIONS; i++) {
        char name[16];
        snprintf(name, sizeof name, "k%u", i);
        assert_string_equal(captured->works.items[i].name, i % 3 == 2 ? "" : name);
        assert_int_equal(captured->works.items[i].kernel->constants[0].value, i);
    }
}

SCENARIO(renamed_right_after_the_fence) {
    struct rig rig = rig_open(NULL);
    const char *const names[] = {"second", "a", ""};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        rig_run_step(rig.gpu, &rig.a);
        gpu_name(rig.gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)rig.a.kernel.pipeline, names[i]);
    }
    rig_run_step(rig.gpu, &rig.a);
    rig_close(&rig, 4, 0);
}

TEST(renamed_right_after_the_fence) {
    const struct captured *captured = pattern_run(test);
    const char *const names[] = {"a", "second", "a", ""};
    assert_int_equal(captured->works.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(captured->works.items[i].name, names[i]);
        assert_int_equal(captured->works.items[i].kernel->hash, captured->works.items[0].kernel->hash);
    }
}

SCENARIO(several_pipelines_in_one_call) {
    struct rig rig = rig_open(NULL);
    VkShaderModule module = gpu_module(rig.gpu, gpu_work_code, gpu_work_code_bytes);
    gpu_name(rig.gpu, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module, "stir.spv");
    const uint32_t data[] = {0, 32, 16};
    const VkSpecializationMapEntry entries[] = {{0, 4, 4}, {0, 8, 4}};
    const VkSpecializationInfo widths[] = {{1, &entries[0], sizeof data, data}, {1, &entries[1], sizeof data, data}};
    VkComputePipelineCreateInfo infos[3];
    for (size_t i = 0; i < COUNT_OF(infos); i++)
        infos[i] = (VkComputePipelineCreateInfo){
            .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
            .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                      .module = module,
                      .pName = "main",
                      .pSpecializationInfo = i < COUNT_OF(widths) ? &widths[i] : NULL},
            .layout = rig.a.kernel.layout,
        };
    VkPipeline pipelines[COUNT_OF(infos)];
    GPU_CHECK(vkCreateComputePipelines(rig.gpu->device, VK_NULL_HANDLE, COUNT_OF(infos), infos, NULL, pipelines));
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    for (uint32_t i = 0; i < COUNT_OF(pipelines); i++) {
        gpu_own(rig.gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[i]);
        rig.a.kernel.pipeline = pipelines[i];
        gpu_work_record(commands, &rig.a, i < COUNT_OF(widths) ? GPU_WORK_LANES / data[i + 1] : 1, 1);
        gpu_barrier(commands);
    }
    rig_run(rig.gpu, commands);
    rig_close(&rig, 3, 0);
}

TEST(several_pipelines_in_one_call) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, kernel->workgroup[0], 32, 16, 64);
    EXPECT_EACH(captured, record.compute_units, 2, 4, 1);
    ARRAY_EACH (work, &captured->works)
        assert_string_equal(work->kernel->module_name, "stir.spv");
    assert_int_equal(captured->compiles.count, 3); /* the rig's two calls, and this one */
}
