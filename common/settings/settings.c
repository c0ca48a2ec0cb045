#include "settings/settings.h"
#include "naming/choice.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/guest.h"
#include "settings/file.h"

/* Khronos's second spelling, without the vendor. Its third, a bare VK_<KEY>, would collide with other software. */
#define SHORT_VARIABLE_PREFIX "VK_PROFILER_"
#define PROGRAM_ORIGIN "VK_EXT_layer_settings"

enum {
    MAX_PROBLEMS = 20,
    ORIGIN_BYTES = PATH_MAX + 16,
};

struct load {
    struct settings *settings;
    const struct settings_listener *listener;
    unsigned problem_count;
    char path[PATH_MAX];
    struct settings_line from_file[SETTING_COUNT];
    const char *from_program[SETTING_COUNT];
};

__attribute__((format(printf, 2, 3))) static void complain(struct load *load, const char *format, ...) {
    if (!load->listener->problem || ++load->problem_count > MAX_PROBLEMS)
        return;
    char message[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    load->listener->problem(load->listener->context, message);
}

/* How `setting` is spelt after `prefix`: in capitals for a variable. */
static const char *spell(const struct setting *setting, const char *prefix, char name[SETTING_VARIABLE_BYTES]) {
    if (strcmp(prefix, SETTINGS_VARIABLE_PREFIX) == 0)
        return setting_variable(setting, prefix, name);
    snprintf(name, SETTING_VARIABLE_BYTES, "%s%s", prefix, setting->key);
    return name;
}

/* The setting that is spelt `name`. If there is none, complains and gives SETTING_COUNT. */
static size_t find_setting(struct load *load, const char *origin, const char *prefix, const char *name) {
    char spelt[SETTING_VARIABLE_BYTES], valid[SETTING_COUNT * SETTING_VARIABLE_BYTES];
    char *end = valid;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (strcmp(name, spell(&settings_table[i], prefix, spelt)) == 0)
            return i;
        end = stpcpy(stpcpy(end, i ? "|" : ""), spelt + strlen(prefix));
    }
    complain(load, "%s: unknown setting '%.80s' ignored: expected %s{%s}", origin, name, prefix, valid);
    return SETTING_COUNT;
}

static const char *line_origin(const struct load *load, const struct settings_line *line, char origin[ORIGIN_BYTES]) {
    snprintf(origin, ORIGIN_BYTES, "%s:%u", load->path, line->number);
    return origin;
}

/* The last line for a key wins. Other layers' lines are not ours to judge. */
static void gather_line(struct load *load, const struct settings_line *line) {
    char origin[ORIGIN_BYTES];
    if (!strcasestr(line->key, "vklap"))
        return;
    line_origin(load, line, origin);
    if (!line->value) {
        complain(load, "%s: line ignored: expected " SETTINGS_FILE_PREFIX "KEY = VALUE", origin);
        return;
    }
    const size_t id = find_setting(load, origin, SETTINGS_FILE_PREFIX, line->key);
    if (id < SETTING_COUNT)
        load->from_file[id] = *line;
    if (line->may_be_cut &&
        (id == SETTING_OUTPUT_DIR || id == SETTING_KERNEL_FILTER || id == SETTING_REPLACE || id == SETTING_SPIRV_DIR))
        complain(load, "%s: '#' starts a comment, so the value for %s is '%.80s'", origin, settings_table[id].key,
                 line->value);
}

/* Returns the text that `from_file` points into. */
static char *gather_file(struct load *load) {
    for (enum settings_place place = 0; place < SETTINGS_PLACE_COUNT; place++) {
        if (!settings_file_at(place, load->path))
            continue;
        const char *problem;
        char *text = settings_file_read(load->path, &problem);
        if (problem)
            complain(load, "%s: file ignored: %s", load->path, problem);
        for (struct settings_line line = {.rest = text}; text && settings_file_next_line(&line);)
            gather_line(load, &line);
        return text;
    }
    return NULL;
}

