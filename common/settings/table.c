#include "settings/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "settings/path.h"
#include "settings/value.h"

#define FOLDER_WORDS "a folder's path, without quotes, unset $VARIABLES or ~user, and under 4096 bytes"
#define MODE_CHOICES "auto|isolate|inside"
#define PLACEMENT_CHOICES "auto|end|buffer"
#define ROOFS_CHOICES "auto|measure|off"

/* The file's syntax has no quoting, so quotes would silently become part of a name. */
static bool is_quoted(const char *text) {
    return *text == '"' || *text == '\'';
}

static bool store_text(char *field, size_t field_bytes, const char *text) {
    const size_t bytes = strlen(text) + 1;
    if (bytes > field_bytes || is_quoted(text))
        return false;
    memcpy(field, text, bytes);
    return true;
}

/* The folder is made absolute now, since the program may change its own later. */
static bool store_folder(char field[PATH_MAX], const char *text) {
    char path[PATH_MAX];
    return !is_quoted(text) && settings_path_expand(text, path) && store_text(field, PATH_MAX, path);
}

static bool parse_output_dir(struct settings *settings, const char *text) {
    return store_folder(settings->output_dir, text);
}

static bool parse_spirv_dir(struct settings *settings, const char *text) {
    return store_folder(settings->spirv_dir, text);
}

static bool parse_mode(struct settings *settings, const char *text) {
    size_t place = settings->mode;
    const bool valid = value_parse_choice(text, MODE_CHOICES, &place);
    settings->mode = (enum capture_mode)place;
    return valid;
}

static bool parse_placement(struct settings *settings, const char *text) {
    size_t place = settings->placement;
    const bool valid = value_parse_choice(text, PLACEMENT_CHOICES, &place);
    settings->placement = (enum settings_placement)place;
    return valid;
}

static bool parse_sample(struct settings *settings, const char *text) {
    char *end;
    const unsigned long sample = strtoul(text, &end, 10);
    const bool valid = !*end && sample >= 1 && sample <= 1000000;
    if (valid)
        settings->sample = (uint32_t)sample;
    return valid;
}

static bool parse_kernel_filter(struct settings *settings, const char *text) {
    return store_text(settings->kernel_filter, sizeof settings->kernel_filter, text);
}

static bool parse_paused(struct settings *settings, const char *text) {
    return value_parse_switch(text, &settings->paused);
}

static bool parse_delay(struct settings *settings, const char *text) {
    return value_parse_duration(text, &settings->delay_ns);
}

static bool parse_duration(struct settings *settings, const char *text) {
    return value_parse_duration(text, &settings->duration_ns);
}

static bool parse_size_cap(struct settings *settings, const char *text) {
    return value_parse_size(text, &settings->size_cap_bytes);
}

static bool parse_replace(struct settings *settings, const char *text) {
    return replace_parse(text, settings->replace);
}

static bool parse_quiet(struct settings *settings, const char *text) {
    return value_parse_switch(text, &settings->quiet);
}

static bool parse_inspect(struct settings *settings, const char *text) {
    return value_parse_switch(text, &settings->inspect);
}

static bool parse_roofs(struct settings *settings, const char *text) {
    size_t place = settings->roofs;
    const bool valid = value_parse_choice(text, ROOFS_CHOICES, &place);
    settings->roofs = (enum settings_roofs)place;
    return valid;
}

