/* Rewritten kernels on a driver, under the validation layer: they compute what they did, and fill their slots. */
#include <glob.h>

#include "harness.h"
#include "modules.h"
#include "spirv/rewrite/clocks.h"

#include "uneven.comp.h"
#include "uneven_with_barrier.comp.h"

#define REQUIRE(condition) ((condition) ? (void)0 : gpu_fail("line %d: not true: %s", __LINE__, #condition))

enum {
    PUSH_BYTES = 256,
    LAST_OFFSET = PUSH_BYTES - sizeof(uint64_t),
    DATA_BYTES = 4096,
    NEAR_WRAP_NS = 1000000000,
    /* The slot has room before it for moved push constants, and after it for the widest spread. */
    SLOT_OFFSET = PUSH_BYTES,
    SLOT_MEMORY_BYTES = SLOT_OFFSET + (SPIRV_SLOT_END_STRIDE << SPIRV_SLOT_SPREAD_MASK),
};

struct slot_rig {
    struct gpu *gpu;
    struct gpu_buffer data, slot_memory;
    VkDeviceAddress slot;
};

/* A kernel as it was, if `clocks` is zeroed, or else rewritten. */
struct rig_kernel {
    struct gpu_kernel kernel;
    struct spirv_clocks_options options;
    struct spirv_clocks_result clocks;
};

struct rig_dispatch {
    uint32_t base[3], grid[3];
    uint32_t flags;
    uint32_t pushed[PUSH_BYTES / sizeof(uint32_t)];
};

static struct slot_rig rig_open(void) {
    VkPhysicalDeviceShaderClockFeaturesKHR clock = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
                                                    .shaderDeviceClock = VK_TRUE};
    VkPhysicalDeviceVulkan13Features newest = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &clock,
                                               .maintenance4 = VK_TRUE};
    VkPhysicalDeviceVulkan12Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              &newest,
                                              .bufferDeviceAddress = VK_TRUE,
                                              .shaderBufferInt64Atomics = VK_TRUE,
                                              .vulkanMemoryModel = VK_TRUE,
                                              .vulkanMemoryModelDeviceScope = VK_TRUE};
    VkPhysicalDeviceFeatures2 features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer, {.shaderInt64 = VK_TRUE}};
    struct slot_rig rig = {.gpu = gpu_open(&(struct gpu_options){
                               .api_version = VK_API_VERSION_1_3,
                               .extensions = GPU_NAMES("VK_KHR_shader_clock", "VK_EXT_shader_subgroup_ballot"),
                               .device_next = &features,
                               .own_features = true})};
    rig.data = gpu_buffer(rig.gpu, DATA_BYTES, GPU_MEMORY_HOST);
    rig.slot_memory =
        gpu_buffer_for(rig.gpu, SLOT_MEMORY_BYTES, GPU_MEMORY_HOST, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    VkBufferDeviceAddressInfo address = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = rig.slot_memory.handle};
    rig.slot = vkGetBufferDeviceAddress(rig.gpu->device, &address) + SLOT_OFFSET;
    return rig;
}

static char *slot_at(const struct slot_rig *rig, ptrdiff_t offset_bytes) {
    return (char *)rig->slot_memory.words + SLOT_OFFSET + offset_bytes;
}

