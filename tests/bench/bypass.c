/* A layer that stands below vklap, and lets one process run with vklap and without it by turns. Two processes differ
 * by more than the half percent that is to be measured.
 *
 * The loader calls each command through a table, which a device's first word points to. bypass_route() rewrites that
 * table's entries, so a command that goes straight to the driver passes through nothing. */
#include <dlfcn.h>
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

#include "test_layer.h"

enum route {
    ROUTE_DRIVER = 1,
    ROUTE_STAMPS, /* the driver, with the stamps of vklap's default mode, which nobody reads */
    ROUTE_VKLAP,
    ROUTE_COUNT
};

enum {
    TABLE_ENTRIES = 200, /* these hold the commands of Vulkan 1.2 */
    QUERIES = 1 << 15,
};

EXPORTED void bypass_route(uint32_t route);

static VkDevice the_device;
static PFN_vkGetDeviceProcAddr driver_proc;
#define DRIVER(name) ((PFN_##name)driver_proc(the_device, #name))

static struct {
    VkQueryPool pool;
    uint32_t used;
    bool is_open;      /* the command buffer has had its first stamp */
    bool has_new_work; /* and a dispatch since its latest */
    PFN_vkCmdWriteTimestamp write;
    PFN_vkCmdDispatch dispatch;
    PFN_vkCmdPipelineBarrier barrier;
    PFN_vkEndCommandBuffer end;
} stamps;

static void write_stamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage) {
    if (stamps.used == QUERIES)
        errx(EXIT_FAILURE, "a request may take %d stamps", QUERIES);
    stamps.write(commands, stage, stamps.pool, stamps.used++);
}

static void write_launch_stamp(VkCommandBuffer commands) {
    if (stamps.has_new_work)
        write_stamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
    stamps.has_new_work = false;
}

static void stamped_dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    if (!stamps.is_open)
        write_stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    stamps.is_open = stamps.has_new_work = true;
    stamps.dispatch(commands, x, y, z);
}

static void stamped_barrier(VkCommandBuffer commands, VkPipelineStageFlags source, VkPipelineStageFlags destination,
                            VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                            uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                            const VkImageMemoryBarrier *images) {
    write_launch_stamp(commands);
    stamps.barrier(commands, source, destination, flags, memory_count, memory, buffer_count, buffers, image_count,
                   images);
}

static VkResult stamped_end(VkCommandBuffer commands) {
    write_launch_stamp(commands);
    if (stamps.is_open)
        write_stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    stamps.is_open = false;
    return stamps.end(commands);
}

/* What a program calls while it works. vklap still sees objects made and destroyed. */
static struct command {
    const char *name;
    PFN_vkVoidFunction routes[ROUTE_COUNT];
    PFN_vkVoidFunction *entry;
} commands[] = {
    {.name = "vkCmdDispatch", .routes[ROUTE_STAMPS] = (PFN_vkVoidFunction)stamped_dispatch},
    {.name = "vkCmdPipelineBarrier", .routes[ROUTE_STAMPS] = (PFN_vkVoidFunction)stamped_barrier},
    {.name = "vkEndCommandBuffer", .routes[ROUTE_STAMPS] = (PFN_vkVoidFunction)stamped_end},
    {.name = "vkBeginCommandBuffer"},
    {.name = "vkResetCommandBuffer"},
    {.name = "vkResetCommandPool"},
    {.name = "vkCmdBindPipeline"},
    {.name = "vkCmdBindDescriptorSets"},
    {.name = "vkCmdPushConstants"},
    {.name = "vkCmdCopyBuffer"},
    {.name = "vkCmdFillBuffer"},
    {.name = "vkCmdSetEvent"},
    {.name = "vkCmdResetEvent"},
    {.name = "vkCmdWaitEvents"},
    {.name = "vkCmdWriteTimestamp"},
    {.name = "vkCmdResetQueryPool"},
    {.name = "vkGetQueryPoolResults"},
    {.name = "vkUpdateDescriptorSets"},
    {.name = "vkQueueSubmit"},
    {.name = "vkGetFenceStatus"},
    {.name = "vkWaitForFences"},
    {.name = "vkResetFences"},
    {.name = "vkWaitSemaphores"},
    {.name = "vkGetSemaphoreCounterValue"},
    {0},
};

static void find_routes(struct command *command, PFN_vkGetDeviceProcAddr loader_proc) {
    command->routes[ROUTE_DRIVER] = driver_proc(the_device, command->name);
    command->routes[ROUTE_VKLAP] = loader_proc(the_device, command->name);
    if (!command->routes[ROUTE_STAMPS])
        command->routes[ROUTE_STAMPS] = command->routes[ROUTE_DRIVER];
    PFN_vkVoidFunction *table = *(PFN_vkVoidFunction **)the_device;
    for (command->entry = table; *command->entry != command->routes[ROUTE_VKLAP];)
        if (++command->entry == table + TABLE_ENTRIES)
            errx(EXIT_FAILURE, "the loader's table lacks %s", command->name);
}

/* The loader fills its table only after the layers have made the device. */
static void prepare(void) {
    void *loader_proc = dlsym(dlopen("libvulkan.so.1", RTLD_NOW | RTLD_NOLOAD), "vkGetDeviceProcAddr");
    for (struct command *command = commands; command->name; command++)
        find_routes(command, (PFN_vkGetDeviceProcAddr)loader_proc);
    stamps.write = DRIVER(vkCmdWriteTimestamp);
    stamps.dispatch = DRIVER(vkCmdDispatch);
    stamps.barrier = DRIVER(vkCmdPipelineBarrier);
    stamps.end = DRIVER(vkEndCommandBuffer);
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = QUERIES};
    if (DRIVER(vkCreateQueryPool)(the_device, &info, NULL, &stamps.pool) != VK_SUCCESS)
        errx(EXIT_FAILURE, "cannot make a query pool");
    stamps.used = QUERIES;
}

/* For a program that is at rest, and that records on one thread. vklap has switched host resets of queries on. */
void bypass_route(uint32_t route) {
    if (!stamps.pool)
        prepare();
    if (stamps.used)
        DRIVER(vkResetQueryPool)(the_device, stamps.pool, 0, stamps.used);
    stamps.used = 0;
    for (const struct command *command = commands; command->name; command++)
        *command->entry = command->routes[route % ROUTE_COUNT];
}

void test_layer_begin(VkDevice device, PFN_vkGetDeviceProcAddr below) {
    the_device = device;
    driver_proc = below;
}

PFN_vkVoidFunction test_layer_hook(const char *name) {
    (void)name;
    return NULL;
}
