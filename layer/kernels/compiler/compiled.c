#include "kernels/compiler/compiled.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "capture/read/attachment.h"
#include "core/chain.h"
#include "core/host_log.h"
#include "core/run.h"
#include "kernels/compiler/dialects.h"
#include "kernels/compiler/occupancy.h"
#include "kernels/twin.h"

#define STATISTICS_FLAG VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR

/* These requests must reach the driver as they are. The first kind fails if it misses a cache, as one with a module's
 * identifier does; the second has to match a later request for its binary; and a library cannot be asked. */
#define EXACT_FLAGS                                                                                                    \
    (VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | PIPELINE_CAPTURES_DATA |                               \
     VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)

enum {
    MAX_FORMS = 16 /* of one kernel's code, from the compiler's first to its last */
};

void compiled_ask(const struct device *device, struct kernel_source *source, VkComputePipelineCreateInfo *info,
                  void **room) {
    if (!(device->features & FEATURE_STATISTICS) || !dialect_has_free_statistics(device) || source->is_from_binary)
        return;
    const struct pipeline_flags_info *wide = chain_find(info->pNext, STRUCTURE_PIPELINE_FLAGS);
    if (((wide ? wide->flags : info->flags) & EXACT_FLAGS) || (wide && !chain_own(&info->pNext, room)))
        return;
    if (wide)
        ((struct pipeline_flags_info *)chain_find(info->pNext, STRUCTURE_PIPELINE_FLAGS))->flags |= STATISTICS_FLAG;
    else
        info->flags |= STATISTICS_FLAG;
    source->has_statistics = true;
}

static double value_of(const VkPipelineExecutableStatisticKHR *statistic) {
    switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        return statistic->value.b32 != 0;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
        return (double)statistic->value.i64;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
        return (double)statistic->value.u64;
    default:
        return statistic->value.f64;
    }
}

/* The statistics and their names follow the figures in one allocation. */
static struct capture_compiler *gather(const struct device *device, const VkPipelineExecutableStatisticKHR *given,
                                       uint32_t count, uint32_t subgroup_size, bool shares_nothing) {
    size_t bytes = sizeof(struct capture_compiler) + count * sizeof(struct capture_statistic);
    for (uint32_t i = 0; i < count; i++)
        bytes += strnlen(given[i].name, sizeof given->name) + 1;
    struct capture_compiler *facts = calloc(1, bytes);
    if (!facts)
        return NULL;
    struct capture_statistic *statistics = (struct capture_statistic *)(facts + 1);
    char *names = (char *)(statistics + count);
    for (uint32_t i = 0; i < count; i++) {
        const size_t name_bytes = strnlen(given[i].name, sizeof given->name);
        statistics[i] = (struct capture_statistic){memcpy(names, given[i].name, name_bytes), value_of(&given[i])};
        names += name_bytes + 1;
    }
    *facts = (struct capture_compiler){.registers = CAPTURE_UNKNOWN_FIGURE,
                                       .spill_bytes = CAPTURE_UNKNOWN_FIGURE,
                                       .shared_bytes = shares_nothing ? 0 : CAPTURE_UNKNOWN_FIGURE,
                                       .subgroup_size = subgroup_size ? subgroup_size : CAPTURE_UNKNOWN_FIGURE,
                                       .statistic_count = count,
                                       .statistics = statistics};
    dialect_read(device, statistics, facts);
    return facts;
}

/* A compute pipeline's first executable is its kernel. */
static VkPipelineExecutableInfoKHR kernel_of(uint64_t pipeline) {
    return (VkPipelineExecutableInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, NULL, (VkPipeline)pipeline, 0};
}

/* NULL if the driver says nothing. The caller frees the result. */
static struct capture_compiler *read_figures(struct device *device, uint64_t pipeline, const struct kernel *kernel) {
    const VkPipelineInfoKHR whole = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, (VkPipeline)pipeline};
    const VkPipelineExecutableInfoKHR code = kernel_of(pipeline);
    VkPipelineExecutablePropertiesKHR properties = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
    uint32_t count = 1;
    if (!pipeline || device->vk.GetPipelineExecutablePropertiesKHR(device->handle, &whole, &count, &properties) < 0 ||
        !count || device->vk.GetPipelineExecutableStatisticsKHR(device->handle, &code, &count, NULL) < 0 || !count)
        return NULL;
    count = count < CAPTURE_MAX_STATISTICS ? count : CAPTURE_MAX_STATISTICS;
    VkPipelineExecutableStatisticKHR *given = calloc(count, sizeof *given);
    for (uint32_t i = 0; given && i < count; i++)
        given[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
    struct capture_compiler *facts = NULL;
    if (given && device->vk.GetPipelineExecutableStatisticsKHR(device->handle, &code, &count, given) >= 0)
        facts = gather(device, given, count,
                       properties.subgroupSize ? properties.subgroupSize : device->record.subgroup_size,
                       kernel->shares_nothing);
    free(given);
    if (!facts)
        return NULL;
    const uint32_t *workgroup = kernel->record.workgroup;
    occupancy_find(&device->record.size, (uint64_t)workgroup[0] * workgroup[1] * workgroup[2], facts);
    return facts;
}

