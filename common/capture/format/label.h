/* The name that numbered labels have in common. */
#ifndef VKLAP_CAPTURE_LABEL_H
#define VKLAP_CAPTURE_LABEL_H

#include "capture/format/records.h"

/* Puts '#' for each run of digits, so "step 17" gives "step #". False if there were none. */
static inline bool capture_label_generalise(const char *name, char general[CAPTURE_MAX_TEXT_BYTES + 1]) {
    bool has_number = false, in_number = false;
    for (const char *letter = name; *letter && letter - name < CAPTURE_MAX_TEXT_BYTES; letter++) {
        const bool is_digit = *letter >= '0' && *letter <= '9';
        if (!is_digit)
            *general++ = *letter;
        else if (!in_number)
            *general++ = '#';
        in_number = is_digit;
        has_number |= is_digit;
    }
    *general = '\0';
    return has_number;
}

#endif
