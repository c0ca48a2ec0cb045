/* Writes a run with known answers: views_scene NAME DIR. Prints the time at which it starts. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "page_scenes.h"
#include "synthetic.h"
#include "timeline_scenes.h"

enum {
    THREAD = 100,
};

static struct synthetic *open_script(const char *folder, int64_t start_ns, enum capture_source source) {
    return synthetic_open(folder, &(struct synthetic_options){.process.source = source, .start_ns = start_ns});
}

static void add_session(struct synthetic *script, const char *name, int64_t start_ns, int64_t duration_ns) {
    const uint32_t label = capture_intern_label(script->writer, 0, name);
    capture_write_submission(script->writer, &(struct capture_submission){.thread = THREAD});
    capture_write_lap(script->writer,
                      &(struct capture_lap){.start_ns = start_ns, .duration_ns = duration_ns, .work_count = 1});
    capture_write_work(script->writer, &(struct capture_work){.kind = CAPTURE_WORK_SESSION, .label = label});
}

static void add_task(struct synthetic *script, const char *name, int64_t start_ns, int64_t duration_ns) {
    capture_write_task(script->writer, &(struct capture_task){.name = capture_intern_label(script->writer, 0, name),
                                                              .flags = CAPTURE_TASK_READY,
                                                              .thread = THREAD,
                                                              .start_ns = start_ns,
                                                              .end_ns = start_ns + duration_ns,
                                                              .poll_count = 1});
}

/* One of everything. In microseconds from the start:
 *
 *     compile   0-100
 *     queue 0   upload 120-150, then in frame/filter: blur 150-250, 2 blur 250-430; in frame: blur + 2 scale 430-500
 *     queue 1   reduce 500-900, after queue 0's semaphore; waited for from 110 to 920
 *     queue 0   scale 50,940-50,990, after 50 ms of idle, 30 of them allocating; waited for until 51,010
 *     sessions  outer 0-300, inner 100-200 */
static void play_known(const char *folder, int64_t start_ns) {
    struct synthetic *script = open_script(folder, start_ns, CAPTURE_SOURCE_LAYER);
    const uint32_t blur = synthetic_kernel(script, "blur", 64), scale = synthetic_kernel(script, "scale", 64);
    const uint32_t reduce = synthetic_kernel(script, "reduce", 128);
    const uint32_t frame = capture_intern_label(script->writer, 0, "frame");
    synthetic_compile(script, blur, 100 * NS_PER_US);
    const uint64_t first = synthetic_submit(script, 1);
    synthetic_transfer(script, CAPTURE_WORK_UPLOAD, 4096, 30 * NS_PER_US);
    script->label = capture_intern_label(script->writer, frame, "filter");
    synthetic_dispatch(script, blur, 100 * NS_PER_US);
    synthetic_group(script, (uint32_t[]){blur, blur}, 2, 180 * NS_PER_US);
    script->label = frame;
    synthetic_group(script, (uint32_t[]){scale, blur, scale}, 3, 70 * NS_PER_US);
    script->label = 0;
    synthetic_submit_after(script, 2, first, script->free_ns[1]);
    const uint32_t push[] = {7, 4096};
    synthetic_lap(script,
                  &(struct capture_work){.kernel = reduce,
                                         .flags = CAPTURE_WORK_INDIRECT,
                                         .memory_bytes = 1000000,
                                         .push_bytes = sizeof push,
                                         .push = (const uint8_t *)push},
                  1, 400 * NS_PER_US);
    synthetic_wait(script);
    capture_write_activity(script->writer, &(struct capture_activity){CAPTURE_ACTIVITY_ALLOCATING, script->now_ns,
                                                                      40 * NS_PER_MS, 30 * NS_PER_MS});
    script->now_ns += 50000 * NS_PER_US;
    synthetic_submit(script, 1);
    synthetic_dispatch(script, scale, 50 * NS_PER_US);
    synthetic_wait(script);
    synthetic_close(script);

    script = open_script(folder, start_ns, CAPTURE_SOURCE_LIBRARY);
    add_session(script, "inner", start_ns + 100 * NS_PER_US, 100 * NS_PER_US);
    add_session(script, "outer", start_ns, 300 * NS_PER_US);
    synthetic_close(script);
}

/* Each is a kernel, a label, a task and a session. The kernels are tiny, so that a finding names them too. */
static void play_hostile(const char *folder, int64_t start_ns) {
    static const char *const names[] = {
        "say \"hi\", it's \\",     "</script><script>window.harmed=1</script><img src=x>",
        "=cmd|' /C calc'!A0",      "\x1b[31mred\x1b]0;title\a",
        "two\nlines\r\tand a tab", "bad\xff\xc0\xaf\xed\xa0\x80 bytes",
    };
    struct synthetic *script = open_script(folder, start_ns, CAPTURE_SOURCE_LAYER);
    struct synthetic *own = open_script(folder, start_ns, CAPTURE_SOURCE_LIBRARY);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint32_t kernel = synthetic_kernel(script, names[i], 1);
        script->label = capture_intern_label(script->writer, 0, names[i]);
        add_session(own, names[i], script->now_ns, NS_PER_US);
        add_task(own, names[i], script->now_ns, NS_PER_US);
        synthetic_submit(script, 1);
        for (int call = 0; call < 100; call++)
            synthetic_dispatch(script, kernel, SYNTHETIC_LAUNCH_FLOOR_NS + 100);
        if (kernel > 1)
            synthetic_group(script, (uint32_t[]){kernel, kernel - 1}, 2, 5 * NS_PER_US);
        synthetic_wait(script);
    }
    synthetic_close(script);
    synthetic_close(own);
}

