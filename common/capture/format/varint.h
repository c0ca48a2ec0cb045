/* Unsigned LEB128 numbers, and the zigzag mapping that keeps small negative ones short. */
#ifndef VKLAP_CAPTURE_VARINT_H
#define VKLAP_CAPTURE_VARINT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    VARINT_MAX_BYTES = 10
};

/* Returns the end of what it wrote. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Advances `*at`. False when the number does not end before `end`, or within VARINT_MAX_BYTES. */
static inline bool varint_get(const uint8_t **at, const uint8_t *end, uint64_t *value) {
    const uint8_t *const first = *at;
    uint64_t sum = 0;
#pragma GCC unroll 10
    for (int i = 0; i < VARINT_MAX_BYTES; i++) {
        if (__builtin_expect(first + i == end, false))
            break;
        /* Each byte takes back the bit that said that it would follow. */
        sum += ((uint64_t)first[i] - (i > 0)) << 7 * i;
        if (first[i] < 0x80) {
            *at = first + i + 1;
            *value = sum;
            return true;
        }
    }
    return false;
}

/* Both work modulo 2^64, so no difference of two numbers can overflow. */
static inline uint64_t zigzag_pack(uint64_t difference) {
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t zigzag_unpack(uint64_t packed) {
    return (packed >> 1) ^ (0 - (packed & 1));
}

#endif
