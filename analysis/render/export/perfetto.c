/* A Perfetto trace of track events. docs/exports.md says what it holds. */
#include <endian.h>

#include "base/numbers.h"
#include "capture/format/varint.h"
#include "render/render.h"
#include "render/safe.h"
#include "render/slices.h"

/* Field numbers and values, from Perfetto's protos/perfetto/trace/. */
// clang-format off
enum {
    TRACE_PACKET = 1,
    PACKET_CLOCK_SNAPSHOT = 6, PACKET_TIMESTAMP = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_INTERNED = 12,
    PACKET_SEQUENCE_FLAGS = 13, PACKET_DEFAULTS = 59, PACKET_TRACK = 60,
    SEQUENCE_STATE_CLEARED = 1, DEFAULTS_CLOCK = 58,
    SNAPSHOT_CLOCK = 1, SNAPSHOT_PRIMARY = 2, CLOCK_FIELD_ID = 1, CLOCK_FIELD_TIME = 2,
    BUILTIN_REALTIME = 1, BUILTIN_MONOTONIC = 3,
    INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_ARGUMENT = 3, ENTRY_ID = 1, ENTRY_TEXT = 2,
    TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5,
    PROCESS_PID = 1, PROCESS_NAME = 6, PROCESS_LABEL = 8, THREAD_PID = 1, THREAD_TID = 2,
    EVENT_CATEGORY = 3, EVENT_ARGUMENT = 4, EVENT_TYPE = 9, EVENT_NAME = 10, EVENT_TRACK = 11, EVENT_OWN_NAME = 23,
    EVENT_FLOW = 47, EVENT_FLOW_END = 48, TYPE_BEGIN = 1, TYPE_END = 2,
    ARGUMENT_NAME = 1, ARGUMENT_NUMBER = 3,
};
// clang-format on

#define ARGUMENTS(X)                                                                                                   \
    X(submission)                                                                                                      \
    X(dispatches)                                                                                                      \
    X(grid_x)                                                                                                          \
    X(grid_y)                                                                                                          \
    X(grid_z)                                                                                                          \
    X(memory_bytes) X(overlapped) X(uncertain) X(polls) X(yields) X(poll_ns) X(ready) X(cost_ns) X(running_ns) X(groups)

enum argument {
#define X(name) ARGUMENT_##name,
    ARGUMENTS(X)
#undef X
};

/* A submission has one flow of each kind. */
enum flow {
    FLOW_TO_WORK,
    FLOW_TO_TASK,
    FLOW_TO_SUBMISSION,
};

enum {
    SEQUENCE = 1,
    FLUSH_BYTES = 1 << 16,
    SLICE_BYTES = 8 * sizeof(struct safe_text), /* more than one slice can add, with its track and name */
    PID_BITS = 22,                              /* Linux's PID_MAX_LIMIT */
};

struct trace {
    FILE *out;
    const struct timeline_run *run;
    uint32_t track_count, name_count; /* described so far */
    int64_t start_ns, end_ns;         /* of the slices so far */
    uint8_t *at;
    uint8_t bytes[FLUSH_BYTES + SLICE_BYTES];
};

static bool flush(struct trace *trace, size_t least_bytes) {
    const size_t bytes = trace->at - trace->bytes;
    if (bytes < least_bytes)
        return true;
    trace->at = trace->bytes;
    return fwrite(trace->bytes, 1, bytes, trace->out) == bytes;
}

enum wire_type {
    WIRE_VARINT,
    WIRE_FIXED64,
    WIRE_DELIMITED,
};

/* These write the fields of a protocol buffer at the end of the trace, which has room for them. */
static uint8_t *put_tag(const struct trace *trace, uint32_t field, enum wire_type type) {
    return varint_put(trace->at, field << 3 | type);
}

static void put_number(struct trace *trace, uint32_t field, uint64_t value) {
    trace->at = varint_put(put_tag(trace, field, WIRE_VARINT), value);
}

static void put_text(struct trace *trace, uint32_t field, const char *bytes) {
    const struct safe_text safe = safe_printable(bytes);
    const size_t length = strlen(safe.text);
    trace->at = mempcpy(varint_put(put_tag(trace, field, WIRE_DELIMITED), length), safe.text, length);
}

