#include "settings/replace.h"

#include <stdio.h>
#include <string.h>

#include "settings/path.h"

static bool take_trimmed(const char *start, const char *end, char *text, size_t room_bytes) {
    while (start < end && strchr(" \t\r", *start))
        start++;
    while (end > start && strchr(" \t\r", end[-1]))
        end--;
    return start < end && (size_t)snprintf(text, room_bytes, "%.*s", (int)(end - start), start) < room_bytes;
}

/* A variant's name has equals signs of its own, within brackets: "scale [0=32]=new.spv". */
static bool split(const char *pair, size_t bytes, struct replace_request *request) {
    const char *equals = pair, *end = pair + bytes;
    for (bool is_bracketed = false; equals < end && (is_bracketed || *equals != '='); equals++)
        is_bracketed = *equals == '[' || (is_bracketed && *equals != ']');
    return equals < end && take_trimmed(pair, equals, request->kernel, sizeof request->kernel) &&
           take_trimmed(equals + 1, end, request->file, sizeof request->file);
}

bool replace_next(const char **rest, struct replace_request *request) {
    const char *pair = *rest;
    const size_t bytes = strcspn(pair, "\n");
    *rest += bytes + (pair[bytes] != '\0');
    return split(pair, bytes, request);
}

static bool has_room_for(const char *setting, const char *kernel) {
    struct replace_request earlier;
    size_t count = 0;
    for (; replace_next(&setting, &earlier); count++)
        if (strcmp(earlier.kernel, kernel) == 0)
            return false;
    return count < REPLACE_MAX_REQUESTS;
}

bool replace_parse(const char *typed, char setting[REPLACE_SETTING_BYTES]) {
    const char *separator = strchr(typed, '\n') ? "\n" : ",";
    char parsed[REPLACE_SETTING_BYTES] = "", path[PATH_MAX];
    size_t used = 0;
    for (size_t bytes = 0; *(typed += strspn(typed, separator)); typed += bytes) {
        struct replace_request request;
        bytes = strcspn(typed, separator);
        if (!split(typed, bytes, &request) || strchr("\"'", *request.kernel) || strchr("\"'", *request.file) ||
            !has_room_for(parsed, request.kernel) || !settings_path_expand(request.file, path) || strchr(path, '\n'))
            return false;
        used += (size_t)snprintf(parsed + used, sizeof parsed - used, "%s=%s\n", request.kernel, path);
        if (used >= sizeof parsed)
            return false;
    }
    memcpy(setting, parsed, used + 1);
    return true;
}
