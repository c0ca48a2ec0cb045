/* Compute pipelines, their layouts and their descriptor sets. */
#include "gpu_owned.h"

#include <stdlib.h>

VkShaderModule gpu_module(struct gpu *gpu, const uint32_t *code, size_t code_bytes) {
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code_bytes, .pCode = code};
    VkShaderModule module;
    GPU_CHECK(vkCreateShaderModule(gpu->device, &info, NULL, &module));
    gpu_own(gpu, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module);
    return module;
}

VkDescriptorSetLayout gpu_set_layout(struct gpu *gpu, VkDescriptorSetLayoutCreateFlags flags, uint32_t count,
                                     const VkDescriptorType *types) {
    if (count > GPU_MAX_BINDINGS)
        gpu_fail("too many bindings");
    VkDescriptorSetLayoutBinding bindings[GPU_MAX_BINDINGS];
    for (uint32_t i = 0; i < count; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){
            .binding = i,
            .descriptorType = types ? types[i] : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .descriptorCount = 1,
            .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
        };
    VkDescriptorSetLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .flags = flags,
                                            .bindingCount = count,
                                            .pBindings = bindings};
    VkDescriptorSetLayout layout;
    GPU_CHECK(vkCreateDescriptorSetLayout(gpu->device, &info, NULL, &layout));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, (uint64_t)layout);
    return layout;
}

VkPipelineLayout gpu_pipeline_layout(struct gpu *gpu, uint32_t count, const VkDescriptorSetLayout *sets,
                                     uint32_t push_bytes) {
    VkPushConstantRange push = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = push_bytes};
    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = count,
                                       .pSetLayouts = sets,
                                       .pushConstantRangeCount = push_bytes > 0,
                                       .pPushConstantRanges = &push};
    VkPipelineLayout layout;
    GPU_CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &layout));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)layout);
    return layout;
}

static VkPipeline pipeline_create(struct gpu *gpu, const struct gpu_kernel_options *options, VkPipelineLayout layout) {
    VkSpecializationMapEntry *entries = gpu_zeroed(options->constant_count, sizeof *entries);
    for (uint32_t i = 0; i < options->constant_count; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * (uint32_t)sizeof(uint32_t), sizeof(uint32_t)};
    VkSpecializationInfo constants = {options->constant_count, entries, options->constant_count * sizeof(uint32_t),
                                      options->constants};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = options->flags,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = gpu_module(gpu, options->code, options->code_bytes),
                  .pName = options->entry_point ? options->entry_point : "main",
                  .pSpecializationInfo = options->constant_count ? &constants : NULL},
        .layout = layout,
    };
    VkPipeline pipeline;
    GPU_CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_destroy(gpu, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info.stage.module);
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    free(entries);
    return pipeline;
}

struct gpu_kernel gpu_kernel(struct gpu *gpu, const struct gpu_kernel_options *options) {
    struct gpu_kernel kernel = {
        .layout = options->layout, .buffer_count = options->buffer_count, .push_bytes = options->push_bytes};
    if (!kernel.layout) {
        kernel.set_layout = gpu_set_layout(gpu, 0, options->buffer_count, NULL);
        kernel.layout = gpu_pipeline_layout(gpu, 1, &kernel.set_layout, options->push_bytes);
    }
    kernel.pipeline = pipeline_create(gpu, options, kernel.layout);
    if (options->name)
        gpu_name(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)kernel.pipeline, options->name);
    return kernel;
}

VkDescriptorSet gpu_set_empty(struct gpu *gpu, VkDescriptorSetLayout layout, VkDescriptorPoolCreateFlags flags) {
    enum {
        TYPE_COUNT = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT + 1
    };
    VkDescriptorPoolSize sizes[TYPE_COUNT];
    for (int type = 0; type < TYPE_COUNT; type++)
        sizes[type] = (VkDescriptorPoolSize){(VkDescriptorType)type, GPU_MAX_BINDINGS};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .flags = flags,
                                       .maxSets = 1,
                                       .poolSizeCount = TYPE_COUNT,
                                       .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &layout};
    GPU_CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &info.descriptorPool));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_POOL, (uint64_t)info.descriptorPool);
    VkDescriptorSet set;
    GPU_CHECK(vkAllocateDescriptorSets(gpu->device, &info, &set));
    return set;
}

void gpu_set_write(const struct gpu *gpu, VkDescriptorSet set, uint32_t binding, VkDescriptorType type,
                   VkDescriptorBufferInfo range) {
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .dstBinding = binding,
                                  .descriptorCount = 1,
                                  .descriptorType = type,
                                  .pBufferInfo = &range};
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}

VkDescriptorSet gpu_set(struct gpu *gpu, const struct gpu_kernel *kernel, const struct gpu_buffer *buffers) {
    VkDescriptorSet set = gpu_set_empty(gpu, kernel->set_layout, 0);
    for (uint32_t i = 0; i < kernel->buffer_count; i++)
        gpu_set_write(gpu, set, i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                      (VkDescriptorBufferInfo){buffers[i].handle, 0, VK_WHOLE_SIZE});
    return set;
}
