/* Above and below each layer that Debian ships, a program gets its results, and all of its work is timed. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "inside.h"
#include "settings/settings.h"

enum {
    EXIT_SKIPPED = 77,
    ROUNDS = 50,
    ROUND_DISPATCHES = 10,
    HELD_SUBMISSIONS = 3,
    HOLD_MS = 80, /* several of the collector's passes */
    FRAMES = 10,
};

struct neighbour {
    const char *name, *manifest;
    const char *switch_on; /* the change to the environment that enables an implicit layer; NULL for an explicit one */
    bool draws;            /* it does its work when the program presents */
    bool needs_intel;      /* it crashes on lavapipe, so it gets the mock with an extension of Intel's */
    bool refuses_inside;   /* on lavapipe it offers a feature that inside mode needs, and then refuses it */
};

static const struct neighbour neighbours[] = {
    {"VK_LAYER_KHRONOS_validation", .manifest = "VkLayer_khronos_validation.json"},
    {"VK_LAYER_LUNARG_gfxreconstruct", .manifest = "VkLayer_gfxreconstruct.json"},
    {"VK_LAYER_MESA_overlay", "VkLayer_MESA_overlay.json", .draws = true},
    {"VK_LAYER_INTEL_nullhw", "VkLayer_INTEL_nullhw.json", .needs_intel = true},
    {"VK_LAYER_MESA_device_select", "VkLayer_MESA_device_select.json", .switch_on = "NODEVICE_SELECT"},
    {"VK_LAYER_RENDERDOC_Capture", "renderdoc_capture.json", "ENABLE_VULKAN_RENDERDOC_CAPTURE=1", .draws = true,
     .refuses_inside = true},
    {"VK_LAYER_MANGOHUD_overlay", "MangoHud.json", "MANGOHUD=1", .draws = true},
    {"VK_LAYER_MANGOAPP_overlay", "libMangoApp.json", .switch_on = "MANGOAPP=1"},
    {"VK_LAYER_VKBASALT_post_processing", "vkBasalt.json", "ENABLE_VKBASALT=1", .draws = true},
};

struct pairing {
    const struct neighbour *neighbour;
    bool is_above; /* vklap is nearer the program */
    enum capture_mode mode;
    char name[128];
};

static char home[PATH_MAX];

static VkCommandBuffer round_record(const struct gpu *gpu, const struct gpu_work *work,
                                    VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = gpu_commands(gpu, usage);
    gpu_label_begin(gpu, commands, "round");
    for (int i = 0; i < ROUND_DISPATCHES; i++) {
        gpu_work_record(commands, work, 1, 1);
        gpu_barrier_all(commands);
    }
    gpu_label_end(gpu, commands);
    gpu_end(commands);
    return commands;
}

/* One call, whose submissions the host lets through one by one. The collector reads each while the next is pending. */
static void held_submissions_run(struct gpu *gpu, VkCommandBuffer commands) {
    VkSemaphore gate = gpu_timeline(gpu);
    uint64_t values[HELD_SUBMISSIONS];
    VkTimelineSemaphoreSubmitInfo waits[HELD_SUBMISSIONS];
    VkSubmitInfo infos[HELD_SUBMISSIONS];
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    for (size_t i = 0; i < HELD_SUBMISSIONS; i++) {
        values[i] = i + 1;
        waits[i] = (VkTimelineSemaphoreSubmitInfo){.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                   .waitSemaphoreValueCount = 1,
                                                   .pWaitSemaphoreValues = &values[i]};
        infos[i] = (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, &waits[i], 1, &gate, &stages, 1, &commands, 0, NULL};
    }
    GPU_CHECK(vkQueueSubmit(gpu->queues[0].handle, HELD_SUBMISSIONS, infos, VK_NULL_HANDLE));
    for (size_t i = 0; i < HELD_SUBMISSIONS; i++) {
        gpu_sleep_ms(i ? HOLD_MS : 0);
        gpu_timeline_signal(gpu, gate, values[i]);
    }
    gpu_idle(gpu);
}

