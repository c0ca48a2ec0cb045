/* vkQueueSubmit and vkQueueSubmit2: readies the queries, notes what will run, and hands the rest to the collector. */
#include "base/clock.h"
#include "base/guest.h"
#include "core/run.h"
#include "core/summons.h"
#include "record/command_buffer.h"
#include "submit/counting.h"
#include "submit/paused.h"
#include "submit/submission.h"

struct call {
    struct device *device;
    struct queue *queue;
    struct submit_infos infos;
    bool is_paused;
    int64_t start_ns;
    uint64_t last_id;
    struct submission *first; /* this call's submissions follow each other in the queue's list */
    uint32_t submission_count;
    struct epilogue *epilogue;
    uint64_t refused_dispatches; /* of its submissions that found the backlog full */
};

static _Atomic uint64_t submission_count;

/* A buffer can only be submitted again once it has finished, so stamps that the collector has not yet come for are
 * there to be taken. That makes room for the new ones. */
static void ready_queries(struct queue *queue, struct recording *recording, struct execution *execution) {
    for (size_t i = 0; i <= recording->secondaries.count; i++) {
        struct recording *part = recording_part(recording, i);
        if (part->unread)
            execution_rescue(part->unread);
        if (part->needs_reset)
            slots_reset(queue->device, part->queries);
        part->needs_reset = !part->resets_itself;
        part->changes_queue |= part->resets_itself && part->queue && part->queue != queue;
        part->queue = queue;
        if (execution && execution->state == EXECUTION_UNREAD && !recording->needs_copy && !part->resets_itself)
            part->unread = execution;
    }
}

/* `submission` is NULL when the backlog is full: the work runs all the same, and is counted. */
static void add_buffer(struct call *call, struct submission *submission, const struct recorded *recorded) {
    const uint64_t missed = recorded_missed(recorded);
    for (int reason = 0; missed && submission && reason < CAPTURE_MISS_REASON_COUNT; reason++)
        submission->missed[reason] += recorded->missed[reason];
    *(submission ? &submission->pending.dispatches : &call->refused_dispatches) += missed + recorded->dispatches;
    struct recording *recording = recorded->recording;
    if (!recording)
        return;
    struct execution *execution = submission ? submission_add_execution(submission, recording_hold(recording)) : NULL;
    if (execution)
        execution->dispatches = recorded->dispatches;
    ready_queries(call->queue, recording, execution);
    ARRAY_EACH (result, &recording->results)
        waitable_renew(waitable_of(call->device, result->map, result->handle), call->last_id);
}

/* The call's epilogue, which the submission then holds too. NULL on failure. */
static struct epilogue *share_epilogue(struct call *call, struct submission *submission) {
    if (!call->epilogue)
        call->epilogue = epilogue_take(call->queue);
    if (call->epilogue && !submission->epilogue) {
        submission->epilogue = call->epilogue;
        call->epilogue->references++;
    }
    return call->epilogue;
}

/* For the submission's newest execution, which is of its buffer `index`. */
static void add_counting(struct call *call, struct submission *submission, uint32_t which, uint32_t index,
                         bool can_turn) {
    struct execution *execution = &submission->executions[submission->execution_count - 1];
    if (counting_choose(execution, can_turn, call->start_ns)) {
        if (share_epilogue(call, submission) && epilogue_turn_gates(call->epilogue, which, index, execution))
            submission->insertion_count = call->epilogue->insertions.count;
        else
            counting_cancel(execution);
    }
    call->queue->flight->unread_counting += execution->counts;
}

/* The executions from `first` on ran with no chance to copy between them. A buffer that is there twice overwrote its
 * own stamps. */
static void add_copies(struct call *call, struct submission *submission, uint32_t first, uint32_t which,
                       uint32_t after) {
    struct execution *executions = submission->executions + first;
    const uint32_t count = submission->execution_count - first;
    bool needed = false;
    for (uint32_t i = 0; i < count; i++) {
        needed |= execution_awaits_copy(&executions[i]);
        for (uint32_t j = i + 1; j < count && execution_awaits_copy(&executions[i]); j++)
            if (executions[j].recording == executions[i].recording)
                execution_miss(&executions[i], CAPTURE_MISS_SHARED_SLOTS);
    }
    if (!needed)
        return;
    epilogue_copy(share_epilogue(call, submission), which, after, executions, count);
    if (call->epilogue)
        submission->insertion_count = call->epilogue->insertions.count;
}

