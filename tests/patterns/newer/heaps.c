/* Kernels that use descriptor heaps: through mappings, and directly. */
#include "pattern.h"

#include <stdio.h>

#include "bare.comp.h"
#include "heaped.comp.h"
#include "mapped.comp.h"

enum {
    HEAP_BUFFERS = 3,
    INDEX_OFFSET = 16, /* in the push data */
    LAST_OFFSET = 248, /* where a twin would rather have its slot's address */
    VALUES_OFFSET = 240,
};

struct heap_rig {
    struct rig rig;
    VkBindHeapInfoEXT heap;
    uint32_t stride_bytes;
    struct gpu_work works[HEAP_BUFFERS]; /* only their buffers, which the heap describes in this order */
};

static struct heap_rig heap_rig_open(void) {
    VkPhysicalDeviceShaderUntypedPointersFeaturesKHR untyped = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR, NULL, VK_TRUE};
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, &untyped, .bufferDeviceAddress = VK_TRUE};
    VkPhysicalDeviceShaderObjectFeaturesEXT objects = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                       &addresses, VK_TRUE};
    VkPhysicalDeviceNestedCommandBufferFeaturesEXT nesting = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NESTED_COMMAND_BUFFER_FEATURES_EXT, &objects, .nestedCommandBuffer = VK_TRUE};
    VkPhysicalDeviceDescriptorHeapFeaturesEXT heaps = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT,
                                                       &nesting, .descriptorHeap = VK_TRUE};
    struct heap_rig made = {
        .rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_4,
                                              .extensions = GPU_NAMES(VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME,
                                                                      VK_EXT_SHADER_OBJECT_EXTENSION_NAME,
                                                                      VK_KHR_SHADER_UNTYPED_POINTERS_EXTENSION_NAME,
                                                                      VK_EXT_NESTED_COMMAND_BUFFER_EXTENSION_NAME),
                                              .device_next = &heaps})};
    struct gpu *gpu = made.rig.gpu;
    VkPhysicalDeviceDescriptorHeapPropertiesEXT sizes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT};
    vkGetPhysicalDeviceProperties2(
        gpu->physical,
        &(VkPhysicalDeviceProperties2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &sizes});
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    const VkDeviceSize own_bytes = 4096, bytes = own_bytes + sizes.minResourceHeapReservedRange;
    const struct gpu_buffer heap = gpu_buffer_for(gpu, bytes + sizes.resourceHeapAlignment, GPU_MEMORY_HOST,
                                                  usage | VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT);
    const VkDeviceSize skipped = -rig_address(gpu, &heap) % sizes.resourceHeapAlignment;
    made.heap = (VkBindHeapInfoEXT){VK_STRUCTURE_TYPE_BIND_HEAP_INFO_EXT,
                                    NULL,
                                    {rig_address(gpu, &heap) + skipped, bytes},
                                    own_bytes,
                                    bytes - own_bytes};
    made.stride_bytes = (uint32_t)sizes.bufferDescriptorSize;
    for (size_t i = 0; i < HEAP_BUFFERS; i++) {
        made.works[i].buffer = gpu_buffer_for(gpu, RIG_BYTES, GPU_MEMORY_HOST, usage);
        const VkDeviceAddressRangeEXT range = {rig_address(gpu, &made.works[i].buffer), RIG_BYTES};
        const VkResourceDescriptorInfoEXT info = {VK_STRUCTURE_TYPE_RESOURCE_DESCRIPTOR_INFO_EXT, NULL, STORAGE,
                                                  .data.pAddressRange = &range};
        const VkHostAddressRangeEXT place = {(char *)heap.words + skipped + i * made.stride_bytes, made.stride_bytes};
        GPU_CHECK(GPU_PROC(gpu, vkWriteResourceDescriptorsEXT)(gpu->device, 1, &info, &place));
    }
    return made;
}

static VkDescriptorSetAndBindingMappingEXT mapping(uint32_t binding, VkDescriptorMappingSourceEXT source,
                                                   VkDescriptorMappingSourceDataEXT data) {
    return (VkDescriptorSetAndBindingMappingEXT){.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
                                                 .firstBinding = binding,
                                                 .bindingCount = 1,
                                                 .resourceMask = VK_SPIRV_RESOURCE_TYPE_ALL_EXT,
                                                 .source = source,
                                                 .sourceData = data};
}

static VkDescriptorSetAndBindingMappingEXT by_index(const struct heap_rig *rig) {
    return mapping(0, VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT,
                   (VkDescriptorMappingSourceDataEXT){
                       .pushIndex = {.pushOffset = INDEX_OFFSET, .heapIndexStride = rig->stride_bytes}});
}

