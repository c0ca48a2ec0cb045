/* The layer switches on a feature in a structure of the program's, without writing to the program's memory, and without
 * knowing the structures in front of it. What it switches on never costs the program its device. */
#include <sys/mman.h>
#include <unistd.h>

#include "inside.h"
#include "on_mock.h"

/* A read-only copy, whose last byte is the last before a page that is not mapped. */
static void *copy_at_the_edge(const void *structure, size_t bytes) {
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        gpu_fail("out of memory");
    void *copy = memcpy(pages + page - bytes, structure, bytes);
    if (mprotect(pages, page, PROT_READ) != 0 || mprotect(pages + page, page, PROT_NONE) != 0)
        gpu_fail("cannot protect memory");
    return copy;
}

/* A copy that begins in one page and ends in the next. */
static void *copy_across_pages(const void *structure, size_t bytes) {
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        gpu_fail("out of memory");
    return memcpy(pages + page - 2 * sizeof(VkBaseInStructure), structure, bytes);
}

static void run_one_dispatch(struct gpu *gpu) {
    const struct gpu_work work = gpu_work(gpu, "stir", 1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &work, 1, 1);
    gpu_run(gpu, commands);
    gpu_close(gpu);
}

/* The mock aborts at a host reset without the feature, at a timeline without the program's own feature, and, once told
 * to, at the commands that the layer would use in place of host resets. */
SCENARIO(features_behind_an_unknown_structure) {
    const VkPhysicalDeviceVulkan12Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                       .timelineSemaphore = VK_TRUE};
    struct mock_probe probe = {.base = {MOCK_STRUCTURE_PROBE, copy_at_the_edge(&features, sizeof features)}};
    uint8_t echo[sizeof probe.payload] = {0};
    probe.echo = echo;
    for (size_t i = 0; i < sizeof probe.payload; i++)
        probe.payload[i] = (uint8_t)(i + 1);
    const void *chain = (strcmp(argument, "edge") == 0 ? copy_at_the_edge : copy_across_pages)(&probe, sizeof probe);
    struct gpu *gpu = gpu_open(&(struct gpu_options){.device_next = chain, .own_features = true});
    if (memcmp(echo, probe.payload, sizeof echo) != 0)
        gpu_fail("the unknown structure did not reach the driver intact");

    mock_script(gpu, "forbid_query_commands=1");
    gpu_timeline(gpu);
    run_one_dispatch(gpu);
}

static void host_reset_is_enabled(void **state) {
    const struct harness_options options = {.scenario = "features_behind_an_unknown_structure", .argument = *state};
    assert_int_equal(mock_run_clean("", options)->captured.timed, 1);
}

static void inside_features_are_enabled(void **state) {
    const struct harness_options options = {
        .scenario = "features_behind_an_unknown_structure", .argument = *state, .mode = CAPTURE_MODE_INSIDE};
    assert_true(work_ran_inside(captured_find(&mock_run_clean("", options)->captured, "stir", 0)));
}

SCENARIO(one_dispatch) {
    struct gpu *gpu = gpu_open(NULL);
    mock_script(gpu, argument);
    run_one_dispatch(gpu);
}

/* Host resets are given up only if they are refused too. */
static void stamps_time_a_device_that_refuses_features(void **state) {
    (void)state;
    static const char *const scripts[] = {"refuses=address", "refuses=host_reset", "refuses=address,host_reset"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const struct harness_options options = {
            .scenario = "one_dispatch", .argument = i ? "" : "forbid_query_commands=1", .mode = CAPTURE_MODE_INSIDE};
        const struct captured *captured = &mock_run_clean(scripts[i], options)->captured;
        assert_int_equal(captured->timed, 1);
        assert_int_equal(captured->submissions.items[0].queue->check.kernel_clock, CAPTURE_KERNEL_CLOCK_LACKS_FEATURE);
    }
}

int main(int argc, char **argv) {
    static char edge[] = "edge", across[] = "across";
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        {"behind a structure that ends where memory does", host_reset_is_enabled, NULL, NULL, edge},
        {"behind a structure that lies in two pages", host_reset_is_enabled, NULL, NULL, across},
        {"behind an unknown structure (inside)", inside_features_are_enabled, NULL, NULL, edge},
        cmocka_unit_test(stamps_time_a_device_that_refuses_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
