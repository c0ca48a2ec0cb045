/* Kernels that have no shader module: shader objects, and SPIR-V given with the pipeline. */
#include "pattern.h"

#define white_frag white_for_an_object /* drawing.c has a copy under its own name */
#include "white.frag.h"

static VkShaderCreateInfoEXT shader_describe(const struct gpu_kernel *like, const VkSpecializationInfo *constants) {
    static const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(struct gpu_work_push)};
    return (VkShaderCreateInfoEXT){.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                   .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                   .codeSize = gpu_work_code_bytes,
                                   .pCode = gpu_work_code,
                                   .pName = "main",
                                   .setLayoutCount = 1,
                                   .pSetLayouts = &like->set_layout,
                                   .pushConstantRangeCount = 1,
                                   .pPushConstantRanges = &push,
                                   .pSpecializationInfo = constants};
}

static struct rig rig_open_for_shaders(void *drawing_features) {
    VkPhysicalDeviceShaderObjectFeaturesEXT feature = {.sType =
                                                           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                       .pNext = drawing_features,
                                                       .shaderObject = VK_TRUE};
    return rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3,
                                          .extensions = GPU_NAMES(VK_EXT_SHADER_OBJECT_EXTENSION_NAME),
                                          .device_next = &feature,
                                          .queue_flags = drawing_features ? VK_QUEUE_GRAPHICS_BIT : 0});
}

static void shader_bind(const struct gpu *gpu, VkCommandBuffer commands, VkShaderStageFlagBits stage,
                        VkShaderEXT shader) {
    GPU_PROC(gpu, vkCmdBindShadersEXT)(commands, 1, &stage, &shader);
}

/* The latest bind of either kind wins, and a bind of another stage changes nothing. */
SCENARIO(by_turns_with_pipelines) {
    struct rig rig = rig_open_for_shaders(NULL);
    struct gpu *gpu = rig.gpu;
    const VkSpecializationInfo half = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &(uint32_t){GPU_WORK_LANES / 2}};
    const VkShaderCreateInfoEXT infos[] = {shader_describe(&rig.a.kernel, NULL), shader_describe(&rig.a.kernel, &half)};
    VkShaderEXT shaders[2];
    GPU_CHECK(GPU_PROC(gpu, vkCreateShadersEXT)(gpu->device, 2, infos, NULL, shaders));
    gpu_name(gpu, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shaders[0], "whole");
    gpu_name(gpu, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shaders[1], "half");

    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_step(commands, &rig.a);
    shader_bind(gpu, commands, VK_SHADER_STAGE_COMPUTE_BIT, shaders[0]);
    if (gpu->queues[0].properties.queueFlags & VK_QUEUE_GRAPHICS_BIT)
        shader_bind(gpu, commands, VK_SHADER_STAGE_FRAGMENT_BIT, VK_NULL_HANDLE);
    rig_step_bound(commands);
    shader_bind(gpu, commands, VK_SHADER_STAGE_COMPUTE_BIT, shaders[1]);
    vkCmdDispatch(commands, 2, 1, 1);
    gpu_barrier(commands);
    rig_step(commands, &rig.a);
    rig_run(gpu, commands);
    for (size_t i = 0; i < COUNT_OF(shaders); i++)
        GPU_PROC(gpu, vkDestroyShaderEXT)(gpu->device, shaders[i], NULL);
    rig_close(&rig, 4, 0);
}

TEST(by_turns_with_pipelines) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a whole half a");
    EXPECT_EACH(captured, kernel->workgroup[0], 64, 64, 32, 64);
    EXPECT_EACH(captured, record.memory_bytes, RIG_BYTES, RIG_BYTES, RIG_BYTES, RIG_BYTES);
    ARRAY_EACH (work, &captured->works) {
        assert_int_equal(work->kernel->code_hash, captured->works.items[0].kernel->code_hash);
        assert_int_equal(work_push(work).rounds, 1);
    }
    assert_int_equal(captured->compiles.count, 3);
}

