#include "kernels/pipeline.h"

#include <link.h>

#include "base/clock.h"
#include "core/host_log.h"
#include "kernels/compiler/compiled.h"
#include "kernels/heap_use.h"
#include "kernels/replace/requests.h"

void pipeline_destroy(void *object) {
    struct pipeline *pipeline = object;
    if (!pipeline)
        return;
    stand_in_end(pipeline, false);
    twin_destroy(pipeline->device, &pipeline->twin);
    counter_twin_destroy(pipeline->device, pipeline->counter);
    free(pipeline);
}

struct pipeline *pipeline_add(struct device *device, const struct kernel_source *source, struct kernel *kernel,
                              uint64_t handle) {
    struct pipeline *pipeline = malloc(sizeof *pipeline);
    if (!pipeline)
        return NULL;
    *pipeline = (struct pipeline){.kernel = kernel,
                                  .push = source->push,
                                  .twin = twin_create(device, source, kernel->record.workgroup),
                                  .device = device,
                                  .counter = counter_twin_create(device, source)};
    compiled_read(device, source, kernel, source->has_statistics ? handle : 0, pipeline->twin.handle);
    if (handle_map_put(pipelines_of(device, source->shader), handle, pipeline))
        return pipeline;
    pipeline_destroy(pipeline);
    return NULL;
}

static struct kernel *keep(struct device *device, const struct kernel_source *source, uint64_t handle) {
    struct kernel *kernel = kernel_intern(device, source);
    struct pipeline *pipeline = pipeline_add(device, source, kernel, handle);
    return pipeline && replace_is_asked() ? stand_in_begin(pipeline, source) : kernel;
}

/* Notes an ELF file that the process has loaded, so that kernels can be named after its symbols afterwards. Ends the
 * walk at once if nothing was loaded since the last. */
static int log_object(struct dl_phdr_info *info, size_t info_bytes, void *context) {
    (void)info_bytes;
    struct device *device = context;
    const bool is_program = !*info->dlpi_name;
    if (is_program && atomic_exchange(&device->kernels->scanned_loads, info->dlpi_adds) == info->dlpi_adds)
        return 1;
    struct loaded_object object = {.path = realpath(is_program ? "/proc/self/exe" : info->dlpi_name, NULL)};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_NOTE)
            elf_find_build_id((const char *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr), info->dlpi_phdr[i].p_memsz,
                              info->dlpi_phdr[i].p_align, object.build_id);
    if (object.path && replace_is_asked())
        replace_add_object(&object);
    if (object.path)
        host_log_object(device->log, &object);
    return 0;
}

/* The caller holds no lock of the layer's, since a library's constructor may be making Vulkan calls. */
static void end_compile(struct device *device, struct compile *compile) {
    compile->end_ns = clock_now_ns();
    if (compile->kernel)
        dl_iterate_phdr(log_object, device);
    host_log_compile(device->log, compile);
}

/* One call that makes compute pipelines or shader objects. */
struct creation {
    uint32_t count;
    const VkComputePipelineCreateInfo *pipelines; /* one of these two is NULL */
    const struct shader_info *shaders;
    VkPipelineCache cache;
    const VkAllocationCallbacks *allocator;
};

