#include "collect/devices.h"

#include "base/map.h"
#include "base/numbers.h"
#include "collect/sink.h"
#include "roofs/roofs.h"

struct retired_device {
    uint64_t likeness;
    uint32_t id, first_queue_id;
    int64_t end_ns; /* of its latest timed work */
};

static struct {
    uint32_t device_count, queue_count;
    ARRAY(struct retired_device) retired;
} ids;

/* The same for devices on one GPU whose queues are the same, and are timed in the same way. */
static uint64_t likeness_of(const struct device *device) {
    uint64_t key = map_key_bytes(0, device->record.uuid, sizeof device->record.uuid);
    for (const struct queue *queue = device->queues; queue < device->queues + device->queue_count; queue++) {
        const uint32_t facts[] = {queue->family->index, queue->index, queue->family->placement};
        key = map_key_bytes(key, facts, sizeof facts);
    }
    return key;
}

static bool take_over_ids(struct device *device) {
    const uint64_t likeness = likeness_of(device);
    ARRAY_EACH (retired, &ids.retired) {
        if (retired->likeness != likeness)
            continue;
        device->record.id = retired->id;
        for (uint32_t i = 0; i < device->queue_count; i++) {
            device->queues[i].id = retired->first_queue_id + i;
            device->queues[i].history->end_ns = retired->end_ns; /* so that the laps of one queue id never overlap */
        }
        *retired = ids.retired.items[--ids.retired.count];
        return true;
    }
    return false;
}

/* Drivers run some programs' barriers faster than others', and the self-check has timed this one's. */
static void write_roofs(const struct device *device) {
    struct capture_roofs record = device->roofs->record;
    struct capture_overhead wait = device->roofs->wait;
    record.device = wait.device = device->record.id;
    record.bandwidths = device->roofs->bandwidths;
    for (const struct queue *queue = device->queues; queue < device->queues + device->queue_count; queue++)
        if (queue->family->check.launch_floor_ns)
            record.launch_floor_ns = (uint32_t)min_of(record.launch_floor_ns, queue->family->check.launch_floor_ns);
    if (record.bandwidth_count)
        capture_write_roofs(sink.writer, &record);
    if (wait.duration_ns)
        capture_write_overhead(sink.writer, &wait);
}

void devices_define(struct device *device) {
    if (ids.device_count >= DEVICES_WITH_OWN_IDS && take_over_ids(device))
        return;
    device->record.id = ++ids.device_count;
    capture_write_device(sink.writer, &device->record);
    for (struct queue *queue = device->queues; queue < device->queues + device->queue_count; queue++) {
        const struct family *family = queue->family;
        queue->id = ++ids.queue_count;
        const struct capture_queue record = {
            .id = queue->id,
            .device = device->record.id,
            .family = family->index,
            .index = queue->index,
            .flags = family->flags,
            .valid_bits = family->valid_bits,
            .placement = family->placement,
            .check = family->check,
        };
        capture_write_queue(sink.writer, &record);
    }
    write_roofs(device);
}

void devices_retire(struct device *device) {
    struct retired_device retired = {.likeness = likeness_of(device),
                                     .id = device->record.id,
                                     .first_queue_id = device->queue_count ? device->queues->id : 0};
    for (struct queue *queue = device->queues; queue < device->queues + device->queue_count; queue++) {
        retired.end_ns = max_of(retired.end_ns, queue->history->end_ns);
        labels_free(&queue->history->labels);
    }
    if (retired.id && retired.id <= CAPTURE_MAX_DEVICES)
        (void)ARRAY_PUSH(&ids.retired, retired);
}

void devices_forget_parent(void) {
    ids.device_count = ids.queue_count = 0;
    ids.retired.count = 0;
}
