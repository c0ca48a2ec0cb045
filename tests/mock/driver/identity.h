/* What makes two objects of one type equal, as a hash for object_share(). It is 0 for a type that has state. */
#ifndef VKLAP_MOCK_IDENTITY_H
#define VKLAP_MOCK_IDENTITY_H

#include "base/map.h"
#include "mock.h"

#define IDENTITY(...) map_key_bytes(info->sType, (uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__})
#define ITEMS(items, count) map_key_bytes(0, items, (count) * sizeof *(items))

/* A pipeline may outlive its module and layout, whose addresses then come back for others. */
static inline uint64_t identity_of(const void *object) {
    return object ? ((const struct object *)object)->identity : 0;
}

static inline uint64_t identity_ShaderModule(const VkShaderModuleCreateInfo *info) {
    return IDENTITY(ITEMS(info->pCode, info->codeSize / sizeof(uint32_t)));
}

static inline uint64_t identity_DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo *info) {
    return IDENTITY(info->flags, ITEMS(info->pBindings, info->bindingCount));
}

static inline uint64_t identity_PipelineLayout(const VkPipelineLayoutCreateInfo *info) {
    uint64_t sets = 0;
    for (uint32_t i = 0; i < info->setLayoutCount; i++)
        sets = map_key_number(sets, identity_of(info->pSetLayouts[i]));
    return IDENTITY(sets, ITEMS(info->pPushConstantRanges, info->pushConstantRangeCount));
}

static inline uint64_t identity_DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo *info) {
    return IDENTITY(info->templateType, ITEMS(info->pDescriptorUpdateEntries, info->descriptorUpdateEntryCount));
}

static inline uint64_t identity_BufferView(const VkBufferViewCreateInfo *info) {
    return IDENTITY((uint64_t)info->buffer, info->format, info->offset, info->range);
}

static inline uint64_t identity_ImageView(const VkImageViewCreateInfo *info) {
    return IDENTITY((uint64_t)info->image, info->format, ITEMS(&info->subresourceRange, 1));
}

static inline uint64_t identity_Pipeline(const VkComputePipelineCreateInfo *info) {
    const VkShaderModuleCreateInfo *code = chain_find(&info->stage, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkSpecializationInfo *constants = info->stage.pSpecializationInfo;
    return IDENTITY(code ? identity_ShaderModule(code) : identity_of(info->stage.module), identity_of(info->layout),
                    constants ? map_key_bytes(0, constants->pData, constants->dataSize) : 0);
}

#define identity_Image(info) 0
#define identity_PipelineCache(info) 0

#endif
