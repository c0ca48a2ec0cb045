#include "record/counting.h"

#include "base/clock.h"
#include "core/chain.h"
#include "core/host_log.h"
#include "core/run.h"
#include "core/summons.h"
#include "kernels/pipeline.h"
#include "record/groups.h"
#include "record/heaps.h"
#include "record/inside.h"

enum {
    NOT_JUDGED,
    WANTED,
    NOT_WANTED
};

enum {
    MAX_PARTINGS = 6 /* in one of the program's groups */
};

#define ALL_STAGES VK_PIPELINE_STAGE_ALL_COMMANDS_BIT

static bool has_several_queues(const struct device *device, const struct family *family) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < device->queue_count; i++)
        count += device->queues[i].family == family;
    return count > 1;
}

/* A gate that was turned for one queue would turn back in the middle of an execution on another. */
void counting_begin(struct recorder *recorder, const VkCommandBufferBeginInfo *info, bool is_secondary) {
    struct meter *meter = &recorder->meter;
    const bool is_simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    const VkCommandBufferInheritanceConditionalRenderingInfoEXT *conditional =
        is_secondary && info->pInheritanceInfo
            ? chain_find(info->pInheritanceInfo->pNext,
                         VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT)
            : NULL;
    meter->inspects = meter->timed ? !meter->is_outside_sample : meter->miss != CAPTURE_MISS_PAUSED;
    recorder->counting = (struct counting){
        .runs_once = (info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) && !(is_secondary && is_simultaneous),
        .inherits_condition = conditional && conditional->conditionalRenderingEnable,
    };
    recorder->counting.is_barred =
        meter->family->are_end_stamps_unsafe ||
        (is_simultaneous && !recorder->counting.runs_once && has_several_queues(recorder->device, meter->family));
}

static void store_code(struct device *device, const struct module *module) {
    const size_t bytes = module->word_count * sizeof *module->words;
    void *copy = malloc(bytes);
    if (copy)
        host_log_attachment(device->log,
                            &(struct logged_attachment){".spv", memcpy(copy, module->words, bytes), bytes});
}

/* The code of a kernel is stored once it is known to run, and only if the filter lets it through. */
static bool is_wanted(struct device *device, struct kernel *kernel, const struct counter_twin *counter) {
    if (kernel->is_wanted == NOT_JUDGED) {
        const int64_t start_ns = clock_now_ns();
        const bool wanted = !*run.settings.kernel_filter || summons.passes_filter(device, kernel);
        if (wanted && run.settings.inspect && counter->source)
            store_code(device, counter->source->module);
        kernel->is_wanted = wanted ? WANTED : NOT_WANTED;
        if (*run.settings.kernel_filter) /* it may have read the program's symbols */
            host_log_overhead(device->log, start_ns);
    }
    return kernel->is_wanted == WANTED;
}

static struct call_probe *give_up(const struct call_probe *wanted, enum capture_obstacle obstacle) {
    probe_say_obstacle(wanted, obstacle);
    return NULL;
}

/* Only a plain grid can be read from a gate. Any other call gets the gate as a condition, which cannot be nested. */
static bool needs_condition(const struct dispatch_call *call) {
    return (call->flags & CAPTURE_WORK_INDIRECT) || call->base[0] || call->base[1] || call->base[2];
}

static bool can_gate(const struct recorder *recorder, const struct dispatch_call *call) {
    return !needs_condition(call) || ((recorder->device->features & FEATURE_CONDITIONS) &&
                                      !recorder->bound.conditional && !recorder->counting.inherits_condition);
}

static void pass_on(struct recorder *recorder, const struct dispatch_call *call) {
    const struct device *device = recorder->device;
    VkCommandBuffer handle = recorder->meter.handle;
    const uint32_t *base = call->base, *grid = call->grid;
    if (call->info)
        device->newer.CmdDispatchIndirect2KHR(handle, call->info);
    else if (call->buffer)
        device->vk.CmdDispatchIndirect(handle, call->buffer, call->offset);
    else if (needs_condition(call))
        device->vk.CmdDispatchBase(handle, base[0], base[1], base[2], grid[0], grid[1], grid[2]);
    else
        device->vk.CmdDispatch(handle, grid[0], grid[1], grid[2]);
}

static void pass_through_gate(struct recorder *recorder, const struct dispatch_call *call,
                              const struct call_probe *probe, enum gate_side side) {
    const device_table *vk = &recorder->device->vk;
    VkConditionalRenderingBeginInfoEXT gate = {.sType = VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT};
    gate.buffer = probe_gate(probe, side, &gate.offset);
    if (needs_condition(call)) {
        vk->CmdBeginConditionalRenderingEXT(recorder->meter.handle, &gate);
        pass_on(recorder, call);
        vk->CmdEndConditionalRenderingEXT(recorder->meter.handle);
    } else {
        vk->CmdDispatchIndirect(recorder->meter.handle, gate.buffer, gate.offset);
    }
}