/* Keeps one byte for the message's length. Returns where its body starts. */
static uint8_t *open_message(struct trace *trace, uint32_t field) {
    return trace->at = put_tag(trace, field, WIRE_DELIMITED) + 1;
}

/* A message that is too long for a one-byte length moves up. */
static inline void close_message(struct trace *trace, uint8_t *body) {
    const size_t body_bytes = trace->at - body;
    if (body_bytes < 0x80) {
        body[-1] = (uint8_t)body_bytes;
        return;
    }
    uint8_t length[VARINT_MAX_BYTES];
    const size_t length_bytes = varint_put(length, body_bytes) - length;
    memmove(body - 1 + length_bytes, body, body_bytes);
    memcpy(body - 1, length, length_bytes);
    trace->at += length_bytes - 1;
}

/* A packet that holds one message. */
struct packet {
    uint8_t *outer, *inner;
};

static struct packet open_packet(struct trace *trace, uint32_t field) {
    uint8_t *outer = open_message(trace, TRACE_PACKET);
    put_number(trace, PACKET_SEQUENCE, SEQUENCE);
    return (struct packet){outer, open_message(trace, field)};
}

static void close_packet(struct trace *trace, struct packet packet) {
    close_message(trace, packet.inner);
    close_message(trace, packet.outer);
}

static void close_packet_with(struct trace *trace, struct packet packet, uint32_t field, uint64_t value) {
    close_message(trace, packet.inner);
    put_number(trace, field, value);
    close_message(trace, packet.outer);
}

static void intern(struct trace *trace, uint32_t table, uint32_t index, const char *text) {
    const struct packet packet = open_packet(trace, PACKET_INTERNED);
    uint8_t *entry = open_message(trace, table);
    put_number(trace, ENTRY_ID, index + 1);
    put_text(trace, ENTRY_TEXT, text);
    close_message(trace, entry);
    close_packet(trace, packet);
}

static void put_clock(struct trace *trace, uint32_t id, int64_t ns) {
    uint8_t *clock = open_message(trace, SNAPSHOT_CLOCK);
    put_number(trace, CLOCK_FIELD_ID, id);
    put_number(trace, CLOCK_FIELD_TIME, ns);
    close_message(trace, clock);
}

static void write_preamble(struct trace *trace) {
    struct packet packet = open_packet(trace, PACKET_CLOCK_SNAPSHOT);
    put_clock(trace, BUILTIN_MONOTONIC, trace->run->origin_ns);
    put_clock(trace, BUILTIN_REALTIME, trace->run->origin_ns + trace->run->realtime_offset_ns);
    put_number(trace, SNAPSHOT_PRIMARY, BUILTIN_MONOTONIC);
    close_packet(trace, packet);

    packet = open_packet(trace, PACKET_DEFAULTS);
    put_number(trace, DEFAULTS_CLOCK, BUILTIN_MONOTONIC);
    close_packet_with(trace, packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);

    for (enum slice_kind kind = 0; kind < SLICE_KIND_COUNT; kind++)
        intern(trace, INTERNED_CATEGORY, kind, slice_kind_key(kind));
#define X(name) intern(trace, INTERNED_ARGUMENT, ARGUMENT_##name, #name);
    ARGUMENTS(X)
#undef X
}

static uint64_t process_uuid(const struct timeline_process *process) {
    return 2ULL * process->index + 1;
}

static uint64_t track_uuid(const struct slice_track *track) {
    return 2ULL * track->index + 2;
}

/* Perfetto would merge two processes with one pid, as on two hosts, so the later one's ids move past any real one. */
static uint32_t distinct_id(const struct trace *trace, const struct timeline_process *process, uint32_t id) {
    uint32_t earlier = 0;
    for (uint32_t i = 0; i < process->index; i++)
        earlier += trace->run->processes.items[i]->pid == process->pid;
    return (id + (earlier << PID_BITS)) & INT32_MAX;
}

static void describe_process(struct trace *trace, const struct timeline_process *process) {
    const struct packet packet = open_packet(trace, PACKET_TRACK);
    put_number(trace, TRACK_UUID, process_uuid(process));
    uint8_t *body = open_message(trace, TRACK_PROCESS);
    put_number(trace, PROCESS_PID, distinct_id(trace, process, process->pid));
    put_text(trace, PROCESS_NAME, process->program);
    put_text(trace, PROCESS_LABEL, process->host);
    close_message(trace, body);
    close_packet(trace, packet);
}