static uint64_t read_clock(const void *bytes) {
    uint64_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* lavapipe's clock wraps round after 32 bits, which is 4.3 s. */
static bool is_in_order(uint64_t earlier, uint64_t later) {
    return (int32_t)(later - earlier) >= 0;
}

static uint64_t end_of(const struct slot_rig *rig, uint32_t place) {
    return read_clock(slot_at(rig, SPIRV_SLOT_END + place * SPIRV_SLOT_END_STRIDE));
}

/* With no entry point in `options`, the kernel is left as it is. */
static struct rig_kernel kernel_create(struct slot_rig *rig, const uint32_t *words, size_t word_count,
                                       struct spirv_clocks_options options) {
    struct rig_kernel made = {.options = options};
    made.options.push_limit_bytes = PUSH_BYTES;
    made.options.has_subgroup_ballot = true;
    if (options.entry_point) {
        REQUIRE(spirv_clocks_add(words, word_count, &made.options, &made.clocks) == SPIRV_ACCEPTED);
        words = made.clocks.words;
        word_count = made.clocks.word_count;
    }
    made.kernel = gpu_kernel(rig->gpu, &(struct gpu_kernel_options){.code = words,
                                                                    .code_bytes = word_count * sizeof *words,
                                                                    .buffer_count = 1,
                                                                    .push_bytes = PUSH_BYTES,
                                                                    .constant_count = 1,
                                                                    .constants = (uint32_t[]){24},
                                                                    .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT});
    free(made.clocks.words);
    made.clocks.words = NULL;
    return made;
}

/* Does what the layer does for a dispatch. */
static void run(struct slot_rig *rig, const struct rig_kernel *made, struct rig_dispatch dispatch) {
    memset(rig->data.words, 0, DATA_BYTES);
    if (made->options.entry_point) {
        uint64_t slot = rig->slot | dispatch.flags;
        memcpy(slot_at(rig, -(ptrdiff_t)made->clocks.moved_push_bytes), dispatch.pushed, made->clocks.moved_push_bytes);
        memcpy(slot_at(rig, SPIRV_SLOT_BASE), dispatch.base, sizeof dispatch.base);
        memcpy((char *)dispatch.pushed + made->options.push_offset_bytes, &slot, sizeof slot);
    }
    VkCommandBuffer commands = gpu_commands(rig->gpu, 0);
    gpu_bind(commands, &made->kernel, gpu_set(rig->gpu, &made->kernel, &rig->data), dispatch.pushed);
    vkCmdDispatchBase(commands, dispatch.base[0], dispatch.base[1], dispatch.base[2], dispatch.grid[0],
                      dispatch.grid[1], dispatch.grid[2]);
    gpu_barrier_all(commands);
    gpu_run(rig->gpu, commands);
}

static void compare_results(struct slot_rig *rig, const struct loaded_module *module) {
    struct rig_dispatch dispatch = {.grid = {5, 1, 1}};
    for (uint32_t i = 0; i < COUNT_OF(dispatch.pushed); i++)
        dispatch.pushed[i] = 0x40000000 + i * i * 7919; /* ordinary numbers as floats too */
    struct rig_kernel original =
        kernel_create(rig, module->words, module->word_count, (struct spirv_clocks_options){0});
    run(rig, &original, dispatch);
    char expected[DATA_BYTES];
    memcpy(expected, rig->data.words, DATA_BYTES);
    REQUIRE(rig->data.words[1] != 0);

    /* At offset 0 our push constant is in the way of every kernel that has any. */
    for (uint32_t offset = 0; offset <= LAST_OFFSET; offset += LAST_OFFSET) {
        uint64_t last_start = read_clock(slot_at(rig, SPIRV_SLOT_START));
        /* A stale end must not stand in the way of a clock that wraps. */
        memset(slot_at(rig, SPIRV_SLOT_END), 0xff, sizeof(uint64_t));
        struct rig_kernel twin =
            kernel_create(rig, module->words, module->word_count,
                          (struct spirv_clocks_options){"main", .push_offset_bytes = offset, .clock_wraps = true});
        run(rig, &twin, dispatch);
        if (memcmp(expected, rig->data.words, DATA_BYTES) != 0)
            gpu_fail("%s gives other results with its slot at push offset %u", module->path, offset);
        uint64_t start = read_clock(slot_at(rig, SPIRV_SLOT_START));
        REQUIRE(start != last_start && end_of(rig, 0) != UINT64_MAX && is_in_order(start, end_of(rig, 0)));
    }
}

SCENARIO(same_results) {
    struct slot_rig rig = rig_open();
    glob_t found;
    REQUIRE(glob(KERNELS_FOLDER "/*.spv", 0, NULL, &found) == 0);
    module_list modules = modules_load(found.gl_pathv);
    ARRAY_EACH (module, &modules)
        compare_results(&rig, module);
    modules_free(&modules);
    globfree(&found);
    gpu_close(rig.gpu);
}

/* The slot must hold what the dispatch asked for and no more, and its end must come after the slow invocation's.
 * False if the clock may have wrapped during the dispatch, so that the largest end need not be the last. */
static bool check_uneven(struct slot_rig *rig, const struct rig_kernel *twin, struct rig_dispatch dispatch) {
    memset(rig->slot_memory.words, 0, SLOT_MEMORY_BYTES);
    run(rig, twin, dispatch);
    const uint32_t *grid = dispatch.flags & SPIRV_SLOT_FLAG_GRID ? dispatch.grid : (uint32_t[3]){0};
    REQUIRE(memcmp(slot_at(rig, SPIRV_SLOT_GRID), grid, sizeof dispatch.grid) == 0);
    uint64_t start = read_clock(slot_at(rig, SPIRV_SLOT_START)), end = 0, left_at = read_clock(rig->data.words);
    for (uint32_t place = 0; place < 1U << SPIRV_SLOT_SPREAD_MASK; place++) {
        REQUIRE((end_of(rig, place) > 0) == (place < 1U << (dispatch.flags & SPIRV_SLOT_SPREAD_MASK)));
        end = end_of(rig, place) > end ? end_of(rig, place) : end;
    }
    REQUIRE(start > 0 && left_at > 0);
    if (!twin->options.clock_wraps && end > UINT32_MAX - NEAR_WRAP_NS && end <= UINT32_MAX)
        return false;
    REQUIRE(is_in_order(start, end) && is_in_order(left_at, end));
    return true;
}

SCENARIO(true_ends) {
    const struct loaded_module modules[] = {
        {.words = (uint32_t *)uneven_comp, .word_count = COUNT_OF(uneven_comp)},
        {.words = (uint32_t *)uneven_with_barrier_comp, .word_count = COUNT_OF(uneven_with_barrier_comp)}};
    struct slot_rig rig = rig_open();
    for (uint32_t way = 0; way < 8; way++) {
        const bool has_barrier = way & 1, has_base = way & 2, wraps = way & 4;
        struct rig_kernel twin = kernel_create(
            &rig, modules[has_barrier].words, modules[has_barrier].word_count,
            (struct spirv_clocks_options){"main", LAST_OFFSET, .has_base = has_base, .clock_wraps = wraps});
        REQUIRE(twin.clocks.ends_by_subgroup == has_barrier);
        for (uint32_t turn = 0; turn < 16; turn++) {
            struct rig_dispatch dispatch = {.grid = {130, 2, 3}, .flags = wraps ? turn & SPIRV_SLOT_FLAG_GRID : turn};
            for (uint32_t axis = 0; axis < 3; axis++) {
                dispatch.base[axis] = has_base && axis != turn % 4 ? 5 + axis : 0;
                dispatch.pushed[axis] = dispatch.base[axis] + (dispatch.grid[axis] - 1) * turn / 15;
            }
            dispatch.pushed[3] = turn * 21 % 64; /* the slow invocation */
            while (!check_uneven(&rig, &twin, dispatch))
                gpu_sleep_ms(100);
        }
    }
    gpu_close(rig.gpu);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        {"results_are_the_same", harness_test_without_layer, .initial_state = (char[]){"same_results"}},
        {"the_end_follows_the_slowest_invocation", harness_test_without_layer, .initial_state = (char[]){"true_ends"}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
