#include "render/safe.h"

#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#define CUT_MARK "..."
enum {
    CUT_MARK_COLUMNS = sizeof CUT_MARK - 1,
    LAST_CODE_POINT = 0x10ffff,
};

static locale_t utf8_locale;

static void load_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

struct character {
    size_t bytes;
    bool valid;
    int columns; /* negative if it is not printable */
};

static bool turns_direction(wchar_t code) {
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct character next_character(const char *text) {
    if (*text >= ' ' && *text <= '~')
        return (struct character){.bytes = 1, .valid = true, .columns = 1};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    const locale_t before = uselocale(utf8_locale);
    wchar_t code = 0;
    const size_t bytes = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    struct character result = {.bytes = 1, .columns = -1};
    if (bytes <= 4 && code <= LAST_CODE_POINT)
        result = (struct character){bytes, true, turns_direction(code) ? -1 : wcwidth(code)};
    uselocale(before);
    return result;
}

static void escape(struct safe_text *result, const char *bytes, bool printable) {
    char *next = result->text;
    const char *last = result->text + sizeof result->text - sizeof "\\xNN" CUT_MARK;
    while (*bytes && next <= last) {
        const struct character character = next_character(bytes);
        if (printable ? character.columns >= 0 : character.valid) {
            next = mempcpy(next, bytes, character.bytes);
            bytes += character.bytes;
        } else {
            next += sprintf(next, "\\x%02x", (unsigned char)*bytes++);
        }
    }
    memcpy(next, *bytes ? CUT_MARK : "", *bytes ? sizeof CUT_MARK : 1);
}

struct safe_text safe_utf8(const char *bytes) {
    struct safe_text result;
    escape(&result, bytes, false);
    return result;
}

struct safe_text safe_printable(const char *bytes) {
    struct safe_text result;
    escape(&result, bytes, true);
    return result;
}

/* Steps over the characters that fit in `*columns`, and takes their width from it. */
static size_t bytes_within(const char *text, int *columns) {
    size_t bytes = 0;
    while (text[bytes]) {
        const struct character character = next_character(text + bytes);
        const int width = character.columns < 0 ? 1 : character.columns;
        if (width > *columns)
            break;
        *columns -= width;
        bytes += character.bytes;
    }
    return bytes;
}

int safe_columns(const char *printable) {
    const int plenty = 1 << 30;
    int left = plenty;
    bytes_within(printable, &left);
    return plenty - left;
}

struct safe_text safe_fitted(const char *bytes, int columns) {
    struct safe_text result = safe_printable(bytes);
    const int width = safe_columns(result.text);
    if (width <= columns)
        return result;
    if (columns <= CUT_MARK_COLUMNS) {
        result.text[bytes_within(result.text, &columns)] = '\0';
        return result;
    }
    /* Variants differ at the end of their names, so the end stays too. */
    int head_columns = (columns - CUT_MARK_COLUMNS) * 2 / 3;
    const int tail_columns = columns - CUT_MARK_COLUMNS - head_columns;
    char *head_end = result.text + bytes_within(result.text, &head_columns);
    int skipped = width - tail_columns;
    const char *tail = result.text + bytes_within(result.text, &skipped);
    if (skipped)
        tail += next_character(tail).bytes;
    memmove(head_end + CUT_MARK_COLUMNS, tail, strlen(tail) + 1);
    memcpy(head_end, CUT_MARK, CUT_MARK_COLUMNS); // NOLINT(bugprone-not-null-terminated-result): the tail follows
    return result;
}
