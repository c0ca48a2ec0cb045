#include "core/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "core/chain.h"

static _Atomic uint32_t no_turns;
struct run run = {.turns = &no_turns};

/* Formatted by hand, since printf would use the decimal point of the program's locale. */
static void print_real(FILE *text, double value) {
    const double size = value < 0 ? -value : value;
    if (!(size < 1e12)) {
        fputs("inf", text);
        return;
    }
    const uint64_t millionths = (uint64_t)(size * 1e6 + 0.5);
    fprintf(text, "%s%" PRIu64, value < 0 ? "-" : "", millionths / 1000000);
    if (millionths % 1000000)
        fprintf(text, ".%06" PRIu64, millionths % 1000000);
}

static void print_value(FILE *text, const struct layer_setting *setting, uint32_t i) {
    const void *values = setting->values;
    switch (setting->type) {
    case SETTING_BOOL:
        fputs(((const VkBool32 *)values)[i] ? "true" : "false", text);
        break;
    case SETTING_I32:
        fprintf(text, "%" PRId32, ((const int32_t *)values)[i]);
        break;
    case SETTING_I64:
        fprintf(text, "%" PRId64, ((const int64_t *)values)[i]);
        break;
    case SETTING_U32:
        fprintf(text, "%" PRIu32, ((const uint32_t *)values)[i]);
        break;
    case SETTING_U64:
        fprintf(text, "%" PRIu64, ((const uint64_t *)values)[i]);
        break;
    case SETTING_F32:
        print_real(text, ((const float *)values)[i]);
        break;
    case SETTING_F64:
        print_real(text, ((const double *)values)[i]);
        break;
    case SETTING_TEXT:
        fputs(((const char *const *)values)[i], text);
        break;
    }
}

/* The setting's values as they would be typed: malloc'ed, or NULL. */
static char *setting_text(const struct layer_setting *setting) {
    char *value = NULL;
    size_t bytes;
    FILE *text = open_memstream(&value, &bytes);
    if (!text)
        return NULL;
    for (uint32_t i = 0; i < setting->value_count; i++) {
        fputs(i ? "," : "", text);
        print_value(text, setting, i);
    }
    fclose(text);
    return value;
}

void run_begin(const VkInstanceCreateInfo *info) {
    ARRAY(struct settings_pair) pairs = {0};
    for (const struct layer_settings_info *given = chain_find(info->pNext, STRUCTURE_LAYER_SETTINGS); given;
         given = chain_find(given->base.pNext, STRUCTURE_LAYER_SETTINGS)) {
        for (uint32_t i = 0; i < given->count; i++) {
            const struct layer_setting *setting = &given->settings[i];
            char *value = strcmp(setting->layer_name, VKLAP_LAYER_NAME) == 0 ? setting_text(setting) : NULL;
            if (value && !ARRAY_PUSH(&pairs, (struct settings_pair){setting->name, value}))
                free(value);
        }
    }
    settings_load(&run.settings, pairs.items, pairs.count);
    ARRAY_EACH (pair, &pairs)
        free((char *)pair->value);
    ARRAY_FREE(&pairs);
    run.start_cycles = clock_cycles();
    run.start_ns = clock_now_ns();
}
