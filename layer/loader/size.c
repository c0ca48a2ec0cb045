#include "loader/size.h"

#include "base/array.h"
#include "core/instance.h"

/* Vulkan does not say what an SM of NVIDIA's holds beside its subgroups. These are the figures that NVIDIA publishes
 * for each chip, by the range of its PCI ids. Each has 65,536 registers. */
static const struct chip {
    uint32_t first_id, last_id;
    uint32_t subgroups, workgroups, shared_kb;
} chips[] = {
    {0x1b00, 0x1dff, 64, 32, 96},  /* Pascal but for GP100, and Volta */
    {0x1e00, 0x1fff, 32, 16, 64},  /* Turing */
    {0x2080, 0x20ff, 64, 32, 164}, /* GA100 */
    {0x2180, 0x21ff, 32, 16, 64},  /* TU116 */
    {0x2200, 0x227f, 48, 16, 100}, /* GA102 */
    {0x2300, 0x237f, 64, 32, 228}, /* Hopper */
    {0x2400, 0x25ff, 48, 16, 100}, /* the other Ampere chips */
    {0x2680, 0x28ff, 48, 24, 100}, /* Ada */
    {0x2900, 0x29ff, 64, 32, 228}, /* Blackwell for servers */
    {0x2b80, 0x2fff, 48, 24, 100}, /* and for desktops */
};

enum {
    NVIDIA_CORE_REGISTERS = 65536,
    AMD_CORE_SHARED_BYTES = 65536,
};

static bool ask(const struct device *device, const extension_array *offered, const char *extension, void *properties) {
    const PFN_vkGetPhysicalDeviceProperties2 get = device->instance->vk.GetPhysicalDeviceProperties2;
    if (!get || !extensions_have(offered, extension))
        return false;
    get(device->physical,
        &(VkPhysicalDeviceProperties2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = properties});
    return true;
}

static struct capture_size size_of_nvidia(const VkPhysicalDeviceShaderSMBuiltinsPropertiesNV *given, uint32_t id) {
    for (const struct chip *chip = chips; chip < chips + COUNT_OF(chips); chip++)
        if (id >= chip->first_id && id <= chip->last_id && chip->subgroups == given->shaderWarpsPerSM)
            return (struct capture_size){given->shaderSMCount, chip->subgroups, chip->workgroups, NVIDIA_CORE_REGISTERS,
                                         chip->shared_kb * 1024};
    return (struct capture_size){.cores = given->shaderSMCount, .core_subgroups = given->shaderWarpsPerSM};
}

static struct capture_size size_of_amd(const struct device *device, const extension_array *offered,
                                       const VkPhysicalDeviceShaderCorePropertiesAMD *given) {
    VkPhysicalDeviceShaderCoreProperties2AMD more = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD,
        .activeComputeUnitCount =
            given->shaderEngineCount * given->shaderArraysPerEngineCount * given->computeUnitsPerShaderArray};
    ask(device, offered, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME, &more);
    return (struct capture_size){
        .cores = more.activeComputeUnitCount,
        .core_subgroups = given->simdPerComputeUnit * given->wavefrontsPerSimd,
        .core_registers = given->simdPerComputeUnit * given->vgprsPerSimd * given->wavefrontSize,
        .core_shared_bytes = AMD_CORE_SHARED_BYTES,
    };
}

void size_read(struct device *device, const extension_array *offered) {
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
    VkPhysicalDeviceShaderCorePropertiesAMD amd = {.sType =
                                                       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
    VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM arm = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM};
    if (ask(device, offered, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, &nvidia))
        device->record.size = size_of_nvidia(&nvidia, device->properties.deviceID);
    else if (ask(device, offered, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME, &amd))
        device->record.size = size_of_amd(device, offered, &amd);
    else if (ask(device, offered, VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME, &arm))
        device->record.size =
            (struct capture_size){.cores = arm.shaderCoreCount, .core_subgroups = arm.shaderWarpsPerCore};
    device->core_simds = amd.simdPerComputeUnit;
}