/* A thread's own track holds its submissions. Waits and compiles may overlap those, so they have tracks beside it. */
static void describe_track(struct trace *trace, const struct slice_track *track) {
    const struct packet packet = open_packet(trace, PACKET_TRACK);
    put_number(trace, TRACK_UUID, track_uuid(track));
    put_text(trace, TRACK_NAME, slice_track_title(track).text);
    if (track->kind == SLICE_SUBMISSION && track->ordinal == 0) {
        uint8_t *body = open_message(trace, TRACK_THREAD);
        put_number(trace, THREAD_PID, distinct_id(trace, track->process, track->process->pid));
        put_number(trace, THREAD_TID, distinct_id(trace, track->process, track->thread));
        close_message(trace, body);
    } else {
        put_number(trace, TRACK_PARENT, process_uuid(track->process));
    }
    close_packet(trace, packet);
}

static void put_argument(struct trace *trace, enum argument name, uint64_t value) {
    uint8_t *body = open_message(trace, EVENT_ARGUMENT);
    put_number(trace, ARGUMENT_NAME, name + 1);
    put_number(trace, ARGUMENT_NUMBER, value);
    close_message(trace, body);
}

static void put_flow(struct trace *trace, uint32_t field, const struct slice *slice, enum flow flow,
                     uint64_t submission) {
    const uint64_t id = htole64((uint64_t)slice->track->process->index << 44 ^ submission << 2 ^ flow);
    trace->at = mempcpy(put_tag(trace, field, WIRE_FIXED64), &id, sizeof id);
}

static void put_lap(struct trace *trace, const struct slice *slice) {
    const struct timeline_lap *lap = slice->lap;
    const struct capture_work *work = &lap->works[0]->facts;
    put_argument(trace, ARGUMENT_dispatches, slice_dispatch_count(lap));
    if (lap->work_count == 1 && slice_has_grid(work))
        for (int axis = 0; axis < 3; axis++)
            put_argument(trace, ARGUMENT_grid_x + axis, work->grid[axis]);
    if (lap->work_count == 1 && work->memory_bytes != CAPTURE_UNKNOWN_BYTES)
        put_argument(trace, ARGUMENT_memory_bytes, work->memory_bytes);
    if (lap->clocked) {
        put_argument(trace, ARGUMENT_cost_ns, lap->cost_ns);
        put_argument(trace, ARGUMENT_running_ns, lap->clocked->own.running_ns);
    }
    if (lap->group_count > 1)
        put_argument(trace, ARGUMENT_groups, lap->group_count);
    if (lap->flags & TIMELINE_LAP_OVERLAPPED)
        put_argument(trace, ARGUMENT_overlapped, 1);
    if (lap->flags & CAPTURE_LAP_UNCERTAIN)
        put_argument(trace, ARGUMENT_uncertain, 1);
}

static void put_lap_flows(struct trace *trace, const struct slice *slice) {
    const struct timeline_submission *submission = slice->lap->submission;
    if (slice->opens_submission) {
        put_flow(trace, EVENT_FLOW_END, slice, FLOW_TO_WORK, submission->id);
        for (uint32_t i = 0; i < submission->wait_count && i < CAPTURE_MAX_WAITS; i++)
            put_flow(trace, EVENT_FLOW_END, slice, FLOW_TO_SUBMISSION, submission->waits[i]);
    }
    if (submission && slice->lap->start_ns + slice->lap->duration_ns == submission->end_ns) {
        put_flow(trace, EVENT_FLOW, slice, FLOW_TO_TASK, submission->id);
        put_flow(trace, EVENT_FLOW, slice, FLOW_TO_SUBMISSION, submission->id);
    }
}

static void put_details(struct trace *trace, const struct slice *slice) {
    if (slice->kind == SLICE_LAP) {
        put_lap(trace, slice);
        put_lap_flows(trace, slice);
    } else if (slice->kind == SLICE_SUBMISSION) {
        put_argument(trace, ARGUMENT_submission, slice->submission->id);
        put_argument(trace, ARGUMENT_dispatches, slice->submission->dispatch_count);
        put_flow(trace, EVENT_FLOW, slice, FLOW_TO_WORK, slice->submission->id);
    } else if (slice->kind == SLICE_TASK) {
        const struct capture_task *task = &slice->task->facts;
        if (task->submission)
            put_argument(trace, ARGUMENT_submission, task->submission);
        put_argument(trace, ARGUMENT_polls, task->poll_count);
        put_argument(trace, ARGUMENT_yields, task->yield_count);
        put_argument(trace, ARGUMENT_poll_ns, task->total_poll_ns);
        put_argument(trace, ARGUMENT_ready, (task->flags & CAPTURE_TASK_READY) != 0);
    }
}