SCENARIO(a_fragment_shader_names_its_pass) {
    VkPhysicalDeviceDynamicRenderingFeatures rendering = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES, .dynamicRendering = VK_TRUE};
    struct rig rig = rig_open_for_shaders(&rendering);
    struct gpu *gpu = rig.gpu;
    VkShaderCreateInfoEXT info = shader_describe(&rig.a.kernel, NULL);
    info.stage = VK_SHADER_STAGE_FRAGMENT_BIT;
    info.codeSize = sizeof white_for_an_object;
    info.pCode = white_for_an_object;
    VkShaderEXT shader;
    GPU_CHECK(GPU_PROC(gpu, vkCreateShadersEXT)(gpu->device, 1, &info, NULL, &shader));
    gpu_name(gpu, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shader, "white");
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    vkCmdBeginRendering(
        commands,
        &(VkRenderingInfo){.sType = VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = {1, 1}, .layerCount = 1});
    shader_bind(gpu, commands, VK_SHADER_STAGE_FRAGMENT_BIT, shader);
    vkCmdEndRendering(commands);
    rig_run(gpu, commands);
    GPU_PROC(gpu, vkDestroyShaderEXT)(gpu->device, shader, NULL);
    rig_close(&rig, 0, 0);
}

TEST_ONCE(a_fragment_shader_names_its_pass) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "draw");
    assert_string_equal(captured->works.items[0].kernel->debug_name, "white");
    assert_int_not_equal(captured->works.items[0].kernel->body_hash, 0);
}

/* The driver's own binary is no SPIR-V, and must not be read as such. */
SCENARIO(from_a_binary) {
    struct rig rig = rig_open_for_shaders(NULL);
    struct gpu *gpu = rig.gpu;
    VkShaderCreateInfoEXT info = shader_describe(&rig.a.kernel, NULL);
    VkShaderEXT shader;
    GPU_CHECK(GPU_PROC(gpu, vkCreateShadersEXT)(gpu->device, 1, &info, NULL, &shader));
    GPU_CHECK(GPU_PROC(gpu, vkGetShaderBinaryDataEXT)(gpu->device, shader, &info.codeSize, NULL));
    void *binary = malloc(info.codeSize);
    REQUIRE(binary);
    GPU_CHECK(GPU_PROC(gpu, vkGetShaderBinaryDataEXT)(gpu->device, shader, &info.codeSize, binary));
    GPU_PROC(gpu, vkDestroyShaderEXT)(gpu->device, shader, NULL);
    info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    info.pCode = binary;
    GPU_CHECK(GPU_PROC(gpu, vkCreateShadersEXT)(gpu->device, 1, &info, NULL, &shader));
    free(binary);
    gpu_name(gpu, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shader, "binary");

    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_step(commands, &rig.a);
    shader_bind(gpu, commands, VK_SHADER_STAGE_COMPUTE_BIT, shader);
    rig_step_bound(commands);
    rig_run(gpu, commands);
    GPU_PROC(gpu, vkDestroyShaderEXT)(gpu->device, shader, NULL);
    rig_close(&rig, 2, 0);
}

TEST(from_a_binary, .twinless = "binary") {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a binary");
    EXPECT_EACH(captured, kernel->workgroup[0], 64, 0);
    EXPECT_EACH(captured, record.memory_bytes, RIG_BYTES, CAPTURE_UNKNOWN_BYTES);
}

/* The same code, once in a module and once inline, is one kernel. */
SCENARIO(inline_spirv) {
    VkPhysicalDeviceMaintenance5Features feature = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES,
                                                    .maintenance5 = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_4, .device_next = &feature});
    VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = gpu_work_code_bytes, .pCode = gpu_work_code};
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .pNext = &code,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = "main"},
                                        .layout = rig.b.kernel.layout};
    GPU_CHECK(vkCreateComputePipelines(rig.gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &rig.b.kernel.pipeline));
    gpu_own(rig.gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)rig.b.kernel.pipeline);
    rig.a.kernel = rig_kernel_on(rig.gpu, NULL, rig.a.kernel.layout, 0);
    rig_run_step(rig.gpu, &rig.a);
    rig_run_step(rig.gpu, &rig.b);
    rig_close(&rig, 1, 1);
}

TEST(inline_spirv) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, kernel->workgroup[0], 64, 64);
    EXPECT_EACH(captured, record.memory_bytes, RIG_BYTES, RIG_BYTES);
    assert_int_equal(captured->works.items[0].kernel->hash, captured->works.items[1].kernel->hash);
}
