/* Words for the commands that vklap tells its user to type. */
#ifndef VKLAP_BASE_SHELL_H
#define VKLAP_BASE_SHELL_H

#include <limits.h>

/* Letters that need no quoting. */
#define SHELL_PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

struct shell_word {
    char text[PATH_MAX];
};

/* `word` as a shell reads it back, on one line and with no control characters. It is cut if it does not fit. */
struct shell_word shell_quote(const char *word);

#endif
