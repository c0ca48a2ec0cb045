/* Keeps the self-check's verdict between runs: one small file for each device, driver version, queue family and
 * program. Drivers recognise programs by name, and run their barriers differently. */
#ifndef VKLAP_LAYER_SELF_CHECK_CACHE_H
#define VKLAP_LAYER_SELF_CHECK_CACHE_H

#include "core/device.h"

struct check_result {
    struct capture_check check;
    bool are_end_stamps_unsafe; /* with an unsafe verdict: it is not only launch stamps that are */
    bool is_kernel_clock_narrow;
    uint32_t tried_traits; /* a trait that needs a feature is tried only for a program that enables it */
};

bool check_cache_load(const struct device *device, uint32_t family, struct check_result *result);

/* A cache that cannot be written only means that the check runs again. */
void check_cache_store(const struct device *device, uint32_t family, const struct check_result *result);

#endif
