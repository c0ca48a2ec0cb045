#include "capture/read/tally.h"

#include <string.h>

#include "base/hash_free.h"
#include "base/numbers.h"
#include "capture/format/layout.h"
#include "capture/read/decoder.h"

enum {
    MAX_OPEN_SPANS = 4096 /* per device; a lap that comes later than so many others adds only what follows them */
};

struct kernel_row {
    uint64_t key;
    uint64_t last_group;
    struct capture_kernel_total total;
    UT_hash_handle hh;
};

struct span {
    int64_t start_ns, end_ns;
};

/* Queues report out of order, so recent busy time stays as spans that later laps may still overlap. */
struct device_row {
    uint64_t busy_ns;
    int64_t closed_ns;        /* nothing before this is added any more */
    ARRAY(struct span) spans; /* in order, and apart */
};

struct tally {
    struct decoder decoder;
    struct capture_totals totals; /* but for its lists */
    uint32_t queue;               /* of the latest submission */
    uint64_t group_count;
    struct kernel_row *kernels;
    ARRAY(struct device_row) devices;       /* by id */
    ARRAY(struct capture_task_total) tasks; /* by name */
};

struct tally *tally_new(void) {
    struct tally *tally = calloc(1, sizeof *tally);
    if (!tally || decoder_init(&tally->decoder))
        return tally;
    tally_free(tally);
    return NULL;
}

void tally_free(struct tally *tally) {
    if (!tally)
        return;
    HASH_FREE_ALL(tally->kernels);
    ARRAY_EACH (device, &tally->devices)
        ARRAY_FREE(&device->spans);
    ARRAY_FREE(&tally->devices);
    ARRAY_FREE(&tally->tasks);
    decoder_free(&tally->decoder);
    free(tally);
}

static uint64_t key_of(uint32_t device, uint32_t kernel) {
    return (uint64_t)device << 32 | kernel;
}

static struct kernel_row *look_up_kernel(const struct tally *tally, uint32_t device, uint32_t kernel) {
    const uint64_t key = key_of(device, kernel);
    struct kernel_row *row;
    HASH_FIND(hh, tally->kernels, &key, sizeof key, row);
    return row;
}

static struct kernel_row *find_kernel(struct tally *tally, uint32_t device, uint32_t kernel) {
    struct kernel_row *row = look_up_kernel(tally, device, kernel);
    if (!row && HASH_COUNT(tally->kernels) >= FORMAT_MAX_TOTAL_ROWS - 1) {
        device = kernel = 0;
        row = look_up_kernel(tally, device, kernel);
    }
    if (row || !(row = malloc(sizeof *row)))
        return row;
    *row = (struct kernel_row){.key = key_of(device, kernel), .total = {.device = device, .kernel = kernel}};
    HASH_ADD(hh, tally->kernels, key, sizeof row->key, row);
    if (HASH_WAS_ADDED(row))
        return row;
    free(row);
    return NULL;
}

static bool is_one_kernel(const struct capture_lap *group, const struct capture_work *works) {
    for (uint32_t i = 0; i < group->work_count; i++) {
        const struct capture_work *work = &works[group->works[i]];
        if (!capture_work_is_dispatch(work->kind) || work->kernel != works[group->works[0]].kernel)
            return false;
    }
    return true;
}

static bool add_kernels(struct tally *tally, uint32_t device, const struct capture_lap *group,
                        const struct capture_work *works) {
    const bool alone = is_one_kernel(group, works);
    tally->group_count++;
    for (uint32_t i = 0; i < group->work_count; i++) {
        const struct capture_work *work = &works[group->works[i]];
        if (!capture_work_is_dispatch(work->kind))
            continue;
        struct kernel_row *row = find_kernel(tally, device, work->kernel);
        if (!row)
            return false;
        tally->totals.timed++;
        row->total.count++;
        if (row->last_group != tally->group_count)
            *(alone ? &row->total.total_ns : &row->total.shared_ns) += (uint64_t)group->duration_ns;
        row->last_group = tally->group_count;
    }
    return true;
}

static void close_old_spans(struct device_row *device) {
    const size_t closed = device->spans.count / 2;
    device->closed_ns = device->spans.items[closed - 1].end_ns;
    device->spans.count -= closed;
    memmove(device->spans.items, device->spans.items + closed, device->spans.count * sizeof(struct span));
}

