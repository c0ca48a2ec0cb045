#include "rig.h"

#include "base/array.h"
#include "strip.h"

enum {
    INPUT_BYTES = 4 << 20,
    OUTPUT_BYTES = 1 << 20,
    SLOT_BYTES = 4 << 20,
    MARGIN_BYTES = 4096, /* on each side of the slot */
    PUSH_BYTES = 16,
    IMAGE_SIDE = 64,
    /* These are newer than the oldest headers that we build with. */
    MATRIX_FEATURES = 1000506000,
    MATRIX_2_FEATURES = 1000593000,
    MATRIX_2_FEATURE_COUNT = 7,
    /* The places of workgroup scope, flexible dimensions, tensor addressing and block loads among those. */
    NEEDED_MATRIX_2_FEATURES = 1 << 0 | 1 << 1 | 1 << 5 | 1 << 6,
};

struct newer_features {
    uint32_t type;
    void *next;
    VkBool32 has[MATRIX_2_FEATURE_COUNT];
};

static bool has_extension(const struct gpu *gpu, const char *name) {
    static VkExtensionProperties all[1024];
    uint32_t count = COUNT_OF(all);
    GPU_CHECK(vkEnumerateDeviceExtensionProperties(gpu->physical, NULL, &count, all));
    while (count > 0 && strcmp(all[count - 1].extensionName, name) != 0)
        count--;
    return count > 0;
}

static void probe(struct count_rig *rig) {
    struct gpu *gpu = gpu_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3});
    VkPhysicalDeviceSubgroupProperties subgroups = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    vkGetPhysicalDeviceProperties2(
        gpu->physical,
        &(VkPhysicalDeviceProperties2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroups});
    rig->subgroup_size = subgroups.subgroupSize;
    rig->has_matrices = has_extension(gpu, "VK_KHR_cooperative_matrix");
    rig->has_tensors = has_extension(gpu, "VK_NV_cooperative_matrix2");
    struct newer_features second = {.type = MATRIX_2_FEATURES};
    if (rig->has_tensors)
        vkGetPhysicalDeviceFeatures2(
            gpu->physical,
            &(VkPhysicalDeviceFeatures2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &second});
    for (uint32_t i = 0; i < MATRIX_2_FEATURE_COUNT; i++)
        rig->has_tensors = rig->has_tensors && (second.has[i] || !(NEEDED_MATRIX_2_FEATURES >> i & 1));
    gpu_close(gpu);
}

static struct gpu *open_device(const struct count_rig *rig) {
    struct newer_features second = {.type = MATRIX_2_FEATURES};
    for (uint32_t i = 0; i < MATRIX_2_FEATURE_COUNT; i++)
        second.has[i] = NEEDED_MATRIX_2_FEATURES >> i & 1;
    struct newer_features first = {MATRIX_FEATURES, rig->has_tensors ? &second : NULL, {VK_TRUE}};
    VkPhysicalDeviceVulkan13Features newest = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                               rig->has_matrices ? &first : NULL, .maintenance4 = VK_TRUE};
    VkPhysicalDeviceVulkan12Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              &newest,
                                              .bufferDeviceAddress = VK_TRUE,
                                              .shaderBufferInt64Atomics = VK_TRUE,
                                              .shaderFloat16 = rig->has_matrices,
                                              .vulkanMemoryModel = rig->has_matrices,
                                              .vulkanMemoryModelDeviceScope = rig->has_matrices};
    VkPhysicalDeviceVulkan11Features older = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &newer,
                                              .storageBuffer16BitAccess = VK_TRUE,
                                              .variablePointersStorageBuffer = VK_TRUE};
    VkPhysicalDeviceFeatures2 features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
        &older,
        {.robustBufferAccess = VK_TRUE, .shaderInt64 = VK_TRUE, .shaderInt16 = VK_TRUE}};
    return gpu_open(&(struct gpu_options){
        .api_version = VK_API_VERSION_1_3,
        .extensions = GPU_NAMES("VK_EXT_shader_subgroup_ballot", rig->has_matrices ? "VK_KHR_cooperative_matrix" : NULL,
                                rig->has_tensors ? "VK_NV_cooperative_matrix2" : NULL),
        .device_next = &features,
        .own_features = true});
}

