#include "capture/format/layout.h"

#include <endian.h>
#include <limits.h>
#include <string.h>

#include "capture/format/inspection_layout.h"

static uint64_t code_count(struct codec *codec, uint64_t count) {
    return code_number(codec, count, CAPTURE_MAX_COUNT);
}

static int64_t code_host_time(struct codec *codec, int64_t time_ns) {
    return codec->last.host_ns = code_time(codec, time_ns, codec->last.host_ns);
}

static int64_t code_optional_time(struct codec *codec, int64_t time_ns, int64_t from_ns) {
    return code_bool(codec, time_ns != 0) ? code_time(codec, time_ns, from_ns) : 0;
}

static uint32_t code_thread(struct codec *codec, uint32_t thread) {
    codec->last.thread = code_difference(codec, thread, codec->last.thread);
    return (uint32_t)codec->last.thread;
}

static void layout_process(struct codec *codec, struct capture_process *process) {
    process->source = code_enum(codec, process->source, CAPTURE_SOURCE_COUNT, CAPTURE_SOURCE_LIBRARY);
    process->mode = code_enum(codec, process->mode, CAPTURE_MODE_COUNT, CAPTURE_MODE_AUTO);
    process->kernel_filter = code_name(codec, process->kernel_filter);
    process->program = code_name(codec, process->program);
    process->host = code_name(codec, process->host);
    process->boot_id = code_name(codec, process->boot_id);
    process->vklap_version = code_name(codec, process->vklap_version);
    process->pid = code_u32(codec, process->pid);
    process->opened_ns = code_time(codec, process->opened_ns, 0);
    process->realtime_offset_ns = code_signed(codec, process->realtime_offset_ns, 0, CAPTURE_MAX_OFFSET_NS);
    code_format_1_ends(codec);
    process->is_inspected = code_bool(codec, process->is_inspected);
    process->sample = code_u32(codec, process->sample);
}

static void layout_device(struct codec *codec, struct capture_device *device) {
    device->id = code_new_id(codec, device->id, ID_DEVICE);
    code_bytes(codec, device->uuid, sizeof device->uuid);
    device->name = code_name(codec, device->name);
    device->driver = code_name(codec, device->driver);
    device->vendor_id = code_u32(codec, device->vendor_id);
    device->driver_version = code_u32(codec, device->driver_version);
    device->api_version = code_u32(codec, device->api_version);
    device->is_cpu = code_bool(codec, device->is_cpu);
    device->subgroup_size = code_u32(codec, device->subgroup_size);
    const double tick_ns = code_real(codec, device->tick_ns);
    device->tick_ns = tick_ns > 0 ? tick_ns : 0;
    code_format_1_ends(codec);
    device->size.cores = code_u32(codec, device->size.cores);
    device->size.core_subgroups = code_u32(codec, device->size.core_subgroups);
    device->size.core_workgroups = code_u32(codec, device->size.core_workgroups);
    device->size.core_registers = code_u32(codec, device->size.core_registers);
    device->size.core_shared_bytes = code_u32(codec, device->size.core_shared_bytes);
}

