#include "record/recorder.h"

struct seat recorder_seats[1 << SEAT_BITS];

struct recorder *recorder_open(struct command_buffer *commands) {
    struct seat *seat = recorder_seat(commands->handle);
    const bool is_seated = atomic_compare_exchange_strong(&seat->owner, &(VkCommandBuffer){NULL}, commands->handle);
    struct recorder *recorder = is_seated ? &seat->recorder : malloc(sizeof *recorder);
    if (!recorder)
        return NULL;
    if (is_seated)
        seat->handlers = handlers_for_any;
    memset(recorder, 0, sizeof *recorder);
    const struct command_pool *pool = commands->pool;
    recorder->device = recorder->meter.device = pool->device;
    recorder->meter.handle = commands->handle;
    recorder->meter.family = pool->family;
    recorder->meter.is_protected = pool->is_protected;
    recorder->meter.last_size = commands->last_size;
    commands->recorder = recorder;
    return recorder;
}

static void give_to_buffer(struct recorder *recorder, struct command_buffer *commands) {
    struct meter *meter = &recorder->meter;
    meter_finish(meter);
    commands->recorded = (struct recorded){.recording = meter->recording,
                                           .suspension = recorder->suspension,
                                           .shaders = recorder->drawing.shaders,
                                           .dispatches = meter->dispatches};
    memcpy(commands->recorded.missed, meter->missed, sizeof meter->missed);
    commands->last_size = meter->last_size;
}

/* An ended buffer keeps what it has, since its stamps will still be written if it is submitted. */
void recorder_close(struct command_buffer *commands) {
    struct recorder *recorder = commands->recorder;
    if (!recorder)
        return;
    commands->recorder = NULL;
    if (commands->recorded.recording)
        recording_release(recorder->meter.recording);
    else
        give_to_buffer(recorder, commands);
    descriptor_set_destroy(recorder->pushed);
    ARRAY_FREE(&recorder->covered_words);
    struct seat *seat = recorder_seat(commands->handle);
    if (recorder == &seat->recorder)
        atomic_store_explicit(&seat->owner, NULL, memory_order_release);
    else
        free(recorder);
}

struct recorder *recorder_search(VkCommandBuffer handle) {
    struct command_buffer *commands = command_buffer_find(handle);
    return commands->recorder ? commands->recorder : recorder_open(commands);
}

void recorder_add_result(struct recorder *recorder, struct handle_map *map, uint64_t handle) {
    if (meter_recording(&recorder->meter))
        recording_add_result(recorder->meter.recording, map, handle);
}
