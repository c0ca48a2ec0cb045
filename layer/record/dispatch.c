/* The commands that run kernels.
 *
 * A program may use another descriptor set for each dispatch, so what we know of it is seldom in the processor's cache.
 * It is fetched in steps while the driver works: binding the set fetches its entry in the map, the dispatch fetches the
 * set itself, and its sizes are added up only once the driver has recorded the dispatch. */
#include "record/counting.h"
#include "record/groups.h"
#include "record/inside.h"

static const struct descriptor_set *bound_set(struct recorder *recorder, uint32_t index) {
    if (index >= MAX_SETS)
        return NULL;
    if (recorder->bound.pushed_sets >> index & 1)
        return recorder->pushed;
    return handle_map_get(&recorder->device->objects->descriptor_sets, HANDLE(recorder->bound.sets[index]));
}

/* Starts to fetch the kernel's first set, and returns it. */
static const struct descriptor_set *fetch_first_set(struct recorder *recorder, const struct kernel *kernel) {
    const struct descriptor_set *set = kernel->binding_count ? bound_set(recorder, kernel->bindings->set) : NULL;
    if (set)
        prefetch_two_lines(set);
    return set;
}

__attribute__((noinline)) static uint64_t any_bound_bytes(struct recorder *recorder, const struct kernel *kernel,
                                                          const struct descriptor_set *set) {
    if (kernel->reach_unknown)
        return CAPTURE_UNKNOWN_BYTES;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        const struct spirv_binding *binding = &kernel->bindings[i];
        if (i && binding->set != binding[-1].set)
            set = bound_set(recorder, binding->set);
        if (!set || (bytes += descriptor_set_binding_bytes(set, binding->binding)) >= DESCRIPTOR_UNKNOWN_BYTES)
            return CAPTURE_UNKNOWN_BYTES;
    }
    return bytes;
}

/* The ranges bound to what the kernel declares. `set` is its first. */
static uint64_t bound_bytes(struct recorder *recorder, const struct kernel *kernel, const struct descriptor_set *set) {
    if (__builtin_expect(!set || !kernel->flat_count || kernel->flat_count > set->flat_count, false))
        return any_bound_bytes(recorder, kernel, set);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < kernel->flat_count; i++)
        bytes += set->bytes[i];
    return bytes < DESCRIPTOR_UNKNOWN_BYTES ? bytes : CAPTURE_UNKNOWN_BYTES;
}

static const uint32_t no_base[3];

/* Returns the set to pass to after_dispatch(). */
static const struct descriptor_set *before_dispatch(struct recorder *recorder, const uint32_t base[3], uint32_t x,
                                                    uint32_t y, uint32_t z, uint8_t flags) {
    const struct bound_state *bound = &recorder->bound;
    struct kernel *kernel = bound->kernel ? bound->kernel : &kernel_unknown;
    struct work work = {
        .kind = CAPTURE_WORK_DISPATCH,
        .flags = flags | (bound->conditional ? CAPTURE_WORK_CONDITIONAL : 0) |
                 (bound->has_long_push && bound->push.is_cut ? CAPTURE_WORK_PUSH_CUT : 0),
        .kernel = kernel,
        .grid = {x, y, z},
        .push_bytes = bound->push.bytes,
    };
    /* A driver may drop a dispatch that does nothing, and the barrier before it too. */
    const bool indirect = flags & CAPTURE_WORK_INDIRECT;
    const bool may_vanish = bound->conditional || (flags & WORK_GATED) || (!indirect && !(x && y && z));
    const VkDeviceAddress slot = (recorder->device->features & FEATURE_INSIDE) && !recorder->meter.is_outside_sample
                                     ? inside_take_slot(recorder, &work, base)
                                     : 0;
    groups_before_work(recorder, &work, may_vanish ? TRAIT_UNPROVED : indirect ? TRAIT_INDIRECT : TRAIT_DISPATCH);
    if (bound->twin.handle)
        inside_before_dispatch(recorder, recorder->meter.timed ? slot : 0);
    return recorder->meter.timed ? fetch_first_set(recorder, kernel) : NULL;
}

