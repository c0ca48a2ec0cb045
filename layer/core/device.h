/* What every part of the layer knows of a VkDevice and its queues. It is fixed once the device is made.
 *
 * What changes afterwards belongs to one folder each, and is only pointed to from here. */
#ifndef VKLAP_LAYER_CORE_DEVICE_H
#define VKLAP_LAYER_CORE_DEVICE_H

#include "capture/format/records.h"
#include "core/commands.h"
#include "core/handle_map.h"
#include "core/spares.h"

/* What the device was made with, because the program asked or because the layer did. See loader/features.c. */
enum feature {
    FEATURE_HOST_QUERY_RESET = 1 << 0, /* stamps are reset and read by the host, and not by commands */
    FEATURE_CALIBRATION = 1 << 1,
    FEATURE_SYNCHRONIZATION2 = 1 << 2,
    FEATURE_INSIDE = 1 << 3, /* all that twins need to read the clock; taken away again if it is no good */
    FEATURE_SUBGROUP_BALLOT = 1 << 4,
    FEATURE_MEMORY_MODEL = 1 << 5,
    FEATURE_DEVICE_SCOPE = 1 << 6, /* which rewritten kernels need too, if the program has switched that model on */
    FEATURE_ADDRESSES =
        1 << 7,             /* what every rewritten kernel needs: device addresses, and 64-bit atomics through them */
    FEATURE_COUNT = 1 << 8, /* all that counter twins need */
    FEATURE_CONDITIONS = 1 << 9, /* conditional rendering */
    FEATURE_PERFORMANCE_QUERIES = 1 << 15,
    FEATURE_STATISTICS = 1 << 16, /* the compiler can be asked about a pipeline */
};

struct family {
    uint32_t index;
    VkQueueFlags flags;
    uint32_t valid_bits; /* of a stamp */
    struct capture_check check;
    enum capture_placement placement;
    uint32_t launch_traits;     /* enum trait: where launch stamps are used */
    bool are_end_stamps_unsafe; /* for results or for times: then no mode may put one between works */
    bool do_stamps_land_late;   /* unless a barrier stands between a stamp and the next work */
};

struct queue {
    VkQueue handle;
    struct device *device;
    const struct family *family;
    uint32_t id, index;

    struct idle_wait *idle;        /* waits/ */
    struct queue_flight *flight;   /* submit/ */
    struct queue_history *history; /* collect/ */
};

/* A stamp that was written no earlier than `earliest_ns` on the host's clock, and within so long of it. */
struct first_stamp {
    uint64_t ticks; /* 0 if there is none */
    int64_t earliest_ns, within_ns;
};

struct device {
    VkDevice handle;
    struct objects *objects;               /* objects/ */
    struct kernels *kernels;               /* kernels/ */
    struct slot_stores *stores;            /* measure/ */
    struct choices *choices;               /* measure/counting/ */
    struct probe_store *probes;            /* measure/counting/ */
    struct waits *waits;                   /* waits/ */
    struct record_objects *record_objects; /* record/ */
    struct check_rig *stuck_rig;           /* self_check/: a check that timed out, and may still be running */
    struct roofs *roofs;                   /* roofs/ */
    struct flight *flight;                 /* submit/ */
    struct device_history *history;        /* collect/ */
    struct host_log *log;
    struct spares spares;
    atomic_bool lost;

    struct instance *instance;
    VkPhysicalDevice physical;
    PFN_vkSetDeviceLoaderData set_loader_data;
    device_table vk;
    struct newer_table newer;

    struct capture_device record;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t api_version;         /* the lower of the program's and the device's */
    uint32_t features;            /* enum feature */
    uint32_t hidden_commands;     /* see features_hide() */
    uint32_t core_simds;          /* on AMD; else 0 */
    bool samples_host;            /* calibration reads CLOCK_MONOTONIC at the same moment as the device's clock */
    bool offers_inside;           /* whatever the mode */
    bool has_narrow_kernel_clock; /* kernels see only the low 32 bits of the clock, as on lavapipe */
    bool has_subgroups;           /* compute has basic, ballot and arithmetic subgroup operations */
    bool is_group;
    struct first_stamp first_stamp; /* taken where the clock cannot be calibrated */
    struct family *families;        /* one more than the device has, which stands for any index out of range */
    uint32_t family_count;
    struct queue *queues;
    uint32_t queue_count;
};

extern struct handle_map device_map;

/* From a VkDevice, VkQueue or VkCommandBuffer. */
static inline struct device *device_find(const void *dispatchable) {
    return handle_map_get(&device_map, dispatch_key(dispatchable));
}

static inline struct queue *queue_find(struct device *device, VkQueue handle) {
    for (uint32_t i = 0; i < device->queue_count; i++)
        if (device->queues[i].handle == handle)
            return &device->queues[i];
    return NULL;
}

/* Some drivers put up with a family that they do not have. Its work is not timed. */
static inline const struct family *device_family(const struct device *device, uint32_t index) {
    return &device->families[index < device->family_count ? index : device->family_count];
}

/* The bits of a stamp that count. */
static inline uint64_t family_tick_mask(const struct family *family) {
    return family->valid_bits >= 64 ? UINT64_MAX : (UINT64_C(1) << family->valid_bits) - 1;
}

/* From one reading of a counter that wraps at `mask` to another, which may be the earlier. */
static inline double ticks_between(uint64_t from, uint64_t to, uint64_t mask) {
    const uint64_t after = (to - from) & mask;
    return after > mask / 2 ? -(double)(-after & mask) : (double)after;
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
                               VkMemoryPropertyFlags needed, VkMemoryPropertyFlags best, bool has_address);

#define MEMORY_MAPPED (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

struct buffer_request {
    VkDeviceSize bytes;
    VkBufferUsageFlags usage; /* beyond copies to and from it */
    VkMemoryPropertyFlags needed, wished;
};

/* A buffer of ours, with memory of its own. It is mapped and has an address if the request asked for those. */
struct own_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped;
    VkDeviceAddress address; /* a multiple of 16, since the low bits of a pushed address hold flags */
};

/* Fills in a zeroed `buffer`. Destroy it after a failure too. */
bool device_make_buffer(struct device *device, const struct buffer_request *request, struct own_buffer *buffer);
void device_destroy_buffer(struct device *device, const struct own_buffer *buffer);

/* Orders all earlier work before all later work, and before the host's reads. */
void device_full_barrier(const struct device *device, VkCommandBuffer commands);

/* A primary command buffer of our own, or NULL. `*pool` is made on first use. */
VkCommandBuffer device_own_commands(struct device *device, uint32_t family, VkCommandPool *pool);

#endif
