#include "capture/write/parcel.h"

#include "capture/format/codec.h"

void framing_add_chunk(struct framing *framing, const uint8_t *chunk, size_t chunk_bytes) {
    if (!chunk_bytes)
        return;
    uint8_t frame[FORMAT_FRAME_BYTES];
    format_put_frame(frame, framing->offset + framing->bytes->written.count, chunk, chunk_bytes);
    code_bytes(framing->bytes, frame, sizeof frame);
    code_bytes(framing->bytes, (void *)chunk, chunk_bytes);
}

void framing_add_parcel(struct framing *framing, const struct parcel *parcel) {
    framing_add_chunk(framing, parcel->definitions, parcel->definition_bytes);
    framing_add_chunk(framing, parcel->events, parcel->event_bytes);
    if (parcel->marks_end)
        framing_add_chunk(framing, &(uint8_t){TAG_END}, 1);
}
