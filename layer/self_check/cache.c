#include "self_check/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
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

struct cache_name {
    char text[96];
};

/* A verdict from before check_cache_release(). The list only grows, so it needs no lock. */
struct held_verdict {
    struct held_verdict *older;
    struct cache_name name;
    struct check_result result;
};

static struct held_verdict *_Atomic newest_held;
static atomic_bool is_released;

static struct cache_name name_file(const struct device *device, struct cache_key key) {
    const struct capture_device *record = &device->record;
    const uint64_t facts[] = {
        XXH3_64bits(record->uuid, sizeof record->uuid),
        XXH3_64bits(device->properties.pipelineCacheUUID, VK_UUID_SIZE),
        record->vendor_id,
        device->properties.deviceID,
        key.more_facts,
    };
    const uint64_t identity = XXH3_64bits(facts, sizeof facts);
    struct cache_name name;
    snprintf(name.text, sizeof name.text, "%s-%d-%016" PRIx64 "-%" PRIx32 "-%" PRIu32, key.kind, key.version, identity,
             record->driver_version, key.family);
    return name;
}

static int open_file(struct cache_name name, int flags) {
    char folder[PATH_MAX], path[PATH_MAX];
    if (!folder_of_user(FOLDER_CACHE, "vklap", folder) || ((flags & O_CREAT) && !folder_make(folder)) ||
        !folder_join(folder, name.text, path))
        return -1;
    return open(path, flags | O_CLOEXEC | O_NONBLOCK, 0600);
}

int cache_open(const struct device *device, struct cache_key key, int flags) {
    return open_file(name_file(device, key), flags);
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

static void write_file(struct cache_name name, const void *entry, size_t bytes) {
    uint64_t checksum = XXH3_64bits(entry, bytes);
    struct rlimit limit; /* a write past it would raise SIGXFSZ in the program */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes + sizeof checksum)
        return;
    const int file = open_file(name, O_WRONLY | O_CREAT);
    if (file < 0)
        return;
    (void)!writev(file, (const struct iovec[]){{(void *)entry, bytes}, {&checksum, sizeof checksum}}, 2);
    close(file);
}

void cache_store(const struct device *device, struct cache_key key, const void *entry, size_t bytes) {
    write_file(name_file(device, key), entry, bytes);
}

static struct cache_key check_key(const struct device *device, uint32_t family) {
    return (struct cache_key){"check", CHECK_VERSION, family, device->instance->program_hash};
}

static const struct held_verdict *find_held(struct cache_name name) {
    const struct held_verdict *held = newest_held;
    while (held && strcmp(held->name.text, name.text) != 0)
        held = held->older;
    return held;
}

bool check_cache_load(const struct device *device, uint32_t family, struct check_result *result) {
    const struct cache_key key = check_key(device, family);
    const struct held_verdict *held = is_released ? NULL : find_held(name_file(device, key));
    if (held)
        memcpy(result, &held->result, sizeof *result);
    return held || cache_load(device, key, result, sizeof *result);
}

void check_cache_store(const struct device *device, uint32_t family, const struct check_result *result) {
    const struct cache_name name = name_file(device, check_key(device, family));
    struct held_verdict *held = is_released ? NULL : malloc(sizeof *held);
    if (held) {
        *held = (struct held_verdict){.older = newest_held, .name = name};
        memcpy(&held->result, result, sizeof *result);
        while (!atomic_compare_exchange_weak(&newest_held, &held->older, held)) {
        }
    }
    if (is_released)
        write_file(name, result, sizeof *result);
}

void check_cache_release(void) {
    if (atomic_exchange(&is_released, true))
        return;
    for (const struct held_verdict *held = newest_held; held; held = held->older)
        if (find_held(held->name) == held)
            write_file(held->name, &held->result, sizeof held->result);
}
