/* On a driver that gives equal objects one handle, destroying one of them costs the others nothing. */
#include "on_mock.h"

#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER

enum {
    BUFFER_BYTES = 4096,
    RANGE_BYTES = 128,
    IMAGE_SIDE = 8,
    IMAGE_BYTES = IMAGE_SIDE * IMAGE_SIDE * 4,
};

/* Makes an object three times and destroys it twice, which leaves one that `gpu` owns. */
#define SURVIVOR(gpu, TYPE, make)                                                                                      \
    __extension__({                                                                                                    \
        const __auto_type first = (make);                                                                              \
        for (int copy = 0; copy < 2; copy++)                                                                           \
            if ((make) != first)                                                                                       \
                gpu_fail("the driver gave equal objects different handles");                                           \
        for (int copy = 0; copy < 2; copy++)                                                                           \
            gpu_destroy(gpu, VK_OBJECT_TYPE_##TYPE, (uint64_t)first);                                                  \
        first;                                                                                                         \
    })

#define CREATE(gpu, TYPE, Type, ...)                                                                                   \
    __extension__({                                                                                                    \
        Vk##Type made;                                                                                                 \
        const Vk##Type##CreateInfo info = {.sType = VK_STRUCTURE_TYPE_##TYPE##_CREATE_INFO, __VA_ARGS__};              \
        GPU_CHECK(vkCreate##Type((gpu)->device, &info, NULL, &made));                                                  \
        gpu_own(gpu, VK_OBJECT_TYPE_##TYPE, (uint64_t)made);                                                           \
        made;                                                                                                          \
    })

static VkPipeline pipeline_create(struct gpu *gpu, VkShaderModule module, VkPipelineLayout layout) {
    const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, NULL, 0,
                                                        VK_SHADER_STAGE_COMPUTE_BIT, module, "main", NULL},
                                              .layout = layout};
    VkPipeline pipeline;
    GPU_CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    return pipeline;
}

/* The work shader, with this type of descriptor at its binding. The mock does not mind which. */
static struct gpu_work work_create(struct gpu *gpu, VkDescriptorType type) {
    struct gpu_kernel kernel = {.push_bytes = sizeof(struct gpu_work_push)};
    VkShaderModule module = SURVIVOR(gpu, SHADER_MODULE, gpu_module(gpu, gpu_work_code, gpu_work_code_bytes));
    kernel.set_layout = SURVIVOR(gpu, DESCRIPTOR_SET_LAYOUT, gpu_set_layout(gpu, 0, 1, &type));
    kernel.layout = SURVIVOR(gpu, PIPELINE_LAYOUT, gpu_pipeline_layout(gpu, 1, &kernel.set_layout, kernel.push_bytes));
    kernel.pipeline = SURVIVOR(gpu, PIPELINE, pipeline_create(gpu, module, kernel.layout));
    gpu_name(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)kernel.pipeline, "stir");
    return (struct gpu_work){.kernel = kernel, .set = gpu_set_empty(gpu, kernel.set_layout, 0)};
}

/* `description` is a descriptor of that type. */
static void run_with(struct gpu *gpu, VkDescriptorType type, const void *description) {
    const struct gpu_work work = work_create(gpu, type);
    const VkDescriptorUpdateTemplateEntry entry = {.descriptorCount = 1, .descriptorType = type};
    VkDescriptorUpdateTemplate update =
        SURVIVOR(gpu, DESCRIPTOR_UPDATE_TEMPLATE,
                 CREATE(gpu, DESCRIPTOR_UPDATE_TEMPLATE, DescriptorUpdateTemplate, .descriptorUpdateEntryCount = 1,
                        .pDescriptorUpdateEntries = &entry, .descriptorSetLayout = work.kernel.set_layout));
    vkUpdateDescriptorSetWithTemplate(gpu->device, work.set, update, description);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &work, 1, 1);
    gpu_run(gpu, commands);
}