static void layout_queue(struct codec *codec, struct capture_queue *queue) {
    queue->id = code_new_id(codec, queue->id, ID_QUEUE);
    queue->device = code_id(codec, queue->device, ID_DEVICE);
    queue->family = code_u32(codec, queue->family);
    queue->index = code_u32(codec, queue->index);
    queue->flags = code_u32(codec, queue->flags);
    queue->valid_bits = (uint32_t)code_number(codec, queue->valid_bits, 64);
    queue->placement = code_enum(codec, queue->placement, CAPTURE_PLACEMENT_COUNT, CAPTURE_PLACEMENT_END);
    struct capture_check *check = &queue->check;
    check->verdict = code_enum(codec, check->verdict, CAPTURE_VERDICT_COUNT, CAPTURE_VERDICT_INCONCLUSIVE);
    check->cached = code_bool(codec, check->cached);
    check->end_stamp_drains = code_bool(codec, check->end_stamp_drains);
    check->proved_shapes = code_u32(codec, check->proved_shapes);
    check->launch_floor_ns = code_u32(codec, check->launch_floor_ns);
    check->end_stamp_ns = code_u32(codec, check->end_stamp_ns);
    check->launch_stamp_ns = code_u32(codec, check->launch_stamp_ns);
    check->copy_bytes_per_s = code_u64(codec, check->copy_bytes_per_s);
    check->took_ns = code_duration(codec, check->took_ns);
    code_format_1_ends(codec);
    check->kernel_clock =
        code_enum(codec, check->kernel_clock, CAPTURE_KERNEL_CLOCK_COUNT, CAPTURE_KERNEL_CLOCK_NOT_CHECKED);
    check->stamps_priced = code_bool(codec, check->stamps_priced);
    check->has_inside_features = code_bool(codec, check->has_inside_features);
    check->end_stamps = code_enum(codec, check->end_stamps, CAPTURE_END_STAMPS_COUNT, CAPTURE_END_STAMPS_UNPROVED);
    check->buffer_flush_ns = code_u32(codec, check->buffer_flush_ns);
}

static void layout_constant(struct codec *codec, void *item) {
    struct capture_constant *constant = item;
    constant->id = code_u32(codec, constant->id);
    constant->bytes = (uint32_t)code_number(codec, constant->bytes, sizeof constant->value);
    constant->value = code_u64(codec, constant->value);
}

static void layout_kernel(struct codec *codec, struct capture_kernel *kernel) {
    kernel->id = code_new_id(codec, kernel->id, ID_KERNEL);
    kernel->hash = code_fixed64(codec, kernel->hash);
    kernel->code_hash = code_fixed64(codec, kernel->code_hash);
    kernel->body_hash = code_fixed64(codec, kernel->body_hash);
    kernel->debug_name = code_name(codec, kernel->debug_name);
    kernel->entry_point = code_name(codec, kernel->entry_point);
    kernel->module_name = code_name(codec, kernel->module_name);
    kernel->source_file = code_text(codec, kernel->source_file, PATH_MAX);
    kernel->function_name = code_name(codec, kernel->function_name);
    for (size_t axis = 0; axis < 3; axis++)
        kernel->workgroup[axis] = code_u32(codec, kernel->workgroup[axis]);
    kernel->constants = code_list(codec, kernel->constants, &kernel->constant_count, CAPTURE_MAX_CONSTANTS,
                                  sizeof *kernel->constants, layout_constant);
    code_format_1_ends(codec);
    kernel->spirv = code_fixed64(codec, kernel->spirv);
    kernel->replacement_hash = code_fixed64(codec, kernel->replacement_hash);
    kernel->replace_kernel = code_name(codec, kernel->replace_kernel);
    kernel->replace_words = code_name(codec, kernel->replace_words);
    kernel->flags = code_u32(codec, kernel->flags);
    kernel->constant_types = code_name(codec, kernel->constant_types);
    kernel->push_types = code_name(codec, kernel->push_types);
    kernel->spirv_file = code_name(codec, kernel->spirv_file);
}

static void layout_label(struct codec *codec, struct capture_label *label) {
    label->id = code_new_id(codec, label->id, ID_LABEL);
    label->parent = code_id(codec, label->parent, ID_LABEL);
    label->name = code_name(codec, label->name);
    if (label->parent >= label->id)
        codec_fail(codec, CODEC_INVALID);
    code_format_1_ends(codec);
    label->naming = code_enum(codec, label->naming, CAPTURE_NAMING_COUNT, CAPTURE_NAMING_MERGED);
}

static void layout_label_name(struct codec *codec, struct capture_label_name *name) {
    name->label = code_id(codec, name->label, ID_LABEL);
    name->name = code_name(codec, name->name);
}

static void layout_object(struct codec *codec, struct capture_object *object) {
    object->path = code_text(codec, object->path, PATH_MAX);
    object->build_id = code_name(codec, object->build_id);
}

