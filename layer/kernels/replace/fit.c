#include "kernels/replace/fit.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/chain.h"

#define SHADER_NEEDS_FULL_SUBGROUPS 0x4U

__attribute__((format(printf, 2, 3))) static bool misfit(struct fitting *fitting, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fitting->misfit, sizeof fitting->misfit, format, arguments);
    va_end(arguments);
    return false;
}

/* Whatever the kernel itself needs, the device has. */
static bool device_fits(struct fitting *fitting) {
    const struct capabilities *capabilities = &fitting->device->kernels->capabilities;
    const uint32_t version = fitting->other.version;
    if (version > capabilities->spirv_version && version > fitting->own.version)
        return misfit(fitting, "it is SPIR-V 1.%u, and the program's version of Vulkan takes up to 1.%u",
                      version >> 8 & 0xff, capabilities->spirv_version >> 8 & 0xff);
    ARRAY_EACH (wanted, &fitting->other.capabilities) {
        bool is_allowed = capabilities_allow(capabilities, *wanted);
        ARRAY_EACH (own, &fitting->own.capabilities)
            is_allowed |= *own == *wanted;
        if (!is_allowed && capability_name(*wanted))
            return misfit(fitting, "it needs the capability %s, which the program's device was not created for",
                          capability_name(*wanted));
        if (!is_allowed)
            return misfit(fitting, "it needs capability %u, which the kernel does not, and the device may lack",
                          *wanted);
    }
    const uint32_t most_bytes = fitting->device->properties.limits.maxComputeSharedMemorySize;
    return fitting->other.shared_bytes <= most_bytes ||
           misfit(fitting, "it needs %" PRIu64 " bytes of shared memory, and the device has %u",
                  fitting->other.shared_bytes, most_bytes);
}

/* The layout may have more descriptors than the kernel uses, but the program need not have filled those. */
static bool descriptor_fits(struct fitting *fitting, const struct spirv_descriptor *wanted) {
    char place[64];
    snprintf(place, sizeof place, "set %u, binding %u", wanted->set, wanted->binding);
    misfit(fitting, "it uses the descriptor at %s, which the kernel does not, so the program need not fill it", place);
    ARRAY_EACH (own, &fitting->own.descriptors) {
        if (own->set != wanted->set || own->binding != wanted->binding)
            continue;
        if (strcmp(own->kind, wanted->kind) != 0)
            misfit(fitting, "it has %s at %s, where the kernel has %s", wanted->kind, place, own->kind);
        else if (own->image_key != wanted->image_key)
            misfit(fitting, "its image at %s differs from the kernel's in dimensions, format or type", place);
        else if (wanted->count != own->count && (wanted->count > own->count || own->count == SPIRV_ANY_COUNT))
            misfit(fitting, "its array of descriptors at %s may be longer than the kernel's", place);
        else
            return true;
    }
    return false;
}

static bool constants_fit(struct fitting *fitting) {
    const struct push_range *range = &fitting->source->push;
    const uint64_t end_bytes = fitting->other.push_end_bytes;
    if (end_bytes > (uint64_t)range->offset + range->bytes && end_bytes > fitting->own.push_end_bytes)
        return misfit(fitting, "it has %" PRIu64 " bytes of push constants, and the program's layout has %u", end_bytes,
                      range->offset + range->bytes);
    const VkSpecializationInfo *given = fitting->source->specialization;
    for (uint32_t i = 0; given && i < given->mapEntryCount; i++)
        ARRAY_EACH (wanted, &fitting->other.constants)
            if (wanted->id == given->pMapEntries[i].constantID && wanted->bytes != given->pMapEntries[i].size)
                return misfit(fitting, "its specialisation constant %u has %u bytes, and the program gives %zu",
                              wanted->id, wanted->bytes, given->pMapEntries[i].size);
    return true;
}

/* What the width of a workgroup must be a multiple of. */
static uint32_t width_step(const struct fitting *fitting) {
    const VkComputePipelineCreateInfo *pipeline = fitting->source->pipeline;
    const struct shader_info *shader = fitting->source->shader;
    if (!(pipeline ? pipeline->stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
                   : shader->flags & SHADER_NEEDS_FULL_SUBGROUPS))
        return 1;
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required =
        chain_find(pipeline ? pipeline->stage.pNext : shader->base.pNext,
                   VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    const uint32_t step = required ? required->requiredSubgroupSize : fitting->device->record.subgroup_size;
    return step ? step : 1;
}

static bool workgroup_fits(struct fitting *fitting) {
    const VkPhysicalDeviceLimits *limits = &fitting->device->properties.limits;
    const uint32_t *size = fitting->other_workgroup, *most = limits->maxComputeWorkGroupSize;
    if (memcmp(size, fitting->own_workgroup, 3 * sizeof *size) == 0)
        return true;
    if (!size[0])
        return misfit(fitting, "it has no workgroup size that vklap can work out");
    if (size[0] > most[0] || size[1] > most[1] || size[2] > most[2] ||
        (double)size[0] * size[1] * size[2] > limits->maxComputeWorkGroupInvocations)
        return misfit(fitting, "its workgroup of %ux%ux%u is larger than the device allows", size[0], size[1], size[2]);
    return size[0] % width_step(fitting) == 0 ||
           misfit(fitting, "its workgroup is %u wide, and the program asks for full subgroups of %u", size[0],
                  width_step(fitting));
}

bool fitting_holds(struct fitting *fitting) {
    ARRAY_EACH (wanted, &fitting->other.descriptors)
        if (!descriptor_fits(fitting, wanted))
            return false;
    return constants_fit(fitting) && device_fits(fitting) && workgroup_fits(fitting);
}
