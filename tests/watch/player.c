/* Plays a profiled program whose capture grows on command: watch_player DIR [SIZE_CAP_BYTES [DEVICE_NAME]].
 *
 * An empty line on stdin ends it. Each other, "COUNT NS NAME", adds COUNT dispatches of NS each, and is answered with a
 * line once they are on the disk. "?NAME" is the same kernel before it gets its debug name; HOSTILE stands for a
 * hostile name. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "synthetic.h"

enum {
    DISPATCHES_PER_SUBMISSION = 100
};

#define HOSTILE_NAME "=\"q\" \\ </script> \x1b[31m\n|`*x*` \xff end"

static uint32_t define_kernel(struct synthetic *script, struct map *kernels, const char *name) {
    size_t id;
    const uint64_t key = map_key_text(0, name), hash = map_key_text(0, name + (*name == '?'));
    if (map_find(kernels, key, &id))
        return (uint32_t)id;
    if (!map_put(kernels, key, ++script->kernel_count))
        errx(EXIT_FAILURE, "out of memory");
    const char *debug_name = strcmp(name, "HOSTILE") == 0 ? HOSTILE_NAME : name;
    capture_write_kernel(script->writer, &(struct capture_kernel){.id = script->kernel_count,
                                                                  .hash = hash,
                                                                  .code_hash = hash,
                                                                  .debug_name = *name == '?' ? NULL : debug_name,
                                                                  .entry_point = "main",
                                                                  .workgroup = {64, 1, 1}});
    return script->kernel_count;
}

static void play(struct synthetic *script, uint32_t kernel, unsigned long count, int64_t duration_ns) {
    for (unsigned long done = 0; done < count;) {
        synthetic_submit(script, 1);
        do
            synthetic_dispatch(script, kernel, duration_ns);
        while (++done < count && done % DISPATCHES_PER_SUBMISSION);
        synthetic_wait(script);
        script->now_ns += NS_PER_MS;
    }
    synthetic_flush(script);
}

int main(int argc, char **argv) {
    if (argc < 2)
        errx(EXIT_FAILURE, "usage: watch_player DIR [SIZE_CAP_BYTES [DEVICE_NAME]]");
    struct synthetic *script = synthetic_open(
        argv[1], &(struct synthetic_options){.size_cap_bytes = argc > 2 ? strtoull(argv[2], NULL, 10) : 0});
    if (argc > 3)
        capture_write_device(script->writer, &(struct capture_device){.id = 1, .name = argv[3], .tick_ns = 1});
    struct map kernels = {0};
    for (char line[256]; fgets(line, sizeof line, stdin) && *line != '\n';) {
        line[strcspn(line, "\n")] = '\0';
        char *next;
        const unsigned long count = strtoul(line, &next, 10);
        const int64_t duration_ns = strtoll(next, &next, 10);
        play(script, define_kernel(script, &kernels, next + strspn(next, " ")), count, duration_ns);
        puts("done");
        fflush(stdout);
    }
    map_free(&kernels);
    synthetic_close(script);
    return EXIT_SUCCESS;
}
