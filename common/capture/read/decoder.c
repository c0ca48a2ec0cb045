#include "capture/read/decoder.h"

#include <string.h>

static const void *const BLANKS[ID_KIND_COUNT] = {
    [ID_DEVICE] = &(const struct capture_device){.name = "", .driver = ""},
    [ID_QUEUE] = &(const struct capture_queue){0},
    [ID_KERNEL] = &(const struct capture_kernel){.debug_name = "",
                                                 .entry_point = "",
                                                 .module_name = "",
                                                 .source_file = "",
                                                 .function_name = "",
                                                 .replace_kernel = "",
                                                 .replace_words = "",
                                                 .constant_types = "",
                                                 .push_types = "",
                                                 .spirv_file = ""},
    [ID_LABEL] = &(const struct capture_label){.name = ""},
};

static inline bool is_time(int64_t ns) {
    return ns >= -CAPTURE_MAX_TIME_NS && ns <= CAPTURE_MAX_TIME_NS;
}

static void publish_works(struct decoder *decoder) {
    decoder->tables.works = decoder->works.items;
    decoder->tables.work_count = (uint32_t)decoder->works.count;
}

static void publish_tables(struct decoder *decoder) {
    decoder->tables = (struct capture_tables){
        .process = decoder->tables.process,
        .devices = (const void *)decoder->definitions[ID_DEVICE].items,
        .queues = (const void *)decoder->definitions[ID_QUEUE].items,
        .kernels = (const void *)decoder->definitions[ID_KERNEL].items,
        .labels = (const void *)decoder->definitions[ID_LABEL].items,
        .device_count = (uint32_t)decoder->definitions[ID_DEVICE].count,
        .queue_count = (uint32_t)decoder->definitions[ID_QUEUE].count,
        .kernel_count = (uint32_t)decoder->definitions[ID_KERNEL].count,
        .label_count = (uint32_t)decoder->definitions[ID_LABEL].count,
    };
    publish_works(decoder);
}

/* Ids that were skipped get the blank entry. */
static bool enter_definition(struct decoder *decoder, enum id_kind kind, uint32_t id, const void *definition) {
    while (decoder->definitions[kind].count <= id)
        if (!ARRAY_PUSH(&decoder->definitions[kind], BLANKS[kind]))
            return false;
    decoder->definitions[kind].items[id] = definition;
    return !id || id_sets_add(&decoder->ids, kind, id);
}

bool decoder_init(struct decoder *decoder) {
    *decoder = (struct decoder){.codec = {.reading = true, .ids = &decoder->ids}};
    bool made = work_list_reset(&decoder->works);
    for (enum id_kind kind = 0; kind < ID_KIND_COUNT; kind++)
        made = made && enter_definition(decoder, kind, 0, BLANKS[kind]);
    publish_tables(decoder);
    return made;
}

void decoder_free(struct decoder *decoder) {
    for (enum id_kind kind = 0; kind < ID_KIND_COUNT; kind++)
        ARRAY_FREE(&decoder->definitions[kind]);
    work_list_free(&decoder->works);
    ARRAY_FREE(&decoder->lap_works);
    ARRAY_FREE(&decoder->lap_details);
    id_sets_free(&decoder->ids);
    codec_free(&decoder->codec);
}

void decoder_feed(struct decoder *decoder, const uint8_t *chunk, size_t chunk_bytes) {
    if (decoder->codec.fault)
        return;
    decoder->end = 0;
    decoder->codec.reading_format_1 = decoder->header.version == 1;
    decoder->codec.at = chunk;
    decoder->codec.end = chunk + chunk_bytes;
    decoder->codec.last = (struct codec_history){0};
}

static void decode_definition(struct decoder *decoder, enum format_tag tag) {
    struct codec *codec = &decoder->codec;
    const uint8_t *start = codec->at;
    union layout_fields fields;
    memset(&fields, 0, LAYOUT_TAGS[tag].size_bytes);
    layout_fields(codec, tag, &fields);
    if (tag == TAG_PROCESS) {
        fields.process.writer_id = decoder->header.writer_id;
        fields.process.part = decoder->header.part;
    }
    decoder->definition_bytes += 1 + (size_t)(codec->at - start);
    if (++decoder->definition_count > FORMAT_MAX_DEFINITIONS || decoder->definition_bytes > FORMAT_MAX_DEFINITION_BYTES)
        codec_fail(codec, CODEC_INVALID);
    if (codec->fault)
        return;
    const void *kept = BLANKS[ID_KERNEL];
    if (tag != TAG_KERNEL || !decoder->skips_names) {
        kept = pool_copy(&codec->owned, &fields, LAYOUT_TAGS[tag].size_bytes);
        codec_keep(codec);
    }
    if (!kept || (codec->defined.id && !enter_definition(decoder, codec->defined.kind, codec->defined.id, kept)))
        codec_fail(codec, CODEC_NO_MEMORY);
    if (tag == TAG_PROCESS)
        decoder->tables.process = kept;
    publish_tables(decoder);
    decoder->record = (struct capture_record){.kind = LAYOUT_TAGS[tag].kind, .fields = kept};
}

