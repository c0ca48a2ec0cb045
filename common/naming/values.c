#include "naming/values.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/format/counters.h"

enum {
    /* Larger values of unknown type are more likely floats, masks or addresses than sizes. */
    LARGEST_PLAIN_CONSTANT = 1 << 24,
    LARGEST_PLAIN_WORD = 1 << 28,
    HALF_DIGITS = 5,
};

static enum capture_type type_at(const char *types, uint32_t place) {
    return types && place < strlen(types) ? (enum capture_type)types[place] : CAPTURE_TYPE_UNKNOWN;
}

static double real_of(uint64_t bits, uint32_t bytes) {
    const bool is_half = bytes == 2, is_finite = (bits & 0x7c00) != 0x7c00;
    if (is_half) /* its fields move to a float's places, and a factor mends the exponent's bias */
        bits = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | (is_finite ? 0 : 0x7f800000);
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return bytes == sizeof wide ? wide : narrow * (is_half ? 0x1p112 : 1);
}

static struct units_text spell_real(uint64_t bits, uint32_t bytes) {
    const double real = real_of(bits, bytes);
    struct units_text out;
    /* Fewer digits than these would give 100 an exponent, and %g drops their last zeros. */
    for (int digits = bytes == 2 ? HALF_DIGITS : FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, real);
        if (bytes == 2 || (bytes == sizeof(float) ? (double)strtof(out.text, NULL) : strtod(out.text, NULL)) == real)
            break;
    }
    char *end = out.text + strspn(out.text, "-0123456789");
    if (*end == ',')
        *end = '.';
    else if (!*end)
        memcpy(end, ".0", sizeof ".0");
    return out;
}

struct units_text values_constant(const struct capture_kernel *kernel, uint32_t place) {
    const uint64_t value = kernel->constants[place].value;
    const uint32_t bytes = kernel->constants[place].bytes;
    const enum capture_type type = type_at(kernel->constant_types, place);
    if (type == CAPTURE_TYPE_FLOAT && (bytes == 2 || bytes == sizeof(float) || bytes == sizeof(double)))
        return spell_real(value, bytes);
    const uint64_t negated = bytes && bytes < sizeof value ? -value & ((UINT64_C(1) << 8 * bytes) - 1) : -value;
    const bool is_signed = type == CAPTURE_TYPE_SIGNED;
    struct units_text out;
    if (type == CAPTURE_TYPE_UNSIGNED || (is_signed ? value < negated || !value : value <= LARGEST_PLAIN_CONSTANT))
        snprintf(out.text, sizeof out.text, "%" PRIu64, value);
    else if (is_signed || negated <= LARGEST_PLAIN_CONSTANT)
        snprintf(out.text, sizeof out.text, "-%" PRIu64, negated);
    else
        snprintf(out.text, sizeof out.text, "0x%" PRIx64, value);
    return out;
}

struct units_text values_push(const struct capture_kernel *kernel, const struct capture_work *work, uint32_t place) {
    const uint32_t word = counters_push_word(work, place);
    const enum capture_type type = type_at(kernel->push_types, place);
    if (type == CAPTURE_TYPE_FLOAT)
        return spell_real(word, sizeof(float));
    if (type == CAPTURE_TYPE_DOUBLE)
        return spell_real((uint64_t)counters_push_word(work, place + 1) << 32 | word, sizeof(double));
    struct units_text out;
    if (type == CAPTURE_TYPE_HALVES)
        snprintf(out.text, sizeof out.text, "(%.12s,%.12s)", spell_real(word & 0xffff, 2).text,
                 spell_real(word >> 16, 2).text);
    else if (type == CAPTURE_TYPE_SIGNED)
        snprintf(out.text, sizeof out.text, "%" PRId32, (int32_t)word);
    else
        snprintf(out.text, sizeof out.text,
                 type == CAPTURE_TYPE_UNSIGNED || word < LARGEST_PLAIN_WORD ? "%" PRIu32 : "0x%08" PRIx32, word);
    return out;
}

uint64_t values_push_starts(const struct capture_kernel *kernel, uint64_t words) {
    for (uint32_t place = 1; place < COUNTERS_PUSH_WORDS; place++)
        if ((words >> place & 1) && type_at(kernel->push_types, place) == CAPTURE_TYPE_DOUBLE_END)
            words = (words ^ UINT64_C(1) << place) | UINT64_C(1) << (place - 1);
    return words;
}
