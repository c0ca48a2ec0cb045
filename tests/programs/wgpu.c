/* Two WGSL kernels by turns, through wgpu-native: wgpu [REQUEST]...
 * The request "count SUBMISSIONS DISPATCHES" encodes that many passes, each of that many dispatches. */
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

#include <wgpu.h>

#include "base/clock.h"
#include "requests.h"

#define TEXT(text) ((WGPUStringView){(text), WGPU_STRLEN})

enum {
    WORKGROUPS = 256,
    COUNTER_BYTES = WORKGROUPS * 64 * sizeof(uint32_t),
    KERNEL_COUNT = 2,
};

static const char *const entry_points[KERNEL_COUNT] = {"add_one", "triple"};
static const char source[] = "@group(0) @binding(0) var<storage, read_write> counters: array<u32>;\n"
                             "@compute @workgroup_size(64)\n"
                             "fn add_one(@builtin(global_invocation_id) at: vec3<u32>) { counters[at.x]++; }\n"
                             "@compute @workgroup_size(64)\n"
                             "fn triple(@builtin(global_invocation_id) at: vec3<u32>) { counters[at.x] *= 3u; }\n";

struct program {
    WGPUInstance instance;
    WGPUAdapter adapter;
    WGPUDevice device;
    WGPUQueue queue;
    WGPUBuffer counters, readable;
    WGPUComputePipeline kernels[KERNEL_COUNT];
    WGPUBindGroup bindings[KERNEL_COUNT];
    uint32_t expected;
};

static void on_device(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message, void *program,
                      void *unused) {
    (void)unused;
    if (status != WGPURequestDeviceStatus_Success)
        errx(EXIT_FAILURE, "no device: %.*s", (int)message.length, message.data);
    ((struct program *)program)->device = device;
}

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter adapter, WGPUStringView message, void *program,
                       void *unused) {
    (void)unused;
    if (status != WGPURequestAdapterStatus_Success)
        errx(EXIT_FAILURE, "no adapter: %.*s", (int)message.length, message.data);
    ((struct program *)program)->adapter = adapter;
    wgpuAdapterRequestDevice(adapter, NULL,
                             (WGPURequestDeviceCallbackInfo){.callback = on_device, .userdata1 = program});
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *unused, void *also_unused) {
    (void)unused, (void)also_unused;
    if (status != WGPUMapAsyncStatus_Success)
        errx(EXIT_FAILURE, "cannot read the result: %.*s", (int)message.length, message.data);
}

/* wgpu-native answers these requests before it returns. */
static void open_device(struct program *program) {
    WGPUInstanceExtras vulkan_only = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                      .backends = WGPUInstanceBackend_Vulkan};
    program->instance = wgpuCreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &vulkan_only.chain});
    wgpuInstanceRequestAdapter(program->instance,
                               &(WGPURequestAdapterOptions){.powerPreference = WGPUPowerPreference_HighPerformance},
                               (WGPURequestAdapterCallbackInfo){.callback = on_adapter, .userdata1 = program});
    program->queue = wgpuDeviceGetQueue(program->device);
}

static WGPUBuffer make_buffer(const struct program *program, WGPUBufferUsage usage) {
    return wgpuDeviceCreateBuffer(program->device, &(WGPUBufferDescriptor){.usage = usage, .size = COUNTER_BYTES});
}

static void make_kernels(struct program *program) {
    WGPUShaderSourceWGSL wgsl = {.chain.sType = WGPUSType_ShaderSourceWGSL, .code = TEXT(source)};
    WGPUShaderModule module =
        wgpuDeviceCreateShaderModule(program->device, &(WGPUShaderModuleDescriptor){.nextInChain = &wgsl.chain});
    const WGPUBindGroupEntry entry = {.buffer = program->counters, .size = COUNTER_BYTES};
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        const WGPUComputePipelineDescriptor kernel = {
            .compute = {.module = module, .entryPoint = TEXT(entry_points[i])}};
        program->kernels[i] = wgpuDeviceCreateComputePipeline(program->device, &kernel);
        WGPUBindGroupLayout layout = wgpuComputePipelineGetBindGroupLayout(program->kernels[i], 0);
        program->bindings[i] = wgpuDeviceCreateBindGroup(
            program->device, &(WGPUBindGroupDescriptor){.layout = layout, .entryCount = 1, .entries = &entry});
        wgpuBindGroupLayoutRelease(layout);
    }
    wgpuShaderModuleRelease(module);
}

static void submit(const struct program *program, WGPUCommandEncoder encoder) {
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, NULL);
    wgpuQueueSubmit(program->queue, 1, &commands);
    wgpuCommandBufferRelease(commands);
    wgpuCommandEncoderRelease(encoder);
}

static void submit_pass(struct program *program, uint32_t dispatches) {
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(program->device, NULL);
    WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(encoder, NULL);
    for (uint32_t i = 0; i < dispatches; i++) {
        wgpuComputePassEncoderSetPipeline(pass, program->kernels[i % KERNEL_COUNT]);
        wgpuComputePassEncoderSetBindGroup(pass, 0, program->bindings[i % KERNEL_COUNT], 0, NULL);
        wgpuComputePassEncoderDispatchWorkgroups(pass, WORKGROUPS, 1, 1);
        program->expected = i % KERNEL_COUNT ? program->expected * 3 : program->expected + 1;
    }
    wgpuComputePassEncoderEnd(pass);
    wgpuComputePassEncoderRelease(pass);
    submit(program, encoder);
}

static uint32_t read_last_counter(const struct program *program) {
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(program->device, NULL);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, program->counters, 0, program->readable, 0, COUNTER_BYTES);
    submit(program, encoder);
    wgpuBufferMapAsync(program->readable, WGPUMapMode_Read, 0, COUNTER_BYTES,
                       (WGPUBufferMapCallbackInfo){.callback = on_mapped});
    wgpuDevicePoll(program->device, true, NULL);
    const uint32_t *counters = wgpuBufferGetConstMappedRange(program->readable, 0, COUNTER_BYTES);
    const uint32_t last = counters[COUNTER_BYTES / sizeof *counters - 1];
    wgpuBufferUnmap(program->readable);
    return last;
}

static struct answer count(void *context, const uint32_t *numbers) {
    struct program *program = context;
    const int64_t start_ns = clock_now_ns();
    for (uint32_t i = 0; i < numbers[0]; i++)
        submit_pass(program, numbers[1]);
    const uint32_t result = read_last_counter(program);
    if (result != program->expected)
        errx(EXIT_FAILURE, "the result is %u, and not %u", result, program->expected);
    return (struct answer){.wall_ns = (double)(clock_now_ns() - start_ns) / numbers[0] / numbers[1],
                           .checksum = result};
}

static void release_all(const struct program *program) {
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        wgpuBindGroupRelease(program->bindings[i]);
        wgpuComputePipelineRelease(program->kernels[i]);
    }
    wgpuBufferRelease(program->counters);
    wgpuBufferRelease(program->readable);
    wgpuQueueRelease(program->queue);
    wgpuDeviceRelease(program->device);
    wgpuAdapterRelease(program->adapter);
    wgpuInstanceRelease(program->instance);
}

int main(int argc, char **argv) {
    (void)argc;
    struct program program = {0};
    open_device(&program);
    program.counters = make_buffer(&program, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc);
    program.readable = make_buffer(&program, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
    make_kernels(&program);
    requests_serve((const struct request_kind[]){{"count", count}, {0}}, &program, argv + 1);
    release_all(&program);
    return EXIT_SUCCESS;
}
