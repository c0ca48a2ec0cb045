#include "names/names.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/folder.h"
#include "base/map.h"
#include "base/pool.h"
#include "names/choosing.h"
#include "names/symbols.h"
#include "names/variants.h"
#include "naming/choice.h"
#include "naming/spirv_folder.h"
#include "settings/settings.h"
#include "settings/user_names.h"

struct names {
    struct pool pool;
    const char *store_folder; /* NULL when nothing is to be written */
    struct choosing choosing; /* its kernels are in the pool, but for their two names, which change */
    /* From a kernel's hash and debug name to its index. The empty name leads to the first kernel with that hash. */
    struct map identities;
    struct spirv_folder files;
    const char *files_path; /* or NULL */
    bool has_found_file;
    struct names_warnings warnings;
    uint32_t file_warning_count; /* these come first, and outlast each resolve */
    bool is_resolved;
};

static bool load_files(struct names *names, const char *run_folder, const char *names_file) {
    char path[PATH_MAX];
    if (run_folder && folder_join(run_folder, NAMES_FILE, path) &&
        !user_names_load(&names->choosing.user, path, false, &names->warnings))
        return false;
    if (names_file && *names_file && !user_names_load(&names->choosing.user, names_file, true, &names->warnings))
        return false;
    names->file_warning_count = names->warnings.count;
    names->choosing.symbols = symbols_new(run_folder);
    return names->choosing.symbols != NULL;
}

struct names *names_new(const char *run_folder, const char *names_file) {
    struct names *names = calloc(1, sizeof *names);
    if (!names)
        return NULL;
    /* A single capture is named as it is in its run, but the folder around it may be no run, and is not written. */
    char parent[PATH_MAX];
    struct stat status;
    if (run_folder && stat(run_folder, &status) == 0 && !S_ISDIR(status.st_mode)) {
        snprintf(parent, sizeof parent, "%s", run_folder);
        run_folder = dirname(parent);
    } else if (run_folder) {
        names->store_folder = pool_text(&names->pool, run_folder);
    }
    if (!names->pool.failed && load_files(names, run_folder, names_file ? names_file : secure_getenv(NAMES_VARIABLE)))
        return names;
    names_free(names);
    return NULL;
}

void names_free(struct names *names) {
    if (!names)
        return;
    ARRAY_EACH (kernel, &names->choosing.kernels) {
        free((char *)(*kernel)->name);
        free((char *)(*kernel)->base_name);
    }
    ARRAY_FREE(&names->choosing.kernels);
    map_free(&names->identities);
    ARRAY_FREE(&names->choosing.labels);
    choosing_forget(&names->choosing);
    spirv_folder_free(&names->files);
    symbols_free(names->choosing.symbols);
    user_names_free(&names->choosing.user);
    names_warnings_cut(&names->warnings, 0);
    pool_free(&names->pool);
    free(names);
}

bool names_use_spirv_folder(struct names *names, const char *path) {
    char variable[SETTING_VARIABLE_BYTES];
    if (!path)
        path = secure_getenv(setting_variable(&settings_table[SETTING_SPIRV_DIR], SETTINGS_VARIABLE_PREFIX, variable));
    if (path && *path)
        names->files_path = pool_text(&names->pool, path);
    return !names->files_path || spirv_folder_read(&names->files, path);
}

bool names_add_object(struct names *names, const struct capture_object *object) {
    names->is_resolved = false;
    return !object->path || symbols_add_object(names->choosing.symbols, object);
}

static bool replace_text(const char **owned, const char *text) {
    char *copy = strdup(text);
    if (!copy)
        return false;
    free((char *)*owned);
    *owned = copy;
    return true;
}

static void fill_if_empty(struct pool *pool, const char **kept, const char *text) {
    if (!*kept || !**kept)
        *kept = pool_text(pool, text ? text : "");
}

static bool has_debug_name(const struct capture_kernel *facts) {
    return facts->debug_name && *names_tidy_label(facts->debug_name, (char[NAMES_TIDY_BYTES]){0});
}

static bool take_texts(struct pool *pool, struct capture_kernel *facts, const struct capture_kernel *from) {
    /* A debug name decides anew whether the kernel is to be replaced. */
    const bool had_name = has_debug_name(facts), has_name = has_debug_name(from);
    if (has_name && !had_name)
        facts->debug_name = facts->replace_kernel = facts->replace_words = NULL;
    if (!had_name) {
        fill_if_empty(pool, &facts->replace_kernel, from->replace_kernel);
        fill_if_empty(pool, &facts->replace_words, from->replace_words);
    }
    fill_if_empty(pool, &facts->debug_name, from->debug_name);
    fill_if_empty(pool, &facts->entry_point, from->entry_point);
    fill_if_empty(pool, &facts->module_name, from->module_name);
    fill_if_empty(pool, &facts->source_file, from->source_file);
    fill_if_empty(pool, &facts->function_name, from->function_name);
    fill_if_empty(pool, &facts->constant_types, from->constant_types);
    fill_if_empty(pool, &facts->push_types, from->push_types);
    fill_if_empty(pool, &facts->spirv_file, from->spirv_file);
    facts->flags |= from->flags;
    return !pool->failed;
}

static void find_file(struct names *names, struct names_kernel *kernel) {
    const char *file = spirv_folder_find(&names->files, &kernel->facts);
    names->has_found_file |= *file || *kernel->facts.spirv_file;
    if (*file && !*kernel->facts.spirv_file)
        kernel->facts.spirv_file = file;
}

