/* Reads any bytes as vk_layer_settings.txt. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "settings/settings.h"

static int open_settings_file(void) {
    const int file = memfd_create("settings", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    setenv("VK_LAYER_SETTINGS_PATH", path, 1);
    setenv("XDG_DATA_HOME", "/nonexistent", 1);
    return file;
}

static void check_problem(void *context, const char *message) {
    (void)context;
    REQUIRE(strlen(message) > 0);
}

static struct settings load(const void *text, size_t size_bytes) {
    static int file;
    if (!file)
        file = open_settings_file();
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, text, size_bytes, 0) == (ssize_t)size_bytes);
    struct settings settings;
    settings_load_explained(&settings, NULL, 0, &(struct settings_listener){.problem = check_problem});
    return settings;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    static const char CANARY[] = "vklap_profiler.mode = isolate\n";
    if (!size_bytes) /* libFuzzer's first input: proves that the file is read at all */
        REQUIRE(load(CANARY, strlen(CANARY)).mode == CAPTURE_MODE_ISOLATE);
    const struct settings settings = load(data, size_bytes);
    REQUIRE(settings.mode <= CAPTURE_MODE_ISOLATE && settings.placement <= SETTINGS_PLACEMENT_END);
    REQUIRE(settings.delay_ns >= 0 && settings.duration_ns >= 0);
    REQUIRE(strlen(settings.output_dir) < sizeof settings.output_dir);
    REQUIRE(strlen(settings.kernel_filter) < sizeof settings.kernel_filter);
    settings_filter_matches(settings.kernel_filter, "mul_mat_vec_q4_0");
    return 0;
}
