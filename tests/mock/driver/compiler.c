/* What the GPUs say of their size, and what their compiler says of a pipeline: whatever vkSetStatisticsMOCK was told.
 */
#include <stdio.h>
#include <string.h>

#include "mock.h"

static _Thread_local const char *next_statistics[2]; /* of originals, and of twins */

uint32_t compiler_abilities(void) {
    const uint32_t size = script.compiler == VK_DRIVER_ID_MESA_PANVK ? ABILITY_ARM_SIZE : ABILITY_NVIDIA_SIZE;
    return (script.compiler ? ABILITY_STATISTICS | ABILITY_DRIVER_ID : 0) | (script.cores ? size : 0);
}

void compiler_fill_properties(void *structure) {
    const VkStructureType type = ((VkBaseOutStructure *)structure)->sType;
    if (type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES && script.compiler) {
        ((VkPhysicalDeviceDriverProperties *)structure)->driverID = (VkDriverId)script.compiler;
    } else if (type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV) {
        VkPhysicalDeviceShaderSMBuiltinsPropertiesNV *size = structure;
        REQUIRE(compiler_abilities() & ABILITY_NVIDIA_SIZE, "SMs are asked of a GPU without their extension");
        size->shaderSMCount = (uint32_t)script.cores;
        size->shaderWarpsPerSM = (uint32_t)script.core_subgroups;
    } else if (type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM) {
        VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM *size = structure;
        REQUIRE(compiler_abilities() & ABILITY_ARM_SIZE, "cores are asked of a GPU without their extension");
        size->shaderCoreCount = (uint32_t)script.cores;
        size->shaderWarpsPerCore = (uint32_t)script.core_subgroups;
    }
}

void compiler_describe(struct compiled_pipeline *pipeline, const VkComputePipelineCreateInfo *info, bool is_twin) {
    const struct mock_wide_flags *wide = chain_find(info->pNext, MOCK_STRUCTURE_WIDE_FLAGS);
    pipeline->flags = wide ? wide->flags : info->flags;
    pipeline->statistics = next_statistics[is_twin] ? next_statistics[is_twin] : "";
    if (pipeline->flags & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR)
        device_require(pipeline->object.device, ABILITY_STATISTICS, "a pipeline with statistics");
}

static void set_statistics(VkDevice device, const char *original, const char *twin) {
    next_statistics[0] = original;
    next_statistics[1] = twin;
}

static VkFlags64 get_flags(VkDevice device, VkPipeline pipeline) {
    return ((const struct compiled_pipeline *)pipeline)->flags;
}

static VkResult get_executables(VkDevice device, const VkPipelineInfoKHR *info, uint32_t *count,
                                VkPipelineExecutablePropertiesKHR *out) {
    const VkPipelineExecutablePropertiesKHR kernel = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR,
                                                      .stages = VK_SHADER_STAGE_COMPUTE_BIT,
                                                      .subgroupSize = MOCK_SUBGROUP_SIZE};
    device_require(device, ABILITY_STATISTICS, "asking for executables");
    return enumerate(&kernel, 1, sizeof kernel, count, out);
}

static VkResult get_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                               VkPipelineExecutableStatisticKHR *out) {
    const struct compiled_pipeline *pipeline = (const void *)info->pipeline;
    REQUIRE(pipeline->flags & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR, "a pipeline has kept no statistics");
    VkPipelineExecutableStatisticKHR all[16] = {0};
    uint32_t available = 0;
    for (const char *text = pipeline->statistics; *text; text += *text == ',') {
        REQUIRE(available < COUNT_OF(all) && strchr(text, '='), "the statistics are malformed");
        VkPipelineExecutableStatisticKHR *statistic = &all[available++];
        char *end;
        snprintf(statistic->name, sizeof statistic->name, "%.*s", (int)strcspn(text, "="), text);
        const double value = strtod(strchr(text, '=') + 1, &end);
        statistic->sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
        if (memchr(text, '.', (size_t)(end - text))) {
            statistic->format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR;
            statistic->value.f64 = value;
        } else {
            statistic->format = value < 0 ? VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR
                                          : VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
            statistic->value.i64 = (int64_t)value;
        }
        text = end;
    }
    return enumerate(all, available, sizeof *all, count, out);
}

static VkResult get_code(VkDevice device, const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                         VkPipelineExecutableInternalRepresentationKHR *out) {
    static const char *const forms[] = {"an earlier form", MOCK_ASSEMBLY};
    REQUIRE(get_flags(device, info->pipeline) & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
            "a pipeline has kept no assembly");
    if (!out || *count > COUNT_OF(forms))
        *count = COUNT_OF(forms);
    for (uint32_t i = 0; out && i < *count; i++) {
        REQUIRE(!out[i].pData || out[i].dataSize > strlen(forms[i]), "there is too little room for the assembly");
        out[i].isText = VK_TRUE;
        out[i].dataSize = strlen(forms[i]) + 1;
        if (out[i].pData)
            memcpy(out[i].pData, forms[i], out[i].dataSize);
    }
    return VK_SUCCESS;
}

const struct entry compiler_entries[] = {
    ENTRY(vkSetStatisticsMOCK, set_statistics, 0),
    ENTRY(vkGetPipelineFlagsMOCK, get_flags, 0),
    EXTENSION_ENTRY(vkGetPipelineExecutablePropertiesKHR, get_executables, ABILITY_STATISTICS),
    EXTENSION_ENTRY(vkGetPipelineExecutableStatisticsKHR, get_statistics, ABILITY_STATISTICS),
    EXTENSION_ENTRY(vkGetPipelineExecutableInternalRepresentationsKHR, get_code, ABILITY_STATISTICS),
    {0},
};