static void bind_image(struct count_rig *rig, uint32_t binding) {
    struct gpu *gpu = rig->gpu;
    const VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    const VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    .imageType = VK_IMAGE_TYPE_2D,
                                    .format = VK_FORMAT_R32_UINT,
                                    .extent = {IMAGE_SIDE, IMAGE_SIDE, 1},
                                    .mipLevels = 1,
                                    .arrayLayers = 1,
                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_STORAGE_BIT};
    VkImage image;
    VkMemoryRequirements needs;
    GPU_CHECK(vkCreateImage(gpu->device, &info, NULL, &image));
    vkGetImageMemoryRequirements(gpu->device, image, &needs);
    GPU_CHECK(vkBindImageMemory(gpu->device, image, gpu_allocate(gpu, needs, GPU_MEMORY_DEVICE, NULL), 0));
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)image);
    const VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = info.format,
                                        .subresourceRange = whole};
    VkDescriptorImageInfo bound = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    GPU_CHECK(vkCreateImageView(gpu->device, &view, NULL, &bound.imageView));
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE_VIEW, (uint64_t)bound.imageView);
    const VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = rig->set,
                                        .dstBinding = binding,
                                        .descriptorCount = 1,
                                        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                        .pImageInfo = &bound};
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    const VkImageMemoryBarrier change = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .newLayout = bound.imageLayout,
                                         .image = image, .subresourceRange = whole};
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &change);
    gpu_run(gpu, commands);
}

