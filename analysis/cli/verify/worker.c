#include "cli/verify/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "cli/launch/probe.h"
#include "trial.comp.h"

/* These need a `worker`. After a call that fails, it says so and exits. */
#define VK(name) PROBE_CALL(worker->loader, name)
#define TRY(name, ...) require(worker, VK(name)(__VA_ARGS__), #name)
#define INFO(Type, TYPE, ...) (&(Vk##Type){.sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__})

enum {
    GPU_WORKGROUPS = 256,
    CPU_WORKGROUPS = 1, /* one thread's time is steadier than that of the last of many */
};

struct trial_push {
    float decay;
    uint32_t rounds, link;
};

struct trial_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
};

struct worker {
    int socket;
    struct worker_reply reply;
    void *loader;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkFence fence;
    uint32_t link; /* the last word of the buffers, after one for each invocation */
    VkDeviceSize bytes;
    struct trial_buffer words, copy;
    uint32_t *copied;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipelines[WORKER_KERNEL_COUNT];
};

static void reply(const struct worker *worker) {
    (void)!write(worker->socket, &worker->reply, sizeof worker->reply);
}

static _Noreturn void give_up(struct worker *worker, const char *problem) {
    snprintf(worker->reply.problem, sizeof worker->reply.problem, "%s", problem);
    reply(worker);
    _exit(EXIT_FAILURE);
}

static void require(struct worker *worker, VkResult result, const char *call) {
    char problem[sizeof worker->reply.problem];
    if (result >= 0)
        return;
    snprintf(problem, sizeof problem, "%s gave VkResult %d", call, result);
    give_up(worker, problem);
}

static void choose_device(struct worker *worker, uint32_t index) {
    struct worker_reply *facts = &worker->reply;
    if (!(worker->loader = dlopen(PROBE_LOADER, RTLD_NOW)))
        give_up(worker, "there is no Vulkan loader");
    require(worker, probe_make_instance(worker->loader, &facts->loader_version, &worker->instance), "vkCreateInstance");
    VkPhysicalDevice devices[PROBE_MAX_DEVICES];
    uint32_t count = PROBE_MAX_DEVICES;
    TRY(vkEnumeratePhysicalDevices, worker->instance, &count, devices);
    facts->device_count = count;
    if (index >= count)
        give_up(worker, "there is no such device");
    worker->physical = devices[index];
    VkPhysicalDeviceProperties properties;
    VK(vkGetPhysicalDeviceProperties)(worker->physical, &properties);
    snprintf(facts->device_name, sizeof facts->device_name, "%s", properties.deviceName);
    facts->vendor_id = properties.vendorID;
    facts->device_id = properties.deviceID;
    facts->driver_version = properties.driverVersion;
    facts->api_version = properties.apiVersion;
    facts->is_cpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    facts->workgroups = facts->is_cpu ? CPU_WORKGROUPS : GPU_WORKGROUPS;
}

/* The first that computes and has timestamps, or else the first that computes. */
static uint32_t choose_family(struct worker *worker) {
    VkQueueFamilyProperties families[PROBE_MAX_FAMILIES];
    uint32_t count = PROBE_MAX_FAMILIES;
    VK(vkGetPhysicalDeviceQueueFamilyProperties)(worker->physical, &count, families);
    for (int needs_stamps = 1; needs_stamps >= 0; needs_stamps--) {
        for (uint32_t i = 0; i < count; i++) {
            worker->reply.has_timestamps = families[i].timestampValidBits;
            if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) && (worker->reply.has_timestamps || !needs_stamps))
                return i;
        }
    }
    give_up(worker, "no queue can compute");
}

static void open_device(struct worker *worker) {
    const uint32_t family = choose_family(worker);
    TRY(vkCreateDevice, worker->physical,
        INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
             .pQueueCreateInfos = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
                                       .queueCount = 1, .pQueuePriorities = &(float){1})),
        NULL, &worker->device);
    VK(vkGetDeviceQueue)(worker->device, family, 0, &worker->queue);
    TRY(vkCreateCommandPool, worker->device,
        INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family), NULL, &worker->command_pool);
    TRY(vkAllocateCommandBuffers, worker->device,
        INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = worker->command_pool,
             .commandBufferCount = 1),
        &worker->commands);
    TRY(vkCreateFence, worker->device, INFO(FenceCreateInfo, FENCE_CREATE_INFO), NULL, &worker->fence);
}

