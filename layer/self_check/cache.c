#include "self_check/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/hash.h"
#include "core/instance.h"

/* Raise this whenever the check, or struct check_result, changes. */
enum {
    CHECK_VERSION = 3
};

/* The checksum also catches a file that another process is writing. */
struct cached_check {
    struct check_result result;
    uint64_t checksum;
};

static int open_entry(const struct device *device, uint32_t family, int flags) {
    const struct capture_device *record = &device->record;
    char folder[PATH_MAX], name[96], path[PATH_MAX];
    const uint64_t facts[] = {
        XXH3_64bits(record->uuid, sizeof record->uuid),
        XXH3_64bits(device->properties.pipelineCacheUUID, VK_UUID_SIZE),
        record->vendor_id,
        device->properties.deviceID,
        device->instance->program_hash,
    };
    const uint64_t identity = XXH3_64bits(facts, sizeof facts);
    snprintf(name, sizeof name, "check-%d-%016" PRIx64 "-%" PRIx32 "-%" PRIu32, CHECK_VERSION, identity,
             record->driver_version, family);
    if (!folder_of_user(FOLDER_CACHE, "vklap", folder) || ((flags & O_CREAT) && !folder_make(folder)) ||
        !folder_join(folder, name, path))
        return -1;
    return open(path, flags | O_CLOEXEC | O_NONBLOCK, 0600);
}

bool check_cache_load(const struct device *device, uint32_t family, struct check_result *result) {
    const int file = open_entry(device, family, O_RDONLY);
    if (file < 0)
        return false;
    struct cached_check entry;
    const bool whole = read(file, &entry, sizeof entry) == sizeof entry &&
                       entry.checksum == XXH3_64bits(&entry.result, sizeof entry.result);
    close(file);
    if (whole)
        *result = entry.result;
    return whole;
}

void check_cache_store(const struct device *device, uint32_t family, const struct check_result *result) {
    struct rlimit limit; /* a write past it would raise SIGXFSZ in the program */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(struct cached_check))
        return;
    const int file = open_entry(device, family, O_WRONLY | O_CREAT);
    if (file < 0)
        return;
    struct cached_check entry;
    memcpy(&entry.result, result, sizeof *result);
    entry.checksum = XXH3_64bits(&entry.result, sizeof entry.result);
    (void)!write(file, &entry, sizeof entry);
    close(file);
}