SCENARIO(survivors) {
    struct gpu *gpu = gpu_open(NULL);
    VkBuffer buffer = gpu_buffer(gpu, BUFFER_BYTES, GPU_MEMORY_DEVICE).handle;
    run_with(gpu, STORAGE, &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE});

    VkBufferView texels = SURVIVOR(
        gpu, BUFFER_VIEW,
        CREATE(gpu, BUFFER_VIEW, BufferView, .buffer = buffer, .format = VK_FORMAT_R32_UINT, .range = RANGE_BYTES));
    run_with(gpu, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, &texels);

    VkImage image = CREATE(gpu, IMAGE, Image, .format = VK_FORMAT_R32_UINT, .extent = {IMAGE_SIDE, IMAGE_SIDE, 1},
                           .mipLevels = 1, .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT);
    VkImageView view = SURVIVOR(gpu, IMAGE_VIEW,
                                CREATE(gpu, IMAGE_VIEW, ImageView, .image = image, .format = VK_FORMAT_R32_UINT,
                                       .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}));
    run_with(gpu, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, &(VkDescriptorImageInfo){.imageView = view});
    gpu_close(gpu);
}

static void each_kind_of_object_outlives_its_equals(void **state) {
    (void)state;
    const struct captured *captured =
        &mock_run_clean("shared_handles=1", (struct harness_options){.scenario = "survivors"})->captured;
    const uint64_t expected_bytes[] = {BUFFER_BYTES, RANGE_BYTES, IMAGE_BYTES};
    assert_int_equal(captured_count(captured, "stir"), COUNT_OF(expected_bytes));
    for (size_t i = 0; i < COUNT_OF(expected_bytes); i++) {
        const struct captured_work *work = captured_find(captured, "stir", i);
        assert_int_equal(work->record.memory_bytes, expected_bytes[i]);
        assert_int_equal(work->record.push_bytes, sizeof(struct gpu_work_push));
        assert_int_equal(work->kernel->workgroup[1], 1);
    }
}

static void set_dispatch(struct gpu *gpu, struct gpu_work work, VkDescriptorSet set) {
    work.set = set;
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &work, 1, 1);
    gpu_run(gpu, commands);
}

/* Two pools each hold empty sets, which are all one handle, between sets of their own. An empty set that the layer
 * knows reaches 0 bytes, and one that it has forgotten an unknown number. */
SCENARIO(empty_sets) {
    struct gpu *gpu = gpu_open(NULL);
    const struct gpu_work work = work_create(gpu, STORAGE);
    VkBuffer buffer = gpu_buffer(gpu, BUFFER_BYTES, GPU_MEMORY_DEVICE).handle;
    VkDescriptorSetLayout empty = gpu_set_layout(gpu, 0, 0, NULL), full = work.kernel.set_layout;
    const VkDescriptorSetLayout layouts[] = {empty, full, empty, full, empty};
    VkDescriptorPool pools[2];
    VkDescriptorSet sets[COUNT_OF(pools)][COUNT_OF(layouts)];
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        pools[i] = CREATE(gpu, DESCRIPTOR_POOL, DescriptorPool, .maxSets = COUNT_OF(layouts),
                          .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT);
        const VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pools[i],
                                                        COUNT_OF(layouts), layouts};
        GPU_CHECK(vkAllocateDescriptorSets(gpu->device, &allocation, sets[i]));
    }
    gpu_set_write(gpu, sets[1][3], 0, STORAGE, (VkDescriptorBufferInfo){buffer, 0, RANGE_BYTES});
    GPU_CHECK(vkFreeDescriptorSets(gpu->device, pools[1], 3, sets[1]));
    GPU_CHECK(vkResetDescriptorPool(gpu->device, pools[0], 0));
    set_dispatch(gpu, work, sets[1][4]);
    GPU_CHECK(vkFreeDescriptorSets(gpu->device, pools[1], 1, &sets[1][4]));
    set_dispatch(gpu, work, sets[1][3]);
    set_dispatch(gpu, work, sets[1][4]); /* not valid on a real driver: it shows that the last reference has gone */
    gpu_close(gpu);
}

static void sets_of_several_pools_share_a_handle(void **state) {
    (void)state;
    const struct captured *captured =
        &mock_run_clean("shared_handles=1", (struct harness_options){.scenario = "empty_sets"})->captured;
    const uint64_t expected_bytes[] = {0, RANGE_BYTES, CAPTURE_UNKNOWN_BYTES};
    assert_int_equal(captured->works.count, COUNT_OF(expected_bytes));
    for (size_t i = 0; i < COUNT_OF(expected_bytes); i++)
        assert_int_equal(captured->works.items[i].record.memory_bytes, expected_bytes[i]);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_object_outlives_its_equals),
        cmocka_unit_test(sets_of_several_pools_share_a_handle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