/* Vulkan promises a type of memory for each of the two sets of flags that are asked for. */
static struct trial_buffer make_buffer(struct worker *worker, VkMemoryPropertyFlags flags) {
    struct trial_buffer buffer;
    TRY(vkCreateBuffer, worker->device,
        INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = worker->bytes,
             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                      VK_BUFFER_USAGE_TRANSFER_DST_BIT),
        NULL, &buffer.handle);
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties offered;
    VK(vkGetBufferMemoryRequirements)(worker->device, buffer.handle, &needs);
    VK(vkGetPhysicalDeviceMemoryProperties)(worker->physical, &offered);
    uint32_t type = 0;
    while (type + 1 < offered.memoryTypeCount &&
           (!(needs.memoryTypeBits >> type & 1) || (offered.memoryTypes[type].propertyFlags & flags) != flags))
        type++;
    TRY(vkAllocateMemory, worker->device,
        INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type), NULL,
        &buffer.memory);
    TRY(vkBindBufferMemory, worker->device, buffer.handle, buffer.memory, 0);
    return buffer;
}

static void make_data(struct worker *worker) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    worker->link = worker->reply.workgroups * WORKER_WORKGROUP;
    worker->bytes = (worker->link + 1) * sizeof(uint32_t);
    worker->words = make_buffer(worker, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    worker->copy = make_buffer(worker, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    TRY(vkMapMemory, worker->device, worker->copy.memory, 0, VK_WHOLE_SIZE, 0, (void **)&worker->copied);
    TRY(vkCreateDescriptorSetLayout, worker->device,
        INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
             .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}),
        NULL, &worker->set_layout);
    TRY(vkCreateDescriptorPool, worker->device,
        INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1,
             .pPoolSizes = &(VkDescriptorPoolSize){type, 1}),
        NULL, &worker->set_pool);
    TRY(vkAllocateDescriptorSets, worker->device,
        INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = worker->set_pool,
             .descriptorSetCount = 1, .pSetLayouts = &worker->set_layout),
        &worker->set);
    const VkWriteDescriptorSet *write =
        INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = worker->set, .descriptorCount = 1,
             .descriptorType = type, .pBufferInfo = &(VkDescriptorBufferInfo){worker->words.handle, 0, worker->bytes});
    VK(vkUpdateDescriptorSets)(worker->device, 1, write, 0, NULL);
}

static void make_kernels(struct worker *worker) {
    const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(struct trial_push)};
    TRY(vkCreatePipelineLayout, worker->device,
        INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
             .pSetLayouts = &worker->set_layout, .pushConstantRangeCount = 1, .pPushConstantRanges = &push),
        NULL, &worker->layout);
    VkShaderModule module;
    TRY(vkCreateShaderModule, worker->device,
        INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = sizeof trial_comp, .pCode = trial_comp),
        NULL, &module);
    for (uint32_t kernel = 0; kernel < WORKER_KERNEL_COUNT; kernel++) {
        const VkSpecializationMapEntry entry = {0, 0, sizeof kernel};
        const VkSpecializationInfo constant = {1, &entry, sizeof kernel, &kernel};
        TRY(vkCreateComputePipelines, worker->device, VK_NULL_HANDLE, 1,
            INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = worker->layout,
                 .stage = *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main",
                                .pSpecializationInfo = &constant)),
            NULL, &worker->pipelines[kernel]);
    }
    VK(vkDestroyShaderModule)(worker->device, module, NULL);
}

static void begin(struct worker *worker) {
    TRY(vkResetCommandPool, worker->device, worker->command_pool, 0);
    TRY(vkBeginCommandBuffer, worker->commands,
        INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT));
}