#define MAPPINGS(...)                                                                                                  \
    (&(VkShaderDescriptorSetAndBindingMappingInfoEXT){                                                                 \
        VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, NULL,                                    \
        COUNT_OF(((VkDescriptorSetAndBindingMappingEXT[]){__VA_ARGS__})),                                              \
        (VkDescriptorSetAndBindingMappingEXT[]){__VA_ARGS__}})

/* The mappings are wiped afterwards, since counter twins and stand-ins are made later. */
static VkPipeline heap_pipeline(struct gpu *gpu, const char *name, const uint32_t *code, size_t code_bytes,
                                VkShaderDescriptorSetAndBindingMappingInfoEXT *mappings) {
    const VkPipelineCreateFlags2CreateInfo flags = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
                                                    VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT};
    const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .pNext = &flags,
                                              .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, mappings,
                                                        0, VK_SHADER_STAGE_COMPUTE_BIT,
                                                        gpu_module(gpu, code, code_bytes), "main", NULL}};
    VkPipeline pipeline;
    GPU_CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    if (mappings)
        memset((void *)mappings->pMappings, 0, mappings->mappingCount * sizeof *mappings->pMappings);
    gpu_name(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name);
    return pipeline;
}

/* Mappings may name bindings that the kernel lacks. */
static VkPipeline indexed_pipeline(const struct heap_rig *rig) {
    VkSamplerCreateInfo sampler = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    VkDescriptorSetAndBindingMappingEXT unused =
        mapping(1, VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT,
                (VkDescriptorMappingSourceDataEXT){.constantOffset.pEmbeddedSampler = &sampler});
    unused.resourceMask = VK_SPIRV_RESOURCE_TYPE_SAMPLER_BIT_EXT;
    VkPipeline pipeline =
        heap_pipeline(rig->rig.gpu, "indexed", gpu_work_code, gpu_work_code_bytes, MAPPINGS(by_index(rig), unused));
    explicit_bzero(&sampler, sizeof sampler);
    return pipeline;
}

static void push(const struct gpu *gpu, VkCommandBuffer commands, uint32_t offset, const void *values, size_t bytes) {
    const VkPushDataInfoEXT info = {VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT, NULL, offset, {values, bytes}};
    GPU_PROC(gpu, vkCmdPushDataEXT)(commands, &info);
}

static void push_work(const struct gpu *gpu, VkCommandBuffer commands, uint32_t index, uint32_t rounds) {
    push(gpu, commands, 0, &(struct gpu_work_push){0, rounds}, sizeof(struct gpu_work_push));
    push(gpu, commands, INDEX_OFFSET, &index, sizeof index);
}

static void step(VkCommandBuffer commands, VkPipeline pipeline) {
    vkCmdBindPipeline(commands, COMPUTE, pipeline);
    rig_step_bound(commands);
}

/* Runs it inspected, and checks each counted call, whose words lie side by side. */
static void expect_counted(const struct pattern *test, size_t calls, uint32_t loads) {
    const struct harness_options options = {
        .environment = GPU_NAMES("VK_VKLAP_PROFILER_INSPECT=true", "VK_VKLAP_PROFILER_ROOFS=off")};
    const struct captured *captured = &harness_run_clean(pattern_options(test, options))->captured;
    assert_int_equal(captured->uncounted.count, 0);
    assert_true(captured->counts.count >= calls);
    ARRAY_EACH (each, &captured->counts) {
        uint64_t bytes[CAPTURE_SITE_KIND_COUNT] = {0};
        for (const struct capture_site *site = (*each)->sites; site < (*each)->sites + (*each)->site_count; site++) {
            if (!site->resource || (*each)->resources[site->resource - 1].space != CAPTURE_SPACE_BUFFER)
                continue;
            bytes[site->kind] += site->bytes;
            assert_int_equal(site->steps, RIG_BYTES / CAPTURE_SECTOR_BYTES);
        }
        assert_int_equal(bytes[CAPTURE_SITE_LOAD], loads * RIG_BYTES);
        assert_int_equal(bytes[CAPTURE_SITE_STORE], RIG_BYTES);
        if (loads > 1)
            assert_in_range((*each)->resources->footprint_bytes, 3 * RIG_BYTES / 2, 5 * RIG_BYTES / 2);
    }
}