static void decode_event(struct decoder *decoder, enum format_tag tag) {
    if (tag == TAG_TOTALS && (decoder->has_events || !decoder->header.part))
        codec_fail(&decoder->codec, CODEC_INVALID);
    memset(&decoder->event, 0, LAYOUT_TAGS[tag].size_bytes);
    layout_fields(&decoder->codec, tag, &decoder->event);
    decoder->has_events = true;
    decoder->record = (struct capture_record){.kind = LAYOUT_TAGS[tag].kind, .fields = &decoder->event};
}

static void decode_submission(struct decoder *decoder, bool is_resumed) {
    layout_read_submission(&decoder->codec, &decoder->submission);
    decoder->has_events = decoder->has_submission = true;
    decoder->record.kind = CAPTURE_RECORD_SUBMISSION;
    decoder->record.resumed = is_resumed;
    decoder->record.submission = &decoder->submission;
}

static void decode_task(struct decoder *decoder) {
    layout_read_task(&decoder->codec, &decoder->event.task);
    decoder->has_events = true;
    decoder->record.kind = CAPTURE_RECORD_TASK;
    decoder->record.task = &decoder->event.task;
}

static void decode_work(struct decoder *decoder) {
    struct codec *codec = &decoder->codec;
    struct capture_work work = {0};
    layout_work(codec, &work, &decoder->works, 0);
    if (decoder->works.count > CAPTURE_MAX_WORKS)
        codec_fail(codec, CODEC_INVALID);
    if (!codec->fault && !work_list_add(&decoder->works, &work))
        codec_fail(codec, CODEC_NO_MEMORY);
    publish_works(decoder);
    const uint32_t id = decoder->tables.work_count - 1;
    decoder->record =
        (struct capture_record){.kind = CAPTURE_RECORD_WORK, .work_id = id, .work = &decoder->works.items[id]};
}

static void decode_settled(struct decoder *decoder) {
    const int64_t settled_ns = (int64_t)zigzag_unpack(layout_number(&decoder->codec, 0));
    if (!is_time(settled_ns))
        codec_fail(&decoder->codec, CODEC_INVALID);
    decoder->record = (struct capture_record){.kind = CAPTURE_RECORD_SETTLED, .settled_ns = settled_ns};
}

/* Returns the end of the details, or NULL if they are impossible. */
static const uint8_t *decode_details(const uint8_t *at, const uint8_t *end, int64_t start_ns,
                                     struct capture_work_detail *details, size_t count) {
    for (struct capture_work_detail *detail = details; detail != details + count; detail++) {
        uint64_t first, running_ns;
        if (!varint_get(&at, end, &first))
            return NULL;
        *detail = (struct capture_work_detail){.flags = first & LAP_DETAIL_FLAGS};
        if (!(first & CAPTURE_DETAIL_RAN))
            continue;
        start_ns += (int64_t)zigzag_unpack(first >> LAP_DETAIL_FLAG_BITS);
        if (!varint_get(&at, end, &running_ns) || running_ns > CAPTURE_MAX_DURATION_NS || !is_time(start_ns))
            return NULL;
        detail->start_ns = start_ns;
        detail->running_ns = (int64_t)running_ns;
    }
    return at;
}

