#include "synthetic.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"

enum {
    THREAD = 100,
    RECORDS_PER_FLUSH = 50000,
    POLL_NS = 100,
    MAX_GROUP = 16,
};

static uint32_t device_of(uint32_t queue) {
    return (queue - 1) / SYNTHETIC_QUEUES_PER_DEVICE + 1;
}

static void define_device(struct synthetic *script, uint32_t id, const struct synthetic_options *options) {
    capture_write_device(script->writer, &(struct capture_device){.id = id,
                                                                  .uuid = {1, (uint8_t)(options->first_uuid + id - 1)},
                                                                  .name = "Synthetic GPU",
                                                                  .driver = "synthetic 1.0",
                                                                  .is_cpu = options->is_cpu,
                                                                  .subgroup_size = 32,
                                                                  .tick_ns = 1,
                                                                  .size = options->size});
    capture_write_clock(script->writer, &(struct capture_clock){.device = id, .calibrated = true, .error_ns = 500});
    const struct capture_check check = {.verdict = CAPTURE_VERDICT_PROVED,
                                        .launch_floor_ns = SYNTHETIC_LAUNCH_FLOOR_NS,
                                        .end_stamp_ns = SYNTHETIC_END_STAMP_NS,
                                        .launch_stamp_ns = options->priced_stamp_ns ? options->priced_stamp_ns
                                                                                    : SYNTHETIC_LAUNCH_STAMP_NS,
                                        .stamps_priced = options->priced_stamp_ns > 0,
                                        .buffer_flush_ns = options->buffer_flush_ns,
                                        .kernel_clock = options->kernel_clock,
                                        .has_inside_features = options->has_inside_features,
                                        .copy_bytes_per_s = 1000 * NS_PER_S};
    for (uint32_t index = 0; index < SYNTHETIC_QUEUES_PER_DEVICE; index++)
        capture_write_queue(
            script->writer,
            &(struct capture_queue){.id = (id - 1) * SYNTHETIC_QUEUES_PER_DEVICE + index + 1,
                                    .device = id,
                                    .index = index,
                                    .flags = 7,
                                    .valid_bits = 64,
                                    .placement = options->placement ? options->placement : CAPTURE_PLACEMENT_LAUNCH,
                                    .check = check});
}

struct synthetic *synthetic_open(const char *folder, const struct synthetic_options *options) {
    struct synthetic *script = malloc(sizeof *script);
    struct capture_writer *writer = capture_writer_open(&(struct capture_writer_options){
        .folder = folder, .process = options->process, .size_cap_bytes = options->size_cap_bytes});
    if (!script || !writer)
        errx(EXIT_FAILURE, "cannot open a writer in %s", folder);
    *script = (struct synthetic){.writer = writer,
                                 .now_ns = options->start_ns ? options->start_ns : clock_now_ns(),
                                 .launch_ns = 20 * NS_PER_US,
                                 .call_ns = 5 * NS_PER_US,
                                 .wake_ns = 20 * NS_PER_US,
                                 .memory_bytes = CAPTURE_UNKNOWN_BYTES};
    if (options->process.source == CAPTURE_SOURCE_LAYER)
        for (uint32_t i = 0; i < (options->device_count ? options->device_count : 1); i++)
            define_device(script, i + 1, options);
    return script;
}

void synthetic_flush(struct synthetic *script) {
    capture_writer_flush(script->writer, script->now_ns);
    capture_writer_wait(script->writer);
    script->unflushed_records = 0;
}

void synthetic_close(struct synthetic *script) {
    capture_writer_close(script->writer);
    free(script);
}

uint32_t synthetic_kernel(struct synthetic *script, const char *name, uint32_t threads) {
    const uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), threads);
    capture_write_kernel(script->writer, &(struct capture_kernel){.id = ++script->kernel_count,
                                                                  .hash = hash,
                                                                  .code_hash = hash,
                                                                  .debug_name = name,
                                                                  .entry_point = "main",
                                                                  .workgroup = {threads, 1, 1}});
    return script->kernel_count;
}

uint64_t synthetic_submit_after(struct synthetic *script, uint32_t queue, uint64_t after, int64_t after_end_ns) {
    if (script->unflushed_records++ > RECORDS_PER_FLUSH)
        synthetic_flush(script);
    script->queue = queue;
    capture_write_submission(script->writer, &(struct capture_submission){.id = ++script->submission,
                                                                          .queue = queue,
                                                                          .thread = THREAD,
                                                                          .submit_ns = script->now_ns,
                                                                          .call_ns = script->call_ns,
                                                                          .wait_count = after != 0,
                                                                          .waits = &after});
    int64_t *free_ns = &script->free_ns[queue];
    if (*free_ns < script->now_ns + script->launch_ns)
        *free_ns = script->now_ns + script->launch_ns;
    if (*free_ns < after_end_ns)
        *free_ns = after_end_ns;
    script->now_ns += script->call_ns;
    return script->submission;
}

uint64_t synthetic_submit(struct synthetic *script, uint32_t queue) {
    return synthetic_submit_after(script, queue, 0, 0);
}

static void write_lap(struct synthetic *script, const struct capture_work *works, struct capture_lap lap) {
    lap.start_ns = script->free_ns[script->queue];
    lap.flags |= script->lap_flags;
    capture_write_lap(script->writer, &lap);
    for (uint32_t i = 0; i < lap.work_count; i++)
        capture_write_work(script->writer, &works[i]);
    script->free_ns[script->queue] += lap.duration_ns;
    script->unflushed_records += lap.work_count;
}

void synthetic_lap(struct synthetic *script, const struct capture_work *works, uint32_t count, int64_t duration_ns) {
    write_lap(script, works, (struct capture_lap){.duration_ns = duration_ns, .work_count = count});
}

