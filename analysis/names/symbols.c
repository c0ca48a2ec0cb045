#include "names/symbols.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/map.h"
#include "base/pool.h"
#include "naming/choice.h"
#include "naming/elf_scan.h"
#include "settings/file.h"

/* A store has lines "BODY_HASH = NAME", "no_spirv = KEY" for each object that need not be read again, and "searched =
 * KEY" for each other that was read. It is named after its contents, so those of several hosts can share a folder and
 * two readers never disturb each other. */
#define STORE_PATTERN "symbols-*.txt"
#define NO_SPIRV_KEY "no_spirv"
#define SEARCHED_KEY "searched"

struct symbol {
    uint64_t key; /* the hash of a module's body */
    bool is_used, is_stored;
    char name[NAMES_TIDY_BYTES];
};

struct elf_object {
    uint64_t key;                /* a hash of its path and build id */
    const char *path, *build_id; /* NULL if only a store knows it */
    bool was_searched, has_no_spirv, is_stored;
};

/* Symbols or objects, in the order in which they were made. */
struct keyed_list {
    ARRAY(void *) all;
    struct map places;
};

struct symbols {
    struct pool pool;
    struct keyed_list symbols, objects;
    ARRAY(struct elf_object *) unread;
    const char *changed_object;
};

/* The item with this key, which is its first field. A new one is otherwise zeros. NULL when memory runs out. */
static void *intern(struct pool *pool, struct keyed_list *list, uint64_t key, size_t item_bytes) {
    size_t place = list->all.count;
    if (map_find(&list->places, key, &place))
        return list->all.items[place]; // NOLINT(clang-analyzer-core.NullDereference): only items have places
    void *item = pool_zeroed(pool, 1, item_bytes);
    return item && ARRAY_PUSH(&list->all, memcpy(item, &key, sizeof key)) && map_put(&list->places, key, place) ? item
                                                                                                                : NULL;
}

/* Of the names of one body, a stored one wins. */
static bool offer_name(struct symbols *symbols, uint64_t body_hash, const char *name, bool is_stored) {
    struct symbol *symbol = intern(&symbols->pool, &symbols->symbols, body_hash, sizeof *symbol);
    if (!symbol)
        return false;
    if (names_is_better_symbol(name, symbol->name) && (is_stored || !(symbol->is_stored || symbol->is_used))) {
        snprintf(symbol->name, sizeof symbol->name, "%s", name);
        symbol->is_stored = is_stored;
    }
    return true;
}

static bool load_line(struct symbols *symbols, const struct settings_line *line) {
    if (!line->value || !*line->value)
        return true;
    const bool has_no_spirv = strcmp(line->key, NO_SPIRV_KEY) == 0;
    if (!has_no_spirv && strcmp(line->key, SEARCHED_KEY) != 0)
        return offer_name(symbols, strtoull(line->key, NULL, 16), line->value, true);
    struct elf_object *object =
        intern(&symbols->pool, &symbols->objects, strtoull(line->value, NULL, 16), sizeof *object);
    if (!object)
        return false;
    object->was_searched = object->is_stored = true;
    object->has_no_spirv |= has_no_spirv;
    return true;
}

static bool load_stores(struct symbols *symbols, const char *run_folder) {
    DIR *folder = opendir(run_folder);
    if (!folder)
        return true;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        char path[PATH_MAX];
        if (fnmatch(STORE_PATTERN, entry->d_name, 0) != 0 || !folder_join(run_folder, entry->d_name, path))
            continue;
        const char *problem = NULL;
        char *text = settings_file_read(path, &problem);
        for (struct settings_line line = {.rest = text}; ok && text && settings_file_next_line(&line);)
            ok = load_line(symbols, &line);
        free(text);
    }
    closedir(folder);
    return ok;
}

struct symbols *symbols_new(const char *run_folder) {
    struct symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols || !run_folder || load_stores(symbols, run_folder))
        return symbols;
    symbols_free(symbols);
    return NULL;
}

void symbols_free(struct symbols *symbols) {
    if (!symbols)
        return;
    pool_free(&symbols->pool);
    map_free(&symbols->objects.places);
    map_free(&symbols->symbols.places);
    ARRAY_FREE(&symbols->objects.all);
    ARRAY_FREE(&symbols->symbols.all);
    ARRAY_FREE(&symbols->unread);
    free(symbols);
}

