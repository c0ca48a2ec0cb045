/* The frame of a capture file: its header, and the checksummed chunks that follow. See docs/capture-format.md. */
#ifndef VKLAP_CAPTURE_FORMAT_H
#define VKLAP_CAPTURE_FORMAT_H

#include <stddef.h>

#include "capture/format/records.h"

enum {
    FORMAT_VERSION = 2,
    FORMAT_STOP_OFFSET = 32,
    FORMAT_STOP_BYTES = 16,
    FORMAT_HEADER_BYTES = FORMAT_STOP_OFFSET + FORMAT_STOP_BYTES,
    FORMAT_MAX_WAITING_DISPATCHES = (1 << 24) - 1,
    FORMAT_FRAME_BYTES = 12,
    FORMAT_MAX_CHUNK_BYTES = 64 << 20,
    FORMAT_MAX_DEFINITION_BYTES = 56 << 20, /* in one file */
    FORMAT_MAX_DEFINITIONS = 1 << 20,
    FORMAT_MAX_TOTAL_ROWS = 1 << 19,
};

/* A record's first byte. */
enum format_tag {
#define X(NAME, name, tag, role) TAG_##NAME = (tag),
    CAPTURE_RECORDS(X, X)
#undef X
    TAG_WORK = 10,
    TAG_WORKS_RESET = 11,
    TAG_SUBMISSION_RESUMED = 13,
    TAG_SETTLED = 17,
    TAG_END = 18,
    TAG_END_OF_PART = 19,
    TAG_LAP_STYLE = 20,

    TAG_LAP = 0x80, /* with the bits below */
    TAG_LAP_FLAGS = 0x03,
    TAG_LAP_GAP = 0x04,
    TAG_LAP_WORKS_SHIFT = 3,
    TAG_LAP_WORKS_MAX = 15,
};

/* What a lap's tag has no room for is its style, which holds until the next TAG_LAP_STYLE or the end of the chunk. It
 * is the lap's flags, with the two bits that the tag does hold put to another use. */
enum {
    LAP_STYLE_HAS_DETAILS = 0x0001,
    LAP_STYLE_FLAGS = 0xfffc,
    LAP_DETAIL_FLAG_BITS = 2, /* the low bits of a detail's first number */
    LAP_DETAIL_FLAGS = (1 << LAP_DETAIL_FLAG_BITS) - 1,
};

/* Why there is no next record. All records before that point were good. */
enum capture_state {
    CAPTURE_COMPLETE,      /* closed, or continued in a next part; while `writer_running`, more may yet follow */
    CAPTURE_OPEN,          /* no end mark: the program is still running, or was killed */
    CAPTURE_STOPPED,       /* the writer could not go on: a full disk, say. While `writer_running`, it may yet. */
    CAPTURE_CUT,           /* it ends within its header or a chunk, and no writer has it open */
    CAPTURE_DAMAGED,       /* a wrong checksum, or an impossible record. This state and those below are final. */
    CAPTURE_NOT_A_CAPTURE, /* another kind of file, or no regular file */
    CAPTURE_NEWER_VERSION,
    CAPTURE_UNREADABLE, /* see `error`; ENOENT for a part that the size cap has just removed */
};

struct format_header {
    uint32_t version, part;
    uint64_t writer_id;
};

/* The one field that is rewritten in place, since that still works on a full disk. Zeros while all is well. */
struct format_stop {
    uint64_t lost_dispatches;    /* for good, while this part was the current one */
    uint32_t error;              /* why nothing can be written for now, or 0 */
    uint64_t waiting_dispatches; /* in the writer's memory, and so lost if it has ended */
};

void format_put_header(uint8_t bytes[FORMAT_HEADER_BYTES], uint64_t writer_id, uint32_t part);

/* Judges a file's first `size_bytes`. CAPTURE_OPEN means a good header; any other state names the fault. */
enum capture_state format_get_header(const uint8_t *bytes, size_t size_bytes, struct format_header *header);

void format_put_stop(uint8_t bytes[FORMAT_STOP_BYTES], const struct format_stop *stop);
bool format_get_stop(const uint8_t bytes[FORMAT_STOP_BYTES], struct format_stop *stop);

/* A frame's checksums include its `offset` in the file, so a chunk that was moved, lost or repeated shows. */
void format_put_frame(uint8_t frame[FORMAT_FRAME_BYTES], uint64_t offset, const void *chunk, size_t chunk_bytes);

/* The size of the chunk that follows, or 0 when the frame is damaged. */
size_t format_get_frame(const uint8_t frame[FORMAT_FRAME_BYTES], uint64_t offset);
bool format_chunk_is_intact(const uint8_t frame[FORMAT_FRAME_BYTES], uint64_t offset, const void *chunk);

#endif
