/* Holds the manifests, the sample file and the manual to the table of settings, and the manifests to the shape that
 * the loader and vkconfig take. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/folder.h"
#include "sandbox.h"
#include "settings/file.h"
#include "settings/value.h"

static const char *source_folder, *data_folder;

static char *read_file(const char *folder, const char *name) {
    char path[PATH_MAX];
    const char *problem;
    char *text = folder_join(folder, name, path) ? settings_file_read(path, &problem) : NULL;
    if (!text)
        fail_msg("cannot read %s", path);
    return text;
}

/* The manifest's "layer". */
static cJSON *read_layer(const char *folder) {
    char name[PATH_MAX];
    assert_true(folder_join(folder, "VkLayer_vklap_profiler.json", name));
    char *text = read_file(data_folder, name);
    cJSON *manifest = cJSON_Parse(text);
    cJSON *layer = cJSON_DetachItemFromObjectCaseSensitive(manifest, "layer");
    assert_non_null(layer);
    cJSON_Delete(manifest);
    free(text);
    return layer;
}

static cJSON *member(const cJSON *object, const char *name) {
    cJSON *found = cJSON_GetObjectItemCaseSensitive(object, name);
    if (!found)
        fail_msg("the manifest lacks \"%s\"", name);
    return found;
}

static const char *text_of(const cJSON *object, const char *name) {
    assert_true(cJSON_IsString(member(object, name)));
    return member(object, name)->valuestring;
}

/* vkconfig refuses members that it does not know. Those in `allowed` are a subset of its own. */
static void expect_labelled_with_only(const cJSON *object, const char *allowed) {
    assert_true(*text_of(object, "label") && *text_of(object, "description"));
    for (const cJSON *item = object->child; item; item = item->next)
        if (!value_parse_choice(item->string, allowed, &(size_t){0}))
            fail_msg("unexpected member \"%s\"", item->string);
}

/* The value as vkconfig writes it into the settings file. It must have the JSON type that `type` calls for. */
static const char *as_setting_text(const cJSON *value, const char *type) {
    static char number[32];
    if (strcmp(type, "BOOL") == 0) {
        assert_true(cJSON_IsBool(value));
        return cJSON_IsTrue(value) ? "true" : "false";
    }
    if (strcmp(type, "INT") == 0 || strcmp(type, "FLOAT") == 0) {
        assert_true(cJSON_IsNumber(value));
        snprintf(number, sizeof number, "%g", value->valuedouble);
        return number;
    }
    assert_true(value_parse_choice(type, "ENUM|STRING|SAVE_FOLDER", &(size_t){0}) && cJSON_IsString(value));
    return value->valuestring;
}

static void expect_choices(const cJSON *entry, const struct setting *setting) {
    char choices[256] = "";
    for (const cJSON *flag = member(entry, "flags")->child; flag; flag = flag->next) {
        expect_labelled_with_only(flag, "key|label|description");
        const size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", used ? "|" : "", text_of(flag, "key"));
    }
    assert_string_equal(choices, setting->value);
}

static void the_manifest_lists_every_setting(void **state) {
    (void)state;
    cJSON *layer = read_layer("vulkan/implicit_layer.d");
    const cJSON *entries = member(member(layer, "features"), "settings");
    assert_int_equal(cJSON_GetArraySize(entries), SETTING_COUNT);
    for (int id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &settings_table[id];
        const cJSON *entry = cJSON_GetArrayItem(entries, id);
        char variable[SETTING_VARIABLE_BYTES];
        expect_labelled_with_only(entry, "key|env|label|description|type|default|flags|range|unit");
        assert_string_equal(text_of(entry, "key"), setting->key);
        assert_string_equal(text_of(entry, "env"), setting_variable(setting, SETTINGS_VARIABLE_PREFIX, variable));
        assert_string_equal(as_setting_text(member(entry, "default"), text_of(entry, "type")), setting->default_value);
        const bool has_choices = setting->value && strchr(setting->value, '|');
        assert_int_equal(strcmp(text_of(entry, "type"), "ENUM") == 0, has_choices);
        if (has_choices)
            expect_choices(entry, setting);
    }
    cJSON_Delete(layer);
}

