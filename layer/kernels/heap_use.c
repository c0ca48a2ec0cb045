#include "kernels/heap_use.h"

#include "base/numbers.h"
#include "core/chain.h"
#include "spirv/interface.h"

struct push_data_use {
    uint64_t mapped_words;         /* a bit for each that a mapping may read */
    int64_t first_byte, end_bytes; /* of the values */
};

static void note_mapped(struct push_data_use *use, int64_t offset, int64_t bytes) {
    for (int64_t word = offset / 4; 4 * word < min_of(offset + bytes, HEAP_PUSH_BYTES); word++)
        use->mapped_words |= UINT64_C(1) << word;
}

static void note_values(struct push_data_use *use, int64_t first_byte, int64_t end_bytes) {
    use->first_byte = use->end_bytes ? min_of(use->first_byte, first_byte) : first_byte;
    use->end_bytes = max_of(use->end_bytes, end_bytes);
}

/* A mapping's offsets for a sampler count only where the descriptor holds one. */
static void note_mapping(struct push_data_use *use, const struct heap_mapping *mapping,
                         const struct spirv_descriptor *descriptor) {
    const int64_t bytes = mapping->source == MAPPED_TO_PUSHED_INDEX ? sizeof(uint32_t) : sizeof(VkDeviceAddress);
    switch (mapping->source) {
    case MAPPED_TO_PUSHED_INDEX:
    case MAPPED_TO_INDIRECT_INDICES:
        note_mapped(use, mapping->index.push, bytes);
        note_mapped(use, mapping->index.sampler_push, descriptor->is_combined ? bytes : 0);
        break;
    case MAPPED_TO_INDIRECT_INDEX:
        note_mapped(use, mapping->indirect_index.push, bytes);
        note_mapped(use, mapping->indirect_index.sampler_push, descriptor->is_combined ? bytes : 0);
        break;
    case MAPPED_TO_HEAP_DATA:
        note_mapped(use, mapping->heap_data.push, sizeof(uint32_t));
        break;
    case MAPPED_TO_PUSH_DATA:
        note_mapped(use, mapping->push, descriptor->most_bytes);
        note_values(use, mapping->push, (int64_t)mapping->push + descriptor->least_bytes);
        break;
    case MAPPED_TO_PUSHED_ADDRESS:
    case MAPPED_TO_INDIRECT_ADDRESS:
        note_mapped(use, mapping->push, bytes);
        break;
    default:
        break;
    }
}

static struct push_data_use read_use(const struct kernel_source *source) {
    struct push_data_use use = {UINT64_MAX, 0, HEAP_PUSH_BYTES}; /* of code that cannot be read */
    if (!source->module || !source->module->words)
        return use;
    const struct heap_mappings_info *given = chain_find(
        source->shader ? source->shader->base.pNext : source->pipeline->stage.pNext, STRUCTURE_HEAP_MAPPINGS);
    uint32_t count;
    struct capture_constant *constants = source_read_constants(source, &count);
    struct spirv_interface interface = {0};
    if (constants && !spirv_interface_read(&interface, source->module->words, source->module->word_count,
                                           source->entry_point, constants, count)) {
        use = (struct push_data_use){0, (int64_t)interface.push_first_byte, (int64_t)interface.push_end_bytes};
        ARRAY_EACH (descriptor, &interface.descriptors) {
            for (uint32_t i = 0; given && i < given->count; i++) {
                const struct heap_mapping *mapping = &given->mappings[i];
                if (mapping->set == descriptor->set && descriptor->binding >= mapping->first_binding &&
                    descriptor->binding - mapping->first_binding < mapping->binding_count)
                    note_mapping(&use, mapping, descriptor);
            }
        }
    }
    spirv_interface_free(&interface);
    free(constants);
    return use;
}

void heap_use_read(struct kernel_source *source) {
    const struct push_data_use use = read_use(source);
    const VkPushConstantRange values = {VK_SHADER_STAGE_COMPUTE_BIT, (uint32_t)use.first_byte,
                                        (uint32_t)up_to(use.end_bytes - use.first_byte, UINT16_MAX)};
    source->push = push_range_of(&values, 1);
    source->widened.address_stages = 0;
    for (uint32_t offset = 0; offset < HEAP_PUSH_BYTES; offset += sizeof(VkDeviceAddress)) {
        if (!(use.mapped_words >> offset / sizeof(uint32_t) & 3)) {
            source->widened.address_stages = VK_SHADER_STAGE_COMPUTE_BIT;
            source->heap_address_offset = offset;
        }
    }
}

const VkSamplerCreateInfo **heap_use_sampler(struct heap_mapping *mapping) {
    switch (mapping->source) {
    case MAPPED_TO_OFFSET:
        return &mapping->offset.sampler;
    case MAPPED_TO_PUSHED_INDEX:
    case MAPPED_TO_INDIRECT_INDICES:
        return &mapping->index.sampler;
    case MAPPED_TO_INDIRECT_INDEX:
        return &mapping->indirect_index.sampler;
    default:
        return NULL;
    }
}
