/* What most scenarios start from: a device and two kernels, "a" and "b", whose results are checked at the end. */
#ifndef VKLAP_PATTERNS_RIG_H
#define VKLAP_PATTERNS_RIG_H

#include "gpu.h"

#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define COMPUTE VK_PIPELINE_BIND_POINT_COMPUTE
#define ONE_TIME VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT

enum {
    RIG_BYTES = GPU_WORK_LANES * sizeof(uint32_t), /* what one workgroup stirs */
};

struct rig {
    struct gpu *gpu;
    struct gpu_work a, b;
};

struct rig rig_open(const struct gpu_options *options);

/* Fails unless the kernels have had that many rounds, which is one a step. */
void rig_close(const struct rig *rig, uint64_t a_rounds, uint64_t b_rounds);

/* One workgroup for one round, then a barrier between dispatches. */
void rig_step(VkCommandBuffer commands, const struct gpu_work *work);

/* The same for whatever kernel is bound, with whatever is bound for it. */
void rig_step_bound(VkCommandBuffer commands);

/* Makes the results visible to all that follows, the host too, and ends the buffer. */
void rig_end(VkCommandBuffer commands);

/* rig_end(), a submission and a wait. */
void rig_run(const struct gpu *gpu, VkCommandBuffer commands);

/* Ended buffers of one step each. */
VkCommandBuffer rig_primary(const struct gpu *gpu, const struct gpu_work *work, VkCommandBufferUsageFlags usage);
VkCommandBuffer rig_secondary(const struct gpu *gpu, const struct gpu_work *work, VkCommandBufferUsageFlags usage);

/* Begins the buffer, records one step and ends it. */
void rig_record(VkCommandBuffer commands, const struct gpu_work *work, VkCommandBufferUsageFlags usage);

/* Runs one step in a new buffer. */
void rig_run_step(const struct gpu *gpu, const struct gpu_work *work);

/* Submits one batch of several buffers to the first queue. */
void rig_submit(const struct gpu *gpu, uint32_t count, const VkCommandBuffer *buffers);

/* A kernel that touches no memory, so that any order of its dispatches is valid. It takes a struct gpu_work_push. */
struct gpu_kernel rig_idle_kernel(struct gpu *gpu, const char *name, uint32_t variant);

/* The work shader on a layout of the caller's. */
struct gpu_kernel rig_kernel_on(struct gpu *gpu, const char *name, VkPipelineLayout layout,
                                VkPipelineCreateFlags flags);

/* The same on a new layout, whose one descriptor has this type. */
struct gpu_kernel rig_kernel_with(struct gpu *gpu, const char *name, VkDescriptorType type,
                                  VkDescriptorSetLayoutCreateFlags set_flags, VkPipelineCreateFlags flags);

/* A template reads its descriptors from anywhere in the program's own structures. */
struct rig_template_data {
    uint64_t other[5];
    VkDescriptorBufferInfo range;
};

/* A template for the storage buffer of the work shader. */
VkDescriptorUpdateTemplate rig_template(struct gpu *gpu, const struct gpu_kernel *kernel,
                                        VkDescriptorUpdateTemplateType type);

/* Statistics count compute invocations. */
VkQueryPool rig_query_pool(struct gpu *gpu, VkQueryType type, uint32_t count);

VkDeviceAddress rig_address(const struct gpu *gpu, const struct gpu_buffer *buffer);

enum {
    RIG_IMAGE_SIDE = 16,
    RIG_IMAGE_BYTES = RIG_IMAGE_SIDE * RIG_IMAGE_SIDE * 4, /* of one layer */
};
#define RIG_IMAGE_FORMAT VK_FORMAT_R8G8B8A8_UNORM

struct rig_image {
    VkImage handle;
    VkImageView view;
    VkDeviceSize memory_bytes;
};

/* An image in device memory, good for transfers and `usage`. Its layout is undefined until rig_image_prepare(). */
struct rig_image rig_image(struct gpu *gpu, VkImageUsageFlags usage, uint32_t layers);

/* A barrier over all commands that takes an image from one layout to another. */
void rig_image_move(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to);

/* Takes it to the general layout. */
void rig_image_prepare(VkCommandBuffer commands, const struct rig_image *image);

/* The whole of the first `layers` layers, packed. */
VkBufferImageCopy rig_image_region(uint32_t layers);

#endif
