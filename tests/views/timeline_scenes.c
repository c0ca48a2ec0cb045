#include "timeline_scenes.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "synthetic.h"

/* 60 steps of `long`, `short` and one of 30 other kernels. The 38th call of `short` is its slowest, at 9 microseconds:
 * the 6th is longer but uncertain, and the others take 3 to 3.4. The GPU starves for 30, 20 and 10 milliseconds. */
void play_tour(const char *folder, int64_t start_ns) {
    enum {
        STEPS = 60,
        OTHERS = 30
    };
    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){.start_ns = start_ns});
    const uint32_t lengthy = synthetic_kernel(script, "long", 64), brief = synthetic_kernel(script, "short", 64);
    for (int i = 0; i < OTHERS; i++) {
        char name[32];
        snprintf(name, sizeof name, "other_%d", i);
        synthetic_kernel(script, name, 64);
    }
    for (uint32_t step = 0; step < STEPS; step++) {
        script->now_ns += (step == 10 ? 30 : step == 25 ? 20 : step == 40 ? 10 : 0) * NS_PER_MS;
        synthetic_submit(script, 1);
        synthetic_dispatch(script, lengthy, 2 * NS_PER_MS);
        script->lap_flags = step == 5 ? CAPTURE_LAP_UNCERTAIN : 0;
        synthetic_dispatch(script, brief, step == 5 ? 20000 : step == 37 ? 9000 : 3000 + step % 5 * 100);
        script->lap_flags = 0;
        synthetic_dispatch(script, brief + 1 + step % OTHERS, 50 * NS_PER_US);
        synthetic_poll(script, NS_PER_US);
    }
    synthetic_close(script);
}

/* Three processes, one after another. Each works for 10 milliseconds: half on one queue, and then half on another. */
void play_processes(const char *folder, int64_t start_ns) {
    for (int i = 0; i < 3; i++, start_ns += 10 * NS_PER_MS) {
        const pid_t child = fork();
        if (child == 0) {
            struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){.start_ns = start_ns});
            const uint32_t kernel = synthetic_kernel(script, "work", 64);
            for (uint32_t queue = 1; queue <= 2; queue++) {
                synthetic_submit(script, queue);
                synthetic_dispatch(script, kernel, 4900 * NS_PER_US);
                synthetic_wait(script);
            }
            synthetic_close(script);
            _exit(EXIT_SUCCESS);
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
            errx(EXIT_FAILURE, "a process failed");
    }
}

/* Three stretches of 40 buffers, with a pause of an hour and one of a minute between them, and then paused for good.
 * Each buffer is `first` and `second`, for a millisecond each, and every fourth is in the sample. */
void play_service(const char *folder, int64_t start_ns) {
    static const int64_t pauses_ns[] = {3600 * NS_PER_S, 60 * NS_PER_S, 0};
    struct synthetic *script =
        synthetic_open(folder, &(struct synthetic_options){.process.sample = 4, .start_ns = start_ns});
    const uint32_t kernels[] = {synthetic_kernel(script, "first", 64), synthetic_kernel(script, "second", 64)};
    for (size_t stretch = 0; stretch < COUNT_OF(pauses_ns); stretch++) {
        for (int buffer = 0; buffer < 40; buffer++) {
            synthetic_submit(script, 1);
            script->lap_flags = buffer % 4 ? CAPTURE_LAP_OUTSIDE_SAMPLE : CAPTURE_LAP_IN_SAMPLE;
            if (buffer % 4)
                synthetic_group(script, kernels, 2, 2 * NS_PER_MS);
            for (size_t i = 0; buffer % 4 == 0 && i < COUNT_OF(kernels); i++)
                synthetic_dispatch(script, kernels[i], NS_PER_MS);
            synthetic_wait(script);
        }
        const int64_t paused_ns = script->now_ns;
        script->now_ns += pauses_ns[stretch];
        capture_write_pause(script->writer,
                            &(struct capture_pause){paused_ns, pauses_ns[stretch] ? script->now_ns : 0});
    }
    synthetic_close(script);
}

/* A file's name stands for a kernel too, unless two have it. Two that share an entry point's name go by their files'.
 */
static void add_kernels_with_files(struct synthetic *script) {
    static const char *const names[][2] = {{"smooth", "src/gblur.comp"},
                                           {"step", "left.comp"},
                                           {"step", "right.comp"},
                                           {"sum", "common.comp"},
                                           {"sub", "common.comp"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        capture_write_kernel(script->writer, &(struct capture_kernel){.id = ++script->kernel_count,
                                                                      .hash = (100 + i) << 32,
                                                                      .code_hash = 100 + 2 * i,
                                                                      .entry_point = names[i][0],
                                                                      .source_file = names[i][1],
                                                                      .workgroup = {64, 1, 1}});
}

/* Names that patterns can tell apart in many ways: variants of one shader, punctuation, a copy and a mixed group. */
void play_variants(const char *folder, int64_t start_ns) {
    static const char *const names[] = {"mul_mat_vec", "Rope", "rope2", "a*b", "f<a, b>", "caf\xc3\xa9", "x-y]"};
    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){.start_ns = start_ns});
    for (size_t i = 0; i < COUNT_OF(names); i++)
        synthetic_kernel(script, names[i], 64);
    for (uint32_t variant = 0; variant < 3; variant++) {
        const struct capture_constant constants[] = {
            {0, 4, variant ? 8 : UINT32_MAX}, {1, 4, variant == 2 ? 0x3fc00000 : 0x40000000}, {2, 4, 0x3f000000}};
        capture_write_kernel(script->writer,
                             &(struct capture_kernel){.id = ++script->kernel_count,
                                                      .hash = 0xabcdef0012345678 + ((uint64_t)variant << 32),
                                                      .code_hash = 7,
                                                      .debug_name = "mul_mat",
                                                      .entry_point = "main",
                                                      .workgroup = {variant ? 64 : 32, 1, 1},
                                                      .constant_count = COUNT_OF(constants),
                                                      .constants = constants,
                                                      .constant_types = "iff"});
    }
    add_kernels_with_files(script);
    synthetic_submit(script, 1);
    synthetic_transfer(script, CAPTURE_WORK_UPLOAD, 4096, 30 * NS_PER_US);
    for (uint32_t kernel = 1; kernel <= script->kernel_count; kernel++)
        synthetic_dispatch(script, kernel, (100 + kernel) * NS_PER_US);
    synthetic_group(script, (uint32_t[]){1, 3}, 2, 50 * NS_PER_US);
    synthetic_wait(script);
    synthetic_close(script);
}
