/* What a writer hands over at one time, to be kept whole or dropped whole. */
#ifndef VKLAP_CAPTURE_PARCEL_H
#define VKLAP_CAPTURE_PARCEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct parcel {
    bool starts_part;
    bool marks_end;             /* the file is complete after it, unless another parcel follows */
    uint64_t dispatches;        /* that its events time or count as missed */
    const uint8_t *definitions; /* those that are new, or all of them if it starts a part */
    size_t definition_bytes;
    size_t repeated_bytes; /* how many of those an earlier parcel had */
    const uint8_t *events;
    size_t event_bytes;
};

struct codec;

/* Chunks with their frames, as they will stand in a file. */
struct framing {
    struct codec *bytes; /* has a fault if memory ran out */
    uint64_t offset;     /* of the first of those bytes in the file */
};

void framing_add_chunk(struct framing *framing, const uint8_t *chunk, size_t chunk_bytes);
void framing_add_parcel(struct framing *framing, const struct parcel *parcel);

#endif
