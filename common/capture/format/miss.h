/* What CAPTURE_MISS_REASONS says of each reason. */
#ifndef VKLAP_CAPTURE_MISS_H
#define VKLAP_CAPTURE_MISS_H

#include "capture/format/records.h"

const char *capture_miss_key(enum capture_miss_reason reason);
const char *capture_miss_words(enum capture_miss_reason reason);
enum capture_miss_class capture_miss_class(enum capture_miss_reason reason);

#endif