/* Nearly all of a capture is laps, so they bypass the codec's calls. `count` is the tag's count of works. */
static inline bool decode_lap(struct decoder *decoder, uint8_t tag, uint64_t count) {
    struct codec *codec = &decoder->codec;
    const uint8_t *at = codec->at, *const end = codec->end;
    uint64_t gap = 0, duration_ns = 0;
    if ((!count && !varint_get(&at, end, &count)) || (tag & TAG_LAP_GAP && !varint_get(&at, end, &gap)) ||
        !varint_get(&at, end, &duration_ns))
        return false;
    const int64_t start_ns = (int64_t)((uint64_t)codec->last.lap_end_ns + zigzag_unpack(gap));
    if (!decoder->has_submission || !count || count > CAPTURE_MAX_LAP_WORKS || duration_ns > CAPTURE_MAX_DURATION_NS ||
        !is_time(start_ns))
        return false;
    const uint32_t style = codec->last.lap_style;
    const bool has_details = style & LAP_STYLE_HAS_DETAILS;
    if (!ARRAY_RESERVE(&decoder->lap_works, count) || (has_details && !ARRAY_RESERVE(&decoder->lap_details, count))) {
        codec_fail(codec, CODEC_NO_MEMORY);
        return false;
    }
    uint32_t *const works = decoder->lap_works.items;
    for (uint64_t i = 0, id = 0; i < count; i++) {
        if (!varint_get(&at, end, &id) || !id || id >= decoder->works.count)
            return false;
        works[i] = (uint32_t)id;
    }
    if (has_details && !(at = decode_details(at, end, start_ns, decoder->lap_details.items, count)))
        return false;
    codec->at = at;
    codec->last.lap_end_ns = start_ns + (int64_t)duration_ns;
    decoder->record.kind = CAPTURE_RECORD_LAP;
    decoder->record.lap = (struct capture_lap){
        .start_ns = start_ns,
        .duration_ns = (int64_t)duration_ns,
        .flags = (tag & TAG_LAP_FLAGS) | (style & LAP_STYLE_FLAGS),
        .work_count = (uint32_t)count,
        .works = works,
        .details = has_details ? decoder->lap_details.items : NULL,
    };
    return true;
}

/* A record that is not in CAPTURE_RECORDS. False if it is nothing for the caller. */
static bool decode_unlisted(struct decoder *decoder, enum format_tag tag) {
    struct codec *codec = &decoder->codec;
    switch (tag) {
    case TAG_WORK:
        decode_work(decoder);
        return true;
    case TAG_WORKS_RESET:
        layout_fields(codec, tag, NULL);
        decoder->works_are_stale = true;
        decoder->record = (struct capture_record){.kind = CAPTURE_RECORD_WORKS_RESET};
        return true;
    case TAG_SETTLED:
        decode_settled(decoder);
        return true;
    case TAG_LAP_STYLE:
        codec->last.lap_style = (uint32_t)layout_number(codec, 0);
        return false;
    case TAG_END:
    case TAG_END_OF_PART:
        if (codec->at != codec->end)
            codec_fail(codec, CODEC_INVALID);
        decoder->end = tag;
        return false;
    default:
        layout_fields(codec, tag, NULL);
        return false;
    }
}

/* False when the tag gives no record. Out of line, so that the usual records do not pay for its stack frame. */
__attribute__((noinline)) static bool decode_other(struct decoder *decoder, enum format_tag tag) {
    struct codec *codec = &decoder->codec;
    codec_release(codec);
    if (!tag || (codec->reading_format_1 && tag > TAG_END_OF_PART) ||
        (tag == TAG_PROCESS) == (decoder->tables.process != NULL))
        codec_fail(codec, CODEC_INVALID);
    else if (LAYOUT_TAGS[tag].role == LAYOUT_EVENT)
        decode_event(decoder, tag);
    else if (LAYOUT_TAGS[tag].role == LAYOUT_DEFINITION)
        decode_definition(decoder, tag);
    else if (!decode_unlisted(decoder, tag))
        return false;
    return !codec->fault;
}

static __attribute__((noinline)) void reset_works(struct decoder *decoder) {
    work_list_reset(&decoder->works);
    decoder->works_are_stale = false;
    publish_works(decoder);
}

const struct capture_record *decoder_next(struct decoder *decoder) {
    struct codec *codec = &decoder->codec;
    if (__builtin_expect(decoder->works_are_stale, false))
        reset_works(decoder);
    while (codec->at != codec->end) {
        const uint8_t tag = *codec->at++;
        if (tag & TAG_LAP) {
            const uint64_t count = tag >> TAG_LAP_WORKS_SHIFT & TAG_LAP_WORKS_MAX;
            if (count == 1 ? decode_lap(decoder, tag, 1) : decode_lap(decoder, tag, count)) /* one needs no loops */
                return &decoder->record;
            codec_fail(codec, CODEC_INVALID);
        } else if ((tag == TAG_SUBMISSION || tag == TAG_SUBMISSION_RESUMED) && decoder->tables.process) {
            decode_submission(decoder, tag == TAG_SUBMISSION_RESUMED);
            return codec->fault ? NULL : &decoder->record;
        } else if (tag == TAG_TASK && decoder->tables.process) {
            decode_task(decoder);
            return codec->fault ? NULL : &decoder->record;
        } else if (decode_other(decoder, (enum format_tag)tag)) {
            return &decoder->record;
        }
    }
    return NULL;
}
