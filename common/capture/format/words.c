#include "capture/format/words.h"

#define X(name, key, words) {key, words},
const struct capture_words CAPTURE_FALLBACK_WORDS[] = {CAPTURE_FALLBACKS(X)};
const struct capture_words CAPTURE_KERNEL_CLOCK_WORDS[] = {CAPTURE_KERNEL_CLOCKS(X)};
#undef X
