/* The simulation. Each queue issues its stream in order; work that has been issued runs side by side. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

#include "mock.h"

enum {
    MAX_SHARERS = 8,
    FRACTIONS_PER_NS = 840 /* divisible by any number of sharers, so progress is exact */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static VkQueue queues;
static int64_t now_ns;
static atomic_bool torn_down;

static void command_count_uses(const struct command *command, int change) {
    struct object *objects[] = {(void *)command->source, (void *)command->target, (void *)command->pool,
                                (void *)command->signal, (void *)command->act.slots};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        if (objects[i])
            objects[i]->pending += change;
    for (uint32_t i = 0; i < command->query_count; i++)
        command->pool->queries[command->first_query + i].pending += change;
    if (command->kind == COMMAND_RETIRE)
        command->buffer->pending += change;
}

static void memory_move(const struct command *command) {
    if (command->value > MOCK_MOVED_BYTES)
        return;
    uint8_t *target = command->target->data + command->target_offset;
    if (command->source)
        memmove(target, command->source->data + command->source_offset, command->value);
    else
        for (size_t at = 0; at + sizeof command->word <= command->value; at += sizeof command->word)
            memcpy(target + at, &command->word, sizeof command->word);
}

static bool work_start(VkQueue queue, const struct command *command) {
    if (now_ns < queue->last_start_ns + MOCK_ISSUE_NS) {
        queue->ready_ns = queue->last_start_ns + MOCK_ISSUE_NS;
        return false;
    }
    struct work work = {.unit = command->units, .act = command->act};
    int64_t duration_ns = command->duration_ns;
    if (command->kind == COMMAND_DISPATCH) {
        if (command->source)
            memcpy(work.act.grid, command->source->data + command->source_offset, sizeof work.act.grid);
        uint64_t workgroups = act_workgroups(&work.act);
        work.slots = workgroups < MOCK_WIDTH ? (uint32_t)workgroups : MOCK_WIDTH;
        duration_ns += mock_dispatch_ns(workgroups, command->rounds);
    }
    uint32_t slots = work.slots;
    ARRAY_EACH (other, &queue->running) {
        slots += other->slots;
        if (other->unit == UNIT_TRANSFER && work.unit == UNIT_TRANSFER)
            return false; /* a queue has one copy engine */
    }
    if (slots > MOCK_WIDTH)
        return false;
    if (command->target)
        memory_move(command);
    act_start(&work.act);
    work.serial = ++queue->last_work;
    work.remaining = duration_ns * FRACTIONS_PER_NS;
    queue->front_ns += queue->running.count ? script.member_ns : 0;
    PUSH(&queue->running, work);
    if (script.trace)
        fprintf(stderr, MOCK_TRACE_PREFIX "%" PRId64 " %" PRId64 " %u %u %d\n", now_ns, duration_ns, queue->family,
                queue->index, command->kind == COMMAND_DISPATCH);
    queue->last_start_ns = now_ns;
    return true;
}

static bool units_are_idle(VkQueue queue, uint32_t units) {
    ARRAY_EACH (work, &queue->running)
        if (work->unit & units)
            return false;
    return true;
}

static bool wait_is_over(const struct command *wait) {
    if (wait->signal->value < wait->value)
        return false;
    if (wait->signal->consumed_by_wait)
        wait->signal->value = 0;
    return true;
}

static bool dependency_try(VkQueue queue, const struct command *dependency) {
    bool is_met = dependency->signal ? wait_is_over(dependency) : units_are_idle(queue, dependency->units);
    if (is_met && !dependency->early)
        queue->front_ns = now_ns;
    return is_met;
}

static bool stamps_are_written(VkQueue queue) {
    ARRAY_EACH (command, &queue->deferred)
        if (command->kind == COMMAND_STAMP)
            return false;
    return true;
}

/* False if the command has to wait. */
static bool command_try(VkQueue queue, const struct command *command) {
    switch (command->kind) {
    case COMMAND_DISPATCH:
    case COMMAND_COPY:
    case COMMAND_FILL:
    case COMMAND_WORK:
        return work_start(queue, command);
    case COMMAND_BARRIER:
    case COMMAND_WAIT:
        return dependency_try(queue, command);
    case COMMAND_SIGNAL:
        command->signal->value = command->value;
        return true;
    case COMMAND_DELAY:
        queue->front_ns = queue->ready_ns = now_ns + command->duration_ns;
        return true;
    case COMMAND_ARRIVE:
        queue->ready_ns = (int64_t)command->value;
        if (queue->front_ns < queue->ready_ns)
            queue->front_ns = queue->ready_ns;
        return true;
    case COMMAND_RESET_QUERIES:
    case COMMAND_COPY_QUERIES:
        if (!stamps_are_written(queue))
            return false;
        query_run(queue, command);
        return true;
    case COMMAND_STAMP:
        query_run(queue, command);
        return true;
    case COMMAND_RETIRE:
    case COMMAND_EXECUTE:
        break;
    }
    return true;
}

/* Runs the list's commands in order, as far as earlier work and the commands themselves allow. */
static bool list_run(VkQueue queue, command_list *list) {
    uint64_t oldest_work = queue->running.count ? queue->running.items[0].serial : UINT64_MAX;
    size_t done = 0;
    while (done < list->count && list->items[done].last_work < oldest_work && command_try(queue, &list->items[done]))
        command_count_uses(&list->items[done++], -1);
    if (done) {
        list->count -= done;
        memmove(list->items, list->items + done, list->count * sizeof *list->items);
    }
    return done > 0;
}

