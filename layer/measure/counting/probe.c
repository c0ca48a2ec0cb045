#include "measure/counting/probe.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/fence.h"
#include "core/host_log.h"

#define RETRY_NS (100 * NS_PER_MS)

enum {
    HEAD_BYTES = 4096,           /* before the slot: for moved push constants on the device, and the gate on the host */
    GRAIN_BYTES = 512 << 10,     /* sizes are multiples of this, which also bounds the number of allocations */
    MAX_STORE_BYTES = 256 << 20, /* of the device's memory, and as much of the host's */
};

struct probe_memory {
    struct probe_memory *next;
    uint32_t bytes;
    struct own_buffer on_device, on_host;
};

static void memory_destroy(struct device *device, struct probe_memory *memory) {
    device_destroy_buffer(device, &memory->on_device);
    device_destroy_buffer(device, &memory->on_host);
    device->probes->bytes -= memory->bytes;
    free(memory);
}

static struct probe_memory *memory_create(struct device *device, uint32_t bytes) {
    struct probe_memory *memory = calloc(1, sizeof *memory);
    if (!memory)
        return NULL;
    device->probes->bytes += memory->bytes = bytes;
    const VkBufferUsageFlags for_kernels =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    const VkBufferUsageFlags for_gates =
        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
        (device->features & FEATURE_CONDITIONS ? VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT : 0);
    if (device_make_buffer(device, &(struct buffer_request){bytes, for_kernels, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
                           &memory->on_device) &&
        device_make_buffer(
            device, &(struct buffer_request){bytes, for_gates, MEMORY_MAPPED, VK_MEMORY_PROPERTY_HOST_CACHED_BIT},
            &memory->on_host))
        return memory;
    memory_destroy(device, memory);
    device->probes->retry_ns = clock_now_ns() + RETRY_NS;
    return NULL;
}

/* The smallest spare that will do. If none does and the store is full, the spares make way. */
static struct probe_memory *take_memory(struct device *device, uint32_t bytes) {
    struct probe_store *store = device->probes;
    struct probe_memory *best = NULL, *spare;
    LL_FOREACH (store->spare, spare)
        if (spare->bytes >= bytes && (!best || spare->bytes < best->bytes))
            best = spare;
    if (best) {
        LL_DELETE(store->spare, best);
        return best;
    }
    while (store->bytes + bytes > MAX_STORE_BYTES && (spare = store->spare)) {
        store->spare = spare->next;
        memory_destroy(device, spare);
    }
    return store->bytes + bytes <= MAX_STORE_BYTES && clock_now_ns() >= store->retry_ns ? memory_create(device, bytes)
                                                                                        : NULL;
}

struct gate {
    uint32_t grids[2][3];
};

static struct gate gate_for(const struct call_probe *probe, enum gate_side side) {
    struct gate gate = {0};
    memcpy(gate.grids[side], probe->grid, sizeof probe->grid);
    return gate;
}

struct call_probe *probe_create(const struct call_probe *wanted) {
    struct device *device = wanted->device;
    struct call_probe *probe = malloc(sizeof *probe);
    if (!probe)
        return NULL;
    *probe = *wanted;
    pthread_mutex_lock(&device->probes->lock);
    probe->memory =
        take_memory(device, (HEAD_BYTES + probe->counter->slot_bytes + GRAIN_BYTES - 1) / GRAIN_BYTES * GRAIN_BYTES);
    pthread_mutex_unlock(&device->probes->lock);
    if (!probe->memory) {
        free(probe);
        return NULL;
    }
    probe->references = 1;
    probe->counter->references++;
    if (probe->has_gate)
        *(struct gate *)probe->memory->on_host.mapped = gate_for(probe, GATE_TIMED);
    return probe;
}

void probe_release(struct call_probe *probe) {
    if (--probe->references)
        return;
    struct probe_store *store = probe->device->probes;
    pthread_mutex_lock(&store->lock);
    LL_PREPEND(store->spare, probe->memory);
    pthread_mutex_unlock(&store->lock);
    counter_twin_release(probe->counter);
    free(probe);
}

void probe_say_obstacle(const struct call_probe *probe, enum capture_obstacle obstacle) {
    if (!(atomic_fetch_or(&probe->counter->said, 1U << obstacle) >> obstacle & 1))
        host_log_uncounted(probe->device->log, &(struct logged_uncounted){probe->kernel, obstacle});
}

VkDeviceAddress probe_address(const struct call_probe *probe) {
    return probe->memory->on_device.address + HEAD_BYTES;
}

VkBuffer probe_gate(const struct call_probe *probe, enum gate_side side, VkDeviceSize *offset) {
    *offset = side * sizeof probe->grid;
    return probe->memory->on_host.handle;
}

const void *probe_slot(const struct call_probe *probe) {
    fence_keep_order(); /* the caller has just seen that the call is over */
    return (const char *)probe->memory->on_host.mapped + HEAD_BYTES;
}

static void turn_gate(const struct call_probe *probe, VkCommandBuffer commands, enum gate_side side) {
    const struct gate gate = gate_for(probe, side);
    if (probe->has_gate)
        probe->device->vk.CmdUpdateBuffer(commands, probe->memory->on_host.handle, 0, sizeof gate, &gate);
}

void probe_record_opening(const struct call_probe *probe, VkCommandBuffer commands) {
    struct device *device = probe->device;
    VkBuffer buffer = probe->memory->on_device.handle;
    const uint32_t moved_bytes = probe->counter->twin.moved_push_bytes;
    device_full_barrier(device, commands);
    device->vk.CmdFillBuffer(commands, buffer, HEAD_BYTES, probe->counter->slot_bytes, 0);
    if (moved_bytes)
        device->vk.CmdUpdateBuffer(commands, buffer, HEAD_BYTES - moved_bytes, moved_bytes, probe->push_constants);
    turn_gate(probe, commands, GATE_COUNTED);
    device_full_barrier(device, commands);
}

void probe_record_closing(const struct call_probe *probe, VkCommandBuffer commands) {
    struct device *device = probe->device;
    device_full_barrier(device, commands);
    device->vk.CmdCopyBuffer(commands, probe->memory->on_device.handle, probe->memory->on_host.handle, 1,
                             &(VkBufferCopy){HEAD_BYTES, HEAD_BYTES, probe->counter->slot_bytes});
    turn_gate(probe, commands, GATE_TIMED);
    device_full_barrier(device, commands);
}

void probe_record_shutting(const struct call_probe *probe, VkCommandBuffer commands) {
    device_full_barrier(probe->device, commands);
    turn_gate(probe, commands, GATE_TIMED);
    device_full_barrier(probe->device, commands);
}

void probe_store_destroy(struct device *device) {
    for (struct probe_memory *spare; (spare = device->probes->spare);) {
        device->probes->spare = spare->next;
        memory_destroy(device, spare);
    }
}
