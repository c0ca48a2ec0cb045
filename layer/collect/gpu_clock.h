/* Puts a device's timestamps on the host's clock, and refuses those that cannot be true.
 * After the device is made, only the holder of the sink's lock calls these. */
#ifndef VKLAP_LAYER_COLLECT_GPU_CLOCK_H
#define VKLAP_LAYER_COLLECT_GPU_CLOCK_H

#include "core/device.h"

struct gpu_clock {
    const struct device *device;
    bool calibrates; /* the driver can sample its clock, and has not been caught out */
    bool anchored;   /* the next two are one moment */
    uint64_t anchor_ticks;
    int64_t anchor_ns;
    int64_t error_ns;
    /* Where it is inferred: work truly ran up to so much earlier or later than the anchor says, as of `bounded_ns`. */
    int64_t earlier_ns, later_ns, bounded_ns;
    int64_t written_error_ns; /* as the capture last heard it */
    uint32_t trust; /* rises with each execution that fits the calibration, and falls with each that does not */
};

/* What the host knows of one execution: it ran after `submit_ns` and before `read_ns`. */
struct gpu_window {
    int64_t submit_ns, read_ns;
};

struct gpu_clock gpu_clock_make(const struct device *device);

/* Takes a fresh sample, if the last one is old enough for drift to matter. */
void gpu_clock_calibrate(struct gpu_clock *clock);

/* Turns an execution's stamps into host nanoseconds, in place. False if they are impossible. */
bool gpu_clock_convert(struct gpu_clock *clock, const struct family *family, struct gpu_window window, uint64_t *stamps,
                       uint32_t count);

/* Whether a counter of this width can wrap unseen within `span_ns`. */
bool gpu_clock_can_wrap(const struct gpu_clock *clock, const struct family *family, int64_t span_ns);

#endif
