#include "measure/recording.h"

#include <string.h>

#include "base/guest.h"
#include "measure/readback.h"

enum {
    MAX_WORKS = CAPTURE_MAX_LAP_WORKS,
    MAX_DATA_BYTES = 64 << 20,
    RECENT_RESULTS = 8
};

struct recording *recording_create(struct device *device, struct recording_size expected) {
    struct spares *spares = &device->spares;
    struct recording *recording = spares_take(spares, &(size_t){sizeof *recording});
    if (!recording)
        return NULL;
    *recording = (struct recording){.references = 1, .device = device};
    SPARES_RESERVE(spares, &recording->works, expected.works);
    SPARES_RESERVE(spares, &recording->laps, expected.laps);
    SPARES_RESERVE(spares, &recording->data, expected.data_bytes);
    SPARES_RESERVE(spares, &recording->spans, expected.laps ? 1 : 0);
    return recording;
}

void recording_release(struct recording *recording) {
    if (!recording || --recording->references)
        return;
    struct device *device = recording->device;
    slots_give_back(device, &recording->queries);
    slots_give_back(device, &recording->readback);
    slots_give_back(device, &recording->clock_blocks);
    ARRAY_EACH (secondary, &recording->secondaries)
        recording_release(*secondary);
    ARRAY_EACH (mark, &recording->probes)
        probe_release(mark->probe);
    ARRAY_FREE(&recording->probes);
    ARRAY_FREE(&recording->secondaries);
    ARRAY_FREE(&recording->labels);
    ARRAY_FREE(&recording->sessions);
    ARRAY_FREE(&recording->waits);
    ARRAY_FREE(&recording->results);
    ARRAY_FREE(&recording->clock_spans);
    spares_give(&device->spares, recording->works.items);
    spares_give(&device->spares, recording->laps.items);
    spares_give(&device->spares, recording->data.items);
    spares_give(&device->spares, recording->spans.items);
    spares_give(&device->spares, recording);
}

size_t recording_bytes(const struct recording *recording) {
    return sizeof *recording + recording->works.capacity * sizeof(struct work) +
           recording->laps.capacity * sizeof(struct lap) + recording->labels.capacity * sizeof(struct label_mark) +
           recording->sessions.capacity * sizeof(struct session_mark) +
           recording->waits.capacity * sizeof(struct wait_mark) + recording->data.capacity;
}

/* recording_has_room() goes by the capacity, so that never passes the limit. */
static inline bool reserve_data(struct recording *recording, size_t count) {
    if (recording->data.count + count > MAX_DATA_BYTES || !ARRAY_RESERVE(&recording->data, count))
        return false;
    if (recording->data.capacity > MAX_DATA_BYTES)
        recording->data.capacity = MAX_DATA_BYTES;
    return true;
}

/* Returns where the bytes now lie. */
static inline uint32_t put_data(struct recording *recording, const void *bytes, size_t count) {
    const uint32_t at = (uint32_t)recording->data.count;
    recording->data.count += count;
    if (count)
        memcpy(recording->data.items + at, bytes, count);
    return at;
}

/* The work is copied member by member. Loading all of it at once would wait for the stores that have just made it. */
struct work *recording_put_work(struct recording *recording, const struct work *work, const uint8_t *push) {
    struct work *added = &recording->works.items[recording->works.count++];
    __builtin_prefetch(added + 2, 1);
    *added = (struct work){work->kernel,
                           {work->memory_bytes},
                           {work->grid[0], work->grid[1], work->grid[2]},
                           0,
                           work->clock_at,
                           work->push_bytes,
                           work->kind,
                           work->flags,
                           work->fallback,
                           work->end_count,
                           work->begins_group};
    added->push_at = put_data(recording, push, work->push_bytes);
    return added;
}

struct work *recording_add_work(struct recording *recording, const struct work *work, const uint8_t *push) {
    const bool has_room = recording->works.count < MAX_WORKS && ARRAY_RESERVE(&recording->works, 1) &&
                          reserve_data(recording, work->push_bytes);
    return has_room ? recording_put_work(recording, work, push) : NULL;
}

static bool add_label_at(struct recording *recording, size_t work, const char *name) {
    struct label_mark mark = {(uint32_t)work, LABEL_END};
    if (name) {
        const size_t bytes = strnlen(name, CAPTURE_MAX_TEXT_BYTES);
        if (!reserve_data(recording, bytes + 1))
            return false;
        mark.name_at = put_data(recording, name, bytes);
        put_data(recording, "", 1);
    }
    return recording->labels.count < (size_t)4 * MAX_WORKS && ARRAY_PUSH(&recording->labels, mark);
}

