#include "capture/write/parcel.h"

#include "capture/format/codec.h"

static void append_chunk(struct codec *memory, const uint8_t *chunk, size_t chunk_bytes) {
    if (!chunk_bytes)
        return;
    uint8_t frame[FORMAT_FRAME_BYTES];
    format_put_frame(frame, memory->written.count, chunk, chunk_bytes);
    code_bytes(memory, frame, sizeof frame);
    code_bytes(memory, (void *)chunk, chunk_bytes);
}

void parcel_append_to_memory(const struct parcel *parcel, struct codec *memory) {
    append_chunk(memory, parcel->definitions, parcel->definition_bytes);
    append_chunk(memory, parcel->events, parcel->event_bytes);
    if (parcel->marks_end)
        append_chunk(memory, &(uint8_t){TAG_END}, 1);
}