/* `created` is an array of either kind of handle. */
static VkResult create(struct device *device, const struct creation *call, void *created) {
    struct compile compile = {.start_ns = clock_now_ns()};
    struct kernel_source *sources =
        calloc(call->count, sizeof *sources + sizeof *call->shaders + sizeof *call->pipelines + sizeof(void *));
    if (!sources) {
        memset(created, 0, call->count * sizeof(uint64_t));
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    struct shader_info *shaders = (struct shader_info *)(sources + call->count);
    VkComputePipelineCreateInfo *pipelines = (VkComputePipelineCreateInfo *)(shaders + call->count);
    void **chains = (void **)(pipelines + call->count);
    for (uint32_t i = 0; i < call->count; i++) {
        if (call->shaders) {
            source_of_shader(&sources[i], device, memcpy(&shaders[i], &call->shaders[i], sizeof *shaders));
        } else if (call->pipelines) {
            source_of_pipeline(&sources[i], device, &call->pipelines[i], call->cache);
            compiled_ask(device, &sources[i], memcpy(&pipelines[i], &call->pipelines[i], sizeof *pipelines),
                         &chains[i]);
        }
        if (sources[i].uses_heaps && sources[i].computes)
            heap_use_read(&sources[i]);
    }
    const VkResult result =
        call->shaders ? device->newer.CreateShadersEXT(device->handle, call->count, shaders, call->allocator, created)
                      : device->vk.CreateComputePipelines(device->handle, call->cache, call->count, pipelines,
                                                          call->allocator, created);
    if (replace_is_asked()) /* a symbol may be the name that is asked for */
        dl_iterate_phdr(log_object, device);
    for (uint32_t i = 0; i < call->count; i++) {
        uint64_t handle; /* some may have been made even if the call failed */
        memcpy(&handle, (const char *)created + i * sizeof handle, sizeof handle);
        struct kernel *kernel = handle && sources[i].computes ? keep(device, &sources[i], handle) : NULL;
        if (handle && call->shaders && call->shaders[i].stage == VK_SHADER_STAGE_FRAGMENT_BIT)
            kernel = drawing_keep_shader(device, &sources[i], handle);
        if (!compile.kernel)
            compile.kernel = kernel;
        source_release(&sources[i]);
        free(chains[i]);
    }
    free(sources);
    end_compile(device, &compile);
    return result;
}

VkResult hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                     const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                     VkPipeline *created) {
    const struct creation call = {.count = count, .pipelines = infos, .cache = cache, .allocator = allocator};
    return create(device_find(handle), &call, created);
}

VkResult hook_CreateShadersEXT(VkDevice handle, uint32_t count, const struct shader_info *infos,
                               const VkAllocationCallbacks *allocator, uint64_t *created) {
    const struct creation call = {.count = count, .shaders = infos, .allocator = allocator};
    return create(device_find(handle), &call, created);
}

VkResult hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                      const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                      VkPipeline *created) {
    struct device *device = device_find(handle);
    struct compile compile = {.start_ns = clock_now_ns()};
    const VkResult result = device->vk.CreateGraphicsPipelines(handle, cache, count, infos, allocator, created);
    for (uint32_t i = 0; i < count; i++) {
        struct kernel *shader = created[i] ? drawing_keep_pipeline(device, &infos[i], HANDLE(created[i])) : NULL;
        compile.kernel = compile.kernel ? compile.kernel : shader;
    }
    end_compile(device, &compile);
    return result;
}

DESTROY_HOOK(DestroyPipeline, VkPipeline, kernels->pipelines, pipeline_destroy)

void hook_DestroyShaderEXT(VkDevice handle, uint64_t shader, const VkAllocationCallbacks *allocator) {
    struct device *device = device_find(handle);
    pipeline_destroy(handle_map_take(&device->kernels->shaders, shader));
    device->newer.DestroyShaderEXT(handle, shader, allocator);
}

static void pipeline_forget(void *pipeline) {
    stand_in_end(pipeline, true);
    pipeline_destroy(pipeline);
}

void pipelines_forget(struct device *device) {
    handle_map_destroy(&device->kernels->pipelines, pipeline_forget);
    handle_map_destroy(&device->kernels->shaders, pipeline_forget);
    handle_map_destroy(&device->kernels->compiled, free);
    handle_map_destroy(&device->kernels->modules, module_destroy);
}

static void set_name(struct device *device, VkObjectType type, uint64_t object, const char *name) {
    if (type == VK_OBJECT_TYPE_PIPELINE || type == OBJECT_TYPE_SHADER) {
        struct pipeline *pipeline = handle_map_get(pipelines_of(device, type == OBJECT_TYPE_SHADER), object);
        if (pipeline && pipeline->replaceable)
            stand_in_rename(pipeline, name);
        else if (pipeline)
            pipeline->kernel = kernel_renamed(pipeline->kernel, name);
    } else if (type == VK_OBJECT_TYPE_SHADER_MODULE) {
        module_set_name(device, handle_map_get(&device->kernels->modules, object), name);
    }
}

VkResult hook_SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info) {
    struct device *device = device_find(handle);
    set_name(device, info->objectType, info->objectHandle, info->pObjectName);
    return device->vk.SetDebugUtilsObjectNameEXT(handle, info);
}

/* The two enumerations agree on pipelines and modules. */
VkResult hook_DebugMarkerSetObjectNameEXT(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info) {
    struct device *device = device_find(handle);
    set_name(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return device->vk.DebugMarkerSetObjectNameEXT(handle, info);
}
