#include "capture/read/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "capture/read/decoder.h"
#include "capture/read/source.h"

struct capture_reader {
    struct decoder decoder;
    struct source source;
    struct capture_status status;
    bool finished; /* no later call can give more */
    ARRAY(uint8_t) chunk;
    uint64_t chunk_offset;
    uint64_t lost_dispatches; /* of the header's count, those already given */
    struct capture_miss miss;
    struct capture_record record;
    char path[];
};

struct capture_reader *capture_reader_open(const char *path) {
    const size_t path_bytes = strlen(path) + 1;
    struct capture_reader *reader = calloc(1, sizeof *reader + path_bytes);
    if (!reader)
        return NULL;
    reader->source.path = memcpy(reader->path, path, path_bytes);
    reader->status.state = CAPTURE_OPEN;
    if (decoder_init(&reader->decoder))
        return reader;
    capture_reader_close(reader);
    return NULL;
}

struct capture_reader *capture_reader_open_memory(const void *bytes, size_t size_bytes) {
    struct capture_reader *reader = capture_reader_open("");
    if (reader)
        reader->source = (struct source){.memory = bytes, .size_bytes = size_bytes};
    return reader;
}

void capture_reader_close(struct capture_reader *reader) {
    if (!reader)
        return;
    source_close(&reader->source);
    decoder_free(&reader->decoder);
    ARRAY_FREE(&reader->chunk);
    free(reader);
}

const struct capture_tables *capture_reader_tables(const struct capture_reader *reader) {
    return &reader->decoder.tables;
}

const struct capture_status *capture_reader_status(const struct capture_reader *reader) {
    return &reader->status;
}

/* Says why there is no next record. Always false. */
__attribute__((format(printf, 3, 4))) static bool halt(struct capture_reader *reader, enum capture_state state,
                                                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->status.message, sizeof reader->status.message, format, arguments);
    va_end(arguments);
    reader->status.state = state;
    reader->finished = state >= CAPTURE_DAMAGED || (state == CAPTURE_COMPLETE && !reader->status.writer_running);
    return false;
}

static bool halt_damaged(struct capture_reader *reader, const char *what, uint64_t offset) {
    return halt(reader, CAPTURE_DAMAGED, "damaged: %s at byte %" PRIu64 "; the rest was not read", what, offset);
}

/* The bytes ran out. */
static bool halt_short(struct capture_reader *reader) {
    const struct capture_status *status = &reader->status;
    if (reader->decoder.end && status->read_bytes == status->file_bytes)
        return halt(reader, CAPTURE_COMPLETE, "%s", "");
    if (status->writer_running)
        return halt(reader, CAPTURE_OPEN, "still being written");
    if (status->read_bytes && status->read_bytes == status->file_bytes)
        return halt(reader, CAPTURE_OPEN,
                    "ends at byte %" PRIu64
                    " with no end mark: the program was killed, or the file was cut or copied early",
                    status->file_bytes);
    return halt(reader, CAPTURE_CUT, "cut short at byte %" PRIu64 "; read up to its last whole chunk, at byte %" PRIu64,
                status->file_bytes, status->read_bytes);
}

static bool halt_on_error(struct capture_reader *reader, int error) {
    if (error == ENODATA)
        return halt_short(reader);
    if (error == EMEDIUMTYPE)
        return halt(reader, CAPTURE_NOT_A_CAPTURE, "not a vklap capture: not a regular file");
    reader->status.error = error;
    return halt(reader, CAPTURE_UNREADABLE, "cannot be read: %s", strerror(error));
}

static int refresh(struct capture_reader *reader) {
    const int error = source_refresh(&reader->source);
    reader->status.file_bytes = reader->source.size_bytes;
    reader->status.writer_running = reader->source.writer_running;
    return error;
}

static int read_bytes(struct capture_reader *reader, uint64_t offset, void *bytes, size_t size_bytes) {
    int error = source_read(&reader->source, offset, bytes, size_bytes);
    if (error == ENODATA && !(error = refresh(reader)))
        error = source_read(&reader->source, offset, bytes, size_bytes);
    return error;
}

static bool load_header(struct capture_reader *reader) {
    uint8_t bytes[FORMAT_HEADER_BYTES] = {0};
    int error = refresh(reader);
    const size_t size_bytes = reader->source.size_bytes < sizeof bytes ? reader->source.size_bytes : sizeof bytes;
    if (error || (error = read_bytes(reader, 0, bytes, size_bytes)))
        return halt_on_error(reader, error);
    switch (format_get_header(bytes, size_bytes, &reader->decoder.header)) {
    case CAPTURE_NOT_A_CAPTURE:
        return halt(reader, CAPTURE_NOT_A_CAPTURE, "not a vklap capture");
    case CAPTURE_NEWER_VERSION:
        return halt(reader, CAPTURE_NEWER_VERSION,
                    "in capture format %" PRIu32 ", from a newer vklap; this one reads up to format %d",
                    reader->decoder.header.version, FORMAT_VERSION);
    case CAPTURE_DAMAGED:
        return halt_damaged(reader, "a wrong checksum in the header", 0);
    case CAPTURE_CUT:
        return halt_short(reader);
    default:
        reader->status.read_bytes = FORMAT_HEADER_BYTES;
        return true;
    }
}

