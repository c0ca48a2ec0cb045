/* Shader modules, pipelines, and the one buffer that a dispatch is given. No shader runs, so a
 * pipeline only remembers which of the parts in act.c its code would play. */
#include <spirv/unified1/spirv.h>
#include <string.h>
#include <utlist.h>

#include "identity.h"

enum {
    HEADER_WORDS = 5
};

struct VkShaderModule_T {
    struct object object;
    uint32_t roles;
};

struct VkPipeline_T {
    struct compiled_pipeline compiled;
    uint64_t push_key;
    uint32_t roles;
};

/* Only binding 0 is kept. */
struct VkDescriptorSet_T {
    VkDescriptorSet prev, next;
    VkDescriptorBufferInfo first;
};

struct VkDescriptorPool_T {
    struct object object;
    VkDescriptorSet sets;
};

/* Sets with no bindings are equal for good, so under `shared_handles` they are all this one, which is in no pool. */
static struct VkDescriptorSet_T empty_set;

static uint32_t code_roles(const VkShaderModuleCreateInfo *code) {
    uint32_t roles = 0;
    for (size_t at = HEADER_WORDS, length = 1; length && at < code->codeSize / sizeof(uint32_t); at += length) {
        length = code->pCode[at] >> SpvWordCountShift;
        const uint32_t opcode = code->pCode[at] & SpvOpCodeMask;
        if (opcode == SpvOpAtomicExchange)
            roles |= ROLE_COUNTER;
        else if (opcode == SpvOpAtomicCompareExchange)
            roles |= ROLE_KEEPS_LATEST;
        else if (opcode == SpvOpCapability && code->pCode[at + 1] == SpvCapabilityShaderClockKHR)
            roles |= ROLE_TWIN;
    }
    return roles;
}

static VkResult module_create(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *out) {
    VkShaderModule module = *out = object_share(device, "shader module", sizeof *module, identity_ShaderModule(info));
    module->roles = code_roles(info);
    return VK_SUCCESS;
}

