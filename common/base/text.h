/* Small operations on text. None depends on the locale. */
#ifndef VKLAP_BASE_TEXT_H
#define VKLAP_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Two small hexadecimal digits a byte. `text` has room for them and a NUL. */
void text_from_bytes(char *text, const uint8_t *bytes, size_t size_bytes);

/* Turns ASCII's control characters into '?'. */
void text_mask_controls(char *text);

/* How many bytes of `text` stay when it is cut to `most_bytes`, but not within a character of UTF-8. It reads at most
 * one byte more. `most_bytes` is at least 3. */
static inline size_t text_cut_bytes(const char *text, size_t most_bytes) {
    size_t bytes = strnlen(text, most_bytes);
    while (bytes > most_bytes - 3 && (text[bytes] & 0xc0) == 0x80)
        bytes--;
    return bytes;
}

#endif