static void add_semaphores(struct call *call, struct submission *submission, uint32_t which, struct info_size size) {
    struct handle_map *semaphores = &call->device->waits->semaphores;
    for (uint32_t i = 0; i < size.waits; i++) {
        const struct info_semaphore wait = info_wait(&call->infos, which, i);
        struct semaphore_point *point = &submission->waits[submission->wait_count++];
        *point = semaphore_add_wait(handle_map_get(semaphores, HANDLE(wait.handle)), wait.value);
        point->holds_stamps =
            wait.stages & (VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
    }
    for (uint32_t i = 0; i < size.signals; i++) {
        const struct info_semaphore signal = info_signal(&call->infos, which, i);
        struct waitable *semaphore = waitable_of(call->device, semaphores, HANDLE(signal.handle));
        if (semaphore)
            submission->signals[submission->signal_count++] =
                semaphore_add_signal(semaphore, (struct signal){signal.value, call->last_id, SIGNAL_PENDING});
    }
}

/* NULL if there are none. */
static struct open_sessions *copy_sessions(uint32_t thread) {
    struct open_sessions open;
    open_sessions_read(thread, &open);
    struct open_sessions *copy = open.depth ? malloc(sizeof *copy) : NULL;
    if (copy)
        *copy = open;
    return copy;
}

static void add_submission(struct call *call, uint32_t which) {
    const struct info_size size = info_size(&call->infos, which);
    struct submission *submission = submission_create(call->queue, size);
    call->last_id = ++submission_count;
    if (submission) {
        submission->record = (struct capture_submission){
            .id = call->last_id, .queue = call->queue->id, .thread = guest_thread_id(), .submit_ns = call->start_ns};
        submission->sessions = open_sessions_board ? copy_sessions(submission->record.thread) : NULL;
        submission->activities = activity_take();
        if (!call->submission_count++)
            call->first = submission;
        add_semaphores(call, submission, which, size);
    } else if (call->queue->flight->oldest) {
        call->queue->flight->newest->precedes_refused = true;
    }
    bool suspended = false; /* nothing of ours may stand between the parts of a render pass */
    for (uint32_t i = 0, uncopied = 0; i < size.buffers; i++) {
        const struct recorded *recorded = &command_buffer_find(info_buffer(&call->infos, which, i))->recorded;
        add_buffer(call, submission, recorded);
        if (submission && recorded->recording && recorded->recording->probes.count)
            add_counting(call, submission, which, i, !suspended && recorded->suspension != SUSPENSION_BEGUN);
        if (recorded->suspension != SUSPENSION_UNCHANGED)
            suspended = recorded->suspension == SUSPENSION_BEGUN;
        if (submission && (!suspended || i + 1 == size.buffers)) {
            add_copies(call, submission, uncopied, which, i);
            uncopied = submission->execution_count;
        }
    }
    if (!submission)
        return;
    struct pending *pending = &submission->pending;
    pending->paused = call->is_paused ? pending->dispatches : submission->missed[CAPTURE_MISS_PAUSED];
    pending_enter(pending, &submission->record, submission->executions, submission->execution_count);
}

/* Returns the memory that the submissions now lie in, if they were given an epilogue. */
static void *prepare(struct call *call, VkFence fence) {
    call->start_ns = clock_now_ns();
    call->last_id = call->queue->idle->submission;
    for (uint32_t which = 0; which < call->infos.count; which++)
        add_submission(call, which);
    waitable_renew(waitable_of(call->device, &call->device->waits->fences, HANDLE(fence)), call->last_id);
    atomic_store_explicit(&call->queue->idle->submission, call->last_id, memory_order_relaxed);
    atomic_store_explicit(&call->device->waits->idle.submission, call->last_id, memory_order_relaxed);
    if (!call->epilogue)
        return NULL;
    void *memory = infos_insert(&call->infos, call->epilogue->insertions.items, call->epilogue->insertions.count);
    struct submission *submission = call->first;
    for (uint32_t i = 0; !memory && i < call->submission_count; i++, submission = submission->next) {
        executions_miss_copies(submission->executions, submission->execution_count, CAPTURE_MISS_NO_RESOURCES);
        for (uint32_t j = 0; j < submission->execution_count; j++)
            counting_cancel(&submission->executions[j]);
    }
    return memory;
}

static void count_refused(const struct call *call) {
    static atomic_bool said_inherited;
    if (!call->device->flight->is_inherited) {
        call->device->flight->refused_dispatches += call->refused_dispatches;
        pending_pass_over(call->refused_dispatches, false);
    } else if (!atomic_exchange(&said_inherited, true)) {
        guest_say("this forked child submits work to a device of its parent's, and that work is not captured");
    }
}

/* A call that fails leaves its work unsubmitted, unless the device is lost. */
static void conclude(struct call *call, VkResult result) {
    const int64_t call_ns = clock_now_ns() - call->start_ns;
    const bool was_submitted = result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST;
    if (call->refused_dispatches && was_submitted)
        count_refused(call);
    struct submission *submission = call->first;
    for (uint32_t i = 0; i < call->submission_count; i++, submission = submission->next) {
        submission->record.call_ns = call_ns;
        submission->state = was_submitted ? SUBMISSION_MADE : SUBMISSION_FAILED;
        if (!was_submitted)
            pending_remove(&submission->pending, false);
        for (uint32_t j = 0; result != VK_SUCCESS && j < submission->execution_count; j++)
            execution_miss(&submission->executions[j], CAPTURE_MISS_DEVICE_LOST);
    }
    epilogue_release(call->epilogue);
}

static VkResult call_down(struct device *device, VkQueue queue, const struct submit_infos *infos, VkFence fence) {
    return device_watch(device, infos->is_second ? device->vk.QueueSubmit2(queue, infos->count, infos->second, fence)
                                                 : device->vk.QueueSubmit(queue, infos->count, infos->first, fence));
}

static __attribute__((cold, noinline)) void announce_work(struct submit_infos infos) {
    void (*const before_work)(void) = summons.before_work;
    uint32_t which = 0;
    while (which < infos.count && !info_size(&infos, which).buffers)
        which++;
    if (before_work && which < infos.count)
        before_work();
}

static VkResult submit(VkQueue handle, struct submit_infos infos, VkFence fence) {
    if (summons.before_work)
        announce_work(infos);
    struct device *device = device_find(handle);
    const bool is_paused = run_is_paused();
    uint64_t dispatches;
    if (is_paused && paused_can_pass(device, &infos, &dispatches))
        return paused_conclude(device, &infos, dispatches, call_down(device, handle, &infos, fence));
    struct call call = {.device = device, .queue = queue_find(device, handle), .infos = infos, .is_paused = is_paused};
    if (!call.queue)
        return call_down(device, handle, &infos, fence);

    pthread_mutex_lock(&device->flight->lock);
    const bool was_urgent = backlog_is_urgent(device);
    void *with_epilogue = prepare(&call, fence);
    const bool hurry = !was_urgent && backlog_is_urgent(device);
    pthread_mutex_unlock(&device->flight->lock);

    /* Our fence takes the call's place for one if that is free, and follows in a call of its own if not. */
    VkFence ours = with_epilogue ? call.epilogue->fence : VK_NULL_HANDLE;
    const VkResult result = call_down(device, handle, &call.infos, fence ? fence : ours);
    VkResult fenced = result;
    if (result == VK_SUCCESS && fence && ours)
        fenced = call_down(device, handle, &(struct submit_infos){0}, ours);
    free(with_epilogue);

    pthread_mutex_lock(&device->flight->lock);
    if (result == VK_SUCCESS && ours)
        call.epilogue->state = fenced == VK_SUCCESS ? EPILOGUE_PENDING : EPILOGUE_UNFENCED;
    conclude(&call, result);
    const bool overgrown = backlog_is_overgrown(device);
    pthread_mutex_unlock(&device->flight->lock);
    summon_collector(hurry);
    if (overgrown)
        summons.collect();
    return summon_if_lost(device, result);
}

VkResult hook_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
    return submit(queue, (struct submit_infos){.count = count, .first = infos}, fence);
}

VkResult hook_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence) {
    return submit(queue, (struct submit_infos){.is_second = true, .count = count, .second = infos}, fence);
}