static void barrier(const struct worker *worker, VkPipelineStageFlags from, VkPipelineStageFlags to) {
    const VkMemoryBarrier *memory = INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                         .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    const VkMemoryBarrier *usual = INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                        .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
    VK(vkCmdPipelineBarrier)(worker->commands, from, to, 0, 1, from == to ? usual : memory, 0, NULL, 0, NULL);
}

/* Returns how long it took. */
static int64_t submit(struct worker *worker) {
    TRY(vkEndCommandBuffer, worker->commands);
    TRY(vkResetFences, worker->device, 1, &worker->fence);
    const int64_t start_ns = clock_now_ns();
    TRY(vkQueueSubmit, worker->queue, 1,
        INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &worker->commands), worker->fence);
    TRY(vkWaitForFences, worker->device, 1, &worker->fence, VK_TRUE, UINT64_MAX);
    return clock_now_ns() - start_ns;
}

/* The fill goes first and alone, so it is what waits for the GPU to turn to this process. */
static void run_chain(struct worker *worker, const struct worker_order *order) {
    const VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, copy = VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE;
    VkCommandBuffer commands = worker->commands;
    begin(worker);
    VK(vkCmdFillBuffer)(commands, worker->words.handle, 0, worker->bytes, 0);
    barrier(worker, copy, compute);
    submit(worker);

    begin(worker);
    VK(vkCmdBindDescriptorSets)(commands, point, worker->layout, 0, 1, &worker->set, 0, NULL);
    for (uint32_t i = 0; i < order->turns * WORKER_KERNEL_COUNT; i++) {
        const struct trial_push push = {0.5F, order->rounds[i % WORKER_KERNEL_COUNT], worker->link};
        if (!push.rounds)
            continue;
        VK(vkCmdBindPipeline)(commands, point, worker->pipelines[i % WORKER_KERNEL_COUNT]);
        VK(vkCmdPushConstants)(commands, worker->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, &push);
        VK(vkCmdDispatch)(commands, worker->reply.workgroups, 1, 1);
        barrier(worker, compute, compute);
    }
    worker->reply.took_ns = submit(worker);

    begin(worker);
    barrier(worker, compute, copy);
    VK(vkCmdCopyBuffer)(commands, worker->words.handle, worker->copy.handle, 1, &(VkBufferCopy){0, 0, worker->bytes});
    barrier(worker, copy, VK_PIPELINE_STAGE_HOST_BIT);
    submit(worker);
    worker->reply.result = XXH3_64bits(worker->copied, worker->bytes);
    worker->reply.ordered_count = worker->copied[worker->link];
}

static void close_device(const struct worker *worker) {
    VkDevice device = worker->device;
    for (uint32_t kernel = 0; kernel < WORKER_KERNEL_COUNT; kernel++)
        VK(vkDestroyPipeline)(device, worker->pipelines[kernel], NULL);
    VK(vkDestroyPipelineLayout)(device, worker->layout, NULL);
    VK(vkDestroyDescriptorPool)(device, worker->set_pool, NULL);
    VK(vkDestroyDescriptorSetLayout)(device, worker->set_layout, NULL);
    VK(vkDestroyBuffer)(device, worker->words.handle, NULL);
    VK(vkDestroyBuffer)(device, worker->copy.handle, NULL);
    VK(vkFreeMemory)(device, worker->words.memory, NULL);
    VK(vkFreeMemory)(device, worker->copy.memory, NULL);
    VK(vkDestroyFence)(device, worker->fence, NULL);
    VK(vkDestroyCommandPool)(device, worker->command_pool, NULL);
    VK(vkDestroyDevice)(device, NULL);
    VK(vkDestroyInstance)(worker->instance, NULL);
}

void worker_serve(int socket, uint32_t device_index) {
    struct worker worker = {.socket = socket};
    choose_device(&worker, device_index);
    reply(&worker);
    open_device(&worker);
    make_data(&worker);
    make_kernels(&worker);
    reply(&worker);
    for (struct worker_order order; TEMP_FAILURE_RETRY(read(socket, &order, sizeof order)) == sizeof order;) {
        run_chain(&worker, &order);
        reply(&worker);
    }
    close_device(&worker);
    exit(EXIT_SUCCESS);
}