/* The last bytes of the push data are pushed once, and must outlast the twin of a kernel that does not read them. */
SCENARIO(through_mappings) {
    struct heap_rig rig = heap_rig_open();
    struct gpu *gpu = rig.rig.gpu;
    const VkDescriptorMappingSourceDataEXT last = {.pushAddressOffset = LAST_OFFSET};
    VkPipeline indexed = indexed_pipeline(&rig);
    VkPipeline addressed = heap_pipeline(gpu, "addressed", gpu_work_code, gpu_work_code_bytes,
                                         MAPPINGS(mapping(0, VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT, last)));
    VkPipeline valued =
        heap_pipeline(gpu, "valued", mapped_comp, sizeof mapped_comp,
                      MAPPINGS(mapping(0, VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT, last),
                               mapping(1, VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_DATA_EXT,
                                       (VkDescriptorMappingSourceDataEXT){.pushDataOffset = VALUES_OFFSET})));
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    rig_step(commands, &rig.rig.a);
    GPU_PROC(gpu, vkCmdBindResourceHeapEXT)(commands, &rig.heap);
    push(gpu, commands, LAST_OFFSET, &(VkDeviceAddress){rig_address(gpu, &rig.works[2].buffer)}, 8);
    push(gpu, commands, VALUES_OFFSET, &(struct gpu_work_push){0, 5}, sizeof(struct gpu_work_push));
    push_work(gpu, commands, 1, 2);
    step(commands, indexed);
    step(commands, addressed);
    step(commands, valued);
    push_work(gpu, commands, 0, 3);
    step(commands, indexed);
    rig_step(commands, &rig.rig.b);
    rig_run(gpu, commands);
    gpu_work_check(&rig.works[0], 3);
    gpu_work_check(&rig.works[1], 2);
    gpu_work_check(&rig.works[2], 2 + 5);
    rig_close(&rig.rig, 1, 1);
}

TEST(through_mappings) {
    const uint64_t unknown = CAPTURE_UNKNOWN_BYTES;
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a indexed addressed valued indexed b");
    EXPECT_EACH(captured, record.memory_bytes, RIG_BYTES, unknown, unknown, unknown, unknown, RIG_BYTES);
    const uint32_t rounds[] = {1, 2, 2, 5, 3, 1};
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        assert_int_equal(work_push(&captured->works.items[i]).rounds, rounds[i]);
    expect_counted(test, 5, 1);
}

SCENARIO(directly) {
    struct heap_rig rig = heap_rig_open();
    struct gpu *gpu = rig.rig.gpu;
    VkPipeline direct = heap_pipeline(gpu, "direct", heaped_comp, sizeof heaped_comp, NULL);
    VkCommandBuffer commands = gpu_commands(gpu, ONE_TIME);
    GPU_PROC(gpu, vkCmdBindResourceHeapEXT)(commands, &rig.heap);
    push(gpu, commands, VALUES_OFFSET, (uint32_t[]){0, 1, 7}, 12);
    step(commands, direct);
    step(commands, direct);
    push(gpu, commands, VALUES_OFFSET, (uint32_t[]){1, 2}, 8);
    step(commands, direct);
    rig_run(gpu, commands);
    for (size_t i = 0; i < GPU_WORK_LANES; i++)
        REQUIRE(rig.works[1].buffer.words[i] == 14 && rig.works[2].buffer.words[i] == 21);
    rig_close(&rig.rig, 0, 0);
}

TEST(directly) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "direct*3");
    EXPECT_EACH(captured, record.memory_bytes, CAPTURE_UNKNOWN_BYTES, CAPTURE_UNKNOWN_BYTES, CAPTURE_UNKNOWN_BYTES);
    EXPECT_EACH(captured, record.push_bytes, 12, 12, 12);
    assert_memory_equal(captured->works.items[2].record.push, ((uint32_t[]){1, 2, 7}), 12);
    expect_counted(test, 1, 2);
}

SCENARIO(in_a_shader_object) {
    struct heap_rig rig = heap_rig_open();
    struct gpu *gpu = rig.rig.gpu;
    const VkShaderCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                        .pNext = MAPPINGS(by_index(&rig)),
                                        .flags = VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT,
                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                        .codeSize = gpu_work_code_bytes,
                                        .pCode = gpu_work_code,
                                        .pName = "main"};
    VkShaderEXT shader;
    GPU_CHECK(GPU_PROC(gpu, vkCreateShadersEXT)(gpu->device, 1, &info, NULL, &shader));
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    GPU_PROC(gpu, vkCmdBindResourceHeapEXT)(commands, &rig.heap);
    GPU_PROC(gpu, vkCmdBindShadersEXT)(commands, 1, &info.stage, &shader);
    push_work(gpu, commands, 1, 4);
    rig_step_bound(commands);
    rig_step_bound(commands);
    rig_run(gpu, commands);
    GPU_PROC(gpu, vkDestroyShaderEXT)(gpu->device, shader, NULL);
    gpu_work_check(&rig.works[1], 8);
    rig_close(&rig.rig, 0, 0);
}

