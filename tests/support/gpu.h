/* Short Vulkan compute programs, for tests, benchmarks and the demo. Needs only the Vulkan loader.
 *
 * A failure ends the program with a message, so nothing here returns an error. A `struct gpu` owns all that is made
 * through it, until gpu_destroy() or gpu_close(). Any thread may make things; Vulkan's own rules hold for using a queue
 * or a pool. Every handle is in plain view, so raw Vulkan calls mix in freely. */
#ifndef VKLAP_SUPPORT_GPU_H
#define VKLAP_SUPPORT_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

/* The number of the queue family that gpu_open() takes, or "compute" for the first that cannot draw. */
#define GPU_FAMILY_VARIABLE "VKLAP_TEST_QUEUE_FAMILY"

enum {
    GPU_EXIT_UNSUPPORTED = 77, /* the exit status when the device lacks what was asked for */
    GPU_MAX_QUEUES = 16,
    GPU_MAX_BINDINGS = 8,
};

/* A list for the options below: GPU_NAMES("VK_KHR_push_descriptor"). */
#define GPU_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define GPU_CHECK(call) gpu_check((call), #call)
/* A command that the loader does not export: GPU_PROC(gpu, vkCmdPushDescriptorSetKHR)(commands, ...). */
#define GPU_PROC(gpu, name) ((PFN_##name)gpu_proc((gpu), #name))

__attribute__((noreturn, format(printf, 1, 2))) void gpu_fail(const char *format, ...);
__attribute__((noreturn)) void gpu_unsupported(const char *what);
void gpu_check(VkResult result, const char *call);

/* Instance and device */

enum {
    GPU_VENDOR_NVIDIA = 0x10de,
    GPU_VENDOR_SWIFTSHADER = 0x1ae0,
};

struct gpu_options {
    uint32_t api_version; /* 0 for 1.2. Timelines are on from 1.2, and synchronization2 from 1.3 */
    const char *application_name;
    const char *const *layers, *const *instance_extensions, *const *extensions;
    const void *instance_next; /* chained to VkInstanceCreateInfo */
    const void *device_next;   /* chained to VkDeviceCreateInfo: features */
    bool own_features;         /* chain nothing but `device_next` */
    const struct gpu *sibling; /* share its instance; close this one first */
    uint32_t device_rank;      /* 0 for the best device, 1 for the next: real GPUs come first */
    VkQueueFlags queue_flags;  /* what the family needs besides compute */
    uint32_t queue_count;      /* queues of that family; 0 for one */
    VkDeviceQueueCreateFlags queue_create_flags;
    bool every_family; /* also one queue of each other family, after those */
};

struct gpu_queue {
    VkQueue handle;
    uint32_t family;
    VkQueueFamilyProperties properties;
    VkCommandPool pool; /* its buffers can be reset one by one */
};

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkPhysicalDeviceProperties properties;
    uint32_t queue_count;
    struct gpu_queue queues[GPU_MAX_QUEUES]; /* calls that name no queue use the first */
    bool owns_instance, has_debug_utils;
    struct gpu_owned *owned;
};

/* `options` may be NULL. */
struct gpu *gpu_open(const struct gpu_options *options);
/* Destroys everything. The work must have finished: this waits for nothing. */
void gpu_close(struct gpu *gpu);
PFN_vkVoidFunction gpu_proc(const struct gpu *gpu, const char *name);

/* Hands `gpu` an object that the caller made. */
void gpu_own(struct gpu *gpu, VkObjectType type, uint64_t handle);
/* Destroys an owned object now. */
void gpu_destroy(struct gpu *gpu, VkObjectType type, uint64_t handle);
void gpu_name(const struct gpu *gpu, VkObjectType type, uint64_t handle, const char *name);

/* Buffers */

enum gpu_memory {
    GPU_MEMORY_HOST,   /* mapped, coherent and zeroed */
    GPU_MEMORY_DEVICE, /* device-local; `words` is NULL */
};

struct gpu_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceSize bytes;
    uint32_t *words;
};

/* Good for storage, uniforms, transfers and indirect grids. */
struct gpu_buffer gpu_buffer(struct gpu *gpu, VkDeviceSize bytes, enum gpu_memory where);
struct gpu_buffer gpu_buffer_for(struct gpu *gpu, VkDeviceSize bytes, enum gpu_memory where, VkBufferUsageFlags extra);
VkDeviceMemory gpu_allocate(struct gpu *gpu, VkMemoryRequirements needs, enum gpu_memory where, const void *next);

/* Kernels */

/* Fills `code` and `code_bytes` from an array that vklap_shaders() made. */
#define GPU_CODE(array) .code = (array), .code_bytes = sizeof(array)

struct gpu_kernel_options {
    const char *name; /* the pipeline's debug name, or NULL */
    const uint32_t *code;
    size_t code_bytes;
    const char *entry_point; /* NULL for "main" */
    uint32_t buffer_count;   /* storage buffers, at bindings 0, 1, ... of set 0 */
    uint32_t push_bytes;
    uint32_t constant_count; /* specialisation constants 0, 1, ... */
    const uint32_t *constants;
    VkPipelineLayout layout; /* in place of one made from `buffer_count` and `push_bytes` */
    VkPipelineCreateFlags flags;
};

struct gpu_kernel {
    VkPipeline pipeline;
    VkPipelineLayout layout;
    VkDescriptorSetLayout set_layout;
    uint32_t buffer_count, push_bytes;
};

struct gpu_kernel gpu_kernel(struct gpu *gpu, const struct gpu_kernel_options *options);
VkShaderModule gpu_module(struct gpu *gpu, const uint32_t *code, size_t code_bytes);
/* One descriptor of each of `types`, at bindings 0, 1, ... With no `types` they are storage buffers. */
VkDescriptorSetLayout gpu_set_layout(struct gpu *gpu, VkDescriptorSetLayoutCreateFlags flags, uint32_t count,
                                     const VkDescriptorType *types);
