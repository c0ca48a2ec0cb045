#include "page_scenes.h"

#include "base/clock.h"
#include "synthetic.h"

/* Each step has a slow kernel with a long name and a quick one, on the queues in turn. */
static void play_steps(const char *folder, const struct synthetic_options *options, uint32_t step_count) {
    struct synthetic *script = synthetic_open(folder, options);
    const uint32_t kernels[] = {synthetic_kernel(script, "mul_mat_vec_q4_0_f32_f32_subgroup_no_shmem", 64),
                                synthetic_kernel(script, "norm", 64)};
    const uint32_t queues[] = {1, 2, 1 + SYNTHETIC_QUEUES_PER_DEVICE}, rate = options->process.sample;
    for (uint32_t step = 0; step < step_count; step++) {
        const int64_t slow_ns = 400 * NS_PER_US + (int64_t)(step * 7919 % 50000), quick_ns = 50 * NS_PER_US;
        synthetic_submit(script, options->device_count ? queues[step % 3] : 1);
        script->lap_flags = !rate ? 0 : step % rate ? CAPTURE_LAP_OUTSIDE_SAMPLE : CAPTURE_LAP_IN_SAMPLE;
        if (script->lap_flags == CAPTURE_LAP_OUTSIDE_SAMPLE) {
            synthetic_ordered(script, kernels, 2, slow_ns + quick_ns);
        } else {
            synthetic_dispatch(script, kernels[0], slow_ns);
            synthetic_dispatch(script, kernels[1], quick_ns);
        }
        synthetic_wait(script);
    }
    synthetic_close(script);
}

void play_on_cpus(const char *folder, int64_t start_ns) {
    play_steps(folder, &(struct synthetic_options){.start_ns = start_ns, .device_count = 2, .is_cpu = true}, 30);
}

void play_isolated(const char *folder, int64_t start_ns) {
    play_steps(folder, &(struct synthetic_options){.start_ns = start_ns, .process.mode = CAPTURE_MODE_ISOLATE}, 30);
}

void play_sampled(const char *folder, int64_t start_ns) {
    play_steps(folder, &(struct synthetic_options){.start_ns = start_ns, .process.sample = 10}, 300);
}

void play_capped(const char *folder, int64_t start_ns) {
    play_steps(folder, &(struct synthetic_options){.start_ns = start_ns, .size_cap_bytes = 1 << 20}, 40000);
}

/* Two stretches with a minute between them. In the second, the GPU waits for the host half of the time. */
void play_paused(const char *folder, int64_t start_ns) {
    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){.start_ns = start_ns});
    const uint32_t kernel = synthetic_kernel(script, "serve", 64);
    for (int step = 0; step < 20; step++) {
        if (step == 10) {
            capture_write_pause(script->writer,
                                &(struct capture_pause){script->now_ns, script->now_ns + 60 * NS_PER_S});
            script->now_ns += 60 * NS_PER_S;
        }
        script->now_ns += step > 10 ? 10 * NS_PER_MS : 0;
        synthetic_submit(script, 1);
        synthetic_dispatch(script, kernel, 9 * NS_PER_MS);
        synthetic_wait(script);
    }
    synthetic_close(script);
}

void play_unstarted(const char *folder, int64_t start_ns) {
    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){.start_ns = start_ns});
    capture_write_pause(script->writer, &(struct capture_pause){0});
    capture_write_miss(script->writer, &(struct capture_miss){CAPTURE_MISS_PAUSED, 100});
    synthetic_close(script);
}