/* Whether a loose wait lets it by: a stamp does, and what comes with one. */
static bool command_passes_waits(const struct command *command) {
    return command->loose || command->kind == COMMAND_DELAY || command->kind == COMMAND_RESET_QUERIES;
}

static bool stream_issue(VkQueue queue) {
    if (queue->position == queue->stream.count || queue->ready_ns > now_ns)
        return false;
    struct command command = queue->stream.items[queue->position];
    if (queue->passed_waits.count && !command_passes_waits(&command))
        return false;
    if (command.kind == COMMAND_WAIT && command.loose) {
        PUSH(&queue->passed_waits, command);
    } else if (command.deferred) {
        command.last_work = queue->last_work;
        PUSH(&queue->deferred, command);
    } else if (command_try(queue, &command)) {
        command_count_uses(&command, -1);
    } else {
        return false;
    }
    if (++queue->position == queue->stream.count)
        queue->position = queue->stream.count = 0;
    return true;
}

/* Does everything that can happen at this instant. */
static void engine_settle(void) {
    for (bool moved = true; moved;) {
        moved = false;
        VkQueue queue;
        DL_FOREACH (queues, queue)
            while (list_run(queue, &queue->deferred) || list_run(queue, &queue->passed_waits) || stream_issue(queue))
                moved = true;
    }
}

/* Fractions of work done in a nanosecond. */
static int64_t queue_speed(VkQueue queue) {
    int sharers = 1;
    VkQueue other;
    DL_FOREACH (queues, other)
        if (script.sharing && other != queue && other->device->gpu == queue->device->gpu && other->running.count)
            sharers++;
    return FRACTIONS_PER_NS / (sharers < MAX_SHARERS ? sharers : MAX_SHARERS);
}

/* The time of the next event, or `limit_ns` if that is sooner. */
static int64_t engine_next_ns(int64_t limit_ns) {
    VkQueue queue;
    DL_FOREACH (queues, queue) {
        if (queue->ready_ns > now_ns && queue->ready_ns < limit_ns)
            limit_ns = queue->ready_ns;
        ARRAY_EACH (work, &queue->running) {
            int64_t speed = queue_speed(queue), end_ns = now_ns + (work->remaining + speed - 1) / speed;
            if (end_ns < limit_ns)
                limit_ns = end_ns;
        }
    }
    return limit_ns;
}

static void engine_elapse(int64_t until_ns) {
    VkQueue queue;
    DL_FOREACH (queues, queue)
        ARRAY_EACH (work, &queue->running)
            work->remaining -= (until_ns - now_ns) * queue_speed(queue);
    now_ns = until_ns;
    DL_FOREACH (queues, queue) {
        size_t kept = 0;
        ARRAY_EACH (work, &queue->running) {
            if (work->remaining > 0)
                queue->running.items[kept++] = *work;
            else
                act_end(&work->act);
        }
        queue->running.count = kept;
    }
}

static void engine_catch_up(void) {
    for (int64_t present_ns = clock_now_ns(); now_ns < present_ns;) {
        engine_elapse(engine_next_ns(present_ns));
        engine_settle();
    }
}

void engine_tear_down(void) {
    torn_down = true;
}

void engine_lock(void) {
    REQUIRE(!torn_down, "the driver is called after its exit handler");
    pthread_mutex_lock(&lock);
    engine_catch_up();
}

void engine_unlock(void) {
    pthread_mutex_unlock(&lock);
}

int64_t engine_now_ns(void) {
    return now_ns;
}

void engine_add_queue(VkQueue queue) {
    DL_APPEND(queues, queue);
}

static void queue_empty(VkQueue queue) {
    ARRAY_FREE(&queue->held);
    ARRAY_FREE(&queue->stream);
    ARRAY_FREE(&queue->deferred);
    ARRAY_FREE(&queue->passed_waits);
    ARRAY_FREE(&queue->running);
    queue->position = 0;
}

void engine_remove_queue(VkQueue queue) {
    queue_empty(queue);
    DL_DELETE(queues, queue);
}

void engine_append(VkQueue queue, struct command command) {
    command_count_uses(&command, 1);
    PUSH(&queue->stream, command);
}

void engine_lose(VkDevice device) {
    device->lost = true;
    ARRAY_EACH (queue, &device->queues)
        queue_empty(*queue);
    engine_notify();
}

bool engine_is_idle(VkQueue queue) {
    return !queue->stream.count && !queue->running.count && !queue->deferred.count && !queue->passed_waits.count;
}

void engine_notify(void) {
    engine_settle();
    pthread_cond_broadcast(&changed);
}

VkResult engine_wait(VkDevice device, uint64_t timeout_ns, bool (*is_done)(const void *), const void *argument) {
    engine_lock();
    int64_t deadline_ns = timeout_ns > (uint64_t)(INT64_MAX - now_ns) ? INT64_MAX : now_ns + (int64_t)timeout_ns;
    while (!device->lost && !is_done(argument) && now_ns < deadline_ns) {
        int64_t limit_ns = now_ns + 10 * NS_PER_MS; /* late stamps are no event */
        struct timespec until = clock_timespec(engine_next_ns(deadline_ns < limit_ns ? deadline_ns : limit_ns));
        pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
        engine_catch_up();
    }
    VkResult result = device->lost ? VK_ERROR_DEVICE_LOST : is_done(argument) ? VK_SUCCESS : VK_TIMEOUT;
    engine_unlock();
    return result;
}