static void check_size(uint32_t count) {
    if (count > MAX_GROUP)
        errx(EXIT_FAILURE, "a lap of %u works is too large", count);
}

struct capture_work synthetic_work(const struct synthetic *script, uint32_t kernel) {
    return (struct capture_work){.kernel = kernel,
                                 .label = script->label,
                                 .grid = {256, 1, 1},
                                 .compute_units = 256,
                                 .memory_bytes = script->memory_bytes,
                                 .fallback = script->fallback};
}

static void write_dispatches(struct synthetic *script, const uint32_t *kernels, struct capture_lap lap) {
    struct capture_work works[MAX_GROUP];
    check_size(lap.work_count);
    for (uint32_t i = 0; i < lap.work_count; i++)
        works[i] = synthetic_work(script, kernels[i]);
    write_lap(script, works, lap);
}

void synthetic_group(struct synthetic *script, const uint32_t *kernels, uint32_t count, int64_t duration_ns) {
    write_dispatches(script, kernels, (struct capture_lap){.duration_ns = duration_ns, .work_count = count});
}

void synthetic_ordered(struct synthetic *script, const uint32_t *kernels, uint32_t count, int64_t duration_ns) {
    struct capture_work_detail details[MAX_GROUP] = {0};
    for (uint32_t i = 1; i < MAX_GROUP; i++)
        details[i].flags = CAPTURE_DETAIL_STARTS_GROUP;
    write_dispatches(script, kernels,
                     (struct capture_lap){.duration_ns = duration_ns, .work_count = count, .details = details});
}

void synthetic_clocked(struct synthetic *script, const struct synthetic_call *calls, uint32_t count,
                       int64_t duration_ns) {
    struct capture_work_detail details[MAX_GROUP];
    uint32_t kernels[MAX_GROUP];
    check_size(count);
    for (uint32_t i = 0; i < count; i++) {
        kernels[i] = calls[i].kernel;
        details[i] = (struct capture_work_detail){
            CAPTURE_DETAIL_RAN, script->free_ns[script->queue] + calls[i].delay_ns, calls[i].running_ns};
    }
    write_dispatches(
        script, kernels,
        (struct capture_lap){
            .duration_ns = duration_ns, .flags = CAPTURE_LAP_CLOCKED, .work_count = count, .details = details});
}

void synthetic_dispatch(struct synthetic *script, uint32_t kernel, int64_t duration_ns) {
    synthetic_group(script, &kernel, 1, duration_ns);
}

void synthetic_transfer(struct synthetic *script, enum capture_work_kind kind, uint64_t bytes, int64_t duration_ns) {
    synthetic_lap(script, &(struct capture_work){.kind = kind, .label = script->label, .memory_bytes = bytes}, 1,
                  duration_ns);
}

void synthetic_overhead(struct synthetic *script, bool is_on_queue, int64_t duration_ns) {
    int64_t *time_ns = is_on_queue ? &script->free_ns[script->queue] : &script->now_ns;
    capture_write_overhead(script->writer,
                           &(struct capture_overhead){.device = is_on_queue ? device_of(script->queue) : 1,
                                                      .queue = is_on_queue ? script->queue : 0,
                                                      .start_ns = *time_ns,
                                                      .duration_ns = duration_ns});
    *time_ns += duration_ns;
}

static void write_task(struct synthetic *script, const char *name, struct capture_task task) {
    task.name = capture_intern_label(script->writer, 0, name);
    task.flags |= CAPTURE_TASK_READY;
    task.thread = THREAD;
    task.device = device_of(script->queue);
    task.submission = script->submission;
    task.start_ns = script->now_ns;
    task.poll_count = task.yield_count + 1;
    task.total_poll_cycles = task.total_poll_ns * 3;
    capture_write_task(script->writer, &task);
    script->now_ns = task.end_ns;
    script->unflushed_records++;
}

void synthetic_wait(struct synthetic *script) {
    const int64_t done_ns = script->free_ns[script->queue];
    const int64_t end_ns = done_ns > script->now_ns ? done_ns + script->wake_ns : script->now_ns + POLL_NS;
    write_task(script, "vkWaitForFences",
               (struct capture_task){
                   .flags = CAPTURE_TASK_BLOCKING, .end_ns = end_ns, .total_poll_ns = end_ns - script->now_ns});
}

void synthetic_poll(struct synthetic *script, int64_t interval_ns) {
    const int64_t pending_ns = script->free_ns[script->queue] - script->now_ns;
    const int64_t yields = pending_ns > 0 ? (pending_ns + interval_ns - 1) / interval_ns : 0;
    const int64_t end_ns = script->now_ns + yields * interval_ns + POLL_NS;
    write_task(script, "vkGetFenceStatus",
               (struct capture_task){.last_yield_ns = yields ? end_ns - interval_ns : 0,
                                     .end_ns = end_ns,
                                     .yield_count = yields,
                                     .total_poll_ns = (yields + 1) * POLL_NS});
}

void synthetic_pause(struct synthetic *script, int64_t duration_ns, uint64_t dispatches) {
    const int64_t start_ns = ++script->now_ns;
    capture_write_pause(script->writer, &(struct capture_pause){start_ns, 0});
    capture_write_miss(script->writer, &(struct capture_miss){CAPTURE_MISS_PAUSED, dispatches});
    capture_write_pause(script->writer, &(struct capture_pause){start_ns, script->now_ns += duration_ns});
}

void synthetic_compile(struct synthetic *script, uint32_t kernel, int64_t duration_ns) {
    capture_write_compile(
        script->writer,
        &(struct capture_compile){
            .device = 1, .thread = THREAD, .kernel = kernel, .start_ns = script->now_ns, .duration_ns = duration_ns});
    script->now_ns += duration_ns;
}
