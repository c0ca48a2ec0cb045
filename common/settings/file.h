/* vk_layer_settings.txt, found and read as Khronos's layers do it. */
#ifndef VKLAP_SETTINGS_FILE_H
#define VKLAP_SETTINGS_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    SETTINGS_FILE_MAX_BYTES = 1 << 20
};

/* Where a file is looked for. Only the first that exists is read. */
enum settings_place {
    SETTINGS_PLACE_VKCONFIG,
    SETTINGS_PLACE_VARIABLE,
    SETTINGS_PLACE_CURRENT_FOLDER,
    SETTINGS_PLACE_COUNT,
};

/* Whether the search ends at `place`, and with which file. A folder named by the variable ends it even when empty. */
bool settings_file_at(enum settings_place place, char path[PATH_MAX]);

/* The file's text, for the caller to free. NULL if there is none: `problem` then says why, or is NULL if it is absent.
 */
char *settings_file_read(const char *path, const char **problem);

/* A walk over a file's text, which it cuts up in place. Start it as {.rest = text}. */
struct settings_line {
    char *rest;
    bool has_apart_comments; /* a '#' within a line is text unless it stands apart, outside quotes */
    unsigned number;
    const char *key;
    const char *value; /* NULL if the line has no '=' */
    bool may_be_cut;   /* its comment does not stand apart, and may have been meant as more of the value */
};

/* Steps to the next line that holds more than a comment. */
bool settings_file_next_line(struct settings_line *line);

#endif
