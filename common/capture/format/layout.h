/* The fields of each record, after its tag. One function serves the writer and the reader: see codec.h. The reader
 * passes a zeroed record to be filled in, and the writer a copy of its own, which is brought within the limits. */
#ifndef VKLAP_CAPTURE_LAYOUT_H
#define VKLAP_CAPTURE_LAYOUT_H

#include "capture/format/codec.h"
#include "capture/format/work.h"

/* What CAPTURE_RECORDS says of each tag. */
extern const struct layout_tag {
    enum {
        LAYOUT_NOT_LISTED,
        LAYOUT_DEFINITION,
        LAYOUT_EVENT
    } role;
    enum capture_record_kind kind;
    uint32_t size_bytes; /* of its struct */
} LAYOUT_TAGS[TAG_LAP];

union layout_fields {
#define X(NAME, name, tag, role) struct capture_##name name;
    CAPTURE_RECORDS(X, X)
#undef X
};

/* A record of CAPTURE_RECORDS. Any other tag has no fields that we know, so a reader steps over its record. */
void layout_fields(struct codec *codec, enum format_tag tag, union layout_fields *fields);

/* The same, for reading the two records that can be as many as the laps. They set every field. */
void layout_read_submission(struct codec *codec, struct capture_submission *fields);
void layout_read_task(struct codec *codec, struct capture_task *fields);

/* Writes the tag and the fields. `record` is the tag's struct. */
void layout_write(struct codec *codec, enum format_tag tag, const void *record);

/* A record that is one number. */
uint64_t layout_number(struct codec *codec, uint64_t number);

/* Its push constants are given against those of the earlier work `like_id`. Afterwards they are in the codec. */
void layout_work(struct codec *codec, struct capture_work *work, const struct work_list *earlier, uint32_t like_id);

#endif
