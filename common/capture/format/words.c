#include "capture/format/words.h"

#define X(name, key, words) {key, words},
const struct capture_words CAPTURE_FALLBACK_WORDS[] = {CAPTURE_FALLBACKS(X)};
const struct capture_words CAPTURE_KERNEL_CLOCK_WORDS[] = {CAPTURE_KERNEL_CLOCKS(X)};
const struct capture_words CAPTURE_OBSTACLE_WORDS[] = {CAPTURE_OBSTACLES(X)};
#undef X

static const struct {
    enum capture_miss_class class;
    const char *key, *words;
} misses[] = {
#define X(name, class, key, words) {CAPTURE_##class, key, words},
    CAPTURE_MISS_REASONS(X)
#undef X
};

const char *capture_miss_key(enum capture_miss_reason reason) {
    return misses[reason].key;
}

const char *capture_miss_words(enum capture_miss_reason reason) {
    return misses[reason].words;
}

enum capture_miss_class capture_miss_class(enum capture_miss_reason reason) {
    return misses[reason].class;
}