VkPipelineLayout gpu_pipeline_layout(struct gpu *gpu, uint32_t count, const VkDescriptorSetLayout *sets,
                                     uint32_t push_bytes);
/* A set that binds the whole of each of the kernel's `buffer_count` buffers. */
VkDescriptorSet gpu_set(struct gpu *gpu, const struct gpu_kernel *kernel, const struct gpu_buffer *buffers);
/* A set with nothing written. It may hold GPU_MAX_BINDINGS descriptors of each Vulkan 1.0 type. */
VkDescriptorSet gpu_set_empty(struct gpu *gpu, VkDescriptorSetLayout layout, VkDescriptorPoolCreateFlags flags);
void gpu_set_write(const struct gpu *gpu, VkDescriptorSet set, uint32_t binding, VkDescriptorType type,
                   VkDescriptorBufferInfo range);

/* Recording */

VkCommandPool gpu_pool(struct gpu *gpu, uint32_t family, VkCommandPoolCreateFlags flags);
VkCommandBuffer gpu_commands_in(const struct gpu *gpu, VkCommandPool pool, VkCommandBufferLevel level);
/* A new primary buffer for the first queue, already begun. */
VkCommandBuffer gpu_commands(const struct gpu *gpu, VkCommandBufferUsageFlags usage);
/* Begins a primary buffer, or a secondary one that stands outside any render pass. */
void gpu_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage);
void gpu_end(VkCommandBuffer commands);

/* Binds the pipeline, and `set` and `push` unless they are null. */
void gpu_bind(VkCommandBuffer commands, const struct gpu_kernel *kernel, VkDescriptorSet set, const void *push);
void gpu_copy(VkCommandBuffer commands, const struct gpu_buffer *from, const struct gpu_buffer *to);
/* Orders earlier dispatches and their writes before later ones. */
void gpu_barrier(VkCommandBuffer commands);
/* The same for all commands, and for reads by the host. */
void gpu_barrier_all(VkCommandBuffer commands);
void gpu_barrier_between(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after);
/* These do nothing where VK_EXT_debug_utils is missing. */
void gpu_label_begin(const struct gpu *gpu, VkCommandBuffer commands, const char *name);
void gpu_label_end(const struct gpu *gpu, VkCommandBuffer commands);

/* Submitting and waiting */

struct gpu_batch {
    uint32_t queue;           /* an index into `queues` */
    VkCommandBuffer commands; /* ended; or null for an empty batch */
    VkSemaphore wait, signal;
    uint64_t wait_value, signal_value; /* for timelines */
    VkPipelineStageFlags wait_stage;   /* 0 for all commands */
    VkFence fence;
};

void gpu_submit(const struct gpu *gpu, const struct gpu_batch *batch);
/* Ends `commands`, submits them to the first queue and waits with one vkQueueWaitIdle. */
void gpu_run(const struct gpu *gpu, VkCommandBuffer commands);
void gpu_idle(const struct gpu *gpu);

VkFence gpu_fence(struct gpu *gpu);
/* Waits with one vkWaitForFences, then resets the fence. */
void gpu_fence_wait(const struct gpu *gpu, VkFence fence);
VkEvent gpu_event(struct gpu *gpu);
VkSemaphore gpu_semaphore(struct gpu *gpu);
/* A timeline semaphore at 0. */
VkSemaphore gpu_timeline(struct gpu *gpu);
void gpu_timeline_signal(const struct gpu *gpu, VkSemaphore timeline, uint64_t value);
void gpu_timeline_wait(const struct gpu *gpu, VkSemaphore timeline, uint64_t value);
void gpu_sleep_ms(uint32_t ms);

/* Work of known length: each invocation stirs one word of a buffer, `rounds` times. */

enum {
    GPU_WORK_LANES = 64,         /* the default workgroup size */
    GPU_WORK_MAX_ROUNDS = 60000, /* lavapipe leaves a loop after 65,535 turns */
};

struct gpu_work_push {
    uint32_t base; /* the first word */
    uint32_t rounds;
};

struct gpu_work {
    struct gpu_kernel kernel;
    struct gpu_buffer buffer;
    VkDescriptorSet set;
};

/* The shader. Constant 0 is its workgroup's width, and constant 1 only makes variants of it. */
extern const uint32_t *const gpu_work_code;
extern const size_t gpu_work_code_bytes;

/* A variant that follows from `name`, so that kernels with different names have different hashes. */
struct gpu_kernel gpu_work_kernel(struct gpu *gpu, const char *name, uint32_t lanes);
/* Such a kernel, with host memory of its own for `groups` workgroups of GPU_WORK_LANES. */
struct gpu_work gpu_work(struct gpu *gpu, const char *name, uint32_t groups);
/* Dispatches with no barrier between them need a buffer each to be valid. */
struct gpu_work gpu_work_on(struct gpu *gpu, const struct gpu_kernel *kernel, struct gpu_buffer buffer);
void gpu_work_bind(VkCommandBuffer commands, const struct gpu_work *work, uint32_t rounds);
/* Binds and dispatches. */
void gpu_work_record(VkCommandBuffer commands, const struct gpu_work *work, uint32_t groups, uint32_t rounds);
/* What a zero becomes after `rounds` rounds, in however many dispatches. */
uint32_t gpu_work_result(uint64_t rounds);
/* Fails unless every word of the buffer has had `rounds` rounds. */
void gpu_work_check(const struct gpu_work *work, uint64_t rounds);

#endif