static inline void after_dispatch(struct recorder *recorder, const struct descriptor_set *first_set) {
    if (recorder->meter.timed && !recorder->in_pass) {
        const struct recording *recording = recorder->meter.recording;
        struct work *work = &recording->works.items[recording->works.count - 1];
        work->memory_bytes =
            recorder->meter.is_outside_sample ? CAPTURE_UNKNOWN_BYTES : bound_bytes(recorder, work->kernel, first_set);
    }
    if (recorder->bound.is_twin_bound && (recorder->covered_words.count || recorder->push_data_bytes))
        inside_after_dispatch(recorder);
    groups_after_work(recorder);
}

static __attribute__((noinline)) void inspect_dispatch(struct recorder *recorder, const struct dispatch_call *call) {
    const struct call_probe *probe = counting_probe(recorder, call);
    if (probe && !probe->has_gate)
        return;
    const struct descriptor_set *set = before_dispatch(recorder, call->base, call->grid[0], call->grid[1],
                                                       call->grid[2], call->flags | (probe ? WORK_GATED : 0));
    counting_pass_on(recorder, call, probe);
    after_dispatch(recorder, set);
}

/* With all of its path inlined, whatever concerns other kinds of work falls away. */
FULL_HANDLER void handle_dispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
    struct recorder *recorder = recorder_find(handle);
    if (__builtin_expect(recorder->meter.inspects, false)) {
        inspect_dispatch(recorder, &(struct dispatch_call){.grid = {x, y, z}});
        return;
    }
    const struct descriptor_set *set = before_dispatch(recorder, no_base, x, y, z, 0);
    recorder->device->vk.CmdDispatch(handle, x, y, z);
    after_dispatch(recorder, set);
}

/* Whether a dispatch's work would have no flag and no label from a session, and fits in the recording as it is. */
static inline bool is_usual(const struct recorder *recorder, size_t push_bytes) {
    const struct bound_state *bound = &recorder->bound;
    return recorder->meter.is_lap_open && bound->kernel && !bound->conditional && !bound->has_long_push &&
           !RELAXED(open_sessions_board) && recording_has_room(recorder->meter.recording, push_bytes);
}

SHORT_HANDLER void handle_plain_dispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
    struct recorder *recorder = recorder_seated(handle);
    const struct bound_state *bound = &recorder->bound;
    if (__builtin_expect(!(x && y && z && is_usual(recorder, bound->push.bytes) &&
                           groups_take_usual_dispatch(recorder, bound->kernel)),
                         false)) {
        handle_dispatch(handle, x, y, z);
        return;
    }
    recorder->meter.dispatches++;
    const struct descriptor_set *set = fetch_first_set(recorder, bound->kernel);
    recorder->device->vk.CmdDispatch(handle, x, y, z);
    const struct work work = {.kernel = bound->kernel,
                              .memory_bytes = bound_bytes(recorder, bound->kernel, set),
                              .grid = {x, y, z},
                              .push_bytes = bound->push.bytes};
    recording_put_work(recorder->meter.recording, &work, bound->push_constants + bound->push.offset);
}

SHORT_HANDLER void handle_dispatch_outside_sample(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
    struct recorder *recorder = recorder_seated(handle);
    if (__builtin_expect(!is_usual(recorder, 0) || recorder->in_pass, false)) {
        handle_dispatch(handle, x, y, z);
        return;
    }
    const struct work work = {
        .kernel = recorder->bound.kernel, .memory_bytes = CAPTURE_UNKNOWN_BYTES, .grid = {x, y, z}};
    recording_put_work(recorder->meter.recording, &work, NULL);
    recording_newest_lap(recorder->meter.recording)->work_count++;
    recorder->meter.dispatches++;
    recorder->device->vk.CmdDispatch(handle, x, y, z);
}

SHORT_HANDLER void handle_untimed_dispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
    struct recorder *recorder = recorder_seated(handle);
    recorder->meter.dispatches++;
    recorder->device->vk.CmdDispatch(handle, x, y, z);
}

void hook_CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x,
                          uint32_t y, uint32_t z) {
    struct recorder *recorder = recorder_find(handle);
    if (__builtin_expect(recorder->meter.inspects, false)) {
        inspect_dispatch(recorder, &(struct dispatch_call){.base = {base_x, base_y, base_z}, .grid = {x, y, z}});
        return;
    }
    const struct descriptor_set *set =
        before_dispatch(recorder, (const uint32_t[]){base_x, base_y, base_z}, x, y, z, 0);
    recorder->device->vk.CmdDispatchBase(handle, base_x, base_y, base_z, x, y, z);
    after_dispatch(recorder, set);
}