void counting_pass_on(struct recorder *recorder, const struct dispatch_call *call, const struct call_probe *probe) {
    if (probe)
        pass_through_gate(recorder, call, probe, GATE_TIMED);
    else
        pass_on(recorder, call);
}

/* A barrier of ours stands here, so the next work begins a lap, at an end stamp that it shares with the lap before. */
static void part_laps(struct recorder *recorder) {
    groups_interrupt(recorder);
    if (recorder->meter.family->placement == CAPTURE_PLACEMENT_BUFFER)
        groups_close(recorder);
    recorder->groups.is_open = false;
}

/* The counter twin has a lap to itself, with the barriers inside it. The program's state is as it was afterwards. */
static void record_probe(struct recorder *recorder, const struct dispatch_call *call, const struct call_probe *probe) {
    struct device *device = recorder->device;
    VkCommandBuffer handle = recorder->meter.handle;
    const struct work work = {.kind = probe->has_gate ? CAPTURE_WORK_OTHER : CAPTURE_WORK_DISPATCH,
                              .kernel = probe->has_gate ? NULL : probe->kernel,
                              .flags = WORK_COUNTS};
    part_laps(recorder);
    recorder->groups.order = (struct order){0};
    groups_before_work(recorder, &work, TRAIT_UNPROVED);
    if (probe->has_gate)
        device_full_barrier(device, handle);
    else
        probe_record_opening(probe, handle);
    inside_borrow(recorder, &probe->counter->twin, probe_address(probe));
    if (probe->has_gate)
        pass_through_gate(recorder, call, probe, GATE_COUNTED);
    else
        pass_on(recorder, call);
    inside_give_back(recorder, &probe->counter->twin);
    if (probe->has_gate)
        device_full_barrier(device, handle);
    else
        probe_record_closing(probe, handle);
    groups_after_work(recorder);
    part_laps(recorder);
    const struct order order = recorder->groups.order;
    groups_add_dependency(recorder, &order, (struct scopes){ALL_STAGES, ALL_STAGES}, TRAIT_UNPROVED);
}

/* Stamps give shapes that run side by side only one time together. So now and then, barriers of ours part the rest of
 * such a group, and each shape has a few calls to itself. */
static void part_shapes(struct recorder *recorder, struct shape_keys keys) {
    struct counting *counting = &recorder->counting;
    const struct shape_keys previous = counting->previous;
    counting->previous = keys;
    if (!recorder->groups.is_open || order_relation(&recorder->groups.order, STAGE_COMPUTE) != RELATION_UNORDERED) {
        counting->partings_left = 0;
        return;
    }
    if (keys.shape == previous.shape)
        return;
    if (!counting->partings_left && choice_wants_parting(recorder->device->choices, previous, keys))
        counting->partings_left = MAX_PARTINGS;
    if (!counting->partings_left)
        return;
    counting->partings_left--;
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                    VK_ACCESS_MEMORY_READ_BIT};
    hook_CmdPipelineBarrier(recorder->meter.handle, ALL_STAGES, ALL_STAGES, 0, 1, &memory, 0, NULL, 0, NULL);
}

static bool shares_stamps(const struct recorder *recorder) {
    const struct meter *meter = &recorder->meter;
    return meter->timed && !meter->clocks_kernels && !recorder->in_pass && run.settings.mode != CAPTURE_MODE_ISOLATE &&
           meter->family->placement != CAPTURE_PLACEMENT_BUFFER && !meter->family->are_end_stamps_unsafe;
}

/* A shape gets one gate in a buffer, at its first call. */
static bool wants_gate(struct recorder *recorder, const struct call_probe *wanted) {
    uint32_t gates = 0;
    ARRAY_EACH (mark, &recorder->meter.recording->probes) {
        gates += mark->probe->kernel == wanted->kernel;
        if (mark->probe->keys.shape == wanted->keys.shape && mark->probe->recorded_in == recorder->meter.recording) {
            mark->probe->tallied_calls = ++mark->calls;
            return false;
        }
    }
    return choice_wants_gate(recorder->device->choices, wanted->keys, gates);
}

