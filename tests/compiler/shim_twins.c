/* Usage: shim_twins FIRST STRIDE FILE...
 * Has the driver compile both twins of each STRIDE-th module in the files, from number FIRST on, if the validation
 * layer accepts the original on this device. Fails if a twin is refused. Prints the numbers of kernels,
 * clock twins and counter twins. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../spirv/rewrite/modules.h"
#include "gpu.h"
#include "spirv/count/count.h"
#include "spirv/index.h"
#include "spirv/rewrite/clocks.h"

enum {
    BINDINGS = 16,
    PUSH_BYTES = 256,
    MAX_EXTENSIONS = 1024,
    TWINS_LIMIT_S = 150, /* of CPU time */
    ORIGINAL_LIMIT_S = 5,
};

enum outcome {
    FAILED = 1 << 0,
    IS_VALID = 1 << 1,
    HAS_CLOCK_TWIN = 1 << 2,
    HAS_COUNTER_TWIN = 1 << 3,
    DIED = 1 << 4,
};

/* What the modules may need beyond Vulkan 1.3. Some are newer than the 1.3.239 headers. */
static const struct {
    const char *name;
    VkStructureType features;
} extras[] = {
    {VK_KHR_SHADER_CLOCK_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR},
    {VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME, 0},
    {"VK_KHR_cooperative_matrix", 1000506000},
    {"VK_KHR_shader_bfloat16", 1000141000},
    {"VK_EXT_shader_float8", 1000567000},
};

struct features {
    VkPhysicalDeviceFeatures2 all;
    VkPhysicalDeviceVulkan11Features core11;
    VkPhysicalDeviceVulkan12Features core12;
    VkPhysicalDeviceVulkan13Features core13;
    union {
        VkBaseOutStructure base;
        VkPhysicalDeviceShaderClockFeaturesKHR clock;
        char room[64];
    } extra[COUNT_OF(extras)];
    const char *names[COUNT_OF(extras) + 1];
};

struct bench {
    struct gpu *gpu;
    VkPipelineLayout layout;
    bool has_clock, has_atomics, has_ballot;
    size_t kernels, clock_twins, counter_twins;
};

/* llama.cpp's kernels take the width of their workgroups from this, and some are absurd with the default of 1. */
static const struct capture_constant width = {.id = 0, .bytes = sizeof(uint32_t), .value = 128};

static bool is_trying; /* an original, whose faults are none of ours */

/* A call that the validation layer objects to fails, and does not reach the driver. */
static VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
                           const VkDebugUtilsMessengerCallbackDataEXT *message, void *context) {
    (void)severity, (void)type, (void)context;
    if (!is_trying)
        fprintf(stderr, "%.2000s\n", message->pMessage);
    return VK_TRUE;
}

static void find_features(VkPhysicalDevice physical, struct features *found) {
    static VkExtensionProperties offered[MAX_EXTENSIONS];
    uint32_t count = MAX_EXTENSIONS;
    GPU_CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered));
    *found = (struct features){
        .all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &found->core11},
        .core11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &found->core12},
        .core12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &found->core13},
        .core13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES}};
    const char **name = found->names;
    for (size_t i = 0; i < COUNT_OF(extras); i++) {
        for (uint32_t at = 0; at < count; at++) {
            if (strcmp(offered[at].extensionName, extras[i].name) != 0)
                continue;
            *name++ = extras[i].name;
            found->extra[i].base = (VkBaseOutStructure){extras[i].features, found->all.pNext};
            if (extras[i].features)
                found->all.pNext = &found->extra[i];
        }
    }
    vkGetPhysicalDeviceFeatures2(physical, &found->all);
}

static VkPipelineLayout make_layout(struct gpu *gpu) {
    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++)
        bindings[i] =
            (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                                  BINDINGS, bindings};
    VkDescriptorSetLayout set;
    GPU_CHECK(vkCreateDescriptorSetLayout(gpu->device, &info, NULL, &set));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, (uint64_t)set);
    return gpu_pipeline_layout(gpu, 1, &set, PUSH_BYTES);
}

static bool compiles(const struct bench *bench, const uint32_t *words, size_t word_count, const char *entry_point,
                     VkPipelineCreateFlags flags) {
    VkDevice device = bench->gpu->device;
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                           word_count * sizeof *words, words};
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){width.id, 0, width.bytes}, width.bytes,
                                            &(uint32_t){(uint32_t)width.value}};
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .flags = flags,
                                        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = entry_point,
                                                  .pSpecializationInfo = &constants},
                                        .layout = bench->layout};
    if (vkCreateShaderModule(device, &code, NULL, &info.stage.module) != VK_SUCCESS)
        return false;
    VkPipeline pipeline = VK_NULL_HANDLE;
    const VkResult result = vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyShaderModule(device, info.stage.module, NULL);
    return result >= VK_SUCCESS;
}

