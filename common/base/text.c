#include "base/text.h"

#include <stdio.h>

void text_from_bytes(char *text, const uint8_t *bytes, size_t size_bytes) {
    *text = '\0';
    for (size_t i = 0; i < size_bytes; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

void text_mask_controls(char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            *text = '?';
}
