#include "capture/read/decoder.h"

#include <string.h>

#include "capture/format/layout.h"
#include "capture/format/varint.h"

static const struct capture_device BLANK_DEVICE = {.name = "", .driver = ""};
static const struct capture_queue BLANK_QUEUE = {0};
static const struct capture_kernel BLANK_KERNEL = {
    .debug_name = "", .entry_point = "", .module_name = "", .source_file = "", .function_name = ""};
static const struct capture_label BLANK_LABEL = {.name = ""};
static const struct capture_work BLANK_WORK = {.kind = CAPTURE_WORK_OTHER, .memory_bytes = CAPTURE_UNKNOWN_BYTES};

static void publish_tables(struct decoder *decoder) {
    decoder->tables = (struct capture_tables){
        .process = decoder->tables.process,
        .devices = decoder->devices.items,
        .queues = decoder->queues.items,
        .kernels = decoder->kernels.items,
        .labels = decoder->labels.items,
        .works = decoder->works.items,
        .device_count = (uint32_t)decoder->devices.count,
        .queue_count = (uint32_t)decoder->queues.count,
        .kernel_count = (uint32_t)decoder->kernels.count,
        .label_count = (uint32_t)decoder->labels.count,
        .work_count = (uint32_t)decoder->works.count,
    };
}

bool decoder_init(struct decoder *decoder) {
    *decoder = (struct decoder){.codec = {.reading = true, .ids = &decoder->ids}};
    const bool made = ARRAY_PUSH(&decoder->devices, &BLANK_DEVICE) && ARRAY_PUSH(&decoder->queues, &BLANK_QUEUE) &&
                      ARRAY_PUSH(&decoder->kernels, &BLANK_KERNEL) && ARRAY_PUSH(&decoder->labels, &BLANK_LABEL) &&
                      ARRAY_PUSH(&decoder->works, BLANK_WORK);
    publish_tables(decoder);
    return made;
}

static void forget_works(struct decoder *decoder) {
    while (decoder->works.count > 1)
        free((void *)decoder->works.items[--decoder->works.count].push);
    decoder->works_are_stale = false;
    publish_tables(decoder);
}

void decoder_free(struct decoder *decoder) {
    forget_works(decoder);
    ARRAY_FREE(&decoder->devices);
    ARRAY_FREE(&decoder->queues);
    ARRAY_FREE(&decoder->kernels);
    ARRAY_FREE(&decoder->labels);
    ARRAY_FREE(&decoder->works);
    ARRAY_FREE(&decoder->members);
    id_sets_free(&decoder->ids);
    codec_free(&decoder->codec);
}

void decoder_feed(struct decoder *decoder, const uint8_t *chunk, size_t chunk_bytes) {
    if (decoder->codec.fault)
        return;
    decoder->end = 0;
    decoder->codec.at = chunk;
    decoder->codec.end = chunk + chunk_bytes;
    decoder->codec.last = (struct codec_history){0};
}

/* Enters a definition into its table. Ids that were skipped get the blank entry. */
#define ENTER(decoder, table, id_kind, entry)                                                                          \
    do {                                                                                                               \
        while ((table)->count <= (entry)->id && ARRAY_RESERVE(table, 1))                                               \
            (table)->items[(table)->count++] = (table)->items[0];                                                      \
        if ((table)->count <= (entry)->id || !id_sets_add(&(decoder)->ids, id_kind, (entry)->id))                      \
            codec_fail(&(decoder)->codec, CODEC_NO_MEMORY);                                                            \
        if (!(decoder)->codec.fault)                                                                                   \
            (table)->items[(entry)->id] = (entry);                                                                     \
    } while (0)

union definition {
    struct capture_process process;
    struct capture_device device;
    struct capture_queue queue;
    struct capture_kernel kernel;
    struct capture_label label;
    struct capture_object object;
    struct capture_note note;
};