static int compile_original(const struct bench *bench, const struct loaded_module *module, const char *name) {
    return compiles(bench, module->words, module->word_count, name, 0) ? 0 : FAILED;
}

/* Returns a set of enum outcome. */
static int compile_twins(const struct bench *bench, const struct loaded_module *module, const char *name) {
    is_trying = true; /* the flag spares the time of a compile */
    if (!compiles(bench, module->words, module->word_count, name,
                  VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT))
        return 0;
    is_trying = false;
    if (!bench->has_atomics)
        return IS_VALID;

    int outcome = IS_VALID | HAS_COUNTER_TWIN;
    if (bench->has_clock) {
        const struct spirv_clocks_options options = {name, PUSH_BYTES - 8, PUSH_BYTES,
                                                     .has_subgroup_ballot = bench->has_ballot};
        struct spirv_clocks_result twin;
        if (spirv_clocks_add(module->words, module->word_count, &options, &twin) == SPIRV_ACCEPTED)
            outcome |= compiles(bench, twin.words, twin.word_count, name, 0) ? HAS_CLOCK_TWIN : FAILED;
        else if (bench->has_ballot) /* which some old modules need */
            outcome |= FAILED;
        free(twin.words);
    }
    const struct spirv_count_options options = {name, PUSH_BYTES - 8, PUSH_BYTES, &width, 1, .has_subgroups = true};
    struct spirv_count_result twin;
    if (spirv_count_add(module->words, module->word_count, &options, &twin) != SPIRV_ACCEPTED)
        return FAILED;
    outcome |= compiles(bench, twin.words, twin.word_count, name, 0) ? 0 : FAILED;
    free(twin.words);
    spirv_count_plan_free(twin.plan);
    return outcome;
}

static int in_child(__typeof__(compile_twins) *step, uint32_t limit_s, const struct bench *bench,
                    const struct loaded_module *module, const char *name) {
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){limit_s, limit_s});
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(step(bench, module, name));
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        gpu_fail("cannot run a child");
    return WIFEXITED(status) ? WEXITSTATUS(status) : DIED;
}

/* With constants that llama.cpp would never use, some originals crash a compiler or keep it busy for minutes. */
static void try_kernel(struct bench *bench, const struct loaded_module *module, size_t place, const char *name) {
    const int outcome = in_child(compile_twins, TWINS_LIMIT_S, bench, module, name);
    if ((outcome & FAILED) || (outcome == DIED && !in_child(compile_original, ORIGINAL_LIMIT_S, bench, module, name)))
        gpu_fail("a twin of module %zu, in %s, %s", place, module->path,
                 outcome == DIED ? "crashed or hung the compiler" : "was refused");
    bench->kernels += (outcome & IS_VALID) != 0;
    bench->clock_twins += (outcome & HAS_CLOCK_TWIN) != 0;
    bench->counter_twins += (outcome & HAS_COUNTER_TWIN) != 0;
}

int main(int argc, char **argv) {
    const size_t stride = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (!stride)
        gpu_fail("usage: shim_twins FIRST STRIDE FILE...");
    struct gpu *first = gpu_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3});
    struct features features;
    find_features(first->physical, &features);
    struct bench bench = {.gpu = gpu_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3,
                                                                .extensions = features.names,
                                                                .device_next = &features.all,
                                                                .own_features = true,
                                                                .sibling = first}),
                          .has_clock = features.extra[0].clock.shaderDeviceClock,
                          .has_ballot = features.extra[1].base.pNext,
                          .has_atomics = features.core12.shaderBufferInt64Atomics};
    bench.layout = make_layout(bench.gpu);

    const VkDebugUtilsMessengerCreateInfoEXT listener = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_message};
#define INSTANCE_PROC(name) ((PFN_##name)vkGetInstanceProcAddr(first->instance, #name))
    VkDebugUtilsMessengerEXT messenger;
    GPU_CHECK(INSTANCE_PROC(vkCreateDebugUtilsMessengerEXT)(first->instance, &listener, NULL, &messenger));
    module_list modules = modules_load(argv + 3);
    for (size_t place = strtoul(argv[1], NULL, 10); place < modules.count; place += stride) {
        const struct loaded_module *module = &modules.items[place];
        SPIRV_EACH (instruction, module->words, SPIRV_HEADER_WORDS, module->word_count)
            if (instruction.opcode == SpvOpEntryPoint && spirv_word(instruction, 1) == SpvExecutionModelGLCompute)
                try_kernel(&bench, module, place, spirv_string(instruction, 3));
    }
    modules_free(&modules);
    INSTANCE_PROC(vkDestroyDebugUtilsMessengerEXT)(first->instance, messenger, NULL);
    gpu_close(bench.gpu);
    gpu_close(first);
    fprintf(stderr, "compiled %zu %zu %zu\n", bench.kernels, bench.clock_twins, bench.counter_twins);
    return EXIT_SUCCESS;
}