static void layout_note(struct codec *codec, struct capture_note *note) {
    note->kind = code_enum(codec, note->kind, CAPTURE_NOTE_KIND_COUNT, CAPTURE_NOTE_WARNING);
    note->text = code_name(codec, note->text);
}

static void layout_kernel_total(struct codec *codec, void *item) {
    struct capture_kernel_total *row = item;
    row->device = code_id(codec, row->device, ID_DEVICE);
    row->kernel = code_id(codec, row->kernel, ID_KERNEL);
    row->count = code_count(codec, row->count);
    row->total_ns = code_number(codec, row->total_ns, CAPTURE_MAX_TIME_NS);
    row->shared_ns = code_number(codec, row->shared_ns, CAPTURE_MAX_TIME_NS);
    code_format_1_ends(codec);
    row->outside_count = code_count(codec, row->outside_count);
}

static void layout_device_total(struct codec *codec, void *item) {
    struct capture_device_total *row = item;
    row->device = code_id(codec, row->device, ID_DEVICE);
    row->busy_ns = code_number(codec, row->busy_ns, CAPTURE_MAX_TIME_NS);
}

static void layout_task_total(struct codec *codec, void *item) {
    struct capture_task_total *row = item;
    row->name = code_id(codec, row->name, ID_LABEL);
    row->task_count = code_count(codec, row->task_count);
    row->poll_count = code_count(codec, row->poll_count);
    row->yield_count = code_count(codec, row->yield_count);
    row->total_poll_ns = code_number(codec, row->total_poll_ns, CAPTURE_MAX_TIME_NS);
    row->total_poll_cycles = code_u64(codec, row->total_poll_cycles);
}

static void layout_totals(struct codec *codec, struct capture_totals *totals) {
    totals->timed = code_count(codec, totals->timed);
    const size_t reason_count = code_number(codec, CAPTURE_MISS_REASON_COUNT, UINT8_MAX);
    for (size_t reason = 0; reason < reason_count; reason++)
        if (reason < CAPTURE_MISS_REASON_COUNT)
            totals->missed[reason] = code_count(codec, totals->missed[reason]);
        else
            totals->missed[CAPTURE_MISS_UNKNOWN] += code_count(codec, 0);
    totals->kernels = code_list(codec, totals->kernels, &totals->kernel_count, FORMAT_MAX_TOTAL_ROWS,
                                sizeof *totals->kernels, layout_kernel_total);
    totals->devices = code_list(codec, totals->devices, &totals->device_count, FORMAT_MAX_TOTAL_ROWS,
                                sizeof *totals->devices, layout_device_total);
    totals->tasks = code_list(codec, totals->tasks, &totals->task_count, FORMAT_MAX_TOTAL_ROWS, sizeof *totals->tasks,
                              layout_task_total);
    code_format_1_ends(codec);
    totals->session_count = code_count(codec, totals->session_count);
}

static void layout_clock(struct codec *codec, struct capture_clock *clock) {
    clock->device = code_id(codec, clock->device, ID_DEVICE);
    clock->calibrated = code_bool(codec, clock->calibrated);
    clock->error_ns = code_duration(codec, clock->error_ns);
}

static void layout_miss(struct codec *codec, struct capture_miss *miss) {
    miss->reason = code_enum(codec, miss->reason, CAPTURE_MISS_REASON_COUNT, CAPTURE_MISS_UNKNOWN);
    miss->dispatches = code_count(codec, miss->dispatches);
    code_format_1_ends(codec);
    miss->is_in_stretch = code_bool(codec, miss->is_in_stretch);
}

static void layout_pause(struct codec *codec, struct capture_pause *pause) {
    pause->start_ns = code_time(codec, pause->start_ns, 0);
    pause->end_ns = code_optional_time(codec, pause->end_ns, pause->start_ns);
}

static void layout_calls(struct codec *codec, void *item) {
    struct capture_calls *calls = item;
    calls->kernel = code_id(codec, calls->kernel, ID_KERNEL);
    calls->count = code_count(codec, calls->count);
}

