/* The stable keys, and the words for users, of the values that records hold. */
#ifndef VKLAP_CAPTURE_WORDS_H
#define VKLAP_CAPTURE_WORDS_H

#include "capture/format/records.h"

struct capture_words {
    const char *key, *words;
};

extern const struct capture_words CAPTURE_FALLBACK_WORDS[CAPTURE_FALLBACK_COUNT];
extern const struct capture_words CAPTURE_KERNEL_CLOCK_WORDS[CAPTURE_KERNEL_CLOCK_COUNT];
extern const struct capture_words CAPTURE_OBSTACLE_WORDS[CAPTURE_OBSTACLE_COUNT];

const char *capture_miss_key(enum capture_miss_reason reason);
const char *capture_miss_words(enum capture_miss_reason reason);
enum capture_miss_class capture_miss_class(enum capture_miss_reason reason);

#endif
