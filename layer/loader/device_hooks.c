/* Makes and destroys a device, and with it the state of each part of the layer. */
#include "collect/collector.h"
#include "collect/history.h"
#include "collect/process.h"
#include "core/chain.h"
#include "core/host_log.h"
#include "kernels/pipeline.h"
#include "kernels/replace/requests.h"
#include "loader/facts.h"
#include "loader/features.h"
#include "loader/roof_device.h"
#include "loader/tables.h"
#include "objects/descriptor_set.h"
#include "objects/resource.h"
#include "record/command_buffer.h"
#include "roofs/roofs.h"
#include "self_check/self_check.h"
#include "submit/epilogue.h"
#include "waits/waitable.h"

/* Each part's state is ready for use when it is all zeros. */
struct whole_queue {
    struct idle_wait idle;
    struct queue_flight flight;
    struct queue_history history;
};

struct whole_device {
    struct device device;
    struct objects objects;
    struct kernels kernels;
    struct slot_stores stores;
    struct choices choices;
    struct probe_store probes;
    struct waits waits;
    struct record_objects record_objects;
    struct roofs roofs;
    struct flight flight;
    struct device_history history;
    struct host_log log;
    struct whole_queue queues[];
};

static struct whole_device *allocate(const VkDeviceCreateInfo *info) {
    size_t count = 0;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        count += info->pQueueCreateInfos[i].queueCount;
    struct whole_device *whole = calloc(1, sizeof *whole + count * (sizeof *whole->queues + sizeof(struct queue)));
    if (!whole)
        return NULL;
    /* Every command buffer takes these locks for a moment, so a thread that finds one held should spin and not sleep.
     */
    const pthread_mutex_t spinning = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    whole->stores.kinds[BLOCK_QUERIES].lock = spinning;
    whole->device = (struct device){.spares.lock = spinning,
                                    .objects = &whole->objects,
                                    .kernels = &whole->kernels,
                                    .stores = &whole->stores,
                                    .choices = &whole->choices,
                                    .probes = &whole->probes,
                                    .waits = &whole->waits,
                                    .record_objects = &whole->record_objects,
                                    .roofs = &whole->roofs,
                                    .flight = &whole->flight,
                                    .history = &whole->history,
                                    .log = &whole->log,
                                    .queues = (struct queue *)(whole->queues + count)};
    return whole;
}

static VkQueue fetch_queue(struct device *device, const VkDeviceQueueCreateInfo *info, uint32_t index) {
    VkQueue handle = NULL;
    if (!info->flags)
        device->vk.GetDeviceQueue(device->handle, info->queueFamilyIndex, index, &handle);
    else if (device->vk.GetDeviceQueue2)
        device->vk.GetDeviceQueue2(device->handle,
                                   &(VkDeviceQueueInfo2){VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, info->flags,
                                                         info->queueFamilyIndex, index},
                                   &handle);
    if (handle)
        device->set_loader_data(device->handle, handle);
    return handle;
}

static void find_queues(struct whole_device *whole, const VkDeviceCreateInfo *info) {
    struct device *device = &whole->device;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *asked = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < asked->queueCount; index++) {
            struct whole_queue *parts = &whole->queues[device->queue_count];
            const struct queue queue = {.handle = fetch_queue(device, asked, index),
                                        .device = device,
                                        .family = device_family(device, asked->queueFamilyIndex),
                                        .index = index,
                                        .idle = &parts->idle,
                                        .flight = &parts->flight,
                                        .history = &parts->history};
            if (queue.handle)
                device->queues[device->queue_count++] = queue;
        }
    }
}

/* Also frees the state of whatever the program did not destroy itself. */
static void destroy(struct device *device, const VkAllocationCallbacks *allocator) {
    if (device->handle) {
        record_objects_forget(device);
        pipelines_forget(device);
        descriptor_sets_forget(device);
        layouts_forget(device);
        resources_forget(device);
        waitables_forget(device);
        for (uint32_t i = 0; i < device->queue_count; i++)
            epilogues_destroy(&device->queues[i]);
        self_check_clean_up(device);
        slots_destroy(device);
        spares_destroy(&device->spares);
        probe_store_destroy(device);
        choices_free(device->choices);
        handle_map_take(&device_map, dispatch_key(device->handle));
        device->vk.DestroyDevice(device->handle, allocator);
    }
    host_entries_free(&device->log->entries);
    free(device->families);
    free(device);
}

static VkLayerDeviceCreateInfo *find_loader_link(const VkDeviceCreateInfo *info, VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *link = chain_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (link && link->function != function)
        link = chain_find(link->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    return (VkLayerDeviceCreateInfo *)link;
}

/* What we add must never cost the program its device. A layer below may offer a feature and then refuse it, as
 * RenderDoc does with buffer addresses that it could not replay, so a request that is refused is made again with less.
 */
static VkResult request_device(struct device *device, VkLayerDeviceCreateInfo *link, const VkDeviceCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkDevice *handle) {
    const VkLayerDeviceLink *below = link->u.pLayerInfo;
    const PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)below->pfnNextGetInstanceProcAddr(device->instance->handle, "vkCreateDevice");
    const struct device before = *device;
    VkDevice loaders_own = *handle; /* the loader passes something of its own down in it */
    for (uint32_t withheld = 0;; *device = before, *handle = loaders_own) {
        link->u.pLayerInfo = below->pNext;
        struct device_request request = {.info = *info, .withheld = withheld};
        const bool ready = device->instance->disabled || features_request(&request, device);
        const VkResult result =
            ready ? create(device->physical, &request.info, allocator, handle) : VK_ERROR_OUT_OF_HOST_MEMORY;
        features_release(&request);
        const bool is_refused = result == VK_ERROR_FEATURE_NOT_PRESENT || result == VK_ERROR_EXTENSION_NOT_PRESENT;
        if (!is_refused || !features_least_needed(device))
            return result;
        withheld |= features_least_needed(device);
    }
}

static VkResult create_below(struct device *device, VkLayerDeviceCreateInfo *link, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *handle) {
    const VkLayerDeviceLink *below = link->u.pLayerInfo;
    if (!device->instance->disabled && !facts_read(device, info))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (!device->instance->disabled)
        roof_device_find_roofs(device);
    const VkResult result = request_device(device, link, info, allocator, handle);
    if (result != VK_SUCCESS)
        return result;
    device->handle = *handle;
    tables_load_device(device, below->pfnNextGetDeviceProcAddr);
    if (!device->vk.ResetQueryPool)
        device->features &= ~FEATURE_HOST_QUERY_RESET;
    return handle_map_put(&device_map, dispatch_key(*handle), device) ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkDevice *handle) {
    VkLayerDeviceCreateInfo *link = find_loader_link(info, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *callback = find_loader_link(info, VK_LOADER_DATA_CALLBACK);
    if (!link || !callback)
        return VK_ERROR_INITIALIZATION_FAILED;

    struct whole_device *whole = allocate(info);
    if (!whole)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct device *device = &whole->device;
    device->instance = instance_find(physical);
    device->physical = physical;
    device->set_loader_data = callback->u.pfnSetDeviceLoaderData;

    const VkResult result = create_below(device, link, info, allocator, handle);
    if (result != VK_SUCCESS) {
        destroy(device, allocator);
    } else if (!device->instance->disabled) {
        process_adopt_instance();
        find_queues(whole, info);
        if (replace_is_asked())
            whole->kernels.capabilities = capabilities_read(device, info);
        self_check_device(device);
        collector_add(device);
    }
    return result;
}

void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    struct device *device = device_find(handle);
    if (device->instance->disabled || collector_remove(device))
        destroy(device, allocator);
}
