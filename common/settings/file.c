#include "settings/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"

#define FILE_NAME "vk_layer_settings.txt"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\f\v"

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool file_from_variable(char path[PATH_MAX]) {
    const char *named = secure_getenv("VK_LAYER_SETTINGS_PATH");
    struct stat status;
    return named && stat(named, &status) == 0 &&
           snprintf(path, PATH_MAX, "%s%s", named, S_ISDIR(status.st_mode) ? "/" FILE_NAME : "") < PATH_MAX;
}

bool settings_file_at(enum settings_place place, char path[PATH_MAX]) {
    switch (place) {
    case SETTINGS_PLACE_VKCONFIG:
        return folder_of_user(FOLDER_DATA, "vulkan/settings.d/" FILE_NAME, path) && is_file(path);
    case SETTINGS_PLACE_VARIABLE:
        return file_from_variable(path);
    default: /* whoever starts a privileged program chooses its current folder */
        return !getauxval(AT_SECURE) && folder_join(".", FILE_NAME, path) && is_file(path);
    }
}

static const char *read_text(int file, char **text) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return strerror(errno);
    if (status.st_size > SETTINGS_FILE_MAX_BYTES)
        return "it is larger than 1 MiB";
    /* Reading a pipe would take what may be meant for another layer. /dev/null passes for an empty file. */
    if (!S_ISREG(status.st_mode))
        return S_ISCHR(status.st_mode) ? NULL : "it is not a regular file";
    *text = calloc(status.st_size + 1, 1);
    const ssize_t bytes = *text ? TEMP_FAILURE_RETRY(read(file, *text, status.st_size)) : -1;
    if (bytes < 0)
        return strerror(errno);
    return memchr(*text, 0, bytes) ? "it is UTF-16 or binary; save it as UTF-8" : NULL;
}

char *settings_file_read(const char *path, const char **problem) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0) {
        *problem = errno == ENOENT ? NULL : strerror(errno);
        return NULL;
    }
    char *text = NULL;
    *problem = read_text(file, &text);
    close(file);
    if (*problem) {
        free(text);
        return NULL;
    }
    return text;
}

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    size_t bytes = strlen(text);
    while (bytes && strchr(BLANKS, text[bytes - 1]))
        text[--bytes] = '\0';
    return text;
}

/* Whether the signs at `sign` begin the line, or have a blank before them and a blank or the line's end after. */
static bool stands_apart(const char *text, const char *sign) {
    return sign == text + strspn(text, BLANKS) || (strchr(BLANKS, sign[-1]) && strchr(BLANKS, sign[strspn(sign, "#")]));
}

/* The end of the text if it has none. */
static char *find_comment(char *text, bool must_stand_apart) {
    if (!must_stand_apart)
        return strchrnul(text, '#');
    char *at = text;
    for (bool may_open_quote = true; *at && !(*at == '#' && stands_apart(text, at)); at++) {
        char *closing = may_open_quote && strchr("\"'", *at) ? strchr(at + 1, *at) : NULL;
        at = closing ? closing : at;
        may_open_quote = *at == '=' || (may_open_quote && strchr(BLANKS, *at));
    }
    return at;
}

bool settings_file_next_line(struct settings_line *line) {
    while (*line->rest) {
        char *text = line->rest;
        char *end = text + strcspn(text, "\r\n");
        line->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        line->number++;
        *end = '\0';
        if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            text += strlen(BYTE_ORDER_MARK);
        char *comment = find_comment(text, line->has_apart_comments);
        line->may_be_cut = *comment && !stands_apart(text, comment);
        *comment = '\0';
        line->key = trim(strsep(&text, "="));
        line->value = text ? trim(text) : NULL;
        if (*line->key)
            return true;
    }
    return false;
}
