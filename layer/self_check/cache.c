#include "self_check/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/hash.h"
#include "core/instance.h"

/* Raise this whenever the check, or struct check_result, changes. */
enum {
    CHECK_VERSION = 4
};

int cache_open(const struct device *device, struct cache_key key, int flags) {
    const struct capture_device *record = &device->record;
    char folder[PATH_MAX], name[96], path[PATH_MAX];
    const uint64_t facts[] = {
        XXH3_64bits(record->uuid, sizeof record->uuid),
        XXH3_64bits(device->properties.pipelineCacheUUID, VK_UUID_SIZE),
        record->vendor_id,
        device->properties.deviceID,
        key.more_facts,
    };
    const uint64_t identity = XXH3_64bits(facts, sizeof facts);
    snprintf(name, sizeof name, "%s-%d-%016" PRIx64 "-%" PRIx32 "-%" PRIu32, key.kind, key.version, identity,
             record->driver_version, key.family);
    if (!folder_of_user(FOLDER_CACHE, "vklap", folder) || ((flags & O_CREAT) && !folder_make(folder)) ||
        !folder_join(folder, name, path))
        return -1;
    return open(path, flags | O_CLOEXEC | O_NONBLOCK, 0600);
}

/* An entry is followed by its checksum, which also catches a file that another process is writing. */
bool cache_load(const struct device *device, struct cache_key key, void *entry, size_t bytes) {
    const int file = cache_open(device, key, O_RDONLY);
    uint64_t checksum;
    const struct iovec parts[] = {{entry, bytes}, {&checksum, sizeof checksum}};
    const bool whole = file >= 0 && readv(file, parts, 2) == (ssize_t)(bytes + sizeof checksum) &&
                       checksum == XXH3_64bits(entry, bytes);
    if (file >= 0)
        close(file);
    if (!whole)
        memset(entry, 0, bytes);
    return whole;
}

void cache_store(const struct device *device, struct cache_key key, const void *entry, size_t bytes) {
    uint64_t checksum = XXH3_64bits(entry, bytes);
    struct rlimit limit; /* a write past it would raise SIGXFSZ in the program */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes + sizeof checksum)
        return;
    const int file = cache_open(device, key, O_WRONLY | O_CREAT);
    if (file < 0)
        return;
    (void)!writev(file, (const struct iovec[]){{(void *)entry, bytes}, {&checksum, sizeof checksum}}, 2);
    close(file);
}

static struct cache_key check_key(const struct device *device, uint32_t family) {
    return (struct cache_key){"check", CHECK_VERSION, family, device->instance->program_hash};
}

bool check_cache_load(const struct device *device, uint32_t family, struct check_result *result) {
    return cache_load(device, check_key(device, family), result, sizeof *result);
}

void check_cache_store(const struct device *device, uint32_t family, const struct check_result *result) {
    cache_store(device, check_key(device, family), result, sizeof *result);
}