bool recording_add_label(struct recording *recording, const char *name) {
    return add_label_at(recording, recording->works.count, name);
}

static void mark_sessions(struct recording *recording, size_t work, const struct open_sessions *open) {
    const size_t count = recording->sessions.count;
    static const struct open_sessions none;
    const struct open_sessions *known = count ? &recording->sessions.items[count - 1].open : &none;
    if (known->depth != open->depth || memcmp(known->names, open->names, open->depth * sizeof *open->names) != 0)
        (void)ARRAY_PUSH(&recording->sessions, (struct session_mark){(uint32_t)work, *open});
}

void recording_follow_sessions(struct recording *recording) {
    struct open_sessions open;
    open_sessions_read(guest_thread_id(), &open);
    mark_sessions(recording, recording->works.count, &open);
}

/* A secondary's work is inside the sessions in which it is executed, and then those in which it was recorded. */
static void add_sessions(struct recording *recording, const struct recording *secondary) {
    struct open_sessions outer;
    open_sessions_read(guest_thread_id(), &outer);
    mark_sessions(recording, recording->works.count, &outer);
    ARRAY_EACH (mark, &secondary->sessions) {
        struct open_sessions both = outer;
        open_sessions_add(&both, &mark->open);
        mark_sessions(recording, recording->works.count + mark->work, &both);
    }
}

bool recording_add_wait(struct recording *recording, VkEvent event) {
    return ARRAY_PUSH(&recording->waits, (struct wait_mark){(uint32_t)recording->works.count, event});
}

void recording_add_result(struct recording *recording, struct handle_map *map, uint64_t handle) {
    const size_t count = recording->results.count;
    for (size_t i = count > RECENT_RESULTS ? count - RECENT_RESULTS : 0; i < count; i++)
        if (recording->results.items[i].map == map && recording->results.items[i].handle == handle)
            return;
    (void)ARRAY_PUSH(&recording->results, (struct result_mark){map, handle});
}

bool recording_add_marks(struct recording *recording, const struct recording *secondary, bool with_work) {
    if (with_work && open_sessions_board)
        add_sessions(recording, secondary);
    ARRAY_EACH (result, &secondary->results)
        recording_add_result(recording, result->map, result->handle);
    ARRAY_EACH (wait, &secondary->waits) {
        const struct wait_mark moved = {(uint32_t)recording->works.count + (with_work ? wait->work : 0), wait->event};
        if (!ARRAY_PUSH(&recording->waits, moved))
            return false;
    }
    ARRAY_EACH (mark, &secondary->labels) {
        const char *name = mark->name_at == LABEL_END ? NULL : (const char *)secondary->data.items + mark->name_at;
        if (!add_label_at(recording, recording->works.count + (with_work ? mark->work : 0), name))
            return false;
    }
    return true;
}

static bool add_spans(struct recording *recording, const struct recording *secondary, VkCommandBuffer commands,
                      const span_array *from, span_array *to) {
    recording->needs_copy |= secondary->needs_copy;
    if (secondary->resets_itself)
        return readback_copy(recording->device, commands, from, &recording->readback, to);
    ARRAY_EACH (span, from)
        if (!ARRAY_PUSH(to, *span))
            return false;
    return true;
}

bool recording_add_secondary(struct recording *recording, struct recording *secondary, VkCommandBuffer commands) {
    if (!add_spans(recording, secondary, commands, &secondary->spans, &recording->spans) ||
        !add_spans(recording, secondary, commands, &secondary->clock_spans, &recording->clock_spans))
        return false;
    ARRAY_EACH (work, &secondary->works) {
        struct work *added =
            recording_add_work(recording, work, work->push_bytes ? secondary->data.items + work->push_at : NULL);
        if (!added)
            return false;
        added->clock_at += recording->clock_count;
    }
    ARRAY_EACH (lap, &secondary->laps) {
        struct lap moved = *lap;
        moved.open_stamp += recording->stamp_count;
        moved.close_stamp += recording->stamp_count;
        if (!ARRAY_PUSH(&recording->laps, moved))
            return false;
    }
    recording->stamp_count += secondary->stamp_count;
    recording->clock_count += secondary->clock_count;
    recording->has_details |= secondary->has_details;
    return true;
}