static void decode_definition_into(struct decoder *decoder, enum format_tag tag, union definition *kept) {
    struct codec *codec = &decoder->codec;
    struct capture_record *record = &decoder->record;
    switch (tag) {
    case TAG_PROCESS:
        layout_process(codec, &kept->process);
        kept->process.writer_id = decoder->header.writer_id;
        kept->process.part = decoder->header.part;
        *record = (struct capture_record){.kind = CAPTURE_RECORD_PROCESS, .process = &kept->process};
        if (!codec->fault)
            decoder->tables.process = &kept->process;
        break;
    case TAG_DEVICE:
        layout_device(codec, &kept->device);
        ENTER(decoder, &decoder->devices, ID_DEVICE, &kept->device);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_DEVICE, .device = &kept->device};
        break;
    case TAG_QUEUE:
        layout_queue(codec, &kept->queue);
        ENTER(decoder, &decoder->queues, ID_QUEUE, &kept->queue);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_QUEUE, .queue = &kept->queue};
        break;
    case TAG_KERNEL:
        layout_kernel(codec, &kept->kernel);
        ENTER(decoder, &decoder->kernels, ID_KERNEL, &kept->kernel);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_KERNEL, .kernel = &kept->kernel};
        break;
    case TAG_LABEL:
        layout_label(codec, &kept->label);
        ENTER(decoder, &decoder->labels, ID_LABEL, &kept->label);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_LABEL, .label = &kept->label};
        break;
    case TAG_OBJECT:
        layout_object(codec, &kept->object);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_OBJECT, .object = &kept->object};
        break;
    default:
        layout_note(codec, &kept->note);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_NOTE, .note = &kept->note};
    }
}

static void decode_definition(struct decoder *decoder, enum format_tag tag) {
    const uint8_t *start = decoder->codec.at;
    union definition *kept = codec_allocate(&decoder->codec, 1, sizeof *kept);
    if (!kept)
        return;
    decode_definition_into(decoder, tag, kept);
    publish_tables(decoder);
    decoder->definition_bytes += 1 + (size_t)(decoder->codec.at - start);
    if (++decoder->definition_count > FORMAT_MAX_DEFINITIONS || decoder->definition_bytes > FORMAT_MAX_DEFINITION_BYTES)
        codec_fail(&decoder->codec, CODEC_INVALID);
}

static void decode_work(struct decoder *decoder) {
    struct codec *codec = &decoder->codec;
    struct capture_work work = {0};
    layout_work(codec, &work);
    uint8_t *push = work.push_bytes ? calloc(work.push_bytes, 1) : NULL;
    if (push)
        layout_push(codec, push, work.push_bytes,
                    &decoder->works.items[code_number(codec, 0, decoder->works.count - 1)]);
    if (decoder->works.count > CAPTURE_MAX_WORKS)
        codec_fail(codec, CODEC_INVALID);
    work.push = push;
    if (codec->fault || (work.push_bytes && !push) || !ARRAY_PUSH(&decoder->works, work)) {
        codec_fail(codec, CODEC_NO_MEMORY);
        free(push);
        return;
    }
    publish_tables(decoder);
    const uint32_t id = decoder->tables.work_count - 1;
    decoder->record =
        (struct capture_record){.kind = CAPTURE_RECORD_WORK, .work_id = id, .work = &decoder->works.items[id]};
}

/* Nearly all of a capture is laps, so they bypass the codec's calls. */
static bool decode_lap(struct decoder *decoder, uint8_t tag) {
    struct codec *codec = &decoder->codec;
    const uint8_t *at = codec->at, *const end = codec->end;
    uint64_t count = tag >> TAG_LAP_WORKS_SHIFT & TAG_LAP_WORKS_MAX, gap = 0, duration_ns = 0;
    if ((!count && !varint_get(&at, end, &count)) || (tag & TAG_LAP_GAP && !varint_get(&at, end, &gap)) ||
        !varint_get(&at, end, &duration_ns))
        return false;
    const int64_t start_ns = (int64_t)((uint64_t)codec->last.lap_end_ns + zigzag_unpack(gap));
    if (!decoder->has_submission || !count || count > CAPTURE_MAX_LAP_WORKS || duration_ns > CAPTURE_MAX_DURATION_NS ||
        start_ns < -CAPTURE_MAX_TIME_NS || start_ns > CAPTURE_MAX_TIME_NS)
        return false;
    if (!ARRAY_RESERVE(&decoder->members, count)) {
        codec_fail(codec, CODEC_NO_MEMORY);
        return false;
    }
    uint32_t *const members = decoder->members.items;
    for (uint64_t i = 0, id = 0; i < count; i++) {
        if (!varint_get(&at, end, &id) || !id || id >= decoder->works.count)
            return false;
        members[i] = (uint32_t)id;
    }
    codec->at = at;
    codec->last.lap_end_ns = start_ns + (int64_t)duration_ns;
    decoder->record.kind = CAPTURE_RECORD_LAP;
    decoder->record.lap =
        (struct capture_lap){start_ns, (int64_t)duration_ns, tag & TAG_LAP_FLAGS, (uint32_t)count, members};
    return true;
}