static void layout_unfinished(struct codec *codec, struct capture_unfinished *unfinished) {
    unfinished->submission = code_u64(codec, unfinished->submission);
    unfinished->queue = code_id(codec, unfinished->queue, ID_QUEUE);
    unfinished->submit_ns = code_time(codec, unfinished->submit_ns, 0);
    unfinished->waited_ns = code_duration(codec, unfinished->waited_ns);
    unfinished->device_was_lost = code_bool(codec, unfinished->device_was_lost);
    unfinished->dispatches = code_count(codec, unfinished->dispatches);
    unfinished->kernels = code_list(codec, unfinished->kernels, &unfinished->kernel_count,
                                    CAPTURE_MAX_UNFINISHED_KERNELS, sizeof *unfinished->kernels, layout_calls);
}

static void layout_task(struct codec *codec, struct capture_task *task) {
    task->name = code_id(codec, task->name, ID_LABEL);
    task->flags = code_u32(codec, task->flags);
    task->thread = code_thread(codec, task->thread);
    task->device = code_id(codec, task->device, ID_DEVICE);
    task->submission = code_difference(codec, task->submission, codec->last.submission);
    task->start_ns = code_host_time(codec, task->start_ns);
    task->end_ns = code_time(codec, task->end_ns, task->start_ns);
    task->last_yield_ns = code_optional_time(codec, task->last_yield_ns, task->end_ns);
    task->poll_count = code_count(codec, task->poll_count);
    task->yield_count = code_count(codec, task->yield_count);
    task->total_poll_ns = code_number(codec, task->total_poll_ns, CAPTURE_MAX_DURATION_NS);
    task->total_poll_cycles = code_u64(codec, task->total_poll_cycles);
}

static void layout_filtered(struct codec *codec, struct capture_filtered *filtered) {
    filtered->kernel = code_id(codec, filtered->kernel, ID_KERNEL);
}

static void layout_compile(struct codec *codec, struct capture_compile *compile) {
    compile->device = code_id(codec, compile->device, ID_DEVICE);
    compile->thread = code_thread(codec, compile->thread);
    compile->kernel = code_id(codec, compile->kernel, ID_KERNEL);
    compile->start_ns = code_host_time(codec, compile->start_ns);
    compile->duration_ns = code_duration(codec, compile->duration_ns);
}

static void layout_activity(struct codec *codec, struct capture_activity *activity) {
    activity->kind = code_enum(codec, activity->kind, CAPTURE_ACTIVITY_COUNT, CAPTURE_ACTIVITY_UNKNOWN);
    activity->start_ns = code_time(codec, activity->start_ns, codec->last.host_ns);
    activity->duration_ns = code_duration(codec, activity->duration_ns);
    activity->busy_ns = (int64_t)code_number(codec, (uint64_t)activity->busy_ns, (uint64_t)activity->duration_ns);
}

static void layout_submission(struct codec *codec, struct capture_submission *submission) {
    submission->id = codec->last.submission = code_difference(codec, submission->id, codec->last.submission);
    submission->queue = code_id(codec, submission->queue, ID_QUEUE);
    submission->thread = code_thread(codec, submission->thread);
    submission->submit_ns = code_host_time(codec, submission->submit_ns);
    submission->call_ns = code_duration(codec, submission->call_ns);
    submission->signal_ns = code_optional_time(codec, submission->signal_ns, submission->submit_ns);
    submission->wait_count = (uint32_t)code_number(codec, submission->wait_count, CAPTURE_MAX_WAITS);
    for (uint32_t i = 0; i < submission->wait_count; i++)
        codec->waits[i] = code_difference(codec, codec->reading ? 0 : submission->waits[i], submission->id);
    submission->waits = codec->waits;
}

