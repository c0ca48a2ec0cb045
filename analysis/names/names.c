#include "names/names.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/folder.h"
#include "base/map.h"
#include "base/pool.h"
#include "names/symbols.h"
#include "names/variants.h"
#include "naming/choice.h"
#include "settings/user_names.h"

struct names {
    struct pool pool;
    const char *store_folder;             /* NULL when nothing is to be written */
    ARRAY(struct names_kernel *) kernels; /* in the pool, but for their two names, which change */
    /* From a kernel's hash and debug name to its index. The empty name leads to the first kernel with that hash. */
    struct map identities;
    struct symbols *symbols;
    struct user_names user;
    struct names_warnings warnings;
    uint32_t file_warning_count; /* these come first, and outlast each resolve */
    bool is_resolved;
};

static bool load_files(struct names *names, const char *run_folder, const char *names_file) {
    char path[PATH_MAX];
    if (run_folder && folder_join(run_folder, NAMES_FILE, path) &&
        !user_names_load(&names->user, path, false, &names->warnings))
        return false;
    if (names_file && *names_file && !user_names_load(&names->user, names_file, true, &names->warnings))
        return false;
    names->file_warning_count = names->warnings.count;
    names->symbols = symbols_new(run_folder);
    return names->symbols != NULL;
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
    ARRAY_EACH (kernel, &names->kernels) {
        free((char *)(*kernel)->name);
        free((char *)(*kernel)->base_name);
    }
    ARRAY_FREE(&names->kernels);
    map_free(&names->identities);
    symbols_free(names->symbols);
    user_names_free(&names->user);
    names_warnings_cut(&names->warnings, 0);
    pool_free(&names->pool);
    free(names);
}

bool names_add_object(struct names *names, const struct capture_object *object) {
    names->is_resolved = false;
    return !object->path || symbols_add_object(names->symbols, object);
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

static bool take_texts(struct pool *pool, struct capture_kernel *facts, const struct capture_kernel *from) {
    /* A debug name decides anew whether the kernel is to be replaced. */
    const bool had_name = facts->debug_name && *facts->debug_name, has_name = from->debug_name && *from->debug_name;
    if (has_name && !had_name)
        facts->replace_kernel = facts->replace_words = NULL;
    if (!had_name) {
        fill_if_empty(pool, &facts->replace_kernel, from->replace_kernel);
        fill_if_empty(pool, &facts->replace_words, from->replace_words);
    }
    fill_if_empty(pool, &facts->debug_name, from->debug_name);
    fill_if_empty(pool, &facts->entry_point, from->entry_point);
    fill_if_empty(pool, &facts->module_name, from->module_name);
    fill_if_empty(pool, &facts->source_file, from->source_file);
    fill_if_empty(pool, &facts->function_name, from->function_name);
    return !pool->failed;
}

/* It has all of its facts but its texts. */
static bool append_kernel(struct names *names, const struct capture_kernel *from, uint32_t *index) {
    struct names_kernel *kernel = pool_zeroed(&names->pool, 1, sizeof *kernel);
    if (!kernel)
        return false;
    *index = kernel->index = (uint32_t)names->kernels.count;
    kernel->facts = (struct capture_kernel){
        .hash = from->hash,
        .code_hash = from->code_hash,
        .body_hash = from->body_hash,
        .spirv = from->spirv,
        .replacement_hash = from->replacement_hash,
        .workgroup = {from->workgroup[0], from->workgroup[1], from->workgroup[2]},
        .constant_count = from->constant_count,
        .constants = pool_copy(&names->pool, from->constants, from->constant_count * sizeof *from->constants)};
    return ARRAY_PUSH(&names->kernels, kernel) && replace_text(&kernel->name, "") &&
           replace_text(&kernel->base_name, "");
}

static bool remember_identity(struct names *names, uint64_t key, size_t index) {
    return map_find(&names->identities, key, &index) || map_put(&names->identities, key, index);
}

bool names_add_kernel(struct names *names, const struct capture_kernel *kernel, uint32_t *index) {
    names->is_resolved = false;
    const uint64_t hash_key = map_key_number(kernel->replacement_hash, kernel->hash),
                   unnamed = map_key_text(hash_key, "");
    const uint64_t named = kernel->debug_name ? map_key_text(hash_key, kernel->debug_name) : unnamed;
    size_t known = 0;
    const bool is_known =
        map_find(&names->identities, named, &known) ||
        (map_find(&names->identities, unnamed, &known) && !*names->kernels.items[known]->facts.debug_name);
    *index = (uint32_t)known;
    return (is_known || append_kernel(names, kernel, index)) &&
           take_texts(&names->pool, &names->kernels.items[*index]->facts, kernel) &&
           remember_identity(names, named, *index) && remember_identity(names, unnamed, *index);
}

static const char *find_symbol(void *symbols, uint64_t body_hash) {
    return symbols_find(symbols, body_hash);
}

const char *names_base_name(struct names *names, uint32_t index) {
    struct names_kernel *kernel = names->kernels.items[index];
    char scratch[NAMES_TIDY_BYTES];
    const char *name = names_choose(&kernel->facts, find_symbol, names->symbols, &kernel->source, scratch);
    const char *from_user = name ? user_names_find(&names->user, &kernel->facts, name) : NULL;
    if (from_user)
        kernel->source = NAMES_SOURCE_USER;
    name = from_user ? from_user : name;
    const bool is_kept = name && (strcmp(kernel->base_name, name) == 0 ||
                                  (replace_text(&kernel->base_name, name) && replace_text(&kernel->name, name)));
    return is_kept ? kernel->base_name : NULL;
}

bool names_resolve(struct names *names) {
    if (names->is_resolved)
        return true;
    const uint32_t count = (uint32_t)names->kernels.count;
    struct names_kernel **sorted = calloc(count + 1, sizeof(struct names_kernel *));
    bool ok = sorted != NULL, lacks_symbol = false;
    for (uint32_t i = 0; ok && i < count; i++) {
        sorted[i] = names->kernels.items[i];
        ok = names_base_name(names, i) != NULL;
        lacks_symbol |= sorted[i]->source == NAMES_SOURCE_HASH;
    }
    names->is_resolved = ok && variants_name_all(sorted, count);
    free(sorted);

    if (names->store_folder)
        symbols_store(names->symbols, names->store_folder);
    names_warnings_cut(&names->warnings, names->file_warning_count);
    if (lacks_symbol && symbols_changed_object(names->symbols))
        names_warn(&names->warnings, "%s is not the build that ran, so its symbols name no kernel.",
                   symbols_changed_object(names->symbols));
    return names->is_resolved;
}

const struct names_kernel *names_kernel(const struct names *names, uint32_t index) {
    return names->kernels.items[index];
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
