#include "gpu_owned.h"

#include <pthread.h>
#include <stdlib.h>

struct gpu_owned {
    VkObjectType type;
    uint64_t handle;
    struct gpu_owned *next;
};

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

void *gpu_zeroed(size_t count, size_t item_bytes) {
    void *block = calloc(count ? count : 1, item_bytes);
    if (!block)
        gpu_fail("out of memory");
    return block;
}

static void object_destroy(VkDevice device, VkObjectType type, uint64_t handle) {
#define DESTROY(TYPE, Type)                                                                                            \
    case VK_OBJECT_TYPE_##TYPE:                                                                                        \
        vkDestroy##Type(device, (Vk##Type)handle, NULL);                                                               \
        break;
    switch (type) {
        DESTROY(BUFFER, Buffer)
        DESTROY(BUFFER_VIEW, BufferView)
        DESTROY(COMMAND_POOL, CommandPool)
        DESTROY(DESCRIPTOR_POOL, DescriptorPool)
        DESTROY(DESCRIPTOR_SET_LAYOUT, DescriptorSetLayout)
        DESTROY(DESCRIPTOR_UPDATE_TEMPLATE, DescriptorUpdateTemplate)
        DESTROY(EVENT, Event)
        DESTROY(FENCE, Fence)
        DESTROY(FRAMEBUFFER, Framebuffer)
        DESTROY(IMAGE, Image)
        DESTROY(IMAGE_VIEW, ImageView)
        DESTROY(PIPELINE, Pipeline)
        DESTROY(PIPELINE_LAYOUT, PipelineLayout)
        DESTROY(QUERY_POOL, QueryPool)
        DESTROY(RENDER_PASS, RenderPass)
        DESTROY(SAMPLER, Sampler)
        DESTROY(SEMAPHORE, Semaphore)
        DESTROY(SHADER_MODULE, ShaderModule)
    case VK_OBJECT_TYPE_DEVICE_MEMORY:
        vkFreeMemory(device, (VkDeviceMemory)handle, NULL);
        break;
    default:
        gpu_fail("cannot destroy an object of type %d", type);
    }
#undef DESTROY
}

void gpu_own(struct gpu *gpu, VkObjectType type, uint64_t handle) {
    struct gpu_owned *object = gpu_zeroed(1, sizeof *object);
    *object = (struct gpu_owned){.type = type, .handle = handle};
    pthread_mutex_lock(&lists_lock);
    object->next = gpu->owned;
    gpu->owned = object;
    pthread_mutex_unlock(&lists_lock);
}

void gpu_destroy(struct gpu *gpu, VkObjectType type, uint64_t handle) {
    pthread_mutex_lock(&lists_lock);
    struct gpu_owned **link = &gpu->owned;
    while (*link && ((*link)->type != type || (*link)->handle != handle))
        link = &(*link)->next;
    struct gpu_owned *object = *link;
    if (!object)
        gpu_fail("no such object to destroy");
    *link = object->next;
    pthread_mutex_unlock(&lists_lock);
    free(object);
    object_destroy(gpu->device, type, handle);
}

void gpu_destroy_all(struct gpu *gpu) {
    while (gpu->owned)
        gpu_destroy(gpu, gpu->owned->type, gpu->owned->handle);
}