void hook_CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset) {
    struct recorder *recorder = recorder_find(handle);
    if (__builtin_expect(recorder->meter.inspects, false)) {
        inspect_dispatch(recorder,
                         &(struct dispatch_call){.flags = CAPTURE_WORK_INDIRECT, .buffer = buffer, .offset = offset});
        return;
    }
    const struct descriptor_set *set = before_dispatch(recorder, no_base, 0, 0, 0, CAPTURE_WORK_INDIRECT);
    recorder->device->vk.CmdDispatchIndirect(handle, buffer, offset);
    after_dispatch(recorder, set);
}

void hook_CmdDispatchIndirect2KHR(VkCommandBuffer handle, const void *info) {
    struct recorder *recorder = recorder_find(handle);
    if (__builtin_expect(recorder->meter.inspects, false)) {
        inspect_dispatch(recorder, &(struct dispatch_call){.flags = CAPTURE_WORK_INDIRECT, .info = info});
        return;
    }
    const struct descriptor_set *set = before_dispatch(recorder, no_base, 0, 0, 0, CAPTURE_WORK_INDIRECT);
    recorder->device->newer.CmdDispatchIndirect2KHR(handle, info);
    after_dispatch(recorder, set);
}

/* Always inside a render pass, so only counted. */
void hook_CmdDispatchTileQCOM(VkCommandBuffer handle, const void *info) {
    struct recorder *recorder = recorder_find(handle);
    recorder->meter.missed[CAPTURE_MISS_IN_RENDER_PASS]++;
    inside_bind(recorder, false);
    recorder->device->newer.CmdDispatchTileQCOM(handle, info);
}

/* Inside a render pass generated commands are draws, which the pass's own work covers. */
static void before_generated(struct recorder *recorder, bool computes) {
    const struct work dispatches = {.kind = CAPTURE_WORK_GENERATED,
                                    .flags = CAPTURE_WORK_INDIRECT,
                                    .kernel = &kernel_generated,
                                    .fallback =
                                        recorder->device->features & FEATURE_INSIDE ? CAPTURE_FALLBACK_GENERATED : 0,
                                    .memory_bytes = CAPTURE_UNKNOWN_BYTES};
    const struct work other = {.kind = CAPTURE_WORK_OTHER, .memory_bytes = CAPTURE_UNKNOWN_BYTES};
    inside_bind(recorder, false);
    groups_before_work(recorder, computes && !recorder->in_pass ? &dispatches : &other, TRAIT_UNPROVED);
}

void hook_CmdExecuteGeneratedCommandsNV(VkCommandBuffer handle, VkBool32 preprocessed,
                                        const VkGeneratedCommandsInfoNV *info) {
    struct recorder *recorder = recorder_find(handle);
    before_generated(recorder, info->pipelineBindPoint == VK_PIPELINE_BIND_POINT_COMPUTE);
    recorder->device->vk.CmdExecuteGeneratedCommandsNV(handle, preprocessed, info);
    groups_after_work(recorder);
}

void hook_CmdExecuteGeneratedCommandsEXT(VkCommandBuffer handle, VkBool32 preprocessed,
                                         const struct generated_commands_info *info) {
    struct recorder *recorder = recorder_find(handle);
    before_generated(recorder, info->stages & VK_SHADER_STAGE_COMPUTE_BIT);
    recorder->device->newer.CmdExecuteGeneratedCommandsEXT(handle, preprocessed, info);
    groups_after_work(recorder);
}

/* The commands are prepared for what `state` has bound, which must be what the program thinks it is. */
void hook_CmdPreprocessGeneratedCommandsEXT(VkCommandBuffer handle, const void *info, VkCommandBuffer state) {
    struct recorder *recorder = recorder_find(handle);
    const struct command_buffer *bound_in = command_buffer_find(state);
    if (bound_in && bound_in->recorder)
        inside_bind(bound_in->recorder, false);
    before_generated(recorder, false);
    recorder->device->newer.CmdPreprocessGeneratedCommandsEXT(handle, info, state);
    groups_after_work(recorder);
}