static void decode_totals(struct decoder *decoder) {
    if (decoder->has_events || !decoder->header.part) {
        codec_fail(&decoder->codec, CODEC_INVALID);
        return;
    }
    decoder->event.totals = (struct capture_totals){0};
    layout_totals(&decoder->codec, &decoder->event.totals);
    decoder->record = (struct capture_record){.kind = CAPTURE_RECORD_TOTALS, .totals = &decoder->event.totals};
}

static void decode_event(struct decoder *decoder, enum format_tag tag) {
    struct codec *codec = &decoder->codec;
    struct capture_record *record = &decoder->record;
    switch (tag) {
    case TAG_TOTALS:
        decode_totals(decoder);
        break;
    case TAG_CLOCK:
        decoder->event.clock = (struct capture_clock){0};
        layout_clock(codec, &decoder->event.clock);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_CLOCK, .clock = &decoder->event.clock};
        break;
    case TAG_WORK:
        decode_work(decoder);
        break;
    case TAG_WORKS_RESET:
        decoder->works_are_stale = true;
        *record = (struct capture_record){.kind = CAPTURE_RECORD_WORKS_RESET};
        break;
    case TAG_SUBMISSION:
    case TAG_SUBMISSION_RESUMED:
        layout_submission(codec, &decoder->submission, decoder->waits);
        decoder->has_submission = true;
        *record = (struct capture_record){.kind = CAPTURE_RECORD_SUBMISSION,
                                          .resumed = tag == TAG_SUBMISSION_RESUMED,
                                          .submission = &decoder->submission};
        break;
    case TAG_MISS:
        decoder->event.miss = (struct capture_miss){0};
        layout_miss(codec, &decoder->event.miss);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_MISS, .miss = &decoder->event.miss};
        break;
    case TAG_TASK:
        decoder->event.task = (struct capture_task){0};
        layout_task(codec, &decoder->event.task);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_TASK, .task = &decoder->event.task};
        break;
    case TAG_COMPILE:
        decoder->event.compile = (struct capture_compile){0};
        layout_compile(codec, &decoder->event.compile);
        *record = (struct capture_record){.kind = CAPTURE_RECORD_COMPILE, .compile = &decoder->event.compile};
        break;
    case TAG_SETTLED:
        *record = (struct capture_record){.kind = CAPTURE_RECORD_SETTLED, .settled_ns = code_time(codec, 0, 0)};
        break;
    default:
        codec_fail(codec, CODEC_INVALID);
    }
    decoder->has_events = true;
}

/* False when the tag gives no record. Out of line, so that laps do not pay for its stack frame. */
__attribute__((noinline)) static bool decode_other(struct decoder *decoder, enum format_tag tag) {
    struct codec *codec = &decoder->codec;
    if ((tag == TAG_PROCESS) == (decoder->tables.process != NULL)) {
        codec_fail(codec, CODEC_INVALID);
    } else if (tag == TAG_END || tag == TAG_END_OF_PART) {
        if (codec->at != codec->end)
            codec_fail(codec, CODEC_INVALID);
        decoder->end = tag;
        return false;
    } else if (tag >= TAG_PROCESS && tag <= TAG_NOTE) {
        decode_definition(decoder, tag);
    } else {
        decode_event(decoder, tag);
    }
    return !codec->fault;
}

const struct capture_record *decoder_next(struct decoder *decoder) {
    struct codec *codec = &decoder->codec;
    if (__builtin_expect(decoder->works_are_stale, false))
        forget_works(decoder);
    if (codec->at == codec->end)
        return NULL;
    const uint8_t tag = *codec->at++;
    if (!(tag & TAG_LAP))
        return decode_other(decoder, (enum format_tag)tag) ? &decoder->record : NULL;
    if (decode_lap(decoder, tag))
        return &decoder->record;
    codec_fail(codec, CODEC_INVALID);
    return NULL;
}