static bool add_busy(struct device_row *device, const struct capture_lap *lap) {
    if (device->spans.count == MAX_OPEN_SPANS)
        close_old_spans(device);
    struct span span = {max_of(lap->start_ns, device->closed_ns), lap->start_ns + lap->duration_ns};
    if (span.end_ns <= span.start_ns)
        return true;
    if (!ARRAY_RESERVE(&device->spans, 1))
        return false;
    struct span *spans = device->spans.items;
    size_t after = device->spans.count;
    while (after && spans[after - 1].start_ns > span.end_ns)
        after--;
    size_t first = after;
    for (; first && spans[first - 1].end_ns >= span.start_ns; first--) {
        const struct span *joined = &spans[first - 1];
        device->busy_ns -= (uint64_t)(joined->end_ns - joined->start_ns);
        span.start_ns = min_of(joined->start_ns, span.start_ns);
        span.end_ns = max_of(joined->end_ns, span.end_ns);
    }
    memmove(spans + first + 1, spans + after, (device->spans.count - after) * sizeof *spans);
    device->spans.count = first + 1 + device->spans.count - after;
    spans[first] = span;
    device->busy_ns += (uint64_t)(span.end_ns - span.start_ns);
    return true;
}

static bool add_group(struct tally *tally, const struct capture_tables *tables, const struct capture_lap *group) {
    const struct capture_work *first = &tables->works[group->works[0]];
    if (!tally->queue && group->work_count == 1 && !capture_work_is_dispatch(first->kind))
        return true; /* a program's own session, which is in no total */
    const uint32_t device = tables->queues[tally->queue]->device;
    while (tally->devices.count <= device)
        if (!ARRAY_PUSH(&tally->devices, (struct device_row){.closed_ns = -CAPTURE_MAX_TIME_NS}))
            return false;
    return add_kernels(tally, device, group, tables->works) &&
           (!device || add_busy(&tally->devices.items[device], group));
}

static bool add_task(struct tally *tally, const struct capture_task *task) {
    if (!ARRAY_REACH(&tally->tasks, task->name))
        return false;
    struct capture_task_total *row = &tally->tasks.items[task->name];
    row->name = task->name;
    row->task_count++;
    row->poll_count += task->poll_count;
    row->yield_count += task->yield_count;
    row->total_poll_ns += task->total_poll_ns;
    row->total_poll_cycles += task->total_poll_cycles;
    return true;
}

bool tally_add_record(struct tally *tally, const struct capture_tables *tables, const struct capture_record *record) {
    if (record->kind == CAPTURE_RECORD_SUBMISSION)
        tally->queue = record->submission->queue;
    if (record->kind == CAPTURE_RECORD_MISS)
        tally->totals.missed[record->miss->reason] += record->miss->dispatches;
    if (record->kind == CAPTURE_RECORD_LAP)
        return add_group(tally, tables, &record->lap);
    return record->kind != CAPTURE_RECORD_TASK || add_task(tally, record->task);
}

bool tally_add(struct tally *tally, const uint8_t *chunk, size_t chunk_bytes) {
    if (!chunk_bytes)
        return true;
    decoder_feed(&tally->decoder, chunk, chunk_bytes);
    for (const struct capture_record *record; (record = decoder_next(&tally->decoder));)
        if (!tally_add_record(tally, &tally->decoder.tables, record))
            codec_fail(&tally->decoder.codec, CODEC_NO_MEMORY);
    return !tally->decoder.codec.fault;
}

struct capture_kernel_total tally_kernel(const struct tally *tally, uint32_t device, uint32_t kernel) {
    const struct kernel_row *row = look_up_kernel(tally, device, kernel);
    return row ? row->total : (struct capture_kernel_total){0};
}

uint64_t tally_busy_ns(const struct tally *tally, uint32_t device) {
    return device < tally->devices.count ? tally->devices.items[device].busy_ns : 0;
}

struct capture_task_total tally_task(const struct tally *tally, uint32_t name) {
    return name < tally->tasks.count ? tally->tasks.items[name] : (struct capture_task_total){0};
}

bool tally_write(struct tally *tally, struct codec *codec) {
    codec->ids = &tally->decoder.ids;
    struct capture_kernel_total *kernels = codec_allocate(codec, HASH_COUNT(tally->kernels), sizeof *kernels);
    struct capture_device_total *devices = codec_allocate(codec, tally->devices.count, sizeof *devices);
    struct capture_task_total *tasks = codec_allocate(codec, tally->tasks.count, sizeof *tasks);
    if (!kernels || !devices || !tasks)
        return false;
    struct capture_totals totals = tally->totals;
    totals.kernels = kernels;
    totals.devices = devices;
    totals.tasks = tasks;
    for (const struct kernel_row *row = tally->kernels; row; row = row->hh.next)
        kernels[totals.kernel_count++] = row->total;
    for (uint32_t id = 0; id < tally->devices.count; id++)
        if (tally->devices.items[id].busy_ns)
            devices[totals.device_count++] = (struct capture_device_total){id, tally->devices.items[id].busy_ns};
    ARRAY_EACH (row, &tally->tasks)
        if (row->task_count)
            tasks[totals.task_count++] = *row;
    code_u32(codec, TAG_TOTALS);
    layout_totals(codec, &totals);
    return !codec->fault;
}