/* Far more than a page can hold: times that do not compress, long names, and many tasks at once. One stall. */
static void play_crowded(const char *folder, int64_t start_ns) {
    enum {
        KERNELS = 3000,
        SUBMISSIONS = 3000,
        LAPS = 300,
        TASKS = 2000
    };
    struct synthetic *script = open_script(folder, start_ns, CAPTURE_SOURCE_LAYER);
    unsigned short random[3] = {1, 2, 3};
    for (int i = 0; i < KERNELS; i++) {
        char name[200] = "";
        for (size_t at = 0; at + 1 < sizeof name; at++)
            name[at] = (char)('a' + nrand48(random) % 26);
        synthetic_kernel(script, name, 64);
    }
    for (int i = 0; i < TASKS; i++)
        add_task(script, "crowd", start_ns + i, TASKS);
    for (int i = 0; i < SUBMISSIONS; i++) {
        synthetic_submit(script, 1);
        for (int lap = 0; lap < LAPS; lap++)
            synthetic_dispatch(script, 1 + (uint32_t)(i + nrand48(random) % 50) % KERNELS,
                               10000 + nrand48(random) % 10000000);
        synthetic_wait(script);
        if (i == 1234)
            script->now_ns += 1000 * NS_PER_S;
    }
    synthetic_close(script);
}

/* Kernels that timed themselves. In microseconds from the start, and then again 29 times, every 30:
 *
 *     norm 20-28; rope 30-33 beside attend 31-38; legacy 40-50, timed by a stamp that cost 1 */
static void play_inside(const char *folder, int64_t start_ns) {
    struct synthetic *script = synthetic_open(
        folder, &(struct synthetic_options){SYNTHETIC_INSIDE, .priced_stamp_ns = NS_PER_US, .start_ns = start_ns});
    const uint32_t norm = synthetic_kernel(script, "norm", 64), rope = synthetic_kernel(script, "rope", 64);
    const uint32_t attend = synthetic_kernel(script, "attend", 64), legacy = synthetic_kernel(script, "legacy", 64);
    script->label = capture_intern_label(script->writer, 0, "layer");
    synthetic_submit(script, 1);
    for (int round = 0; round < 30; round++) {
        synthetic_clocked(script, &(struct synthetic_call){norm, 0, 8 * NS_PER_US}, 1, 10 * NS_PER_US);
        synthetic_clocked(script,
                          (struct synthetic_call[]){{rope, 0, 3 * NS_PER_US}, {attend, NS_PER_US, 7 * NS_PER_US}}, 2,
                          10 * NS_PER_US);
        script->fallback = CAPTURE_FALLBACK_NO_CODE;
        synthetic_dispatch(script, legacy, 10 * NS_PER_US);
        script->fallback = CAPTURE_FALLBACK_NONE;
    }
    synthetic_wait(script);
    synthetic_close(script);
}

/* One lap of three ordered groups, from 20 to 50 microseconds after the start. */
static void play_ordered(const char *folder, int64_t start_ns) {
    struct synthetic *script = synthetic_open(
        folder, &(struct synthetic_options){.placement = CAPTURE_PLACEMENT_BUFFER, .start_ns = start_ns});
    const uint32_t blur = synthetic_kernel(script, "blur", 64), scale = synthetic_kernel(script, "scale", 64);
    synthetic_submit(script, 1);
    synthetic_ordered(script, (uint32_t[]){blur, scale, blur}, 3, 30 * NS_PER_US);
    synthetic_close(script);
}

static void play_empty(const char *folder, int64_t start_ns) {
    synthetic_close(open_script(folder, start_ns, CAPTURE_SOURCE_LAYER));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(const char *folder, int64_t start_ns);
    } scenes[] = {{"known", play_known},     {"hostile", play_hostile},     {"crowded", play_crowded},
                  {"inside", play_inside},   {"ordered", play_ordered},     {"empty", play_empty},
                  {"tour", play_tour},       {"processes", play_processes}, {"variants", play_variants},
                  {"on_cpus", play_on_cpus}, {"isolated", play_isolated},   {"sampled", play_sampled},
                  {"capped", play_capped},   {"paused", play_paused},       {"unstarted", play_unstarted},
                  {"service", play_service}};
    const int64_t start_ns = clock_now_ns() + 10 * NS_PER_S; /* after its files have opened */
    for (size_t i = 0; argc == 3 && i < COUNT_OF(scenes); i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play(argv[2], start_ns);
            printf("%" PRId64 "\n", start_ns);
            return EXIT_SUCCESS;
        }
    errx(EXIT_FAILURE, "usage: views_scene NAME DIR");
}