/* It has all of its facts but its texts. */
static bool append_kernel(struct names *names, const struct capture_kernel *from, uint32_t *index) {
    struct names_kernel *kernel = pool_zeroed(&names->pool, 1, sizeof *kernel);
    if (!kernel)
        return false;
    *index = kernel->index = (uint32_t)names->choosing.kernels.count;
    kernel->facts = (struct capture_kernel){
        .hash = from->hash,
        .code_hash = from->code_hash,
        .body_hash = from->body_hash,
        .spirv = from->spirv,
        .replacement_hash = from->replacement_hash,
        .workgroup = {from->workgroup[0], from->workgroup[1], from->workgroup[2]},
        .constant_count = from->constant_count,
        .constants = pool_copy(&names->pool, from->constants, from->constant_count * sizeof *from->constants)};
    return ARRAY_PUSH(&names->choosing.kernels, kernel) && replace_text(&kernel->name, "") &&
           replace_text(&kernel->base_name, "");
}

static bool remember_identity(struct names *names, uint64_t key, size_t index) {
    return map_find(&names->identities, key, &index) || map_put(&names->identities, key, index);
}

bool names_add_kernel(struct names *names, const struct capture_kernel *kernel, uint32_t *index) {
    names->is_resolved = false;
    const uint64_t hash_key = map_key_number(kernel->replacement_hash, kernel->hash),
                   unnamed = map_key_text(hash_key, "");
    char scratch[NAMES_TIDY_BYTES];
    const uint64_t named =
        map_key_text(hash_key, names_tidy_label(kernel->debug_name ? kernel->debug_name : "", scratch));
    size_t known = 0;
    const bool is_known =
        map_find(&names->identities, named, &known) || (map_find(&names->identities, unnamed, &known) &&
                                                        !has_debug_name(&names->choosing.kernels.items[known]->facts));
    *index = (uint32_t)known;
    if (!(is_known || append_kernel(names, kernel, index)) || !ARRAY_REACH(&names->choosing.labels, *index) ||
        !take_texts(&names->pool, &names->choosing.kernels.items[*index]->facts, kernel))
        return false;
    find_file(names, names->choosing.kernels.items[*index]);
    return remember_identity(names, named, *index) && remember_identity(names, unnamed, *index);
}

bool names_add_label(struct names *names, uint32_t index, const char *label) {
    const char **known = &names->choosing.labels.items[index];
    char scratch[NAMES_TIDY_BYTES];
    label = names_tidy_label(label, scratch);
    if (!*known || (**known && strcmp(*known, label) != 0)) {
        *known = *known ? "" : pool_text(&names->pool, label);
        names->is_resolved = false;
    }
    return !names->pool.failed;
}

bool names_filter_finds(struct names *names, uint32_t index, const char *filter, struct names_verdict *verdict) {
    *verdict = (struct names_verdict){.finds = !filter || !*filter};
    return verdict->finds || choosing_filter_finds(&names->choosing, index, filter, verdict);
}

bool names_list_for_filter(struct names *names, uint32_t index, struct names_clues *clues) {
    return choosing_list_for_filter(&names->choosing, index, clues);
}

void names_note_filtered_out(struct names *names, uint32_t index) {
    names->choosing.kernels.items[index]->is_filtered_out = true;
}

bool names_resolve_one(struct names *names, uint32_t index) {
    struct names_kernel *kernel = names->choosing.kernels.items[index];
    struct names_clues clues;
    struct names_clue chosen;
    if (!choosing_choose(&names->choosing, index, &clues, &chosen))
        return false;
    kernel->source = chosen.source;
    kernel->needs_hash = chosen.claim == NAMES_CLAIM_WEAK;
    return strcmp(kernel->base_name, chosen.name) == 0 ||
           (replace_text(&kernel->base_name, chosen.name) && replace_text(&kernel->name, chosen.name));
}

bool names_resolve(struct names *names) {
    if (names->is_resolved)
        return true;
    const uint32_t count = (uint32_t)names->choosing.kernels.count;
    struct names_kernel **sorted = calloc(count + 1, sizeof(struct names_kernel *));
    bool ok = sorted != NULL, lacks_symbol = false;
    choosing_forget(&names->choosing);
    for (uint32_t i = 0; ok && i < count; i++) {
        sorted[i] = names->choosing.kernels.items[i];
        ok = names_resolve_one(names, i);
        const bool has_run = names->choosing.labels.items[i] != NULL;
        lacks_symbol |= has_run && sorted[i]->source == NAMES_SOURCE_HASH;
    }
    names->is_resolved = ok && variants_name_all(sorted, count);
    free(sorted);

    if (names->store_folder)
        symbols_store(names->choosing.symbols, names->store_folder);
    names_warnings_cut(&names->warnings, names->file_warning_count);
    if (lacks_symbol && symbols_changed_object(names->choosing.symbols))
        names_warn(&names->warnings, "%s is not the build that ran, so its symbols name no kernel.",
                   symbols_changed_object(names->choosing.symbols));
    if (names->files.warning)
        names_warn(&names->warnings, "%s", names->files.warning);
    else if (names->files_path && count && !names->has_found_file)
        names_warn(&names->warnings, "No .spv file in %s holds the code of a kernel that ran.", names->files_path);
    return names->is_resolved;
}

const struct names_kernel *names_kernel(const struct names *names, uint32_t index) {
    return names->choosing.kernels.items[index];
}

const char *names_warning(const struct names *names, uint32_t index) {
    return index < names->warnings.count ? names->warnings.texts[index] : NULL;
}

const char *names_source_key(enum names_source source) {
    static const char *const keys[] = {
#define X(name, key) key,
        NAMES_SOURCES(X)
#undef X
    };
    return keys[source];
}
