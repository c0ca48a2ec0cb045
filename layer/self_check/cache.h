/* Keeps what was measured of a device between runs: one small file for each device, driver version and key. */
#ifndef VKLAP_LAYER_SELF_CHECK_CACHE_H
#define VKLAP_LAYER_SELF_CHECK_CACHE_H

#include "core/device.h"

struct cache_key {
    const char *kind;
    int version;
    uint32_t family;
    uint64_t more_facts; /* whatever else the entry depends on */
};

/* The entry's file, or -1. */
int cache_open(const struct device *device, struct cache_key key, int flags);

/* Zeroes the entry if the cache has no whole one. */
bool cache_load(const struct device *device, struct cache_key key, void *entry, size_t bytes);

/* A cache that cannot be written only means that the measurement runs again. */
void cache_store(const struct device *device, struct cache_key key, const void *entry, size_t bytes);

/* The self-check's verdict is kept for each program: drivers know programs by name, and run their barriers differently.
 */
struct check_result {
    struct capture_check check;
    bool is_kernel_clock_narrow;
    uint32_t tried_traits; /* a trait that needs a feature is tried only for a program that enables it */
};

bool check_cache_load(const struct device *device, uint32_t family, struct check_result *result);
void check_cache_store(const struct device *device, uint32_t family, const struct check_result *result);

/* Until this call, verdicts are stored in memory alone, so that a process with no GPU work leaves no file. */
void check_cache_release(void);

#endif
