/* The layer's state for one VkDevice. */
#ifndef VKLAP_LAYER_DEVICE_H
#define VKLAP_LAYER_DEVICE_H

#include "base/array.h"
#include "capture/format/records.h"
#include "gpu_clock.h"
#include "handle_map.h"
#include "host_log.h"
#include "procs.h"
#include "slots.h"
#include "task.h"

struct family {
    uint32_t index;
    VkQueueFlags flags;
    uint32_t valid_bits;
    struct capture_check check;
    uint32_t launch_shapes; /* enum shape: where launch stamps are used */
};

/* Waits for a queue, or the whole device, to be idle. */
struct idle_wait {
    struct task task;
    _Atomic uint64_t submission, seen; /* the newest, and the newest that a wait has outlasted */
};

struct device {
    VkDevice handle;
    struct instance *instance;
    VkPhysicalDevice physical;
    PFN_vkSetDeviceLoaderData set_loader_data;
    device_table vk;
    struct newer_table newer;

    /* Fixed once the device is made. */
    struct capture_device record;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceMemoryProperties memory;
    bool reads_on_host; /* stamps are reset and read by the host, and not by commands */
    bool has_synchronization2;
    bool is_group;
    struct family *families;
    uint32_t family_count;
    struct queue *queues;
    uint32_t queue_count;
    struct check_rig *stuck_rig; /* a self-check that timed out, and may still be running */

    /* The program's objects. */
    struct handle_map modules, pipelines, shaders, pipeline_layouts, set_layouts, descriptor_pools, descriptor_sets,
        templates, memories, buffers, buffer_views, images, image_views, render_passes, command_pools, fences, events,
        query_pools, semaphores;

    struct slot_store queries, readback;
    struct host_log log;
    struct idle_wait idle;
    atomic_bool lost;
    atomic_bool abandoned; /* the process is past its exit handlers: queries are no longer recycled */

    /* Guards what is in flight: the queues' submissions and epilogues. Never held over a call that can wait. */
    pthread_mutex_t lock;
    size_t backlog_bytes;
    uint32_t backlog_submissions;
    uint64_t refused_dispatches; /* of batches that found the backlog full */
    struct host_set {
        VkEvent event;
        int64_t at_ns;
    } event_sets[1024]; /* a ring of the latest calls of vkSetEvent */
    size_t event_set_count;

    /* The collector's, under the run's lock. */
    struct gpu_clock clock;
    uint64_t unwanted_dispatches; /* of batches wholly outside the time to capture */
    struct device *prev, *next;
};

extern struct handle_map device_map;

/* From a VkDevice, VkQueue or VkCommandBuffer. */
static inline struct device *device_find(const void *dispatchable) {
    return handle_map_get(&device_map, dispatch_key(dispatchable));
}

/* Defines the hook that destroys one kind of object. The state goes first: once the driver has freed a handle, another
 * thread may be given the same one. */
#define DESTROY_HOOK(name, type, map, destroy)                                                                         \
    void hook_##name(VkDevice handle, type object, const VkAllocationCallbacks *allocator) {                           \
        struct device *device = device_find(handle);                                                                   \
        void *state = handle_map_take(&device->map, HANDLE(object));                                                   \
        if (state)                                                                                                     \
            destroy(state);                                                                                            \
        device->vk.name(handle, object, allocator);                                                                    \
    }

/* Passes on the result of a call that can find the device lost. */
static inline VkResult device_watch(struct device *device, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST)
        device->lost = true;
    return result;
}

/* Allocates memory of the first type that has all of `best`, or else all of `needed`. NULL on failure. */
VkDeviceMemory device_allocate(struct device *device, const VkMemoryRequirements *requirements,
                               VkMemoryPropertyFlags needed, VkMemoryPropertyFlags best);

/* A primary command buffer of our own, or NULL. `*pool` is made on first use. */
VkCommandBuffer device_own_commands(struct device *device, uint32_t family, VkCommandPool *pool);

#endif
