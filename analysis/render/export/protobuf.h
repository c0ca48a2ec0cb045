/* Writes protocol buffer fields into memory that the caller has made large enough. Each function returns the end. */
#ifndef VKLAP_RENDER_EXPORT_PROTOBUF_H
#define VKLAP_RENDER_EXPORT_PROTOBUF_H

#include <endian.h>
#include <string.h>

#include "capture/format/varint.h"

enum protobuf_wire_type {
    PROTOBUF_VARINT,
    PROTOBUF_FIXED64,
    PROTOBUF_DELIMITED,
};

static inline uint8_t *protobuf_tag(uint8_t *at, uint32_t field, enum protobuf_wire_type type) {
    return varint_put(at, field << 3 | type);
}

static inline uint8_t *protobuf_number(uint8_t *at, uint32_t field, uint64_t value) {
    return varint_put(protobuf_tag(at, field, PROTOBUF_VARINT), value);
}

static inline uint8_t *protobuf_fixed64(uint8_t *at, uint32_t field, uint64_t value) {
    const uint64_t little = htole64(value);
    return mempcpy(protobuf_tag(at, field, PROTOBUF_FIXED64), &little, sizeof little);
}

static inline uint8_t *protobuf_text(uint8_t *at, uint32_t field, const char *utf8) {
    const size_t bytes = strlen(utf8);
    return mempcpy(varint_put(protobuf_tag(at, field, PROTOBUF_DELIMITED), bytes), utf8, bytes);
}

/* Begins a nested message, with one byte kept for its length. Returns where its body starts. */
static inline uint8_t *protobuf_open(uint8_t *at, uint32_t field) {
    return protobuf_tag(at, field, PROTOBUF_DELIMITED) + 1;
}

/* Ends the message that lies from `body` to `end`. One that is too long for a one-byte length moves up. */
static inline uint8_t *protobuf_close(uint8_t *body, uint8_t *end) {
    const size_t body_bytes = end - body;
    if (body_bytes < 0x80) {
        body[-1] = (uint8_t)body_bytes;
        return end;
    }
    uint8_t length[VARINT_MAX_BYTES];
    const size_t length_bytes = varint_put(length, body_bytes) - length;
    memmove(body - 1 + length_bytes, body, body_bytes);
    memcpy(body - 1, length, length_bytes);
    return end - 1 + length_bytes;
}

#endif
