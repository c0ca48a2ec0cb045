/* The part of synthetic.h that makes a whole run. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "synthetic.h"

/* Which kernels a group has depends on its place in the step alone, so that steps repeat. */
static uint32_t generate_group(struct synthetic *script, const struct synthetic_load *load, uint64_t place,
                               uint64_t room, unsigned short random[3]) {
    const uint32_t kernels[] = {(uint32_t)(place % load->kernels) + 1, (uint32_t)((place + 1) % load->kernels) + 1};
    const uint32_t count = room > 1 && place * 37 % 100 < load->mixed_percent ? 2 : 1;
    const int64_t usual_ns = 2400 + kernels[0] * 7919 % 12000;
    const int64_t duration_ns = usual_ns + nrand48(random) % (usual_ns / 8);
    const struct synthetic_call calls[] = {{kernels[0], 0, duration_ns - 1300 - duration_ns % 200},
                                           {kernels[1], 96, duration_ns / 4}};
    if (load->inside)
        synthetic_clocked(script, calls, count, duration_ns);
    else
        synthetic_group(script, kernels, count, duration_ns);
    return count;
}

/* A submission's dispatches as one lap, whose time is about what they would have taken. */
static void generate_outside(struct synthetic *script, const struct synthetic_load *load, uint64_t place,
                             uint32_t count) {
    const int64_t duration_ns = 8 * NS_PER_US * count;
    capture_write_lap(script->writer, &(struct capture_lap){.start_ns = script->free_ns[1],
                                                            .duration_ns = duration_ns,
                                                            .flags = CAPTURE_LAP_OUTSIDE_SAMPLE,
                                                            .work_count = count});
    for (uint32_t i = 0; i < count; i++) {
        const struct capture_work work = synthetic_work(script, (uint32_t)((place + i) % load->kernels) + 1);
        capture_write_work(script->writer, &work);
    }
    script->free_ns[1] += duration_ns;
    script->unflushed_records += count;
}

/* Each kernel reads a MiB, on a device that has roofs. */
static void generate_counts(struct synthetic *script, uint32_t kernel_count) {
    const uint64_t rate = 1000 * NS_PER_S, requests = 8192, bytes = 1 << 20;
    capture_write_roofs(script->writer, &(struct capture_roofs){.device = 1,
                                                                .bandwidth_count = 1,
                                                                .bandwidths = &(struct capture_bandwidth){bytes, rate},
                                                                .sectors_per_s = rate,
                                                                .workgroups_per_s = NS_PER_S,
                                                                .launch_floor_ns = SYNTHETIC_LAUNCH_FLOOR_NS,
                                                                .resident_invocations = 270336});
    const struct capture_site load = {.kind = CAPTURE_SITE_LOAD,
                                      .resource = 1,
                                      .requests = requests,
                                      .lanes = 32 * requests,
                                      .bytes = bytes,
                                      .steps = 4 * requests,
                                      .needed_steps = 4 * requests};
    for (uint32_t kernel = 1; kernel <= kernel_count; kernel++)
        capture_write_counts(script->writer,
                             &(struct capture_counts){.device = 1,
                                                      .kernel = kernel,
                                                      .submit_ns = script->now_ns,
                                                      .grid = {256, 1, 1},
                                                      .subgroup_size = 32,
                                                      .counted_workgroups = 256,
                                                      .resource_count = 1,
                                                      .resources = &(struct capture_resource){.footprint_bytes = bytes},
                                                      .site_count = 1,
                                                      .sites = &load});
}

static void generate_file(struct synthetic *script, const struct synthetic_load *load, uint64_t dispatches,
                          unsigned short random[3]) {
    for (uint32_t i = 0; i < load->kernels; i++) {
        char name[32];
        snprintf(name, sizeof name, "kernel_%u", i);
        synthetic_kernel(script, name, 64);
    }
    if (load->inspected)
        generate_counts(script, load->kernels);
    const uint64_t per_step = (uint64_t)load->per_submission * load->submissions_per_wait;
    const uint64_t period = (load->kernels + per_step - 1) / per_step * per_step;
    for (uint64_t done = 0; done < dispatches;) {
        const uint64_t end = dispatches - done < load->per_submission ? dispatches : done + load->per_submission;
        synthetic_submit(script, 1);
        script->lap_flags = load->sample > 1 ? CAPTURE_LAP_IN_SAMPLE : 0;
        if (load->sample > 1 && nrand48(random) % load->sample) {
            generate_outside(script, load, done % period, (uint32_t)(end - done));
            done = end;
        }
        while (done < end)
            done += generate_group(script, load, done % period, end - done, random);
        if (done % per_step == 0 || done == dispatches) {
            synthetic_poll(script, 200);
            script->now_ns += 200 * NS_PER_US;
            if (load->steps_per_stretch && done / per_step % load->steps_per_stretch == 0)
                synthetic_pause(script, NS_PER_S, 300 * per_step);
        }
    }
}

void synthetic_generate(const char *folder, const struct synthetic_load *load) {
    struct synthetic_load full = *load;
    full.inside |= full.inspected;
    full.kernels = full.kernels ? full.kernels : 20;
    full.files = full.files ? full.files : 1;
    full.per_submission = full.per_submission ? full.per_submission : 30;
    full.submissions_per_wait = full.submissions_per_wait ? full.submissions_per_wait : 12;
    unsigned short random[3] = {(unsigned short)full.seed, (unsigned short)(full.seed >> 16), 1};
    for (uint32_t file = 0; file < full.files; file++) {
        struct synthetic_options options =
            full.inside ? (struct synthetic_options){SYNTHETIC_INSIDE} : (struct synthetic_options){0};
        options.first_uuid = file % 2;
        options.process.is_inspected = full.inspected;
        options.process.sample = full.sample;
        struct synthetic *script = synthetic_open(folder, &options);
        generate_file(script, &full, full.dispatches / full.files + (file < full.dispatches % full.files), random);
        synthetic_close(script);
    }
}