/* The mock runs no shader. */
static void work_check(const struct gpu_work *work, uint64_t rounds) {
    if (!getenv("VKLAP_MOCK"))
        gpu_work_check(work, rounds);
}

/* The first rounds are so close together that the collector reads some while others are pending. */
SCENARIO(rounds) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = gpu_work(gpu, "stir", 1);
    for (int round = 0; round < ROUNDS - HELD_SUBMISSIONS; round++) {
        gpu_submit(gpu, &(struct gpu_batch){.commands = round_record(gpu, &work, 0)});
        gpu_sleep_ms(round < ROUNDS / 2 ? 0 : 2);
    }
    held_submissions_run(gpu, round_record(gpu, &work, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT));
    work_check(&work, ROUNDS * ROUND_DISPATCHES);
    gpu_close(gpu);
}

/* It is over before the collector has come once. */
SCENARIO(short_run) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = gpu_work(gpu, "stir", 1);
    for (int round = 0; round < ROUND_DISPATCHES; round++) {
        gpu_submit(gpu, &(struct gpu_batch){.commands = round_record(gpu, &work, 0)});
        gpu_idle(gpu);
    }
    work_check(&work, ROUND_DISPATCHES * ROUND_DISPATCHES);
    gpu_close(gpu);
}

/* The loader lists the layers of an instance, from the program's side down. */
static void expect_order(const struct harness_run *run, const char *upper, const char *lower) {
    const char *list = strstr(run->err, "vkCreateInstance layer callstack");
    const char *first = list ? strstr(list, upper) : NULL, *second = list ? strstr(list, lower) : NULL;
    if (!first || !second || first > second)
        fail_msg("%s does not stand above %s:\n%s", upper, lower, list ? list : run->err);
}

static const char *kind_folder(const struct neighbour *neighbour) {
    return neighbour->switch_on ? "implicit_layer.d" : "explicit_layer.d";
}

static void manifest_path(const struct neighbour *neighbour, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "/usr/share/vulkan/%s/%s", kind_folder(neighbour), neighbour->manifest);
}

/* Makes a data folder that holds this layer and no other. */
static void neighbour_install(const struct neighbour *neighbour, char data[PATH_MAX]) {
    char vulkan[PATH_MAX], folder[PATH_MAX], link[PATH_MAX], manifest[PATH_MAX];
    harness_new_folder(data);
    manifest_path(neighbour, manifest);
    assert_true(folder_join(data, "vulkan", vulkan) && folder_join(vulkan, kind_folder(neighbour), folder) &&
                folder_join(folder, neighbour->manifest, link));
    assert_true(mkdir(vulkan, 0700) == 0 && mkdir(folder, 0700) == 0 && symlink(manifest, link) == 0);
}

/* vklap is switched on as the same kind of layer as its neighbour, so that either can come first. Their folders give
 * the order, except for explicit layers under a new loader, where their names do. */
static const struct harness_run *run_paired(const struct pairing *pairing, struct harness_options options) {
    const struct neighbour *neighbour = pairing->neighbour;
    char ours[PATH_MAX], theirs[PATH_MAX], mock[PATH_MAX], data[2 * PATH_MAX + 16], layers[256];
    harness_build_path(HARNESS_DATA_FOLDER, ours);
    harness_build_path("tests/lib/mock_icd.json", mock);
    neighbour_install(neighbour, theirs);
    const char *folders[] = {theirs, ours}, *names[] = {neighbour->name, VKLAP_LAYER_NAME};
    const size_t upper = pairing->is_above, lower = !upper;
    snprintf(data, sizeof data, "XDG_DATA_DIRS=%s:%s", folders[upper], folders[lower]);
    snprintf(layers, sizeof layers, "VK_INSTANCE_LAYERS=%s:%s", names[upper], names[lower]);
    options.environment =
        GPU_NAMES(data, neighbour->switch_on ? neighbour->switch_on : layers,
                  neighbour->switch_on ? "VKLAP_ENABLE=1" : "VKLAP_ENABLE",
                  neighbour->needs_intel ? "VKLAP_MOCK=intel=1" : "VKLAP_MOCK", "VK_LOADER_DEBUG=layer", "DISPLAY",
                  "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS=disabled:");
    options.driver = neighbour->needs_intel ? mock : NULL;
    options.mode = pairing->mode;
    options.home = home;
    options.no_validation = true;
    options.timeout_s = 60;
    const struct harness_run *run = harness_run(&options);
    if (run->status != EXIT_SUCCESS || strstr(run->out, "Validation Error"))
        fail_msg("status %d:\n%.600s\n%s", run->status, run->out, run->err + strlen(run->err) - strnlen(run->err, 400));
    expect_order(run, names[upper], names[lower]);
    assert_int_equal(run->captured.files.count, 1);
    assert_int_equal(run->captured.files.items[0].status->state, CAPTURE_COMPLETE);
    assert_int_equal(run->captured.untimed + run->captured.dropped + run->captured.excluded, 0);
    expect_timed_inside(&run->captured, NULL);
    if (pairing->mode == CAPTURE_MODE_INSIDE && getenv("VKLAP_TEST_STACK") && !neighbour->needs_intel)
        assert_int_equal(is_timed_inside(&run->captured), !(neighbour->refuses_inside && pairing->is_above));
    return run;
}

