/* Puts a device's timestamps on the host's clock, and refuses those that cannot be true.
 * After the device is made, only the holder of the run's lock calls these. */
#ifndef VKLAP_LAYER_GPU_CLOCK_H
#define VKLAP_LAYER_GPU_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct device;

struct gpu_clock {
    bool calibrates;   /* the driver can sample its clock, and has not been caught out */
    bool samples_host; /* it samples CLOCK_MONOTONIC at the same moment */
    bool anchored;     /* the next two are one moment */
    uint64_t anchor_ticks;
    int64_t anchor_ns;
    int64_t error_ns;
    int64_t written_error_ns; /* as the capture last heard it */
    uint32_t trust; /* rises with each execution that fits the calibration, and falls with each that does not */
};

/* What the host knows of one execution: it ran after `submit_ns` and before `read_ns`. */
struct gpu_window {
    int64_t submit_ns, read_ns;
};

static inline uint64_t gpu_clock_mask(uint32_t valid_bits) {
    return valid_bits >= 64 ? UINT64_MAX : (UINT64_C(1) << valid_bits) - 1;
}

/* Asks, through the named command, whether the device can be calibrated. */
bool gpu_clock_find_domains(struct device *device, const char *command);

/* Takes a fresh sample, if the last one is old enough for drift to matter. */
void gpu_clock_calibrate(struct device *device);

/* Turns an execution's stamps into host nanoseconds, in place. False if they are impossible. */
bool gpu_clock_convert(struct device *device, uint32_t valid_bits, struct gpu_window window, uint64_t *stamps,
                       uint32_t count);

/* Whether a counter of this width can wrap unseen within `span_ns`. */
bool gpu_clock_can_wrap(const struct device *device, uint32_t valid_bits, int64_t span_ns);

#endif
