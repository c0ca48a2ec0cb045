#include "measure/meter.h"

void meter_fail(struct meter *meter) {
    if (meter->timed)
        meter->miss = CAPTURE_MISS_NO_RESOURCES;
    meter->timed = meter->clocks_kernels = meter->is_lap_open = false;
    meter->launch = LAUNCH_NONE;
}

struct recording *meter_recording(struct meter *meter) {
    if (!meter->recording) {
        meter->begun = activity_begin_recording();
        meter->recording = recording_create(meter->device, meter->last_size);
        if (meter->recording)
            meter->recording->resets_itself = meter->recording->needs_copy = meter->resets_itself;
        else
            meter_fail(meter);
    }
    return meter->recording;
}

void meter_finish(struct meter *meter) {
    struct recording *recording = meter->recording;
    if (recording) {
        meter->last_size = (struct recording_size){(uint32_t)recording->works.count, (uint32_t)recording->laps.count,
                                                   (uint32_t)recording->data.count};
        if (!meter->timed)
            recording->laps.count = 0;
    }
    if (!meter->timed) {
        meter->missed[meter->miss] += meter->dispatches;
        meter->dispatches = 0;
    }
}