static void expect_valid_in_preset(const cJSON *given, const cJSON *entries) {
    const cJSON *entry = entries->child;
    while (entry && strcmp(text_of(entry, "key"), text_of(given, "key")) != 0)
        entry = entry->next;
    const struct settings_pair pair = {text_of(given, "key"),
                                       as_setting_text(member(given, "value"), text_of(entry, "type"))};
    assert_string_equal(sandbox_load(&pair, 1)->problems, "");
}

static void presets_hold_valid_settings(void **state) {
    (void)state;
    cJSON *layer = read_layer("vulkan/implicit_layer.d");
    const cJSON *features = member(layer, "features");
    assert_true(cJSON_GetArraySize(member(features, "presets")) > 0);
    for (const cJSON *preset = member(features, "presets")->child; preset; preset = preset->next) {
        expect_labelled_with_only(preset, "label|description|settings");
        for (const cJSON *given = member(preset, "settings")->child; given; given = given->next)
            expect_valid_in_preset(given, member(features, "settings"));
    }
    cJSON_Delete(layer);
}

static void the_manifests_differ_only_in_their_switches(void **state) {
    (void)state;
    cJSON *implicit = read_layer("vulkan/implicit_layer.d"), *explicit = read_layer("vulkan/explicit_layer.d");
    assert_string_equal(text_of(implicit, "name"), VKLAP_LAYER_NAME);
    assert_memory_equal(text_of(implicit, "library_path"), "../", 3);
    /* An override layer of version 1.4 drops older components in silence. */
    assert_memory_equal(text_of(implicit, "api_version"), "1.4.", 4);
    assert_string_equal(text_of(member(implicit, "enable_environment"), "VKLAP_ENABLE"), "1");
    assert_string_equal(text_of(member(implicit, "disable_environment"), "VKLAP_DISABLE"), "1");
    cJSON_DeleteItemFromObject(implicit, "enable_environment");
    cJSON_DeleteItemFromObject(implicit, "disable_environment");
    cJSON_DeleteItemFromObject(implicit, "pre_instance_functions"); /* which an explicit layer may not have */
    assert_true(cJSON_Compare(implicit, explicit, true));
    cJSON_Delete(implicit);
    cJSON_Delete(explicit);
}

static void the_sample_file_gives_every_default(void **state) {
    (void)state;
    char *text = read_file(source_folder, "manifest/vk_layer_settings.txt");
    struct settings_line line = {.rest = text};
    for (size_t id = 0; id < SETTING_COUNT; id++) {
        char key[SETTING_VARIABLE_BYTES];
        snprintf(key, sizeof key, SETTINGS_FILE_PREFIX "%s", settings_table[id].key);
        assert_true(settings_file_next_line(&line));
        assert_string_equal(line.key, key);
        assert_string_equal(line.value, settings_table[id].default_value);
    }
    assert_false(settings_file_next_line(&line));
    free(text);
}

static void the_manual_has_a_row_for_every_setting(void **state) {
    (void)state;
    char *text = read_file(source_folder, "docs/settings.md");
    for (const struct setting *setting = settings_table; setting < settings_table + SETTING_COUNT; setting++) {
        char row[256];
        snprintf(row, sizeof row, "\n| `%s` | `--%s` | %s |", setting->key, setting->flag,
                 *setting->default_value ? setting->default_value : "none");
        if (!strstr(text, row))
            fail_msg("docs/settings.md lacks%s", row);
    }
    free(text);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return EXIT_FAILURE;
    source_folder = argv[1];
    data_folder = argv[2];
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_manifest_lists_every_setting),
        SANDBOXED(presets_hold_valid_settings),
        SANDBOXED(the_manifests_differ_only_in_their_switches),
        SANDBOXED(the_sample_file_gives_every_default),
        SANDBOXED(the_manual_has_a_row_for_every_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