/* The words of the push constants that differ from those of `like`. */
static __attribute__((noinline)) const uint8_t *layout_push(struct codec *codec, const struct capture_work *work,
                                                            const struct capture_work *like) {
    uint32_t words[CAPTURE_MAX_PUSH_BYTES / 4] = {0}, like_words[COUNT_OF(words)] = {0};
    const size_t word_count = (work->push_bytes + 3) / 4;
    if (!codec->reading)
        memcpy(words, work->push, work->push_bytes);
    if (like->push_bytes)
        memcpy(like_words, like->push, like->push_bytes);
    uint64_t changed = 0;
    for (size_t i = 0; i < word_count; i++)
        changed |= (uint64_t)(words[i] != like_words[i]) << i;
    changed = code_u64(codec, changed);
    for (size_t i = 0; i < word_count; i++)
        words[i] = changed >> i & 1 ? htole32(code_u32(codec, le32toh(words[i]))) : like_words[i];
    return memcpy(codec->push, words, work->push_bytes);
}

void layout_work(struct codec *codec, struct capture_work *work, const struct work_list *earlier, uint32_t like_id) {
    const struct codec_block block = code_block_begin(codec);
    work->kind = code_enum(codec, work->kind, CAPTURE_WORK_KIND_COUNT, CAPTURE_WORK_OTHER);
    work->flags = code_u32(codec, work->flags);
    work->kernel = code_id(codec, work->kernel, ID_KERNEL);
    work->label = code_id(codec, work->label, ID_LABEL);
    for (size_t axis = 0; axis < 3; axis++)
        work->grid[axis] = code_u32(codec, work->grid[axis]);
    work->compute_units = code_u32(codec, work->compute_units);
    work->memory_bytes = code_u64(codec, work->memory_bytes + 1) - 1; /* so that "unknown" takes one byte */
    work->push_bytes = (uint32_t)code_number(codec, work->push_bytes, CAPTURE_MAX_PUSH_BYTES);
    work->push = work->push_bytes
                     ? layout_push(codec, work, &earlier->items[code_number(codec, like_id, earlier->count - 1)])
                     : NULL;
    code_format_1_ends(codec);
    work->fallback = code_enum(codec, work->fallback, CAPTURE_FALLBACK_COUNT, CAPTURE_FALLBACK_UNKNOWN);
    work->counter_words = code_u64(codec, work->counter_words);
    code_block_end(codec, block);
}

uint64_t layout_number(struct codec *codec, uint64_t number) {
    const struct codec_block block = code_block_begin(codec);
    number = code_u64(codec, number);
    code_block_end(codec, block);
    return number;
}

void layout_fields(struct codec *codec, enum format_tag tag, union layout_fields *fields) {
    const struct codec_block block = code_block_begin(codec);
    codec->defined.id = 0;
    switch (tag == TAG_SUBMISSION_RESUMED ? TAG_SUBMISSION : tag) {
#define X(NAME, name, tag, role)                                                                                       \
    case TAG_##NAME:                                                                                                   \
        layout_##name(codec, &fields->name);                                                                           \
        break;
        CAPTURE_RECORDS(X, X)
#undef X
    default:
        break;
    }
    code_block_end(codec, block);
}

/* Once the compiler knows the direction, all that writes falls away, and the rest needs no calls. */
#define LAYOUT_READ(name)                                                                                              \
    __attribute__((flatten, noinline)) void layout_read_##name(struct codec *codec, struct capture_##name *fields) {   \
        codec->reading = true;                                                                                         \
        const struct codec_block block = code_block_begin(codec);                                                      \
        layout_##name(codec, fields);                                                                                  \
        code_block_end(codec, block);                                                                                  \
    }
LAYOUT_READ(submission)
LAYOUT_READ(task)

void layout_write(struct codec *codec, enum format_tag tag, const void *record) {
    union layout_fields copy;
    memcpy(&copy, record, LAYOUT_TAGS[tag].size_bytes);
    code_u32(codec, tag);
    layout_fields(codec, tag, &copy);
    codec_release(codec);
}

const struct layout_tag LAYOUT_TAGS[TAG_LAP] = {
#define X(NAME, name, tag, role) [tag] = {LAYOUT_##role, CAPTURE_RECORD_##NAME, sizeof(struct capture_##name)},
    CAPTURE_RECORDS(X, X)
#undef X
        [TAG_SUBMISSION_RESUMED] = {LAYOUT_EVENT, CAPTURE_RECORD_SUBMISSION, sizeof(struct capture_submission)},
};
