/* Our reader against Khronos's getLayerOption, on generated files in generated places. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "sandbox.h"

#define PICK(list) (list)[nrand48(seed) % COUNT_OF(list)]

enum {
    ROUNDS = 200,
    MAX_LINES = 12,
};

static const char *oracle;
static unsigned short seed[3] = {1, 2, 3};

/* The two settings that take any text, and so hide nothing of what was read. */
static const enum setting_id compared[] = {SETTING_OUTPUT_DIR, SETTING_KERNEL_FILTER};

static void generate_file(const char *name) {
    static const char *const blanks[] = {"", "", " ", "\t", "  \t "};
    static const char *const keys[] = {
        "vklap_profiler.output_dir",    "vklap_profiler.kernel_filter", "vklap_profiler.output_dir",
        "vklap_profiler.kernel_filter", "vklap_profiler.Output_dir",    "#vklap_profiler.output_dir",
        "other.kernel_filter",          "vklap_profiler. output_dir",   ""};
    static const char *const signs[] = {"=", "=", "=", "=", "==", ":", "", "#="};
    static const char *const words[] = {"", "a", "/x/y", "b c", "m*,n?", "p:q", "k=v", "é", "C:\\dir", "#", "x#y"};
    static const char *const ends[] = {"\n", "\n", "\r\n", "\n\n", " # note = 1\n"};
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    for (long lines = nrand48(seed) % MAX_LINES; lines > 0; lines--) {
        const char *parts[8];
        parts[0] = PICK(blanks), parts[1] = PICK(keys), parts[2] = PICK(blanks), parts[3] = PICK(signs);
        parts[4] = PICK(blanks), parts[5] = PICK(words), parts[6] = PICK(blanks), parts[7] = PICK(words);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            fputs(parts[i], out);
        if (lines > 1 || nrand48(seed) % 2)
            fputs(PICK(ends), out);
    }
    fclose(out);
    sandbox_write(name, text);
    free(text);
}

static void generate_places(void) {
    static const char *const files[] = {VKCONFIG_FILE, "data/vulkan/settings.d/vk_layer_settings.txt", "mine.txt",
                                        "folder/vk_layer_settings.txt", "vk_layer_settings.txt"};
    static const char *const named[] = {"", "mine.txt", "folder", "absent"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        generate_file(files[i]);
        if (nrand48(seed) % 5 >= (long)i + 1)
            unlink(files[i]);
    }
    setenv("XDG_DATA_HOME", nrand48(seed) % 2 ? sandbox_path("data") : "", true);
    setenv("VK_LAYER_SETTINGS_PATH", PICK(named), true);
}

static FILE *ask_oracle(void) {
    if (fork() == 0) {
        if (freopen("answers", "w", stdout))
            execl(oracle, oracle, "vklap_profiler.output_dir", "vklap_profiler.kernel_filter", NULL);
        _exit(EXIT_FAILURE);
    }
    int status;
    wait(&status);
    assert_int_equal(status, 0);
    return fopen("answers", "r");
}

static void both_readers_find_the_same_values(void **state) {
    (void)state;
    unsigned found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        generate_places();
        const struct loaded *loaded = sandbox_load(NULL, 0);
        FILE *answers = ask_oracle();
        for (size_t i = 0; i < COUNT_OF(compared); i++) {
            char answer[256];
            assert_non_null(fgets(answer, sizeof answer, answers));
            answer[strcspn(answer, "\n")] = '\0';
            assert_string_equal(loaded->values[compared[i]], answer);
            found += *answer != '\0';
        }
        fclose(answers);
    }
    assert_in_range(found, ROUNDS / 2, 2 * ROUNDS);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        puts("getLayerOption is not here: it comes with Debian 12's vulkan-validationlayers-dev");
        return 77;
    }
    oracle = argv[1];
    const struct CMUnitTest tests[] = {SANDBOXED(both_readers_find_the_same_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