bool symbols_add_object(struct symbols *symbols, const struct capture_object *added) {
    const char *build_id = added->build_id ? added->build_id : "";
    uint64_t key = map_key_text(map_key_text(0, build_id), added->path);
    struct elf_object *object = intern(&symbols->pool, &symbols->objects, key, sizeof *object);
    if (!object || object->path || object->has_no_spirv)
        return object != NULL;
    object->path = pool_text(&symbols->pool, added->path);
    object->build_id = pool_text(&symbols->pool, build_id);
    return !symbols->pool.failed && ARRAY_PUSH(&symbols->unread, object);
}

struct symbol_search {
    struct symbols *symbols;
    bool found_spirv;
};

static bool on_symbol(void *context, const char *symbol, uint64_t body_hash) {
    struct symbol_search *scan = context;
    scan->found_spirv = true;
    char name[NAMES_TIDY_BYTES];
    return !names_tidy_symbol(symbol, name) || offer_name(scan->symbols, body_hash, name, false);
}

static bool read_objects(struct symbols *symbols) {
    while (symbols->unread.count > 0) {
        struct elf_object *object = symbols->unread.items[--symbols->unread.count];
        struct symbol_search scan = {.symbols = symbols};
        enum elf_scan_result result =
            elf_scan(&(struct capture_object){object->path, object->build_id}, on_symbol, &scan);
        if (result == ELF_SCAN_NO_MEMORY)
            return false;
        if (result == ELF_SCAN_CHANGED && !object->was_searched)
            symbols->changed_object = object->path;
        object->was_searched |= result == ELF_SCAN_DONE;
        object->has_no_spirv = result == ELF_SCAN_DONE && !scan.found_spirv;
    }
    return true;
}

const char *symbols_find(void *context, uint64_t body_hash) {
    struct symbols *symbols = context;
    struct symbol *symbol = intern(&symbols->pool, &symbols->symbols, body_hash, sizeof *symbol);
    if (!symbol || (!*symbol->name && !read_objects(symbols)))
        return NULL;
    symbol->is_used = *symbol->name != '\0';
    return symbol->name;
}

/* Prints as much that is new as one store may hold. */
static void print_unstored(struct symbols *symbols, FILE *stream) {
    const long limit_bytes = SETTINGS_FILE_MAX_BYTES / 2;
    ARRAY_EACH (item, &symbols->symbols.all) {
        struct symbol *symbol = *item;
        if (symbol->is_used && !symbol->is_stored && ftell(stream) < limit_bytes)
            symbol->is_stored = fprintf(stream, "%016" PRIx64 " = %s\n", symbol->key, symbol->name) > 0;
    }
    ARRAY_EACH (item, &symbols->objects.all) {
        struct elf_object *object = *item;
        const char *key = object->has_no_spirv ? NO_SPIRV_KEY : SEARCHED_KEY;
        if (object->was_searched && !object->is_stored && ftell(stream) < limit_bytes)
            object->is_stored = fprintf(stream, "%s = %016" PRIx64 "\n", key, object->key) > 0;
    }
}

static void write_text(FILE *out, const void *text) {
    fputs(text, out);
}

static bool write_store(const char *run_folder, const char *text, size_t bytes) {
    char name[64], path[PATH_MAX];
    snprintf(name, sizeof name, "symbols-%016" PRIx64 ".txt", map_key_bytes(0, text, bytes));
    return folder_join(run_folder, name, path) && file_replace(path, 0600, write_text, text);
}

void symbols_store(struct symbols *symbols, const char *run_folder) {
    for (bool more = true; more;) {
        char *text = NULL;
        size_t bytes = 0;
        FILE *stream = open_memstream(&text, &bytes);
        if (!stream)
            return;
        print_unstored(symbols, stream);
        more = fclose(stream) == 0 && bytes > 0 && write_store(run_folder, text, bytes);
        free(text);
    }
}

const char *symbols_changed_object(const struct symbols *symbols) {
    return symbols->changed_object;
}
