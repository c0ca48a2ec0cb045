#include "modelled.h"

#include "scratch.h"

#define GIGA UINT64_C(1000000000)

const struct modelled modelled_copy = {
    "copy",
    201 * US,
    65536,
    256,
    {[INPUT] = 256 * MIB, [OUTPUT] = 256 * MIB},
    {CODE(2 * MIB, 32, 6, FP32, 0), ACCESS(LOAD, INPUT, 2 * MIB, 4, 4, 4), ACCESS(STORE, OUTPUT, 2 * MIB, 4, 4, 4)}};

const struct modelled modelled_transposition = {
    "transposition",
    900 * US,
    65536,
    256,
    {[INPUT] = 256 * MIB, [OUTPUT] = 256 * MIB},
    {CODE(2 * MIB, 32, 8, FP32, 0), ACCESS(LOAD, INPUT, 2 * MIB, 4, 4, 4), ACCESS(STORE, OUTPUT, 2 * MIB, 4, 32, 4)}};

struct synthetic *modelled_script(struct synthetic_options options) {
    static const struct capture_bandwidth bandwidths[] = {
        {16 << 10, 30000 * GIGA}, {MIB, 6000 * GIGA}, {32 * MIB, 5500 * GIGA}, {128 * MIB, 3000 * GIGA}};
    options.process.is_inspected = true;
    options.priced_stamp_ns = 0;
    struct synthetic *script = judge_script(options);
    for (uint32_t device = 1; device == 1 || device <= options.device_count; device++)
        capture_write_roofs(script->writer,
                            &(struct capture_roofs){.device = device,
                                                    .bandwidth_count = COUNT_OF(bandwidths),
                                                    .bandwidths = bandwidths,
                                                    .sectors_per_s = 900 * GIGA,
                                                    .bank_turns_per_s = 230 * GIGA,
                                                    .operations_per_s = {120000 * GIGA, 60000 * GIGA, 30000 * GIGA,
                                                                         650000 * GIGA, 1300000 * GIGA},
                                                    .atomics_per_s = 600 * GIGA,
                                                    .contended_atomics_per_s = 1300000000,
                                                    .workgroups_per_s = 1500000000,
                                                    .launch_floor_ns = SYNTHETIC_LAUNCH_FLOOR_NS,
                                                    .resident_invocations = 270336});
    return script;
}

void modelled_count(struct synthetic *script, uint32_t kernel, const struct modelled *call) {
    struct capture_resource resources[SHARED];
    for (uint32_t i = 0; i < SHARED; i++)
        resources[i] = (struct capture_resource){.space = i + 1 == SHARED ? CAPTURE_SPACE_SHARED : CAPTURE_SPACE_BUFFER,
                                                 .binding = i + 1 == SHARED ? 0 : i,
                                                 .name = i + 1 == OUTPUT ? "result" : "",
                                                 .footprint_bytes = call->footprints[i + 1]};
    struct capture_site sites[MODELLED_MAX_SITES];
    uint32_t count = 0;
    for (; count < MODELLED_MAX_SITES && call->sites[count].requests; count++) {
        sites[count] = call->sites[count];
        sites[count].offset = 100 + 10 * count;
        sites[count].file = !call->has_no_lines;
        sites[count].line = call->has_no_lines ? 0 : count + 1;
        sites[count].loop = sites[count].depth = count > 0;
    }
    capture_write_counts(script->writer,
                         &(struct capture_counts){.device = (script->queue - 1) / SYNTHETIC_QUEUES_PER_DEVICE + 1,
                                                  .kernel = kernel,
                                                  .submit_ns = script->now_ns,
                                                  .grid = {call->workgroups, 1, 1},
                                                  .push_bytes = call->push ? sizeof call->push : 0,
                                                  .push = (const uint8_t *)&call->push,
                                                  .subgroup_size = 32,
                                                  .counted_workgroups = call->workgroups,
                                                  .file_count = 1,
                                                  .files = &(struct capture_source_file){"shaders/kernel.comp"},
                                                  .resource_count = SHARED,
                                                  .resources = resources,
                                                  .site_count = count,
                                                  .sites = sites,
                                                  .steps_variance_ppb = call->steps_variance_ppb});
    synthetic_overhead(script, true, 20 * call->time_ns);
    capture_write_miss(script->writer, &(struct capture_miss){CAPTURE_MISS_COUNTED, 1});
}

struct capture_work modelled_work(uint32_t kernel, const struct modelled *call) {
    return (struct capture_work){.kernel = kernel,
                                 .grid = {call->workgroups, 1, 1},
                                 .compute_units = call->workgroups,
                                 .memory_bytes = CAPTURE_UNKNOWN_BYTES,
                                 .push_bytes = call->push ? sizeof call->push : 0,
                                 .push = (const uint8_t *)&call->push};
}

void modelled_time(struct synthetic *script, uint32_t kernel, const struct modelled *call) {
    const struct capture_work work = modelled_work(kernel, call);
    synthetic_lap(script, &work, 1, call->time_ns + SYNTHETIC_LAUNCH_STAMP_NS);
}

uint32_t modelled_run(struct synthetic *script, const struct modelled *call) {
    const uint32_t kernel = synthetic_kernel(script, call->name, call->threads);
    synthetic_submit(script, script->queue ? script->queue : 1);
    modelled_count(script, kernel, call);
    for (int i = 0; i < MODELLED_CALLS; i++)
        modelled_time(script, kernel, call);
    return kernel;
}

const struct report *modelled_end(struct synthetic *script) {
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(scratch_remove("run"));
    return report;
}

const struct report *modelled_report(const struct modelled *call, struct synthetic_options options) {
    struct synthetic *script = modelled_script(options);
    modelled_run(script, call);
    return modelled_end(script);
}

const struct report_inspection *modelled_inspection(const struct report *report, const char *name) {
    const struct report_inspection *inspection = judge_row(&report->kernels, name)->inspection;
    assert_non_null(inspection);
    return inspection;
}