/* NULL if the script has it fail. */
static VkPipeline pipeline_create(VkDevice device, const VkComputePipelineCreateInfo *info) {
    const VkShaderModuleCreateInfo *code = chain_find(&info->stage, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const uint32_t roles = info->stage.module ? info->stage.module->roles : code ? code_roles(code) : 0;
    if (roles & ROLE_TWIN) {
        device_require(device, ABILITIES_OF_TWINS, "a kernel that reads the clock");
        if (failure_is_due(FAIL_TWIN))
            return NULL;
    }
    VkPipeline pipeline = object_share(device, "pipeline", sizeof *pipeline, identity_Pipeline(info));
    pipeline->roles = roles;
    compiler_describe(&pipeline->compiled, info, roles & ROLE_TWIN);
    pipeline->push_key = layout_push_key(info->layout);
    return pipeline;
}

static VkResult pipelines_create(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                 VkPipeline *out) {
    bool fails = failure_is_due(FAIL_PIPELINE);
    for (uint32_t i = 0; i < count; i++) {
        out[i] = fails ? NULL : pipeline_create(device, &infos[i]);
        fails = !out[i];
    }
    engine_lock();
    const VkSpecializationInfo *constants = infos->stage.pSpecializationInfo;
    const char *later = getenv("VKLAP_MOCK_LATER");
    if (later && constants && constants->dataSize == sizeof(uint32_t) && *(const uint32_t *)constants->pData == 1)
        script_apply(later);
    struct timespec duration = clock_timespec(script.compile_ns * count);
    engine_unlock();
    nanosleep(&duration, NULL);
    return fails ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

static VkResult pool_create(VkDevice device, const VkDescriptorPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDescriptorPool *out) {
    *out = object_create(device, "descriptor pool", sizeof **out);
    return VK_SUCCESS;
}

static VkResult sets_allocate(VkDevice device, const VkDescriptorSetAllocateInfo *info, VkDescriptorSet *out) {
    const VkDescriptorSetLayoutCreateInfo empty = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        if (script.shared_handles && identity_of(info->pSetLayouts[i]) == identity_DescriptorSetLayout(&empty)) {
            out[i] = &empty_set;
            continue;
        }
        out[i] = mock_allocate(sizeof *out[i]);
        DL_APPEND(info->descriptorPool->sets, out[i]);
    }
    return VK_SUCCESS;
}

static void set_free(VkDescriptorPool pool, VkDescriptorSet set) {
    REQUIRE(pool->sets, "a descriptor set is freed to another pool");
    DL_DELETE(pool->sets, set);
    free(set);
}

static VkResult sets_free(VkDevice device, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet *sets) {
    for (uint32_t i = 0; i < count; i++)
        if (sets[i] && sets[i] != &empty_set)
            set_free(pool, sets[i]);
    return VK_SUCCESS;
}

static VkResult pool_reset(VkDevice device, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags) {
    while (pool && pool->sets)
        set_free(pool, pool->sets);
    return VK_SUCCESS;
}

static void pool_destroy(VkDevice device, VkDescriptorPool pool, const VkAllocationCallbacks *allocator) {
    pool_reset(device, pool, 0);
    object_destroy(pool);
}

static void sets_update(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet *writes, uint32_t copy_count,
                        const VkCopyDescriptorSet *copies) {
    for (const VkWriteDescriptorSet *write = writes; write_count--; write++)
        if (!write->dstBinding && !write->dstArrayElement && write->descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER)
            write->dstSet->first = write->pBufferInfo[0];
}

/* No counting kernel gets its buffer from a template. */
static void set_apply(VkDevice device, VkDescriptorSet set, VkDescriptorUpdateTemplate update, const void *data) {
}

static void bind_pipeline(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipeline pipeline) {
    buffer->bound.pipeline = pipeline;
}

static void bind_sets(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
                      uint32_t count, const VkDescriptorSet *sets, uint32_t offset_count, const uint32_t *offsets) {
    if (!first && count) {
        buffer->bound.set = sets[0];
        buffer->bound.set_push_key = layout_push_key(layout);
    }
}

static uint32_t *counter_find(const struct bound *bound) {
    const uint32_t link = bound->push[MOCK_PUSH_LINK];
    if (!link)
        return NULL;
    REQUIRE(bound->set && bound->set->first.buffer, "a counting kernel has no buffer");
    const VkDescriptorBufferInfo *range = &bound->set->first;
    const VkDeviceSize end = (link + UINT64_C(1)) * sizeof(uint32_t);
    REQUIRE(end <= range->range && range->offset + end <= range->buffer->bytes, "counter %u is out of range", link);
    return (uint32_t *)(range->buffer->data + range->offset) + link;
}

void kernel_prepare(VkCommandBuffer buffer, struct command *dispatch) {
    struct bound *bound = &buffer->bound;
    const uint32_t roles = bound->pipeline ? bound->pipeline->roles : 0;
    dispatch->rounds = bound->push[MOCK_PUSH_ROUNDS];
    if (roles & ROLE_COUNTER)
        dispatch->act.counter = counter_find(bound);
    if (roles & ROLE_TWIN) {
        REQUIRE(!bound->set || bound->set_push_key == bound->pipeline->push_key,
                "a twin's layout is not compatible with that of its descriptor set");
        dispatch->act.is_twin = true;
        dispatch->act.keeps_latest = roles & ROLE_KEEPS_LATEST;
        dispatch->act.pushed = push_take_address(bound, bound->pipeline->push_key);
    }
}

DEFINE_DESTROY(module_destroy, VkShaderModule)
DEFINE_DESTROY(pipeline_destroy, VkPipeline)

const struct entry kernel_entries[] = {
    ENTRY(vkCreateShaderModule, module_create, 0),
    ENTRY(vkDestroyShaderModule, module_destroy, 0),
    ENTRY(vkCreateComputePipelines, pipelines_create, 0),
    ENTRY(vkDestroyPipeline, pipeline_destroy, 0),
    ENTRY(vkCreateDescriptorPool, pool_create, 0),
    ENTRY(vkResetDescriptorPool, pool_reset, 0),
    ENTRY(vkDestroyDescriptorPool, pool_destroy, 0),
    ENTRY(vkAllocateDescriptorSets, sets_allocate, 0),
    ENTRY(vkFreeDescriptorSets, sets_free, 0),
    ENTRY(vkUpdateDescriptorSets, sets_update, 0),
    ENTRY(vkUpdateDescriptorSetWithTemplate, set_apply, 1),
    ENTRY(vkCmdBindPipeline, bind_pipeline, 0),
    ENTRY(vkCmdBindDescriptorSets, bind_sets, 0),
    {0},
};
