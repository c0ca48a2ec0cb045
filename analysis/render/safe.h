/* Makes a program's own bytes harmless: fputs(safe_printable(name).text, out). What must not pass is written as \xNN,
 * byte by byte, so names that differ stay apart. Quoting for a format is still that format's job. Thread-safe. */
#ifndef VKLAP_RENDER_SAFE_H
#define VKLAP_RENDER_SAFE_H

#include <stddef.h>

/* Longer results are cut, and end in "...". */
struct safe_text {
    char text[8192];
};

/* Valid UTF-8. Control characters stay. */
struct safe_text safe_utf8(const char *bytes);

/* Valid UTF-8 on one line, with no control character and nothing that turns the direction of text. */
struct safe_text safe_printable(const char *bytes);

/* The same, cut in the middle with "..." to at most `columns` on a terminal. */
struct safe_text safe_fitted(const char *bytes, int columns);

/* The columns that printable text takes on a terminal. */
int safe_columns(const char *printable);

#endif
