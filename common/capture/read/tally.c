#include "capture/read/tally.h"

#include "base/map.h"
#include "capture/format/layout.h"
#include "capture/read/attribution.h"
#include "capture/read/decoder.h"

enum {
    MAX_HELD_SPANS = 4096, /* per device; a lap that comes later than half as many others adds only what follows them */
};

struct busy_span {
    int64_t start_ns, end_ns;
};

/* Queues report out of order, so the latest laps are held until they can be sorted. */
struct device_row {
    uint64_t busy_ns; /* of the laps that are no longer held */
    int64_t busy_until_ns;
    ARRAY(struct busy_span) held;
};

struct capture_tally {
    struct decoder decoder;
    struct capture_totals totals; /* but for its lists */
    uint32_t queue;               /* of the latest submission */
    struct attribution attribution;
    struct map kernel_places;
    ARRAY(struct capture_kernel_total) kernels;
    ARRAY(struct device_row) devices;       /* by id */
    ARRAY(struct capture_task_total) tasks; /* by name */
};

struct capture_tally *tally_new(void) {
    struct capture_tally *tally = calloc(1, sizeof *tally);
    if (tally && decoder_init(&tally->decoder)) {
        tally->decoder.skips_names = true;
        return tally;
    }
    tally_free(tally);
    return NULL;
}

void tally_free(struct capture_tally *tally) {
    if (!tally)
        return;
    attribution_free(&tally->attribution);
    map_free(&tally->kernel_places);
    ARRAY_FREE(&tally->kernels);
    ARRAY_EACH (device, &tally->devices)
        ARRAY_FREE(&device->held);
    ARRAY_FREE(&tally->devices);
    ARRAY_FREE(&tally->tasks);
    decoder_free(&tally->decoder);
    free(tally);
}

static uint64_t key_of(uint32_t device, uint32_t kernel) {
    return (uint64_t)device << 32 | kernel;
}

/* The last row takes all kernels that find no room. False when memory runs out. */
static bool find_kernel(struct capture_tally *tally, uint32_t device, uint32_t kernel, size_t *place) {
    if (map_find(&tally->kernel_places, key_of(device, kernel), place))
        return true;
    if (tally->kernels.count >= FORMAT_MAX_TOTAL_ROWS - 1 && key_of(device, kernel))
        return find_kernel(tally, 0, 0, place);
    *place = tally->kernels.count;
    return ARRAY_PUSH(&tally->kernels, (struct capture_kernel_total){.device = device, .kernel = kernel}) &&
           map_put(&tally->kernel_places, key_of(device, kernel), *place);
}

/* A kernel's number as an owner is one more than its row. All other work is owner 0, which has no row. */
static bool add_kernels(struct capture_tally *tally, uint32_t device, const struct capture_lap *lap,
                        const struct capture_tables *tables) {
    const bool is_split = attribution_is_split(lap), is_outside = lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE;
    struct attribution_split split =
        is_split ? attribution_begin_split(lap, lap->duration_ns) : (struct attribution_split){0};
    attribution_begin_lap(&tally->attribution, attribution_count_groups(lap->details, lap->work_count));
    for (uint32_t i = 0; i < lap->work_count; i++) {
        const struct capture_work *work = &tables->works[lap->works[i]];
        size_t owner = 0;
        if (capture_work_is_dispatch(work->kind)) {
            if (!find_kernel(tally, device, work->kernel, &owner))
                return false;
            tally->kernels.items[owner].outside_count += is_outside;
            tally->kernels.items[owner++].count++;
            tally->totals.timed++;
        }
        const int64_t part_ns = is_split ? attribution_take_part(&split, lap->details[i].running_ns) : 0;
        if (owner)
            tally->kernels.items[owner - 1].total_ns += (uint64_t)part_ns;
        if (!is_split && !is_outside && !attribution_add_work(&tally->attribution, (uint32_t)owner))
            return false;
    }
    const enum attribution_verdict verdict = attribution_judge(&tally->attribution);
    const int64_t cost_ns =
        lap->duration_ns - attribution_stamp_ns(&tables->queues[tally->queue]->check, lap->flags, lap->duration_ns);
    ARRAY_EACH (owner, &tally->attribution.owners) {
        struct capture_kernel_total *row = *owner ? &tally->kernels.items[*owner - 1] : NULL;
        if (row && verdict != ATTRIBUTION_ORDERED)
            *(verdict == ATTRIBUTION_SHARED ? &row->shared_ns : &row->total_ns) += (uint64_t)cost_ns;
    }
    return true;
}

static int compare_spans(const void *left, const void *right) {
    return SMALLER_FIRST(((const struct busy_span *)left)->start_ns, ((const struct busy_span *)right)->start_ns);
}