static struct call_probe *make_probe(struct recorder *recorder, struct call_probe *wanted,
                                     const struct dispatch_call *call) {
    struct recording *recording = recorder->meter.recording;
    if (!counter_twin_compile(wanted->device, wanted->counter))
        return give_up(wanted, wanted->counter->obstacle);
    if (!heaps_suit(recorder, &wanted->counter->twin))
        return give_up(wanted, CAPTURE_OBSTACLE_NO_PUSH_ROOM);
    if (call->flags & CAPTURE_WORK_INDIRECT)
        wanted->grid[0] = 1;
    else
        memcpy(wanted->grid, call->grid, sizeof wanted->grid);
    memcpy(wanted->push_constants, recorder->bound.push_constants, sizeof wanted->push_constants);
    struct call_probe *probe = ARRAY_RESERVE(&recording->probes, 1) ? probe_create(wanted) : NULL;
    if (!probe)
        return give_up(wanted, CAPTURE_OBSTACLE_NO_MEMORY);
    if (!probe->has_gate && !choice_take(probe->device->choices, probe->keys)) {
        probe_release(probe);
        return NULL;
    }
    recording->probes.items[recording->probes.count++] =
        (struct probe_mark){.probe = probe, .work = (uint32_t)recording->works.count, .calls = 1};
    record_probe(recorder, call, probe);
    return probe;
}

const struct call_probe *counting_probe(struct recorder *recorder, const struct dispatch_call *call) {
    struct device *device = recorder->device;
    const struct bound_state *bound = &recorder->bound;
    /* Outside `inspect`, only stand-ins are counted. */
    if (!run.settings.inspect && !(bound->kernel && bound->kernel->record.replacement_hash))
        return NULL;
    const struct pipeline *pipeline = handle_map_get(pipelines_of(device, bound->twin.is_shader), bound->original);
    const bool is_empty = !(call->flags & CAPTURE_WORK_INDIRECT) && !(call->grid[0] && call->grid[1] && call->grid[2]);
    if (!pipeline || !pipeline->counter || is_empty)
        return NULL;
    const struct shape_keys keys = choice_keys(bound->kernel->record.id, call->grid,
                                               bound->push_constants + bound->push.offset, bound->push.bytes);
    if (run.settings.inspect && shares_stamps(recorder))
        part_shapes(recorder, keys);
    if (!is_wanted(device, bound->kernel, pipeline->counter))
        return NULL;
    struct call_probe wanted = {
        .device = device,
        .kernel = bound->kernel,
        .counter = pipeline->counter,
        .keys = keys,
        .has_gate = !recorder->counting.runs_once,
        .push = bound->push,
        .recorded_in = meter_recording(&recorder->meter),
        .tallied_calls = 1,
    };
    if (!recorder->meter.timed || recorder->in_pass || recorder->counting.is_barred ||
        (wanted.has_gate && !can_gate(recorder, call)))
        return give_up(&wanted, device->features & FEATURE_COUNT ? CAPTURE_OBSTACLE_COMMAND_BUFFER
                                                                 : CAPTURE_OBSTACLE_LACKS_FEATURE);
    const bool is_due = choice_add_calls(device->choices, wanted.keys, 1);
    if (wanted.has_gate ? !wants_gate(recorder, &wanted) : !is_due)
        return NULL;
    const int64_t start_ns = clock_now_ns();
    if (!wanted.has_gate && !run_in_window(start_ns, start_ns))
        return NULL;
    const bool was_hopeless = RELAXED(wanted.counter->said);
    const struct call_probe *probe = make_probe(recorder, &wanted, call);
    if (probe || !was_hopeless)
        host_log_overhead(device->log, start_ns);
    return probe;
}

static struct probe_mark *find_mark(const struct recording *recording, const struct call_probe *probe) {
    ARRAY_EACH (mark, &recording->probes)
        if (mark->probe == probe)
            return mark;
    return NULL;
}

/* A secondary may be executed many times, and only the first is to be counted. */
void counting_before_secondary(struct recorder *recorder, const struct recording *secondary) {
    ARRAY_EACH (given, &secondary->probes) {
        struct probe_mark *mark = recorder->meter.recording ? find_mark(recorder->meter.recording, given->probe) : NULL;
        if (!mark || mark->is_shut)
            continue;
        mark->is_shut = true;
        if (recorder->suspension == SUSPENSION_BEGUN)
            mark->is_barred = true;
        else
            probe_record_shutting(mark->probe, recorder->meter.handle);
    }
}

bool counting_add_secondary(struct recording *recording, const struct recording *secondary, size_t first_work) {
    ARRAY_EACH (given, &secondary->probes) {
        struct probe_mark *known = find_mark(recording, given->probe), moved = *given;
        moved.work += (uint32_t)first_work;
        if (known)
            known->calls += given->calls;
        else if (ARRAY_PUSH(&recording->probes, moved))
            moved.probe->references++;
        else
            return false;
    }
    return true;
}
