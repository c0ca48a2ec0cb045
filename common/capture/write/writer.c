/* A writer's life, and its records other than submissions and laps, which are in laps.c. */
#include "capture/write/writer.h"

#include "base/numbers.h"
#include "capture/format/layout.h"
#include "capture/write/chunk.h"
#include "capture/write/identity.h"

enum {
    CHUNK_BYTES = 64 << 10,
    SMALLEST_CHUNK_BYTES = 256,
    PARTS_PER_CAP = 4,
    CHUNKS_PER_PART = 8,
};

static void writer_free(struct capture_writer *writer) {
    definitions_free(&writer->definitions);
    work_table_free(&writer->works);
    label_table_free(&writer->labels);
    codec_free(&writer->events);
    codec_free(&writer->memory);
    ARRAY_FREE(&writer->clocks);
    ARRAY_FREE(&writer->lap_works);
    ARRAY_FREE(&writer->lap_details);
    free(writer);
}

static struct capture_writer *writer_new(const struct capture_process *process, uint64_t size_cap_bytes) {
    struct capture_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->events.ids = &writer->definitions.ids;
    writer->labels = (struct label_table){.definitions = &writer->definitions, .events = &writer->events};
    writer->starts_part = true;
    writer->has_sessions = process->source == CAPTURE_SOURCE_LIBRARY;
    writer->full_bytes = CHUNK_BYTES;
    if (size_cap_bytes) {
        writer->full_part_bytes = size_cap_bytes / PARTS_PER_CAP + 1;
        writer->full_bytes =
            (size_t)clamped((int64_t)(writer->full_part_bytes / CHUNKS_PER_PART), SMALLEST_CHUNK_BYTES, CHUNK_BYTES);
    }
    if (definitions_init(&writer->definitions, process) && work_table_reset(&writer->works) &&
        ARRAY_RESERVE(&writer->events.written, CHUNK_BYTES))
        return writer;
    writer_free(writer);
    return NULL;
}

struct capture_writer *capture_writer_open(const struct capture_writer_options *options) {
    struct capture_writer_options filled = *options;
    struct identity_text text;
    identity_fill(&filled.process, &text);
    struct capture_writer *writer = writer_new(&filled.process, options->size_cap_bytes);
    if (!writer)
        return NULL;
    writer->output = output_open(&filled);
    if (!writer->output) {
        writer_free(writer);
        return NULL;
    }
    chunk_seal(writer, ENDING_NONE); /* even a program that dies at once leaves a capture */
    writer->is_held = options->is_held;
    return writer;
}

void capture_writer_release(struct capture_writer *writer) {
    chunk_seal(writer, ENDING_NONE);
    writer->is_held = false;
    output_release(writer->output);
}

struct capture_writer *capture_writer_open_memory(const struct capture_process *process) {
    struct capture_process filled = *process;
    struct identity_text text;
    identity_fill(&filled, &text);
    struct capture_writer *writer = writer_new(&filled, 0);
    if (writer) {
        uint8_t header[FORMAT_HEADER_BYTES];
        format_put_header(header, filled.writer_id, 0);
        code_bytes(&writer->memory, header, sizeof header);
    }
    return writer;
}

void capture_writer_attach(struct capture_writer *writer, const char *suffix, void *bytes, size_t size_bytes) {
    output_attach(writer->output, suffix, bytes, size_bytes);
}

void capture_writer_flush(struct capture_writer *writer, int64_t settled_ns) {
    if (settled_ns > writer->settled_ns)
        writer->settled_ns = settled_ns;
    if (!writer->is_held) /* small parcels would only fill the queue */
        chunk_seal(writer, ENDING_NONE);
}

bool capture_writer_has_events(const struct capture_writer *writer) {
    return writer->events.written.count;
}

void capture_writer_wait(struct capture_writer *writer) {
    if (writer->output)
        output_wait(writer->output);
}

void capture_writer_set_patience(struct capture_writer *writer, int64_t patience_ns) {
    output_set_patience(writer->output, patience_ns);
}

void capture_writer_set_thread_life(struct capture_writer *writer, enum capture_thread_life life) {
    output_set_thread_life(writer->output, life);
}

void capture_writer_rest(struct capture_writer *writer) {
    if (!writer->is_held)
        chunk_seal_ending(writer, ENDING_REST);
    if (writer->output)
        output_rest(writer->output);
}

void capture_writer_close(struct capture_writer *writer) {
    chunk_seal_ending(writer, ENDING_CLOSE);
    if (writer->output)
        output_close(writer->output);
    writer_free(writer);
}

void capture_writer_prepare_fork(struct capture_writer *writer) {
    output_prepare_fork(writer->output);
}

void capture_writer_leave(struct capture_writer *writer) {
    output_close(writer->output);
}

void *capture_writer_close_memory(struct capture_writer *writer, size_t *size_bytes) {
    chunk_seal_ending(writer, ENDING_CLOSE);
    void *bytes = writer->memory.fault ? NULL : writer->memory.written.items;
    *size_bytes = bytes ? writer->memory.written.count : 0;
    if (bytes)
        writer->memory.written.items = NULL;
    writer_free(writer);
    return bytes;
}

static void write_plain(struct capture_writer *writer, enum format_tag tag, const void *record) {
    if (LAYOUT_TAGS[tag].role == LAYOUT_DEFINITION) {
        definitions_add(&writer->definitions, tag, record);
    } else {
        chunk_begin_event(writer, writer->full_bytes);
        layout_write(&writer->events, tag, record);
    }
}

#define DEFINE_WRITE(NAME, name, tag, role)                                                                            \
    void capture_write_##name(struct capture_writer *writer, const struct capture_##name *record) {                    \
        write_plain(writer, TAG_##NAME, record);                                                                       \
    }
CAPTURE_RECORDS(DEFINE_WRITE, CAPTURE_SKIP_ROW)

void capture_write_kernel(struct capture_writer *writer, const struct capture_kernel *kernel) {
    definitions_add_kernel(&writer->definitions, *kernel);
}

void capture_write_object(struct capture_writer *writer, const struct capture_object *object) {
    definitions_add_object(&writer->definitions, object);
}

void capture_write_counts(struct capture_writer *writer, const struct capture_counts *counts) {
    definitions_add_counts(&writer->definitions, *counts);
}

void capture_write_note(struct capture_writer *writer, const struct capture_note *note) {
    definitions_add_note(&writer->definitions, note);
}

uint32_t capture_intern_label(struct capture_writer *writer, uint32_t parent, const char *name) {
    return label_table_intern(&writer->labels, (struct capture_label){.parent = parent, .name = name});
}

uint32_t capture_intern_merged_label(struct capture_writer *writer, const char *general_name) {
    return label_table_intern(&writer->labels,
                              (struct capture_label){.name = general_name, .naming = CAPTURE_NAMING_MERGED});
}

uint32_t capture_label_path(struct capture_writer *writer, const char *const *names, uint32_t depth, bool *is_lasting) {
    return label_table_find_path(&writer->labels, names, depth, is_lasting);
}

void capture_write_clock(struct capture_writer *writer, const struct capture_clock *clock) {
    if (!id_sets_has(&writer->definitions.ids, ID_DEVICE, clock->device))
        return;
    write_plain(writer, TAG_CLOCK, clock);
    if (ARRAY_REACH(&writer->clocks, clock->device))
        writer->clocks.items[clock->device] = *clock;
}

void capture_write_pause(struct capture_writer *writer, const struct capture_pause *pause) {
    write_plain(writer, TAG_PAUSE, pause);
    writer->pause = *pause;
}