/* NULL if there is none. The caller frees the result. */
static char *read_assembly(struct device *device, uint64_t pipeline) {
    const PFN_vkGetPipelineExecutableInternalRepresentationsKHR get =
        device->vk.GetPipelineExecutableInternalRepresentationsKHR;
    const VkPipelineExecutableInfoKHR code = kernel_of(pipeline);
    VkPipelineExecutableInternalRepresentationKHR forms[MAX_FORMS], *assembly = NULL;
    uint32_t count = MAX_FORMS;
    for (uint32_t i = 0; i < count; i++)
        forms[i] = (VkPipelineExecutableInternalRepresentationKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR};
    if (get(device->handle, &code, &count, forms) < 0)
        return NULL;
    for (uint32_t i = 0; i < count; i++) /* the specification puts the final one last; NIR is no assembly */
        if (forms[i].isText && forms[i].dataSize && !strstr(forms[i].name, "NIR"))
            assembly = &forms[i];
    char *text = assembly ? calloc(1, assembly->dataSize + 1) : NULL;
    if (!text)
        return NULL;
    assembly->pData = text;
    if (get(device->handle, &code, &count, forms) < 0 || !*text) {
        free(text);
        return NULL;
    }
    return text;
}

static struct capture_compiler *read_from_copy(struct device *device, const struct kernel_source *source,
                                               const struct kernel *kernel, char **assembly) {
    const int64_t start_ns = clock_now_ns();
    struct kernel_source copy = *source;
    /* With any cache that holds the original, Turnip would answer with that, which has kept no assembly. */
    const VkPipelineCacheCreateInfo empty = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    if (device->vk.CreatePipelineCache(device->handle, &empty, NULL, &copy.cache) != VK_SUCCESS)
        return NULL;
    copy.wants_assembly = dialect_may_show_assembly(device);
    const uint64_t pipeline = twin_compile(device, &copy, source->module->words, source->module->word_count);
    struct capture_compiler *facts = read_figures(device, pipeline, kernel);
    if (facts && copy.wants_assembly && (*assembly = read_assembly(device, pipeline)))
        facts->assembly = capture_attachment_hash(*assembly, strlen(*assembly));
    device->vk.DestroyPipeline(device->handle, (VkPipeline)pipeline, NULL);
    device->vk.DestroyPipelineCache(device->handle, copy.cache, NULL);
    host_log_overhead(device->log, start_ns);
    return facts;
}

static uint64_t key_of(const struct kernel *kernel) {
    return map_key_number(kernel->record.hash, kernel->record.replacement_hash) | 1;
}

/* The same map holds a kernel's assembly until that is taken. */
static uint64_t assembly_key_of(const struct kernel *kernel) {
    return key_of(kernel) - 1;
}

static uint32_t or_zero(uint32_t figure) {
    return figure == CAPTURE_UNKNOWN_FIGURE ? 0 : figure;
}

void compiled_read(struct device *device, const struct kernel_source *source, const struct kernel *kernel,
                   uint64_t pipeline, uint64_t twin) {
    if (!(device->features & FEATURE_STATISTICS) || !source->pipeline || kernel == &kernel_unknown ||
        compiled_find(device, kernel))
        return;
    const bool needs_copy =
        run.settings.inspect && (!pipeline || dialect_may_show_assembly(device)) && source_has_code(source);
    char *assembly = NULL;
    struct capture_compiler *facts = needs_copy ? read_from_copy(device, source, kernel, &assembly) : NULL;
    if (!facts && !(facts = read_figures(device, pipeline, kernel)))
        return;
    struct capture_compiler *of_twin = read_figures(device, twin, kernel);
    if (of_twin) {
        facts->twin_registers = or_zero(of_twin->registers);
        facts->twin_spill_bytes = or_zero(of_twin->spill_bytes);
        facts->twin_core_subgroups = of_twin->core_subgroups;
    }
    free(of_twin);
    const bool is_first = handle_map_put(&device->kernels->compiled, key_of(kernel), facts);
    if (!is_first)
        free(facts);
    if (assembly && !(is_first && handle_map_put(&device->kernels->compiled, assembly_key_of(kernel), assembly)))
        free(assembly);
}

char *compiled_take_assembly(struct device *device, const struct kernel *kernel) {
    return handle_map_take(&device->kernels->compiled, assembly_key_of(kernel));
}

const struct capture_compiler *compiled_find(struct device *device, const struct kernel *kernel) {
    return handle_map_get(&device->kernels->compiled, key_of(kernel));
}
