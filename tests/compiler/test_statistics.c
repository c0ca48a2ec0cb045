/* The layer asks each driver for statistics only where that is free, and reads them by that driver's own names. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

#define STATISTICS VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR

/* The argument is "LANES ORIGINAL" or "LANES ORIGINAL|TWIN". The kernel is made twice, and each runs. With 96 lanes the
 * program uses Vulkan 1.0. */
SCENARIO(says) {
    char *original = NULL;
    const uint32_t lanes = (uint32_t)strtoul(argument, &original, 10);
    char *twin = strchr(original, '|');
    if (twin)
        *twin++ = '\0';
    struct gpu *gpu = gpu_open(&(struct gpu_options){.api_version = lanes == 96 ? VK_API_VERSION_1_0 : 0});
    GPU_PROC(gpu, vkSetStatisticsMOCK)(gpu->device, original + 1, twin);
    for (int i = 0; i < 2; i++) {
        const struct gpu_kernel kernel = gpu_work_kernel(gpu, "kernel", lanes);
        const struct gpu_work work = gpu_work_on(gpu, &kernel, gpu_buffer(gpu, 4096, GPU_MEMORY_DEVICE));
        VkCommandBuffer commands = gpu_commands(gpu, 0);
        gpu_work_record(commands, &work, 1, 1);
        gpu_run(gpu, commands);
    }
    gpu_close(gpu);
}

static const struct reading {
    const char *name, *script, *argument;
    uint32_t registers, spill_bytes, shared_bytes, core_subgroups;
    enum capture_scarcity scarcity;
} readings[] = {
    /* The occupancies on NVIDIA are those of CUDA's calculator, but for the shared memory that CUDA keeps back. */
    {"nvidia_full", H100, "256 " NVIDIA_SAYS(32, 000, 0), 32, 0, 0, 64, CAPTURE_SCARCITY_NONE},
    {"nvidia_registers", H100, "128 " NVIDIA_SAYS(34, 018, 1024), 34, 24, 1024, 48, CAPTURE_SCARCITY_REGISTERS},
    {"nvidia_matrices", H100, "256 " NVIDIA_SAYS(218, 000, 20480), 218, 0, 20480, 8, CAPTURE_SCARCITY_REGISTERS},
    {"nvidia_partitions", H100, "32 " NVIDIA_SAYS(104, 000, 0), 104, 0, 0, 16, CAPTURE_SCARCITY_REGISTERS},
    {"nvidia_shared", H100, "32 " NVIDIA_SAYS(16, 000, 32768), 16, 0, 32768, 7, CAPTURE_SCARCITY_SHARED_MEMORY},
    {"nvidia_narrow", H100, "32 " NVIDIA_SAYS(16, 000, 0), 16, 0, 0, 32, CAPTURE_SCARCITY_WORKGROUP_SIZE},
    {"nvidia_on_vulkan_1_0", H100, "96 " NVIDIA_SAYS(16, 000, 0), 16, 0, 0, 63, CAPTURE_SCARCITY_WORKGROUP_SIZE},
    {"nvidia_ada", "compiler=4 device_id=9860 cores=128 core_subgroups=48", "64 " NVIDIA_SAYS(16, 000, 16384), 16, 0,
     16384, 12, CAPTURE_SCARCITY_SHARED_MEMORY},
    {"nvidia_unknown_chip", "compiler=4 device_id=60000 cores=132 core_subgroups=64", "64 " NVIDIA_SAYS(16, 000, 16384),
     16, 0, 16384, 0, CAPTURE_SCARCITY_UNKNOWN},
    {"nvidia_stack", H100, "64 Stack Size=512,Local Memory Size=0x1000000000", UNKNOWN, 512, 0, 0,
     CAPTURE_SCARCITY_UNKNOWN},
    {"anv_25", "compiler=6",
     "64 Instruction Count=90,Spill Count=7,Scratch Memory Size=2048,Max live registers=120,Workgroup Memory Size=4096",
     120, 64, 4096, 0, CAPTURE_SCARCITY_UNKNOWN},
    {"anv_26", "compiler=6",
     "64 Instructions=90,Spills=0,Scratch Memory Size=0,GRF registers=128,Max live registers=40,Workgroup Memory "
     "Size=0",
     40, 0, 0, 0, CAPTURE_SCARCITY_UNKNOWN},
    {"turnip_spills", "compiler=18", "64 Max Waves Per Core=4,Registers used=48,Half-registers used=2,STP Count=9", 192,
     UNKNOWN, 0, 4, CAPTURE_SCARCITY_UNKNOWN},
    {"nvk_25", "compiler=24 cores=20 core_subgroups=48", "64 Number of GPRs=24,SLM Size=80", 24, 80, 0, 0,
     CAPTURE_SCARCITY_UNKNOWN},
    {"nvk_narrow", "compiler=24 device_id=9860 cores=128 core_subgroups=48",
     "32 Max warps/SM=48,Number of GPRs=24,SLM size=0", 24, 0, 0, 24, CAPTURE_SCARCITY_WORKGROUP_SIZE},
    {"panvk", "compiler=20 cores=4 core_subgroups=64", "64 Cycles=1.5,Threads=1,Spills=0,Registers used=40", 40, 0, 0,
     32, CAPTURE_SCARCITY_UNKNOWN},
    {"honeykrisp", "compiler=26", "64 GPRs=255,Scratch=12,Threads=384,Spills=3", 128, 12, 0, 12,
     CAPTURE_SCARCITY_UNKNOWN},
    {"another_drivers_names", H100, "64 VGPRs=8,SLM size=80", UNKNOWN, UNKNOWN, 0, 0, CAPTURE_SCARCITY_UNKNOWN},
    {"impossible_values", H100, "64 Register Count=-1,Local Memory Size=-1,Shared Memory Size=0x100000000", UNKNOWN,
     UNKNOWN, 0, 0, CAPTURE_SCARCITY_UNKNOWN},
};

