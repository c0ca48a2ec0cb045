#include "collect/thread/passes.h"

#include <utlist.h>

#include "collect/devices.h"
#include "collect/history.h"
#include "collect/host_records.h"
#include "collect/pause/pauses.h"
#include "collect/sink.h"
#include "collect/thread/callers.h"
#include "core/summons.h"

static struct device_history *devices;

bool passes_make(enum harvest harvest, enum flush flush) {
    int64_t settled_ns = clock_now_ns();
    bool active = false;
    struct device_history *history;
    DL_FOREACH (devices, history)
        active |= harvest_device(history->device, harvest, &settled_ns);
    callers_follow();
    if (sink.writer && (flush == FLUSH_ALWAYS || (flush == FLUSH_IF_ACTIVE && active)) &&
        pauses_prepare_flush(flush == FLUSH_ALWAYS))
        capture_writer_flush(sink.writer, settled_ns);
    return active;
}

bool passes_make_locked(enum flush flush) {
    pthread_mutex_lock(&sink.lock);
    const bool active = passes_make(HARVEST_ROUTINE, flush);
    pthread_mutex_unlock(&sink.lock);
    return active;
}

static void collect_for_caller(void) {
    if (!summons.given_up)
        passes_make_locked(summons.exiting ? FLUSH_IF_ACTIVE : FLUSH_NOT);
}

static void persist_for_caller(void) {
    if (summons.given_up)
        return;
    pthread_mutex_lock(&sink.lock);
    passes_make(HARVEST_ROUTINE, FLUSH_IF_ACTIVE);
    if (sink.writer)
        capture_writer_wait(sink.writer);
    pthread_mutex_unlock(&sink.lock);
}

static bool filter_for_caller(struct device *device, const struct kernel *kernel) {
    if (summons.given_up)
        return false;
    pthread_mutex_lock(&sink.lock);
    const bool passes = sink.writer && host_records_pass_filter(device, kernel);
    pthread_mutex_unlock(&sink.lock);
    return passes;
}

void passes_begin(void) {
    summons.collect = collect_for_caller;
    summons.persist = persist_for_caller;
    summons.passes_filter = filter_for_caller;
}

/* The program may submit and die at once, so the capture must have the device by then, and the docket its file. */
static void write_device(struct device *device) {
    devices_define(device);
    capture_writer_flush(sink.writer, 0);
    capture_writer_wait(sink.writer);
}

void passes_add(struct device *device) {
    if (sink.writer)
        write_device(device);
    device->history->device = device;
    device->history->clock = gpu_clock_make(device);
    DL_APPEND(devices, device->history);
}

bool passes_remove(struct device *device) {
    if (device->history->prev) { /* a forked child has its parent's devices, but not on its list */
        int64_t settled_ns = 0;
        harvest_device(device, HARVEST_LAST, &settled_ns);
        DL_DELETE(devices, device->history);
        devices_retire(device);
        passes_make(HARVEST_ROUTINE, FLUSH_ALWAYS);
    }
    return !devices;
}

void passes_hide(struct device *device) {
    if (device->history->prev)
        DL_DELETE(devices, device->history);
}

void passes_forget_parent(void) {
    struct device_history *history, *next;
    DL_FOREACH_SAFE (devices, history, next) {
        history->prev = NULL;
        history->device->flight->is_inherited = true;
    }
    devices = NULL;
    devices_forget_parent();
}