struct count_rig count_rig_open(void) {
    struct count_rig rig = {0};
    probe(&rig);
    struct gpu *gpu = rig.gpu = open_device(&rig);
    VkDescriptorType types[] = {[RIG_STORAGE_BUFFERS] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    for (uint32_t i = 0; i < RIG_STORAGE_BUFFERS; i++) {
        types[i] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
        rig.buffers[i] = gpu_buffer_for(gpu, i < 2 ? INPUT_BYTES : OUTPUT_BYTES, GPU_MEMORY_HOST,
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    }
    /* These are ordinary numbers, as floats and as pairs of halves. */
    for (uint32_t i = 0; i < INPUT_BYTES / sizeof(uint32_t); i++)
        rig.buffers[0].words[i] = rig.buffers[1].words[i] = 0x3c003c00 | (i * 0x9e3779b1 & 0x03ff03ff);
    VkDescriptorSetLayout set_layout = gpu_set_layout(gpu, 0, COUNT_OF(types), types);
    rig.layout = gpu_pipeline_layout(gpu, 1, &set_layout, PUSH_BYTES);
    rig.set = gpu_set_empty(gpu, set_layout, 0);
    for (uint32_t i = 0; i < RIG_STORAGE_BUFFERS; i++)
        gpu_set_write(gpu, rig.set, i, types[i], (VkDescriptorBufferInfo){rig.buffers[i].handle, 0, VK_WHOLE_SIZE});
    gpu_set_write(gpu, rig.set, RIG_STORAGE_BUFFERS, types[RIG_STORAGE_BUFFERS],
                  (VkDescriptorBufferInfo){rig.buffers[1].handle, 0, 256});
    bind_image(&rig, RIG_STORAGE_BUFFERS + 1);
    rig.slot = gpu_buffer_for(gpu, SLOT_BYTES, GPU_MEMORY_DEVICE, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    rig.slot_copy = gpu_buffer(gpu, SLOT_BYTES, GPU_MEMORY_HOST);
    return rig;
}

static uint64_t address_of(const struct count_rig *rig, const struct gpu_buffer *buffer) {
    return vkGetBufferDeviceAddress(
        rig->gpu->device,
        &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer->handle});
}

/* The kernel's one push constant is the address of the first input. `twin` is NULL for the kernel as it was. */
static void dispatch(struct count_rig *rig, const struct rig_call *call, const struct spirv_count_result *twin) {
    const struct gpu_kernel kernel =
        gpu_kernel(rig->gpu, &(struct gpu_kernel_options){.code = twin ? twin->words : call->code,
                                                          .code_bytes = twin ? twin->word_count * sizeof *twin->words
                                                                             : call->code_bytes,
                                                          .constant_count = COUNT_OF(call->constants),
                                                          .constants = call->constants,
                                                          .layout = rig->layout,
                                                          .push_bytes = PUSH_BYTES});
    uint64_t pushed[2] = {address_of(rig, &rig->buffers[0])};
    memset(rig->buffers[2].words, 0, OUTPUT_BYTES);
    memset(rig->buffers[3].words, 0, OUTPUT_BYTES);
    VkCommandBuffer commands = gpu_commands(rig->gpu, 0);
    if (twin) {
        vkCmdFillBuffer(commands, rig->slot.handle, 0, SLOT_BYTES, 0);
        gpu_barrier_all(commands);
        if (twin->moved_push_bytes)
            vkCmdUpdateBuffer(commands, rig->slot.handle, MARGIN_BYTES - twin->moved_push_bytes, sizeof pushed, pushed);
        pushed[!call->moves_push] = address_of(rig, &rig->slot) + MARGIN_BYTES;
    }
    gpu_barrier_all(commands);
    gpu_bind(commands, &kernel, rig->set, pushed);
    vkCmdDispatch(commands, call->workgroups, 1, 1);
    gpu_barrier_all(commands);
    if (twin)
        gpu_copy(commands, &rig->slot, &rig->slot_copy);
    gpu_barrier_all(commands);
    gpu_run(rig->gpu, commands);
}

static bool is_zero(const char *bytes, size_t count) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

struct rig_counts count_rig_run(struct count_rig *rig, const struct rig_call *call) {
    static char expected[2][OUTPUT_BYTES];
    if (!call->only_counts)
        dispatch(rig, call, NULL);
    for (uint32_t i = 0; i < COUNT_OF(expected); i++)
        memcpy(expected[i], rig->buffers[2 + i].words, OUTPUT_BYTES);
    if (!call->only_counts && is_zero(*expected, OUTPUT_BYTES) && is_zero(expected[1], OUTPUT_BYTES))
        gpu_fail("the kernel wrote nothing");

    const struct capture_constant constants[] = {{0, 4, call->constants[0]}, {1, 4, call->constants[1]}};
    const struct spirv_count_options options = {"main",
                                                call->moves_push ? 0 : sizeof(uint64_t),
                                                PUSH_BYTES,
                                                constants,
                                                COUNT_OF(constants),
                                                .is_cpu = call->is_cpu,
                                                .has_subgroups = !call->has_only_ballot,
                                                .has_subgroup_ballot = call->has_only_ballot};
    struct spirv_count_result twin;
    const enum spirv_refusal refusal =
        spirv_count_add(call->code, call->code_bytes / sizeof *call->code, &options, &twin);
    if (refusal || twin.slot_bytes > SLOT_BYTES - 2 * MARGIN_BYTES)
        gpu_fail("no twin, or a slot of %u bytes: %s", twin.slot_bytes, spirv_refusal_text(refusal));
    if (call->only_counts)
        strip_matrices(&twin);
    dispatch(rig, call, &twin);
    free(twin.words);
    for (uint32_t i = 0; !call->only_counts && i < COUNT_OF(expected); i++)
        if (memcmp(expected[i], rig->buffers[2 + i].words, OUTPUT_BYTES) != 0)
            gpu_fail("with constant %u, the twin computes other results", call->constants[0]);
    const char *slot = (const char *)rig->slot_copy.words + MARGIN_BYTES;
    if (!is_zero(slot - MARGIN_BYTES, MARGIN_BYTES - twin.moved_push_bytes) ||
        !is_zero(slot + twin.slot_bytes, MARGIN_BYTES))
        gpu_fail("the twin wrote beside its slot");
    struct rig_counts counted = {.plan = twin.plan};
    counted.memory = spirv_count_read(twin.plan, slot, &counted.counts);
    if (!counted.memory)
        gpu_fail("the twin counted nothing");
    return counted;
}

void rig_counts_free(struct rig_counts *counted) {
    spirv_count_plan_free(counted->plan);
    free(counted->memory);
}
