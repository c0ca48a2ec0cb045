#include "base/shell.h"

#include <stdio.h>
#include <string.h>

struct shell_word shell_quote(const char *word) {
    struct shell_word quoted = {"$'"};
    if (!word[strspn(word, SHELL_PLAIN_LETTERS "/")]) {
        snprintf(quoted.text, sizeof quoted.text, "%s", word);
        return quoted;
    }
    char *end = quoted.text + strlen(quoted.text);
    const char *const last = quoted.text + sizeof quoted.text - sizeof "\\000'";
    for (const unsigned char *letter = (const unsigned char *)word; *letter && end <= last; letter++)
        end += sprintf(end, *letter < ' ' || strchr("'\\\x7f", *letter) ? "\\%03o" : "%c", *letter);
    *end = '\'';
    return quoted;
}
