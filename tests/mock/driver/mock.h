/* A Vulkan driver that simulates discrete GPUs on the monotonic clock.
 *
 * Recording stores commands; submitting turns them into a queue's stream; the engine plays the streams. It has no
 * thread: each call first brings the simulation up to the present. Times follow from arithmetic alone, so a busy host
 * changes when work is submitted or noticed, and never how long it takes. Invalid use aborts with a message. */
#ifndef VKLAP_MOCK_MOCK_H
#define VKLAP_MOCK_MOCK_H

#include <stdatomic.h>
#include <vulkan/vk_icd.h>

#include "base/array.h"
#include "base/clock.h"
#include "echo.h"
#include "extension.h"
#include "script.h"

__attribute__((format(printf, 1, 2))) _Noreturn void mock_fail(const char *format, ...);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : mock_fail(__VA_ARGS__))
#define PUSH(array, ...) REQUIRE(ARRAY_PUSH(array, __VA_ARGS__), "out of memory")

/* Zeroed memory; never NULL. */
void *mock_allocate(size_t bytes);

/* The structure of that type in a pNext chain, or NULL. */
void *chain_find(const void *chain, VkStructureType type);

/* Vulkan's two-call enumeration of `available` items. */
VkResult enumerate(const void *items, uint32_t available, size_t item_bytes, uint32_t *count, void *out);

/* Extensions and features that a device may enable. */
enum ability {
    ABILITY_CALIBRATION = 1 << 0,
    ABILITY_HOST_RESET = 1 << 1,
    ABILITY_TIMELINE = 1 << 2,
    ABILITY_SYNC2 = 1 << 3,
    ABILITY_PROTECTED = 1 << 4,
    ABILITY_INTEL = 1 << 5,
    ABILITY_DEVICE_GROUP = 1 << 6,
    ABILITY_CLOCK = 1 << 7,
    ABILITY_INT64 = 1 << 8,
    ABILITY_ATOMICS = 1 << 9,
    ABILITY_ADDRESS = 1 << 10,
    ABILITY_STATISTICS = 1 << 11,
    ABILITY_LAST = ABILITY_STATISTICS,
    ABILITY_NVIDIA_SIZE = 1 << 20,
    ABILITY_ARM_SIZE = 1 << 21,
    ABILITY_DRIVER_ID = 1 << 22,
    ABILITY_IDLE = 1 << 23, /* extensions that can be enabled, and do nothing here */
    ABILITIES_OF_TWINS = ABILITY_CLOCK | ABILITY_INT64 | ABILITY_ATOMICS | ABILITY_ADDRESS,
};

/* An entry point, offered from a Vulkan version on, or with an extension. Each table ends with a zeroed entry. */
struct entry {
    const char *name;
    PFN_vkVoidFunction function;
    uint32_t minor_version, extension;
};