TEST(in_a_shader_object) {
    const struct captured *captured = pattern_run(test);
    EXPECT_EACH(captured, record.memory_bytes, CAPTURE_UNKNOWN_BYTES, CAPTURE_UNKNOWN_BYTES);
    assert_int_equal(work_push(captured->works.items).rounds, 4);
    expect_counted(test, 1, 1);
}

static VkCommandBuffer begin_heir(const struct heap_rig *rig) {
    const struct gpu *gpu = rig->rig.gpu;
    VkCommandBuffer commands = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    const VkCommandBufferInheritanceDescriptorHeapInfoEXT heaps = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_DESCRIPTOR_HEAP_INFO_EXT, NULL, NULL, &rig->heap};
    const VkCommandBufferInheritanceInfo inherited = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                      .pNext = &heaps};
    GPU_CHECK(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, 0, &inherited}));
    return commands;
}

/* The first secondary uses a set, so executed by itself it would unbind the heap that the second inherits.
 * Lavapipe crashes on that in one call, which a nest cannot split, so there the first is empty. */
SCENARIO(in_secondaries) {
    struct heap_rig rig = heap_rig_open();
    struct gpu *gpu = rig.rig.gpu;
    VkCommandBuffer secondaries[] = {rig_secondary(gpu, &rig.rig.a, 0), begin_heir(&rig)};
    if (*argument) {
        gpu_begin(secondaries[0], 0);
        gpu_end(secondaries[0]);
    }
    push_work(gpu, secondaries[1], 1, 2);
    step(secondaries[1], indexed_pipeline(&rig));
    rig_end(secondaries[1]);
    VkCommandBuffer commands = gpu_commands(gpu, 0), nest = *argument ? begin_heir(&rig) : commands;
    GPU_PROC(gpu, vkCmdBindResourceHeapEXT)(commands, &rig.heap);
    vkCmdExecuteCommands(nest, 2, secondaries);
    if (nest != commands) {
        rig_end(nest);
        vkCmdExecuteCommands(commands, 1, &nest);
    }
    rig_run(gpu, commands);
    gpu_work_check(&rig.works[1], 2);
    rig_close(&rig.rig, !*argument, 0);
}

TEST(in_secondaries) {
    expect_laps(pattern_run(test), "a indexed");
    expect_laps(&pattern_run_with(test, (struct harness_options){.argument = "nested"})->captured, "indexed");
}

/* A kernel that needs no sets leaves the heap bound, so its twin must not be given push constants. */
SCENARIO(around_a_kernel_with_a_layout) {
    struct heap_rig rig = heap_rig_open();
    struct gpu *gpu = rig.rig.gpu;
    const struct gpu_kernel bare = gpu_kernel(gpu, &(struct gpu_kernel_options){"bare", GPU_CODE(bare_comp)});
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    GPU_PROC(gpu, vkCmdBindResourceHeapEXT)(commands, &rig.heap);
    push_work(gpu, commands, 1, 2);
    step(commands, bare.pipeline);
    step(commands, indexed_pipeline(&rig));
    rig_run(gpu, commands);
    gpu_work_check(&rig.works[1], 2);
    rig_close(&rig.rig, 0, 0);
}

TEST(around_a_kernel_with_a_layout, .twinless = "bare") {
    expect_laps(pattern_run(test), "bare indexed");
}

SCENARIO(replaced) {
    struct heap_rig rig = heap_rig_open();
    struct gpu *gpu = rig.rig.gpu;
    VkCommandBuffer commands = gpu_commands(gpu, ONE_TIME);
    VkPipeline indexed = indexed_pipeline(&rig);
    GPU_PROC(gpu, vkCmdBindResourceHeapEXT)(commands, &rig.heap);
    push_work(gpu, commands, 1, 4);
    for (int i = 0; i < 3; i++)
        step(commands, indexed);
    rig_run(gpu, commands);
    REQUIRE(rig.works[1].buffer.words[0] == 3 * 4);
    rig_close(&rig.rig, 0, 0);
}

TEST(replaced) {
    char variable[PATH_MAX + 64], path[PATH_MAX];
    harness_build_path("tests/patterns/adding.spv", path);
    snprintf(variable, sizeof variable, "VK_VKLAP_PROFILER_REPLACE=indexed=%s", path);
    const struct harness_options options = {.environment = GPU_NAMES(variable, "VK_VKLAP_PROFILER_ROOFS=off")};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_laps(captured, "indexed*2");
    assert_int_equal(captured->counts.count, 1);
}