static void all_work_is_timed(void **state) {
    const struct pairing *pairing = *state;
    const struct captured *captured = &run_paired(pairing, (struct harness_options){.scenario = "rounds"})->captured;
    assert_int_equal(captured->timed, ROUNDS * ROUND_DISPATCHES);
    assert_int_equal(captured_count(captured, "stir"), ROUNDS * ROUND_DISPATCHES);
    assert_string_equal(captured_find(captured, "stir", 0)->label, "round");

    captured = &run_paired(pairing, (struct harness_options){.scenario = "short_run"})->captured;
    assert_int_equal(captured->timed, ROUND_DISPATCHES * ROUND_DISPATCHES);
    if (!pairing->neighbour->draws || pairing->mode != CAPTURE_MODE_AUTO || getenv("VKLAP_TEST_STACK"))
        return;

    /* What a layer above ours draws cannot be told from the program's own work. */
    const char *const *cube = GPU_NAMES("xvfb-run", "--auto-servernum", "vkcube", "--c", "10");
    const size_t draws =
        captured_count(&run_paired(pairing, (struct harness_options){.command = cube})->captured, "draw");
    assert_in_range(draws, FRAMES, pairing->is_above ? FRAMES : 3 * FRAMES);
}

static bool is_missing(const char *path) {
    if (access(path, F_OK) == 0)
        return false;
    printf("%s is missing: ./dev test installs it\n", path);
    return true;
}

int main(int argc, char **argv) {
    static const enum capture_mode modes[] = {CAPTURE_MODE_AUTO, CAPTURE_MODE_INSIDE};
    static struct pairing pairings[COUNT_OF(neighbours) * COUNT_OF(modes) * 2];
    static struct CMUnitTest tests[COUNT_OF(pairings)];
    harness_start(argc, argv);
    harness_new_folder(home);
    const char *stack = getenv("VKLAP_TEST_STACK");
    if (stack && is_missing(stack))
        return EXIT_SKIPPED;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(pairings); i++) {
        struct pairing *pairing = &pairings[i];
        *pairing =
            (struct pairing){&neighbours[i / 2 % COUNT_OF(neighbours)], i % 2, modes[i / 2 / COUNT_OF(neighbours)], ""};
        char mode[HARNESS_CHOICE_BYTES], manifest[PATH_MAX];
        manifest_path(pairing->neighbour, manifest);
        if (is_missing(manifest))
            return EXIT_SKIPPED;
        if (!harness_choice(SETTING_MODE, pairing->mode, mode))
            continue;
        snprintf(pairing->name, sizeof pairing->name, "%s %s (%s)", pairing->is_above ? "above" : "below",
                 pairing->neighbour->name, mode);
        tests[count++] = (struct CMUnitTest){pairing->name, all_work_is_timed, NULL, NULL, pairing};
    }
    return _cmocka_run_group_tests("layers", tests, count, NULL, NULL) != 0;
}