const struct setting settings_table[SETTING_COUNT] = {
    [SETTING_OUTPUT_DIR] =
        {
            .key = "output_dir",
            .flag = "output-dir",
            .letter = 'o',
            .value = "DIR",
            .default_value = "",
            .help = "the run's folder; by default a new one under ~/.local/state/vklap",
            .expected = FOLDER_WORDS,
            .parse = parse_output_dir,
        },
    [SETTING_MODE] =
        {
            .key = "mode",
            .flag = "mode",
            .value = MODE_CHOICES,
            .default_value = "auto",
            .help = "auto times the program as it is; isolate each dispatch alone; inside has kernels time themselves",
            .expected = MODE_CHOICES,
            .parse = parse_mode,
        },
    [SETTING_PLACEMENT] =
        {
            .key = "placement",
            .flag = "placement",
            .value = PLACEMENT_CHOICES,
            .default_value = "auto",
            .help = "auto uses cheap launch stamps where proved; end never does; buffer times whole command buffers",
            .expected = PLACEMENT_CHOICES,
            .parse = parse_placement,
        },
    [SETTING_SAMPLE] =
        {
            .key = "sample",
            .flag = "sample",
            .value = "N",
            .default_value = "1",
            .help = "time each kernel in only one in N one-time command buffers, and the others as wholes",
            .expected = "a whole number from 1 to 1000000",
            .parse = parse_sample,
        },
    [SETTING_KERNEL_FILTER] =
        {
            .key = "kernel_filter",
            .flag = "kernel-filter",
            .letter = 'k',
            .value = "PATTERNS",
            .default_value = "",
            .help = "record only kernels whose name matches one of these comma-separated shell patterns",
            .expected = "patterns such as mul_mat*,rope*, without quotes and under 1024 bytes",
            .parse = parse_kernel_filter,
        },
    [SETTING_PAUSED] =
        {
            .key = "paused",
            .flag = "paused",
            .default_value = "false",
            .help = "record nothing until `vklap start`",
            .expected = VALUE_SWITCH_WORDS,
            .parse = parse_paused,
        },
    [SETTING_DELAY] =
        {
            .key = "delay",
            .flag = "delay",
            .value = "SECONDS",
            .default_value = "0",
            .help = "start recording this long after a process's first Vulkan instance",
            .expected = VALUE_DURATION_WORDS,
            .parse = parse_delay,
        },
    [SETTING_DURATION] =
        {
            .key = "duration",
            .flag = "duration",
            .value = "SECONDS",
            .default_value = "0",
            .help = "record for this long, while the program runs on; 0 for no end",
            .expected = VALUE_DURATION_WORDS,
            .parse = parse_duration,
        },
    [SETTING_SIZE_CAP] =
        {
            .key = "size_cap",
            .flag = "size-cap",
            .value = "MB",
            .default_value = "1000",
            .help = "keep only the newest records of each process, up to this size; 1000 by default, 0 for no cap",
            .expected = VALUE_SIZE_WORDS,
            .parse = parse_size_cap,
        },
    [SETTING_REPLACE] =
        {
            .key = "replace",
            .flag = "replace",
            .value = "KERNEL=FILE",
            .default_value = "",
            .help = "run the SPIR-V in FILE in place of the kernel of this name or hash; may be repeated",
            .expected = REPLACE_WORDS,
            .parse = parse_replace,
        },
    [SETTING_SPIRV_DIR] =
        {
            .key = "spirv_dir",
            .flag = "spirv-dir",
            .value = "DIR",
            .default_value = "",
            .help = "name kernels after the .spv files in this folder that hold their code",
            .expected = FOLDER_WORDS,
            .parse = parse_spirv_dir,
        },
    [SETTING_QUIET] =
        {
            .key = "quiet",
            .flag = "quiet",
            .letter = 'q',
            .default_value = "false",
            .help = "print nothing but problems",
            .expected = VALUE_SWITCH_WORDS,
            .parse = parse_quiet,
        },
    [SETTING_INSPECT] =
        {
            .key = "inspect",
            .flag = "inspect",
            .default_value = "false",
            .help = "count what a few calls of each kernel do, and store the kernels' code in the run",
            .expected = VALUE_SWITCH_WORDS,
            .parse = parse_inspect,
        },
    [SETTING_ROOFS] =
        {
            .key = "roofs",
            .flag = "roofs",
            .value = ROOFS_CHOICES,
            .default_value = "auto",
            .help = "when inspecting: auto takes the GPU's limits from a cache; measure renews and prints them",
            .expected = ROOFS_CHOICES,
            .parse = parse_roofs,
        },
};

const char *setting_variable(const struct setting *setting, const char *prefix, char name[SETTING_VARIABLE_BYTES]) {
    snprintf(name, SETTING_VARIABLE_BYTES, "%s%s", prefix, setting->key);
    for (char *letter = name; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z') /* toupper() follows the program's locale */
            *letter -= 'a' - 'A';
    return name;
}
