/* Turns the chunks of one file into checked records, and keeps the tables that they refer to. */
#ifndef VKLAP_CAPTURE_DECODER_H
#define VKLAP_CAPTURE_DECODER_H

#include "capture/format/layout.h"
#include "capture/read/record.h"

/* Points into itself, so it must not be moved. */
struct decoder {
    struct codec codec; /* has the fault, if any */
    struct format_header header;
    struct capture_tables tables;
    struct capture_record record;
    enum format_tag end; /* TAG_END or TAG_END_OF_PART, if the latest chunk ended with one */

    bool skips_names; /* the caller may set it: every kernel is the blank entry, which saves their memory */
    struct id_sets ids;
    ARRAY(const void *) definitions[ID_KIND_COUNT]; /* by id */
    struct work_list works;
    size_t definition_count, definition_bytes;
    bool has_submission, has_events, works_are_stale;

    /* What the latest records point to. */
    struct capture_submission submission;
    union layout_fields event;
    ARRAY(uint32_t) lap_works;
    ARRAY(struct capture_work_detail) lap_details;
};

/* False when memory runs out. Free it either way. */
bool decoder_init(struct decoder *decoder);
void decoder_free(struct decoder *decoder);

/* The chunk must last until decoder_next() gives NULL, which it does at the chunk's end and at a fault. */
void decoder_feed(struct decoder *decoder, const uint8_t *chunk, size_t chunk_bytes);
const struct capture_record *decoder_next(struct decoder *decoder);

#endif