/* Sorts the held spans, and returns the device's row as it would be with the first `count` of them added. */
static struct device_row with_spans(struct device_row device, size_t count) {
    ARRAY_SORT(&device.held, compare_spans);
    for (const struct busy_span *span = device.held.items; count--; span++)
        device.busy_ns += (uint64_t)attribution_add_busy(&device.busy_until_ns, span->start_ns, span->end_ns);
    return device;
}

static bool add_busy(struct device_row *device, const struct capture_lap *lap) {
    if (device->held.count == MAX_HELD_SPANS) {
        *device = with_spans(*device, MAX_HELD_SPANS / 2);
        device->held.count /= 2;
        memcpy(device->held.items, device->held.items + device->held.count,
               device->held.count * sizeof(struct busy_span));
    }
    if (!device->held.count || device->held.items[device->held.count - 1].end_ns != lap->start_ns)
        return ARRAY_PUSH(&device->held, (struct busy_span){lap->start_ns, lap->start_ns + lap->duration_ns});
    device->held.items[device->held.count - 1].end_ns += lap->duration_ns;
    return true;
}

static bool add_lap(struct capture_tally *tally, const struct capture_tables *tables, const struct capture_lap *lap) {
    if (!tally->queue && lap->work_count == 1 && !capture_work_is_dispatch(tables->works[lap->works[0]].kind)) {
        tally->totals.session_count++;
        return true;
    }
    const uint32_t device = tables->queues[tally->queue]->device;
    while (tally->devices.count <= device)
        if (!ARRAY_PUSH(&tally->devices, (struct device_row){.busy_until_ns = -CAPTURE_MAX_TIME_NS}))
            return false;
    return add_kernels(tally, device, lap, tables) && (!device || add_busy(&tally->devices.items[device], lap));
}

static bool add_task(struct capture_tally *tally, const struct capture_task *task) {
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

bool tally_add_record(struct capture_tally *tally, const struct capture_tables *tables,
                      const struct capture_record *record) {
    if (record->kind == CAPTURE_RECORD_SUBMISSION)
        tally->queue = record->submission->queue;
    if (record->kind == CAPTURE_RECORD_MISS)
        tally->totals.missed[record->miss->reason] += record->miss->dispatches;
    if (record->kind == CAPTURE_RECORD_LAP)
        return add_lap(tally, tables, &record->lap);
    return record->kind != CAPTURE_RECORD_TASK || add_task(tally, record->task);
}

bool tally_add(struct capture_tally *tally, const uint8_t *chunk, size_t chunk_bytes) {
    if (!chunk_bytes)
        return true;
    decoder_feed(&tally->decoder, chunk, chunk_bytes);
    for (const struct capture_record *record; (record = decoder_next(&tally->decoder));)
        if (!tally_add_record(tally, &tally->decoder.tables, record))
            codec_fail(&tally->decoder.codec, CODEC_NO_MEMORY);
    return !tally->decoder.codec.fault;
}

struct capture_kernel_total tally_kernel(const struct capture_tally *tally, uint32_t device, uint32_t kernel) {
    size_t place;
    return map_find(&tally->kernel_places, key_of(device, kernel), &place) ? tally->kernels.items[place]
                                                                           : (struct capture_kernel_total){0};
}

uint64_t tally_busy_ns(struct capture_tally *tally, uint32_t device) {
    const struct device_row *row = device < tally->devices.count ? &tally->devices.items[device] : NULL;
    return row ? with_spans(*row, row->held.count).busy_ns : 0;
}

struct capture_task_total tally_task(const struct capture_tally *tally, uint32_t name) {
    return name < tally->tasks.count ? tally->tasks.items[name] : (struct capture_task_total){0};
}

bool tally_write(struct capture_tally *tally, struct codec *codec) {
    codec->ids = &tally->decoder.ids;
    struct capture_device_total *devices = codec_allocate(codec, tally->devices.count, sizeof *devices);
    struct capture_task_total *tasks = codec_allocate(codec, tally->tasks.count, sizeof *tasks);
    if (!devices || !tasks)
        return false;
    struct capture_totals totals = tally->totals;
    totals.kernels = tally->kernels.items;
    totals.kernel_count = (uint32_t)tally->kernels.count;
    totals.devices = devices;
    totals.tasks = tasks;
    for (uint32_t id = 0; id < tally->devices.count; id++) {
        devices[totals.device_count] = (struct capture_device_total){id, tally_busy_ns(tally, id)};
        totals.device_count += devices[totals.device_count].busy_ns > 0;
    }
    ARRAY_EACH (row, &tally->tasks)
        if (row->task_count)
            tasks[totals.task_count++] = *row;
    layout_write(codec, TAG_TOTALS, &totals);
    return !codec->fault;
}
