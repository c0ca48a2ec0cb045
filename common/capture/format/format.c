#include "capture/format/format.h"

#include <endian.h>
#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"

static const uint8_t MAGIC[8] = {0x89, 'V', 'K', 'L', 'A', 'P', '\r', '\n'};

static void put32(uint8_t *at, uint32_t value) {
    value = htole32(value);
    memcpy(at, &value, sizeof value);
}

static void put64(uint8_t *at, uint64_t value) {
    value = htole64(value);
    memcpy(at, &value, sizeof value);
}

static uint32_t get32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return le32toh(value);
}

static uint64_t get64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return le64toh(value);
}

static uint32_t checksum(const void *bytes, size_t size_bytes, uint64_t seed) {
    return (uint32_t)XXH3_64bits_withSeed(bytes, size_bytes, seed);
}

void format_put_header(uint8_t bytes[FORMAT_HEADER_BYTES], uint64_t writer_id, uint32_t part) {
    memcpy(bytes, MAGIC, sizeof MAGIC);
    put32(bytes + 8, FORMAT_VERSION);
    put32(bytes + 12, part);
    put64(bytes + 16, writer_id);
    put32(bytes + 24, 0);
    put32(bytes + 28, checksum(bytes, 28, 0));
    format_put_stop(bytes + FORMAT_STOP_OFFSET, &(struct format_stop){0});
}

enum capture_state format_get_header(const uint8_t *bytes, size_t size_bytes, struct format_header *header) {
    if (memcmp(bytes, MAGIC, size_bytes < sizeof MAGIC ? size_bytes : sizeof MAGIC) != 0)
        return CAPTURE_NOT_A_CAPTURE;
    if (size_bytes < FORMAT_HEADER_BYTES)
        return CAPTURE_CUT;
    *header = (struct format_header){get32(bytes + 8), get32(bytes + 12), get64(bytes + 16)};
    if (header->version > FORMAT_VERSION)
        return CAPTURE_NEWER_VERSION;
    const bool intact = header->version && header->writer_id && get32(bytes + 28) == checksum(bytes, 28, 0);
    return intact ? CAPTURE_OPEN : CAPTURE_DAMAGED;
}

void format_put_stop(uint8_t bytes[FORMAT_STOP_BYTES], const struct format_stop *stop) {
    put64(bytes, stop->lost_dispatches);
    const int64_t waiting = min_of((int64_t)stop->waiting_dispatches, FORMAT_MAX_WAITING_DISPATCHES);
    put32(bytes + 8, (uint32_t)waiting << 8 | (stop->error & UINT8_MAX));
    put32(bytes + 12, checksum(bytes, 12, 0));
}

bool format_get_stop(const uint8_t bytes[FORMAT_STOP_BYTES], struct format_stop *stop) {
    *stop = (struct format_stop){get64(bytes), bytes[8], get32(bytes + 8) >> 8};
    return get32(bytes + 12) == checksum(bytes, 12, 0) && stop->lost_dispatches <= CAPTURE_MAX_COUNT;
}

void format_put_frame(uint8_t frame[FORMAT_FRAME_BYTES], uint64_t offset, const void *chunk, size_t chunk_bytes) {
    put32(frame, (uint32_t)chunk_bytes);
    put32(frame + 4, checksum(chunk, chunk_bytes, offset));
    put32(frame + 8, checksum(frame, 8, offset));
}

size_t format_get_frame(const uint8_t frame[FORMAT_FRAME_BYTES], uint64_t offset) {
    const bool intact = get32(frame + 8) == checksum(frame, 8, offset) && get32(frame) <= FORMAT_MAX_CHUNK_BYTES;
    return intact ? get32(frame) : 0;
}

bool format_chunk_is_intact(const uint8_t frame[FORMAT_FRAME_BYTES], uint64_t offset, const void *chunk) {
    return get32(frame + 4) == checksum(chunk, get32(frame), offset);
}