/* The first value for a key wins. */
static void gather_program(struct load *load, const struct settings_pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t id = find_setting(load, PROGRAM_ORIGIN, "", pairs[i].key);
        if (id < SETTING_COUNT && !load->from_program[id])
            load->from_program[id] = pairs[i].value;
    }
}

static void check_variable_names(struct load *load) {
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, SETTINGS_VARIABLE_PREFIX, strlen(SETTINGS_VARIABLE_PREFIX)) != 0)
            continue;
        char name[2 * SETTING_VARIABLE_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        find_setting(load, "environment", SETTINGS_VARIABLE_PREFIX, name);
    }
}

static bool choose(struct load *load, const struct setting *setting, const char *value, const char *origin) {
    if (!setting->parse(load->settings, value)) {
        complain(load, "%s: bad value '%.80s' for %s ignored: expected %s", origin, value, setting->key,
                 setting->expected);
        return false;
    }
    if (load->listener->chosen)
        load->listener->chosen(load->listener->context, setting, value, origin);
    return true;
}

/* An empty value counts as none. */
static bool offer(struct load *load, const struct setting *setting, const char *value, const char *origin) {
    return value && *value && choose(load, setting, value, origin);
}

static bool offer_variable(struct load *load, const struct setting *setting, const char *prefix) {
    char name[SETTING_VARIABLE_BYTES];
    return offer(load, setting, secure_getenv(setting_variable(setting, prefix, name)), name);
}

static void resolve(struct load *load, size_t id) {
    const struct setting *setting = &settings_table[id];
    const struct settings_line *line = &load->from_file[id];
    char origin[ORIGIN_BYTES];
    if (!offer_variable(load, setting, SETTINGS_VARIABLE_PREFIX) &&
        !offer_variable(load, setting, SHORT_VARIABLE_PREFIX) &&
        !offer(load, setting, line->value, line_origin(load, line, origin)) &&
        !offer(load, setting, load->from_program[id], PROGRAM_ORIGIN))
        choose(load, setting, setting->default_value, "default");
}

void settings_load_explained(struct settings *settings, const struct settings_pair *from_program, size_t count,
                             const struct settings_listener *listener) {
    *settings = (struct settings){0};
    struct load load = {.settings = settings, .listener = listener};
    char *text = gather_file(&load);
    gather_program(&load, from_program, count);
    check_variable_names(&load);
    for (size_t id = 0; id < SETTING_COUNT; id++)
        resolve(&load, id);
    free(text);
}

static void say_problem(void *context, const char *message) {
    (void)context;
    guest_say("%s", message);
}

void settings_load(struct settings *settings, const struct settings_pair *from_program, size_t count) {
    settings_load_explained(settings, from_program, count, &(struct settings_listener){.problem = say_problem});
}

bool settings_filter_finds(const char *filter, const struct capture_kernel *kernel, const char *name) {
    if (kernel && names_is_meant(filter, kernel, name)) /* a name may hold commas */
        return true;
    bool has_pattern = false;
    while (*(filter += strspn(filter, ", "))) {
        const size_t bytes = strcspn(filter, ",");
        int kept_bytes = (int)bytes;
        while (filter[kept_bytes - 1] == ' ')
            kept_bytes--;
        char pattern[CAPTURE_MAX_TEXT_BYTES];
        snprintf(pattern, sizeof pattern, "%.*s", kept_bytes, filter);
        if (fnmatch(pattern, name, 0) == 0 || (kernel && names_is_meant(pattern, kernel, name)))
            return true;
        has_pattern = true;
        filter += bytes;
    }
    return !has_pattern;
}

bool settings_filter_matches(const char *filter, const char *name) {
    return settings_filter_finds(filter, NULL, name);
}

bool settings_vklap_is_disabled(void) {
    const char *value = getenv("VKLAP_DISABLE");
    return value && strcmp(value, "1") == 0;
}
