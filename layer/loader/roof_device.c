#include "loader/roof_device.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guest.h"
#include "core/run.h"
#include "loader/tables.h"
#include "measure/slots.h"
#include "roofs/offer.h"
#include "roofs/roofs.h"
#include "self_check/cache.h"

enum {
    ROOFS_VERSION = 1, /* raise this whenever a benchmark, or struct roofs, changes */
    KEPT_S = 7 * 24 * 3600,
    NOISY_KEPT_S = 5 * 60,
    TURN_WAITS = 1000, /* of 10 ms each */
};

static bool wants_roofs(void) {
    return run_counts() && run.settings.roofs != SETTINGS_ROOFS_OFF;
}

/* A loader that is older than a command knows it only in the second way. */
static PFN_vkVoidFunction physical_proc(const struct instance *instance, PFN_GetPhysicalDeviceProcAddr next,
                                        const char *name) {
    const PFN_vkVoidFunction found = instance->next(instance->handle, name);
    return found || !next ? found : next(instance->handle, name);
}

void roof_device_prepare(struct instance *instance, const VkLayerInstanceCreateInfo *callbacks,
                         PFN_GetPhysicalDeviceProcAddr next) {
    if (!wants_roofs() || !callbacks)
        return;
    instance->create_own_device = callbacks->u.layerDevice.pfnLayerCreateDevice;
    instance->destroy_own_device = callbacks->u.layerDevice.pfnLayerDestroyDevice;
    instance->list_matrices = (__typeof__(instance->list_matrices))physical_proc(
        instance, next, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    instance->list_flexible_matrices = (__typeof__(instance->list_flexible_matrices))physical_proc(
        instance, next, "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV");
}

/* The loader would show our handle of the GPU to the layers above us, and these two know only handles of their own. */
static bool is_being_captured(void) {
    static const char *const libraries[] = {"librenderdoc.so", "libVkLayer_gfxreconstruct.so"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library) {
            dlclose(library);
            return true;
        }
    }
    return false;
}

/* A device whose work never ends cannot be destroyed, and is left as it is. */
static void measure(const struct device *device, const struct offer *offer) {
    const struct instance *instance = device->instance;
    struct slot_stores stores = {0};
    struct device own = *device;
    own.stores = &stores;
    PFN_vkGetDeviceProcAddr next = NULL;
    if (!instance->create_own_device ||
        instance->create_own_device(instance->handle, own.physical, &offer->info, NULL, &own.handle,
                                    vklap_GetInstanceProcAddr, &next) != VK_SUCCESS ||
        !next)
        return;
    tables_load_device(&own, next);
    struct queue queue = {.device = &own, .family = &own.families[offer->family]};
    own.vk.GetDeviceQueue(own.handle, offer->family, 0, &queue.handle);
    own.set_loader_data(own.handle, queue.handle);
    if (roofs_measure(&own, &queue, offer->offered, device->roofs)) {
        slots_destroy(&own);
        instance->destroy_own_device(own.handle, NULL, own.vk.DestroyDevice);
    }
}

static bool load(const struct device *device, struct cache_key key) {
    struct roofs *roofs = device->roofs;
    if (run.settings.roofs == SETTINGS_ROOFS_MEASURE || !cache_load(device, key, roofs, sizeof *roofs))
        return false;
    const int64_t age_s = time(NULL) - roofs->measured_at_s;
    roofs->record.cached = age_s >= 0 && age_s < (roofs->is_noisy ? NOISY_KEPT_S : KEPT_S);
    if (!roofs->record.cached)
        *roofs = (struct roofs){0};
    return roofs->record.cached;
}

/* Processes that start together would spoil each other's figures, so one measures and the others wait for it. */
static int wait_for_turn(const struct device *device, struct cache_key key) {
    const int file = cache_open(device, key, O_WRONLY | O_CREAT);
    for (int i = 0; file >= 0 && i < TURN_WAITS && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        usleep(10000);
    return file;
}

void roof_device_find_roofs(struct device *device) {
    struct offer offer;
    if (!wants_roofs() || !offer_read(device, &offer))
        return;
    struct roofs *roofs = device->roofs;
    const struct cache_key key = {"roofs", ROOFS_VERSION, offer.family, offer.offered};
    if (load(device, key))
        return;
    if (is_being_captured()) {
        guest_say("the roofs cannot be measured beside RenderDoc or GFXReconstruct: inspect once without them");
        return;
    }
    const int64_t start_ns = clock_now_ns();
    const int turn = wait_for_turn(device, key);
    if (!load(device, key)) {
        const int64_t turn_ns = clock_now_ns();
        measure(device, &offer);
        roofs->record.took_ns = clock_now_ns() - turn_ns;
        roofs->measured_at_s = time(NULL);
        if (roofs->record.bandwidth_count)
            cache_store(device, key, roofs, sizeof *roofs);
        else
            guest_say("the roofs of %s could not be measured, so kernels get no efficiency", device->record.name);
    }
    if (turn >= 0) {
        flock(turn, LOCK_UN); /* a child that was forked meanwhile would keep the lock */
        close(turn);
    }
    roofs->wait = (struct capture_overhead){.start_ns = start_ns, .duration_ns = clock_now_ns() - start_ns};
}