#define ENTRY(name, function, minor_version)                                                                           \
    { #name, CHECKED_CAST(name, function), minor_version, 0 }
#define EXTENSION_ENTRY(name, function, extension)                                                                     \
    { #name, CHECKED_CAST(name, function), 0, extension }
#define CHECKED_CAST(name, function) ((PFN_vkVoidFunction)(1 ? (function) : (PFN_##name)0))

extern const struct entry instance_entries[], device_entries[], resource_entries[], command_buffer_entries[],
    command_entries[], query_entries[], sync_entries[], submit_entries[], echo_entries[], kernel_entries[],
    push_entries[], compiler_entries[];

/* Whether the script has `name` echoed. If so, `*found` is its function, or NULL if it is not offered by that name. */
bool echo_find(const char *name, PFN_vkVoidFunction *found);

struct VkPhysicalDevice_T {
    VK_LOADER_DATA loader;
    uint32_t index, minor_version;
    bool chained; /* by the name of the program */
};

VkPhysicalDeviceMemoryProperties gpu_memory_properties(void);

uint32_t abilities_offered(void);

/* The ability behind an extension that the GPUs offer, or 0. */
uint32_t extension_ability(const char *name);

/* The member of a feature structure that stands for an ability, or NULL. */
VkBool32 *feature_member(void *structure, enum ability ability);

struct VkDevice_T {
    VK_LOADER_DATA loader;
    uint32_t gpu, minor_version;
    uint32_t extensions, features;
    bool chained, lost;
    ARRAY(VkQueue) queues;
    struct object *objects;
    VkBuffer addressed; /* the buffers that have a device address */
    VkDeviceAddress last_address;
    ARRAY(VkQueryPool) dead_pools; /* kept so that a command buffer that still names one can be caught */
};

VkResult device_create(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkDevice *out);

/* Aborts unless the program, or a layer, enabled all these features. */
void device_require(VkDevice device, uint32_t features, const char *what);

/* The first member of everything that a device makes, but for queues and command buffers. */
struct object {
    struct object *prev, *next;
    VkDevice device;
    const char *kind;
    size_t pending;    /* submitted commands that use it and have not run */
    uint64_t identity; /* a hash of how it was made, if equal objects share it */
    size_t sharers;    /* how many more objects than one it stands for */
};

/* These take the lock. */
void *object_create(VkDevice device, const char *kind, size_t bytes);
void *object_share(VkDevice device, const char *kind, size_t bytes,
                   uint64_t identity);     /* see `shared_handles` in script.h */
void object_forget(struct object *object); /* checks that it is not in use, and leaves it to the caller to free */
void object_destroy(void *object);
bool failure_is_due(enum failure failure);

/* Fails a call that makes an object. Its output is then undefined, so it gets a handle that crashes whoever uses it. */
#define REFUSE(out, error) (*(out) = (void *)1, (error))

/* What compiler.c says of a pipeline. It is the pipeline's first member. */
struct compiled_pipeline {
    struct object object;
    VkFlags64 flags;
    const char *statistics;
};

void compiler_describe(struct compiled_pipeline *pipeline, const VkComputePipelineCreateInfo *info, bool is_twin);
uint32_t compiler_abilities(void);
void compiler_fill_properties(void *structure);

#define DEFINE_DESTROY(name, Handle)                                                                                   \
    static void name(VkDevice device, Handle handle, const VkAllocationCallbacks *allocator) {                         \
        object_destroy(handle);                                                                                        \
    }

struct VkDeviceMemory_T {
    struct object object;
    uint8_t *data;
    size_t bytes;
    VkMemoryPropertyFlags properties;
    bool has_addresses;
};

struct VkBuffer_T {
    struct object object;
    VkDeviceSize bytes;
    uint8_t *data;
    bool on_device;
    VkDeviceAddress address; /* 0 unless it was made for that use */
    VkBuffer next_addressed;
};

/* The live buffer that holds these bytes; aborts if there is none. Needs the lock. */
VkBuffer buffer_at_address(VkDevice device, VkDeviceAddress address, size_t bytes);

/* A fence, an event or a semaphore. All but a timeline hold 0 or 1. */
struct signal {
    struct object object;
    uint64_t value;
    bool consumed_by_wait;
};

struct query {
    enum {
        QUERY_UNDEFINED,
        QUERY_RESET,
        QUERY_WRITTEN
    } state;
    uint32_t pending;
    uint64_t ticks;
    int64_t visible_ns;
    VkQueue queue;      /* of the last write */
    const void *shared; /* the simultaneous-use buffer that made the last write, if one did */
};

struct VkQueryPool_T {
    struct object object;
    uint32_t count;
    struct query *queries; /* NULL once destroyed */
};

enum unit {
    UNIT_COMPUTE = 1 << 0,
    UNIT_TRANSFER = 1 << 1,
    UNIT_ALL = UNIT_COMPUTE | UNIT_TRANSFER
};

/* What a kernel's code would do, beyond taking time. */
enum role {
    ROLE_COUNTER = 1 << 0,      /* it uses OpAtomicExchange: see MOCK_PUSH_LINK */
    ROLE_TWIN = 1 << 1,         /* it declares ShaderClockKHR, and fills a slot as spirv/rewrite/clocks.h says */
    ROLE_KEEPS_LATEST = 1 << 2, /* it uses OpAtomicCompareExchange, as a twin for a clock that wraps does */
};

/* What one dispatch does to memory. */
struct act {
    uint32_t *counter, count;
    bool is_stale; /* it follows a barrier that the driver lost */
    bool is_twin, keeps_latest;
    uint32_t grid[3];
    VkDeviceAddress pushed;
    VkBuffer slots;
    uint8_t *slot; /* in `slots`; NULL if it writes nothing */
};

static inline uint64_t act_workgroups(const struct act *act) {
    return (uint64_t)act->grid[0] * act->grid[1] * act->grid[2];
}

/* These need the lock. */
void act_find_slot(VkDevice device, struct act *act);
void act_start(struct act *act);
void act_end(const struct act *act);

struct command {
    enum command_kind {
        /* Work. */
        COMMAND_DISPATCH, /* `source`, if any, holds the grid; else `act` does */
        COMMAND_COPY,     /* `value` bytes */
        COMMAND_FILL,     /* `value` bytes of `word` */
        COMMAND_WORK,     /* only takes its time */
        /* Order. */
        COMMAND_BARRIER, /* waits for earlier work on `units` */
        COMMAND_WAIT,    /* until `signal` reaches `value` */
        COMMAND_SIGNAL,  /* sets `signal` to `value` */
        COMMAND_DELAY,
        COMMAND_ARRIVE,  /* a batch begins, no sooner than the time `value` */
        COMMAND_RETIRE,  /* `buffer` has run */
        COMMAND_EXECUTE, /* `buffer` is a secondary. Never in a stream. */
        /* Queries. */
        COMMAND_STAMP,
        COMMAND_RESET_QUERIES,
        COMMAND_COPY_QUERIES, /* `word` holds the flags, and `value` the stride */
    } kind;
    uint32_t units, shapes, word, rounds;
    uint32_t first_query, query_count, stamp_fault;
    bool at_top;       /* a TOP_OF_PIPE stamp; a wait that names every stage */
    bool deferred;     /* it takes effect when earlier work has finished, and holds nothing back */
    bool early, loose; /* see early_launch, chained and loose_waits */
    uint64_t value;
    uint64_t last_work; /* what a deferred command waits for */
    int64_t duration_ns;
    VkBuffer source, target;
    VkDeviceSize source_offset, target_offset;
    VkQueryPool pool;
    struct signal *signal;
    VkCommandBuffer buffer;
    struct act act;
};

typedef ARRAY(struct command) command_list;

struct VkCommandPool_T {
    struct object object;
    uint32_t family;
    VkCommandPoolCreateFlags flags;
    VkCommandBuffer buffers;
};

struct VkCommandBuffer_T {
    VK_LOADER_DATA loader;
    VkCommandBuffer prev, next;
    VkCommandPool pool;
    enum {
        BUFFER_INITIAL,
        BUFFER_RECORDING,
        BUFFER_EXECUTABLE
    } state;
    VkCommandBufferUsageFlags usage;
    size_t pending, submissions;
    struct bound {
        VkPipeline pipeline;
        VkDescriptorSet set;
        uint64_t set_push_key;
        uint64_t address_keys[2]; /* of the layouts through which the address's bytes were pushed since a twin ran */
        uint32_t push[MOCK_MAX_PUSH_BYTES / sizeof(uint32_t)];
    } bound;
    command_list commands;
    bool has_last_command;
    struct mock_echo echo;
};

void command_record(VkCommandBuffer buffer, struct command command);

/* Equal for layouts that are compatible for push constants. */
uint64_t layout_push_key(VkPipelineLayout layout);

/* The address that was pushed for one dispatch of a twin. */
VkDeviceAddress push_take_address(struct bound *bound, uint64_t push_key);

/* Gives a dispatch what follows from the bound pipeline, set and push constants. */
void kernel_prepare(VkCommandBuffer buffer, struct command *dispatch);

/* Aborts unless the buffer's family has one of these VkQueueFlags. */
void command_require_family(VkCommandBuffer buffer, VkQueueFlags flags, const char *what);

/* Whether a second synchronisation scope with these stages takes in every command. */
static inline bool stages_hold_everything(VkPipelineStageFlags2 stages) {
    return stages & (VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
}

struct work {
    uint64_t serial;
    int64_t remaining; /* in fractions of a nanosecond */
    uint32_t unit, slots;
    struct act act;
};

struct VkQueue_T {
    VK_LOADER_DATA loader;
    VkQueue prev, next;
    VkDevice device;
    uint32_t family, index;
    VkDeviceQueueCreateFlags flags;
    atomic_bool entered;

    /* At the end of the stream. */
    uint32_t group_shapes; /* of the work since the last dependency */
    enum {
        TAIL_SETTLED,
        TAIL_DISPATCH, /* a dispatch, and no stamp or barrier since */
        TAIL_CHAINED,  /* a dispatch, then barriers in the chained mode */
        TAIL_STAMPED,  /* a dispatch, then a TOP_OF_PIPE stamp */
    } tail;
    struct since_work {
        uint32_t barrier_shapes;
        bool has_end_stamp;
    } since_work;
    bool is_stale; /* the last barrier was lost */

    command_list held; /* see late_stamps and late_barriers */

    command_list stream, deferred, passed_waits;
    size_t position;
    ARRAY(struct work) running;
    uint64_t last_work;
    int64_t ready_ns, last_start_ns;
    int64_t front_ns; /* when the front end, which runs ahead of the work, was last held up */
};

/* One lock guards the script and all that the engine touches. Taking it brings the simulation up to the present. */
void engine_lock(void);
void engine_unlock(void);

/* From here on, taking the lock is invalid use. */
void engine_tear_down(void);

/* The rest of the engine, and the query functions, need the lock. */
int64_t engine_now_ns(void);
void engine_add_queue(VkQueue queue);
void engine_remove_queue(VkQueue queue);
void engine_append(VkQueue queue, struct command command);
void engine_lose(VkDevice device);
bool engine_is_idle(VkQueue queue);

/* Lets streams and waiting threads see what the host has just submitted or signalled. */
void engine_notify(void);

/* Takes the lock, and sleeps until `is_done`. Gives VK_SUCCESS, VK_TIMEOUT or VK_ERROR_DEVICE_LOST. */
VkResult engine_wait(VkDevice device, uint64_t timeout_ns, bool (*is_done)(const void *), const void *argument);

void query_clock_start(void);
uint64_t query_kernel_ticks(int64_t time_ns); /* what a kernel reads at that time, in 64 bits */
void query_run(VkQueue queue, const struct command *command);

#endif