static struct packet open_event(struct trace *trace, uint64_t track, uint32_t type) {
    const struct packet packet = open_packet(trace, PACKET_EVENT);
    put_number(trace, EVENT_TYPE, type);
    put_number(trace, EVENT_TRACK, track);
    return packet;
}

static bool begin_slice(void *context, const struct slice *slice) {
    struct trace *trace = context;
    if (slice->track->index == trace->track_count) {
        describe_track(trace, slice->track);
        trace->track_count++;
    }
    if (slice->name->index == trace->name_count)
        intern(trace, INTERNED_NAME, trace->name_count++, slice->name->text);
    const struct packet packet = open_event(trace, track_uuid(slice->track), TYPE_BEGIN);
    put_number(trace, EVENT_CATEGORY, slice->kind + 1);
    put_number(trace, EVENT_NAME, slice->name->index + 1);
    put_details(trace, slice);
    close_packet_with(trace, packet, PACKET_TIMESTAMP, slice->start_ns);
    return flush(trace, FLUSH_BYTES);
}

static bool write_slice(void *context, const struct slice *slice) {
    struct trace *trace = context;
    if (slice->kind != SLICE_LABEL && !begin_slice(trace, slice))
        return false;
    const struct packet packet = open_event(trace, track_uuid(slice->track), TYPE_END);
    /* Flows run forwards in time, and a wait starts before the work that it waits for. So this one is on its end. */
    if (slice->kind == SLICE_TASK && slice->task->facts.submission && slice->task->facts.flags & CAPTURE_TASK_READY)
        put_flow(trace, EVENT_FLOW_END, slice, FLOW_TO_TASK, slice->task->facts.submission);
    close_packet_with(trace, packet, PACKET_TIMESTAMP, slice->start_ns + slice->duration_ns);
    trace->end_ns = max_of(trace->end_ns, slice->start_ns + slice->duration_ns);
    trace->start_ns = min_of(trace->start_ns, slice->start_ns);
    return flush(trace, FLUSH_BYTES);
}

/* The pauses between the slices, on a track of the whole trace. */
static bool write_pauses(struct trace *trace) {
    const uint64_t uuid = UINT64_MAX;
    bool has_track = false;
    ARRAY_EACH (pause, &trace->run->pauses) {
        if (pause->start_ns < trace->start_ns || pause->end_ns > trace->end_ns)
            continue;
        if (!has_track) {
            const struct packet packet = open_packet(trace, PACKET_TRACK);
            put_number(trace, TRACK_UUID, uuid);
            put_text(trace, TRACK_NAME, "pauses");
            close_packet(trace, packet);
        }
        has_track = true;
        struct packet packet = open_event(trace, uuid, TYPE_BEGIN);
        put_text(trace, EVENT_OWN_NAME, "paused");
        close_packet_with(trace, packet, PACKET_TIMESTAMP, pause->start_ns);
        packet = open_event(trace, uuid, TYPE_END);
        close_packet_with(trace, packet, PACKET_TIMESTAMP, pause->end_ns);
        if (!flush(trace, FLUSH_BYTES))
            return false;
    }
    return true;
}

bool render_perfetto(FILE *out, const struct render_input *input) {
    struct trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return false;
    trace->out = out;
    trace->run = timeline_run(input->timeline);
    trace->start_ns = INT64_MAX;
    trace->at = trace->bytes;
    write_preamble(trace);
    bool ok = true;
    ARRAY_EACH (process, &trace->run->processes) {
        describe_process(trace, *process);
        ok = flush(trace, FLUSH_BYTES) && ok;
    }
    const struct slice_visitor visitor = {.context = trace, .slice = write_slice, .label_start = begin_slice};
    ok = ok && slices_walk(input->timeline, &visitor) && write_pauses(trace) && flush(trace, 0);
    free(trace);
    return ok || ferror(out); /* which the caller reports */
}
