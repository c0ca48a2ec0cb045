/* The setting `replace`: which kernels are to run code from a file, and not their own. */
#ifndef VKLAP_SETTINGS_REPLACE_H
#define VKLAP_SETTINGS_REPLACE_H

#include <limits.h>

#include "capture/format/records.h"

enum {
    REPLACE_MAX_REQUESTS = 64,
    REPLACE_SETTING_BYTES = 16384,
};

#define REPLACE_WORDS "KERNEL=FILE, without quotes; at most 64 of them, each for another kernel"

struct replace_request {
    char kernel[CAPTURE_MAX_TEXT_BYTES];
    char file[PATH_MAX];
};

/* Reads pairs of KERNEL=FILE. Commas stand between them, or line ends if there are any. `setting` gets them in the form
 * that replace_next() reads, with absolute paths. False for a bad value, which changes nothing. */
bool replace_parse(const char *typed, char setting[REPLACE_SETTING_BYTES]);

/* Takes the first request off `*rest`, which starts as the setting. False at its end. */
bool replace_next(const char **rest, struct replace_request *request);

#endif
