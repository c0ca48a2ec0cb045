/* The Vulkan objects that the self-check and the roofs run on, and the commands that they are made of. */
#ifndef VKLAP_LAYER_SELF_CHECK_RIG_H
#define VKLAP_LAYER_SELF_CHECK_RIG_H

#include "kernels/twin.h"
#include "measure/slots.h"

/* Whether a call of the device of the `rig` in scope succeeds. */
#define RIG_DOES(call) (rig->device->vk.call == VK_SUCCESS)

enum {
    RIG_STAMPS = 1024,
    RIG_BUFFERS = 11,  /* command buffers in one run */
    RIG_LINKS = 16,    /* counters that kernels pass on to each other; number 0 is none */
    RIG_GRID_AT = 256, /* the buffer holds those counters, an indirect grid, and the two halves of a copy */
    RIG_HALVES_AT = 512,
};

struct check_rig {
    struct device *device;
    const struct queue *queue;
    int64_t deadline_ns; /* no run begins after it */
    int64_t grace_ns;    /* how far past that we wait for a run. One that we give up on ends all use of the rig. */
    bool timed_out;
    VkDeviceSize copy_bytes;
    uint32_t stamp_count;
    uint64_t stamps[RIG_STAMPS];

    VkCommandPool pool;
    VkCommandBuffer commands;             /* the one being recorded */
    VkCommandBuffer buffers[RIG_BUFFERS]; /* each made on first use */
    uint32_t buffer_count;                /* begun for this run */
    VkFence fence;
    VkQueryPool queries;
    struct own_buffer buffer;
    VkImage image;
    VkDeviceMemory image_memory;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    struct twin twin;
    struct block *blocks;         /* for what the host reads back */
    const struct block *readback; /* the one of them that the counters go to */
};

/* NULL if anything could not be made. */
struct check_rig *rig_create(struct device *device, const struct queue *queue);
/* With no kernel yet, for the roofs. Kernels see the buffer's start at binding 0, and three words of push constants. */
struct check_rig *rig_create_bare(struct device *device, const struct queue *queue, VkDeviceSize buffer_bytes,
                                  VkDeviceSize bound_bytes);
/* With no memory either: it can only write one stamp a run. */
struct check_rig *rig_create_empty(struct device *device, const struct queue *queue);
void rig_destroy(struct check_rig *rig);

struct rig_kernel {
    const uint32_t *words;
    size_t bytes;
    uint32_t constant; /* specialisation constant 0; or 0 for its default */
    VkPipelineShaderStageCreateFlags flags;
};

/* Compiles the kernel that rig_begin() binds from now on. */
bool rig_use_kernel(struct check_rig *rig, const struct rig_kernel *kernel);

/* Readies the grid and the image, and pays for whatever a driver does on first use: compiling, paging memory in, waking
 * the GPU. */
bool rig_warm_up(struct check_rig *rig);

bool rig_begin(struct check_rig *rig);

/* Goes on in another command buffer of the same run. */
bool rig_next_buffer(struct check_rig *rig);

/* With no `groups`, an indirect dispatch of one group. It raises the counter `link` by one. */
void rig_dispatch(struct check_rig *rig, uint32_t groups, uint32_t rounds, uint32_t link);
void rig_copy(struct check_rig *rig);

/* A barrier of the given enum trait; a plain memory barrier for a trait that is not about barriers. */
void rig_barrier(struct check_rig *rig, uint32_t trait);

void rig_full_barrier(struct check_rig *rig);

/* Zeroes the counters, or saves them for rig_link(). Each stands apart from all work around it. */
void rig_clear_links(struct check_rig *rig);
void rig_save_links(struct check_rig *rig);
uint32_t rig_link(const struct check_rig *rig, uint32_t link);

/* The kernel as inside mode would rewrite it. */
bool rig_make_twin(struct check_rig *rig);
void rig_dispatch_twin(struct check_rig *rig, uint32_t groups, uint32_t rounds, VkDeviceAddress slot);

/* Returns the stamp's index. */
uint32_t rig_stamp(struct check_rig *rig, VkPipelineStageFlagBits stage);

/* Runs what was recorded, and reads the stamps. False on failure, or past the deadline. */
bool rig_run(struct check_rig *rig);

/* Negative if the stamps are backwards. */
double rig_elapsed_ns(const struct check_rig *rig, uint32_t from, uint32_t to);

#endif