static void names_are_read(void **state) {
    const struct reading *reading = *state;
    const struct capture_compiler *compiler = compiler_of(
        mock_run_clean(reading->script, (struct harness_options){.scenario = "says", .argument = reading->argument}),
        "kernel");
    assert_non_null(compiler);
    assert_int_equal(compiler->registers, reading->registers);
    assert_int_equal(compiler->spill_bytes, reading->spill_bytes);
    assert_int_equal(compiler->shared_bytes, reading->shared_bytes);
    assert_int_equal(compiler->core_subgroups, reading->core_subgroups);
    assert_int_equal(compiler->scarcity, reading->scarcity);
    assert_int_equal(compiler->assembly, 0);
}

static void unknown_driver_is_asked_only_under_inspect_and_its_names_are_kept(void **state) {
    (void)state;
    struct harness_options options = {.scenario = "says", .argument = "64 Widgets=3,Slack=-2,Cycles=1.5,VGPRs=8"};
    assert_null(compiler_of(mock_run_clean("compiler=1000", options), "kernel"));
    options.environment = INSPECT;
    const struct harness_run *run = mock_run_clean("compiler=1000", options);
    const struct capture_compiler *compiler = compiler_of(run, "kernel");
    assert_non_null(compiler);
    assert_int_equal(compiler->registers, UNKNOWN);
    assert_int_equal(compiler->statistic_count, 4);
    assert_string_equal(compiler->statistics[0].name, "Widgets");
    assert_true(compiler->statistics[0].value == 3 && compiler->statistics[1].value == -2 &&
                compiler->statistics[2].value == 1.5);
    char *assembly = assembly_of(run, compiler);
    assert_string_equal(assembly, MOCK_ASSEMBLY);
    free(assembly);
}

