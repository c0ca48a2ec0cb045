/* Runs two variants of the work kernel, and prints what each left in its buffer: "own" for the kernel's own result.
 *
 *     program named|unnamed|renamed|objects
 *
 * The names "first" and "second" come after the kernels are made. With "renamed" the first is called "early" before. */
#include <stdio.h>
#include <string.h>

#include "gpu.h"

/* For shader objects, which the oldest headers lack. It must come after the prototypes. */
#include "core/api.h"

enum {
    CALLS = 12,
    GROUPS = 4,
    STRUCTURE_SHADER_OBJECT_FEATURES = 1000482000,
    STRUCTURE_SHADER = 1000482002,
};

typedef VkResult create_shaders(VkDevice, uint32_t, const struct shader_info *, const VkAllocationCallbacks *,
                                uint64_t *);
typedef void bind_shaders(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *, const uint64_t *);
typedef void destroy_shader(VkDevice, uint64_t, const VkAllocationCallbacks *);

static struct gpu *open_for_shaders(void) {
    const struct {
        VkBaseInStructure base;
        VkBool32 is_on;
    } feature = {{(VkStructureType)STRUCTURE_SHADER_OBJECT_FEATURES, NULL}, VK_TRUE};
    return gpu_open(&(struct gpu_options){
        .api_version = VK_API_VERSION_1_3, .extensions = GPU_NAMES("VK_EXT_shader_object"), .device_next = &feature});
}

static uint64_t make_shader(struct gpu *gpu, const struct gpu_kernel *like, uint32_t variant) {
    const struct shader_info info = {
        .base.sType = (VkStructureType)STRUCTURE_SHADER,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .code_type = SHADER_CODE_SPIRV,
        .code_bytes = gpu_work_code_bytes,
        .code = gpu_work_code,
        .entry_point = "main",
        .set_layout_count = 1,
        .set_layouts = &like->set_layout,
        .push_range_count = 1,
        .push_ranges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(struct gpu_work_push)},
        .specialization = &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){1, 0, 4}, 4, &variant}};
    uint64_t shader;
    GPU_CHECK(((create_shaders *)gpu_proc(gpu, "vkCreateShadersEXT"))(gpu->device, 1, &info, NULL, &shader));
    return shader;
}

static void run_variant(struct gpu *gpu, const char *how, const char *name, uint32_t variant) {
    const struct gpu_kernel kernel =
        gpu_kernel(gpu, &(struct gpu_kernel_options){.code = gpu_work_code,
                                                     .code_bytes = gpu_work_code_bytes,
                                                     .buffer_count = 1,
                                                     .push_bytes = sizeof(struct gpu_work_push),
                                                     .constant_count = 2,
                                                     .constants = (const uint32_t[]){GPU_WORK_LANES, variant}});
    const uint64_t shader = strcmp(how, "objects") == 0 ? make_shader(gpu, &kernel, variant) : 0;
    if (strcmp(how, "renamed") == 0 && variant == 1)
        gpu_name(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)kernel.pipeline, "early");
    if (strcmp(how, "unnamed") != 0)
        gpu_name(gpu, shader ? OBJECT_TYPE_SHADER : VK_OBJECT_TYPE_PIPELINE,
                 shader ? shader : (uint64_t)kernel.pipeline, name);
    const struct gpu_work work =
        gpu_work_on(gpu, &kernel, gpu_buffer(gpu, sizeof(uint32_t[GROUPS][GPU_WORK_LANES]), GPU_MEMORY_HOST));
    for (int call = 0; call < CALLS; call++) {
        VkCommandBuffer commands = gpu_commands(gpu, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        gpu_work_bind(commands, &work, 1);
        if (shader)
            ((bind_shaders *)gpu_proc(gpu, "vkCmdBindShadersEXT"))(
                commands, 1, &(VkShaderStageFlagBits){VK_SHADER_STAGE_COMPUTE_BIT}, &shader);
        vkCmdDispatch(commands, GROUPS, 1, 1);
        gpu_barrier_all(commands);
        gpu_run(gpu, commands);
    }
    if (shader)
        ((destroy_shader *)gpu_proc(gpu, "vkDestroyShaderEXT"))(gpu->device, shader, NULL);
    if (work.buffer.words[0] == gpu_work_result(CALLS))
        printf("%s=own ", name);
    else
        printf("%s=%u ", name, work.buffer.words[0]);
}

int main(int argc, char **argv) {
    if (argc != 2)
        gpu_fail("usage: program named|unnamed|renamed|objects");
    struct gpu *gpu = strcmp(argv[1], "objects") == 0 ? open_for_shaders() : gpu_open(NULL);
    run_variant(gpu, argv[1], "first", 1);
    run_variant(gpu, argv[1], "second", 2);
    gpu_close(gpu);
    puts("done");
    return 0;
}
