#include "settings/user_names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "naming/tidy.h"
#include "settings/file.h"

struct user_name {
    const char *key, *name;
    size_t order;
};

void names_warn(struct names_warnings *warnings, const char *format, ...) {
    if (warnings->count == NAMES_MAX_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&warnings->texts[warnings->count], format, arguments) >= 0)
        warnings->count++;
    va_end(arguments);
}

void names_warnings_cut(struct names_warnings *warnings, uint32_t kept_count) {
    while (warnings->count > kept_count)
        free(warnings->texts[--warnings->count]);
}

static int compare_keys(const void *left, const void *right) {
    return strcasecmp(((const struct user_name *)left)->key, ((const struct user_name *)right)->key);
}

static int compare_latest_first(const void *left, const void *right) {
    const struct user_name *a = left, *b = right;
    int by_key = compare_keys(a, b);
    return by_key ? by_key : LARGER_FIRST(a->order, b->order);
}

static void sort_and_drop_overridden(struct user_names *user) {
    struct user_name *names = user->names.items;
    ARRAY_SORT(&user->names, compare_latest_first);
    size_t kept = 0;
    for (size_t i = 0; i < user->names.count; i++) {
        if (kept == 0 || compare_keys(&names[i], &names[kept - 1]) != 0)
            names[kept++] = names[i];
        names[kept - 1].order = 0;
    }
    user->names.count = kept;
}

/* Text pasted from a web page has no-break spaces, which look like blanks and would match no kernel. */
static void make_spaces_plain(char *text) {
    char *out = text;
    for (const char *in = text; *in; in++) {
        const bool is_no_break = strncmp(in, "\xc2\xa0", 2) == 0;
        in += is_no_break;
        *out++ = (char)(is_no_break ? ' ' : *in);
    }
    *out = '\0';
}

static char *unquote(char *text) {
    size_t bytes = strlen(text);
    if (bytes < 2 || (*text != '"' && *text != '\'') || text[bytes - 1] != *text)
        return text;
    text[bytes - 1] = '\0';
    return text + 1;
}

/* A key may be pasted from a report: "kernel_0a1b2c3d (64x1x1)", "scale @0a1b2c3d" or "0x0a1b2c3d". */
static const char *plain_key(char *key) {
    char *variant = strrchr(key, '@');
    if (variant && strlen(variant + 1) == 8 && strspn(variant + 1, "0123456789abcdefABCDEF") == 8)
        return variant + 1;
    if (strncasecmp(key, "kernel_", strlen("kernel_")) == 0 && strchr(key, '('))
        key[strcspn(key, " \t(")] = '\0';
    return strncasecmp(key, "0x", 2) == 0 ? key + 2 : key;
}

static const char *fault_of(const struct settings_line *line) {
    if (!line->value || !*line->value)
        return "expected KERNEL = NAME";
    if (strchr(line->key, '[') && !strchr(line->key, ']'))
        return "leave the constants out, or give one variant by its hash";
    return strlen(line->value) >= CAPTURE_MAX_TEXT_BYTES ? "the name is longer than 1,023 bytes" : NULL;
}

bool user_names_load(struct user_names *user, const char *path, bool must_exist, struct names_warnings *warnings) {
    const char *problem = NULL;
    char *text = settings_file_read(path, &problem);
    if (!text) {
        if (problem || must_exist)
            names_warn(warnings, "The names in %s were not read: %s.", path, problem ? problem : "no such file");
        return true;
    }
    if (!ARRAY_PUSH(&user->texts, text)) {
        free(text);
        return false;
    }
    make_spaces_plain(text);
    for (struct settings_line line = {.rest = text, .has_apart_comments = true}; settings_file_next_line(&line);) {
        const char *fault = fault_of(&line);
        if (fault) {
            names_warn(warnings, "%s:%u: %s.", path, line.number, fault);
            continue;
        }
        struct user_name name = {plain_key(unquote(text + (line.key - text))), unquote(text + (line.value - text)),
                                 line.number};
        if (*name.name && !ARRAY_PUSH(&user->names, name))
            return false;
    }
    sort_and_drop_overridden(user);
    return true;
}

void user_names_free(struct user_names *user) {
    ARRAY_EACH (text, &user->texts)
        free(*text);
    ARRAY_FREE(&user->texts);
    ARRAY_FREE(&user->names);
}

const char *user_names_find(const struct user_names *user, const struct capture_kernel *kernel, const char *base_name) {
    if (user->names.count == 0)
        return NULL;
    char hash[17], short_hash[9], short_code_hash[9];
    snprintf(hash, sizeof hash, "%016" PRIx64, kernel->hash);
    snprintf(short_hash, sizeof short_hash, "%08" PRIx32, names_short_hash(kernel->hash));
    snprintf(short_code_hash, sizeof short_code_hash, "%08" PRIx32, names_short_hash(kernel->code_hash));
    const char *const keys[] = {hash, short_hash, short_code_hash, base_name};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct user_name wanted = {.key = keys[i]};
        const struct user_name *found =
            bsearch(&wanted, user->names.items, user->names.count, sizeof wanted, compare_keys);
        if (found)
            return found->name;
    }
    return NULL;
}
