/* Render passes and video coding scopes. Each is timed as one work, from outside: no stamp stands within. */
#include "core/chain.h"
#include "record/groups.h"

/* The union of a render pass's dependencies on what is before it, and of those of what is after it. */
struct render_pass {
    struct scopes before, after;
};

static void add_dependency(struct render_pass *pass, uint32_t from, uint32_t to, struct scopes scopes) {
    if (from != VK_SUBPASS_EXTERNAL && to != VK_SUBPASS_EXTERNAL)
        return;
    struct scopes *side = from == VK_SUBPASS_EXTERNAL ? &pass->before : &pass->after;
    side->source |= scopes.source;
    side->destination |= scopes.destination;
}

VkResult hook_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkRenderPass *created) {
    struct device *device = device_find(handle);
    struct render_pass pass = {0};
    for (uint32_t i = 0; i < info->dependencyCount; i++) {
        const VkSubpassDependency *given = &info->pDependencies[i];
        add_dependency(&pass, given->srcSubpass, given->dstSubpass,
                       (struct scopes){given->srcStageMask, given->dstStageMask});
    }
    const VkResult result = device->vk.CreateRenderPass(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        handle_map_put_copy(&device->record_objects->render_passes, HANDLE(*created), &pass, sizeof pass);
    return result;
}

VkResult hook_CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                const VkAllocationCallbacks *allocator, VkRenderPass *created) {
    struct device *device = device_find(handle);
    struct render_pass pass = {0};
    for (uint32_t i = 0; i < info->dependencyCount; i++) {
        const VkSubpassDependency2 *given = &info->pDependencies[i];
        const VkMemoryBarrier2 *wider = chain_find(given->pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
        add_dependency(&pass, given->srcSubpass, given->dstSubpass,
                       wider ? (struct scopes){wider->srcStageMask, wider->dstStageMask}
                             : (struct scopes){given->srcStageMask, given->dstStageMask});
    }
    const VkResult result = device->vk.CreateRenderPass2(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        handle_map_put_copy(&device->record_objects->render_passes, HANDLE(*created), &pass, sizeof pass);
    return result;
}

DESTROY_HOOK(DestroyRenderPass, VkRenderPass, record_objects->render_passes, free)

static const device_table *begin_pass(VkCommandBuffer handle, enum capture_work_kind kind, VkRenderPass pass_handle) {
    struct recorder *recorder = recorder_find(handle);
    const struct render_pass *pass =
        handle_map_get(&recorder->device->record_objects->render_passes, HANDLE(pass_handle));
    if (pass)
        groups_add_dependency(recorder, &recorder->groups.order, pass->before, TRAIT_UNPROVED);
    groups_interrupt(recorder);
    groups_before_work(recorder, &(struct work){.kind = (uint8_t)kind, .memory_bytes = CAPTURE_UNKNOWN_BYTES},
                       TRAIT_UNPROVED);
    recorder->after_pass = pass ? pass->after : (struct scopes){0};
    recorder->drawing.is_work = kind == CAPTURE_WORK_DRAW && recorder->meter.timed && !recorder->in_pass;
    recorder->drawing.first_label = recorder->drawing.is_work ? recorder->meter.recording->labels.count : 0;
    recorder->in_pass = true;
    return &recorder->device->vk;
}

/* If one label holds all the others that begin within the newest work, it is moved to begin before that. */
static void adopt_inner_label(struct recording *recording, size_t first) {
    struct label_mark *marks = recording->labels.items;
    int64_t depth = 0;
    for (size_t i = first; i < recording->labels.count; i++) {
        const bool begins = marks[i].name_at != LABEL_END;
        if (i == first ? !begins : begins && depth <= 0)
            return;
        depth += begins ? 1 : -1;
    }
    if (first < recording->labels.count)
        marks[first].work--;
}

static void name_pass(struct recording *recording, const struct drawing *drawing) {
    struct work *work = &recording->works.items[recording->works.count - 1];
    work->flags |= CAPTURE_WORK_NAMED_PASS | (drawing->shaders.has_more ? CAPTURE_WORK_MORE_SHADERS : 0);
    work->shader = drawing->shaders.first ? drawing->shaders.first : drawing->bound;
    adopt_inner_label(recording, drawing->first_label);
}

static void after_pass(struct recorder *recorder) {
    if (recorder->drawing.is_work && recorder->meter.timed)
        name_pass(recorder->meter.recording, &recorder->drawing);
    recorder->drawing = (struct drawing){.bound = recorder->drawing.bound};
    recorder->in_pass = false;
    groups_after_work(recorder);
    groups_add_dependency(recorder, &recorder->groups.order, recorder->after_pass, TRAIT_UNPROVED);
    recorder->after_pass = (struct scopes){0};
}

void hook_CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info, VkSubpassContents contents) {
    begin_pass(handle, CAPTURE_WORK_DRAW, info->renderPass)->CmdBeginRenderPass(handle, info, contents);
}

void hook_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                              const VkSubpassBeginInfo *subpass) {
    begin_pass(handle, CAPTURE_WORK_DRAW, info->renderPass)->CmdBeginRenderPass2(handle, info, subpass);
}

void hook_CmdBeginVideoCodingKHR(VkCommandBuffer handle, const VkVideoBeginCodingInfoKHR *info) {
    begin_pass(handle, CAPTURE_WORK_OTHER, VK_NULL_HANDLE)->CmdBeginVideoCodingKHR(handle, info);
}

/* Nothing may stand between the parts of a suspended pass, which can be in different command buffers. It is left out
 * of every lap. */
void hook_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info) {
    if (!(info->flags & (VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT))) {
        begin_pass(handle, CAPTURE_WORK_DRAW, VK_NULL_HANDLE)->CmdBeginRendering(handle, info);
        return;
    }
    struct recorder *recorder = recorder_find(handle);
    groups_close(recorder);
    order_add_work(&recorder->groups.order, STAGE_GRAPHICS);
    recorder->suspension = info->flags & VK_RENDERING_SUSPENDING_BIT ? SUSPENSION_BEGUN : SUSPENSION_ENDED;
    recorder->in_pass = true;
    recorder->device->vk.CmdBeginRendering(handle, info);
}

#define END_HOOK(name, table, parameters, arguments)                                                                   \
    void hook_##name parameters {                                                                                      \
        struct recorder *recorder = recorder_find(handle);                                                             \
        recorder->device->table.name arguments;                                                                        \
        after_pass(recorder);                                                                                          \
    }
END_HOOK(CmdEndRenderPass, vk, (VkCommandBuffer handle), (handle))
END_HOOK(CmdEndRenderPass2, vk, (VkCommandBuffer handle, const VkSubpassEndInfo *info), (handle, info))
END_HOOK(CmdEndRendering, vk, (VkCommandBuffer handle), (handle))
END_HOOK(CmdEndRendering2KHR, newer, (VkCommandBuffer handle, const void *info), (handle, info))
END_HOOK(CmdEndVideoCodingKHR, vk, (VkCommandBuffer handle, const VkVideoEndCodingInfoKHR *info), (handle, info))