static bool load_chunk(struct capture_reader *reader) {
    const uint64_t offset = reader->status.read_bytes;
    uint8_t frame[FORMAT_FRAME_BYTES];
    int error = read_bytes(reader, offset, frame, sizeof frame);
    if (error)
        return halt_on_error(reader, error);
    const size_t chunk_bytes = format_get_frame(frame, offset);
    if (!chunk_bytes)
        return halt_damaged(reader, "a wrong checksum in the chunk", offset);
    if (!ARRAY_RESERVE(&reader->chunk, chunk_bytes))
        return halt_on_error(reader, ENOMEM);
    error = read_bytes(reader, offset + sizeof frame, reader->chunk.items, chunk_bytes);
    if (error)
        return halt_on_error(reader, error);
    if (!format_chunk_is_intact(frame, offset, reader->chunk.items))
        return halt_damaged(reader, "a wrong checksum in the chunk", offset);
    reader->chunk_offset = offset;
    reader->status.read_bytes = offset + sizeof frame + chunk_bytes;
    decoder_feed(&reader->decoder, reader->chunk.items, chunk_bytes);
    return true;
}

static bool halt_continued(struct capture_reader *reader) {
    if (!refresh(reader) && reader->status.file_bytes > reader->status.read_bytes)
        return halt_damaged(reader, "bytes after the end mark", reader->status.read_bytes);
    reader->status.continues = true;
    reader->status.writer_running = false;
    return halt(reader, CAPTURE_COMPLETE, "%s", "");
}

/* Gives the decoder its next chunk, or says why there is none. */
static bool advance(struct capture_reader *reader) {
    if (reader->decoder.codec.fault == CODEC_NO_MEMORY)
        return halt_on_error(reader, ENOMEM);
    if (reader->decoder.codec.fault)
        return halt_damaged(reader, "an impossible record in the chunk", reader->chunk_offset);
    if (reader->decoder.end == TAG_END_OF_PART)
        return halt_continued(reader);
    return (reader->status.read_bytes || load_header(reader)) && load_chunk(reader);
}

/* Once the chunks have run out: what a writer that had to stop has lost since the last call. */
static const struct capture_record *next_loss(struct capture_reader *reader) {
    uint8_t bytes[FORMAT_STOP_BYTES];
    struct format_stop stop;
    if (!reader->status.read_bytes || read_bytes(reader, FORMAT_STOP_OFFSET, bytes, sizeof bytes) != 0)
        return NULL;
    if (!format_get_stop(bytes, &stop)) {
        if (!reader->status.writer_running) /* else it was caught in the middle of a rewrite */
            halt_damaged(reader, "a wrong checksum in the header", FORMAT_STOP_OFFSET);
        return NULL;
    }
    if (!reader->decoder.tables.process)
        return NULL;
    reader->status.error = (int)stop.error;
    if (stop.error)
        halt(reader, CAPTURE_STOPPED, "stopped at byte %" PRIu64 ", since no more could be written: %s",
             reader->status.read_bytes, strerror(reader->status.error));
    const uint64_t lost = stop.lost_dispatches + (reader->status.writer_running ? 0 : stop.waiting_dispatches);
    if (lost <= reader->lost_dispatches)
        return NULL;
    reader->miss = (struct capture_miss){CAPTURE_MISS_WRITE_FAILED, lost - reader->lost_dispatches};
    reader->lost_dispatches = lost;
    reader->record = (struct capture_record){.kind = CAPTURE_RECORD_MISS, .miss = &reader->miss};
    return &reader->record;
}

static __attribute__((noinline)) const struct capture_record *next_from_new_chunk(struct capture_reader *reader) {
    if (reader->finished)
        return NULL;
    const struct capture_record *record = NULL;
    while (!record && advance(reader))
        record = decoder_next(&reader->decoder);
    if (!record && (!reader->finished || reader->status.state == CAPTURE_COMPLETE))
        record = next_loss(reader);
    if (reader->finished) {
        source_close(&reader->source);
        ARRAY_FREE(&reader->chunk);
    }
    source_rest(&reader->source);
    return record;
}

const struct capture_record *capture_reader_next(struct capture_reader *reader) {
    const struct capture_record *record = decoder_next(&reader->decoder);
    return record ? record : next_from_new_chunk(reader);
}
