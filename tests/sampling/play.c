#include "play.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

const char *const play_names[KERNEL_COUNT] = {"steady", "skewed", "tiny", "left", "right", "load"};

struct play play_open(const char *folder, uint32_t rate, unsigned short seed, uint64_t size_cap_bytes) {
    struct play play = {.rate = rate, .times = {1, seed, 2}, .draws = {3, seed, 4}, .unpriced_ns = UNPRICED_NS};
    play.script = synthetic_open(folder, &(struct synthetic_options){.process = {.sample = rate, .pid = 100 + rate},
                                                                     .start_ns = JUDGE_START_NS,
                                                                     .priced_stamp_ns = STAMP_NS,
                                                                     .size_cap_bytes = size_cap_bytes});
    for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
        play.kernels[kernel] = synthetic_kernel(play.script, play_names[kernel], 64);
    return play;
}

void play_begin(struct play *play, bool is_one_time) {
    synthetic_submit(play->script, 1);
    play->script->lap_flags = 0;
    if (is_one_time && play->rate > 1)
        play->script->lap_flags =
            erand48(play->draws) * play->rate < 1 ? CAPTURE_LAP_IN_SAMPLE : CAPTURE_LAP_OUTSIDE_SAMPLE;
}

static void add_lap(struct play *play, uint32_t count, int64_t ns) {
    if (play->script->lap_flags & CAPTURE_LAP_OUTSIDE_SAMPLE) {
        play->work_count += count;
        play->outside_ns += ns;
    } else {
        synthetic_lap(play->script, &play->works[play->work_count], count, ns + STAMP_NS);
    }
}

void play_call(struct play *play, enum kernel kernel, uint32_t workgroups, double us) {
    const uint32_t count = kernel == LEFT ? 2 : 1;
    const int64_t ns =
        llround(us * US) + (play->script->lap_flags & CAPTURE_LAP_OUTSIDE_SAMPLE ? 0 : play->unpriced_ns);
    for (uint32_t i = 0; i < count; i++) {
        play->works[play->work_count + i] = (struct capture_work){.kernel = play->kernels[kernel + i],
                                                                  .label = play->script->label,
                                                                  .grid = {workgroups, 1, 1},
                                                                  .compute_units = workgroups,
                                                                  .memory_bytes = CAPTURE_UNKNOWN_BYTES};
        play->calls[kernel + i]++;
    }
    play->total_ns[kernel] += ns;
    add_lap(play, count, ns);
}

void play_upload(struct play *play, int64_t ns) {
    play->works[play->work_count] = (struct capture_work){.kind = CAPTURE_WORK_UPLOAD, .memory_bytes = 1 << 20};
    add_lap(play, 1, ns);
}

void play_end(struct play *play) {
    if (play->work_count)
        synthetic_lap(play->script, play->works, play->work_count, play->outside_ns);
    play->work_count = 0;
    play->outside_ns = 0;
}

double play_factor(struct play *play, double sigma) {
    const double radius = sqrt(-2 * log(1 - erand48(play->times)));
    return exp(sigma * radius * cos(2 * M_PI * erand48(play->times)));
}

void play_program(struct play *play, const struct program *program) {
    for (uint32_t i = 0; i < program->buffers; i++) {
        const bool is_reusable = program->reuses && i % 3 == 0;
        const double slowness =
            play_factor(play, program->sigma) * (erand48(play->times) < program->heavy_share ? 30 : 1);
        play_begin(play, !is_reusable);
        for (int layer = 0; layer < (program->layers ? program->layers : 2); layer++) {
            play_call(play, STEADY, 256, (is_reusable ? 120 : 40) * play_factor(play, 0.05));
            play_call(play, SKEWED, 256, 15 * (1 + program->slowdown) * slowness * play_factor(play, 0.05));
            play_call(play, i % 2 ? TINY : LEFT, 256, (i % 2 ? 3 : 12) * play_factor(play, 0.05));
        }
        if (i % 4 == 3)
            play_call(play, STEADY, 8192, 300 * play_factor(play, 0.05));
        play_end(play);
        if (i % 4 == 3)
            synthetic_wait(play->script);
    }
}

const struct report *play_judge(struct play *play, const char *folder) {
    synthetic_close(play->script);
    assert_true(strcmp(folder, "run") == 0 || (unlink("run"), symlink(folder, "run")) == 0);
    return judge();
}