static void kernel_that_is_not_chosen_leaves_no_code(void **state) {
    (void)state;
    const struct harness_run *run = mock_run_clean(
        "compiler=1000", (struct harness_options){.scenario = "says",
                                                  .argument = "64 Widgets=3",
                                                  .environment = GPU_NAMES("VK_VKLAP_PROFILER_INSPECT=true",
                                                                           "VK_VKLAP_PROFILER_ROOFS=off",
                                                                           "VK_VKLAP_PROFILER_KERNEL_FILTER=other")});
    char pattern[PATH_MAX + 16];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/*.{spv,txt}", run->folder);
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), GLOB_NOMATCH);
}

static void figures_are_the_originals_and_the_twins_stand_beside_them(void **state) {
    (void)state;
    const struct harness_run *run = mock_run_validated(
        H100, (struct harness_options){.scenario = "says",
                                       .argument = "128 " NVIDIA_SAYS(40, 000, 0) "|" NVIDIA_SAYS(64, 010, 0),
                                       .mode = CAPTURE_MODE_INSIDE});
    const struct capture_compiler *compiler = compiler_of(run, "kernel");
    assert_true(compiler->registers == 40 && compiler->spill_bytes == 0 && compiler->core_subgroups == 48);
    assert_true(compiler->twin_registers == 64 && compiler->twin_spill_bytes == 16 &&
                compiler->twin_core_subgroups == 32);
    assert_string_equal(compiler->statistics[3].name, "Local Memory Size");
    assert_true(compiler->statistics[3].value == 0);
    const struct capture_size size = {132, 64, 32, 65536, 228 * 1024};
    assert_memory_equal(&run->captured.devices.items[0]->size, &size, sizeof size);
}

/* Makes pipelines in one call, from memory that cannot be written. With an argument, the plain requests are expected to
 * ask for statistics when they reach the driver. The others never are. */
SCENARIO(requests) {
    static const struct mock_wide_flags wide = {{MOCK_STRUCTURE_WIDE_FLAGS, NULL},
                                                VK_PIPELINE_CREATE_DISPATCH_BASE_BIT};
    static const struct mock_wide_flags for_binary = {{MOCK_STRUCTURE_WIDE_FLAGS, NULL}, UINT64_C(1) << 31};
    const VkFlags64 added = *argument ? STATISTICS : 0;
    const struct {
        const void *next;
        VkPipelineCreateFlags flags;
        VkFlags64 expected;
    } requests[] = {
        {NULL, 0, added},
        {&wide, 0, wide.flags | added},
        {&for_binary, 0, for_binary.flags},
        {NULL, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT,
         VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT},
    };
    struct gpu *gpu = gpu_open(NULL);
    GPU_PROC(gpu, vkSetStatisticsMOCK)(gpu->device, "VGPRs=8", NULL);
    VkComputePipelineCreateInfo infos[COUNT_OF(requests)];
    VkPipeline pipelines[COUNT_OF(requests)];
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        infos[i] = (VkComputePipelineCreateInfo){
            VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, requests[i].next, requests[i].flags,
            .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                      .module = gpu_module(gpu, gpu_work_code, gpu_work_code_bytes), .pName = "main"},
            .layout = gpu_pipeline_layout(gpu, 0, NULL, sizeof(struct gpu_work_push))};
    GPU_CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, COUNT_OF(infos), infos, NULL, pipelines));
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[i]);
        if (GPU_PROC(gpu, vkGetPipelineFlagsMOCK)(gpu->device, pipelines[i]) != requests[i].expected ||
            infos[i].flags != requests[i].flags)
            gpu_fail("request %zu has the wrong flags", i);
    }
    if (vkGetDeviceProcAddr(gpu->device, "vkGetPipelineExecutableStatisticsKHR"))
        gpu_fail("the program sees an extension that it did not enable");
    gpu_close(gpu);
}

static void programs_own_pipelines_never_miss_a_cache(void **state) {
    (void)state;
    for (int inspects = 0; inspects < 2; inspects++) {
        struct harness_options options = {.scenario = "requests", .environment = inspects ? INSPECT : NULL};
        mock_run_clean(RADV, options);
        options.argument = "added";
        mock_run_clean(H100, options);
        mock_run_clean("compiler=6", options);
    }
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    struct CMUnitTest tests[COUNT_OF(readings) + 3] = {
        cmocka_unit_test(unknown_driver_is_asked_only_under_inspect_and_its_names_are_kept),
        cmocka_unit_test(kernel_that_is_not_chosen_leaves_no_code),
        cmocka_unit_test(figures_are_the_originals_and_the_twins_stand_beside_them),
        cmocka_unit_test(programs_own_pipelines_never_miss_a_cache)};
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        tests[i + 3] = (struct CMUnitTest){
            .name = readings[i].name, .test_func = names_are_read, .initial_state = (void *)&readings[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
