#include "names/symbols.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "base/file.h"
#include "base/folder.h"
#include "names/elf_scan.h"
#include "names/keyed.h"
#include "names/tidy.h"
#include "settings/file.h"

/* A store has lines "BODY_HASH = NAME", and "no_spirv = KEY" for each object that need not be read again. It is named
 * after its contents, so those of several hosts can share a folder and two readers never disturb each other. */
#define STORE_PATTERN "symbols-*.txt"
#define NO_SPIRV_KEY "no_spirv"

struct symbol {
    struct keyed keyed; /* by body hash */
    bool is_used, is_stored;
    char name[NAMES_TIDY_BYTES];
};

struct object {
    struct keyed keyed;    /* by path and build id */
    char *path, *build_id; /* NULL if only a store knows it */
    bool has_no_spirv, is_stored;
};

struct symbols {
    struct keyed *symbols, *objects;
    ARRAY(struct object *) unread;
    const char *changed_object;
};

/* Of the names of one body, a stored one wins, then the shortest, then the first by spelling. */
static bool offer_name(struct symbols *symbols, uint64_t body_hash, const char *name, bool is_stored) {
    struct symbol *symbol = keyed_intern(&symbols->symbols, body_hash, sizeof *symbol);
    if (!symbol)
        return false;
    size_t bytes = strlen(name), old_bytes = strlen(symbol->name);
    bool is_better = old_bytes == 0 || bytes < old_bytes || (bytes == old_bytes && strcmp(name, symbol->name) < 0);
    if (is_better && (is_stored || !(symbol->is_stored || symbol->is_used))) {
        snprintf(symbol->name, sizeof symbol->name, "%s", name);
        symbol->is_stored = is_stored;
    }
    return true;
}

static bool load_line(struct symbols *symbols, const struct settings_line *line) {
    if (!line->value || !*line->value)
        return true;
    if (strcmp(line->key, NO_SPIRV_KEY) != 0)
        return offer_name(symbols, strtoull(line->key, NULL, 16), line->value, true);
    struct object *object = keyed_intern(&symbols->objects, strtoull(line->value, NULL, 16), sizeof *object);
    if (object)
        object->has_no_spirv = object->is_stored = true;
    return object != NULL;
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
    KEYED_EACH(struct object, object, symbols->objects) {
        free(object->path);
        free(object->build_id);
    }
    keyed_free(&symbols->objects);
    keyed_free(&symbols->symbols);
    ARRAY_FREE(&symbols->unread);
    free(symbols);
}

bool symbols_add_object(struct symbols *symbols, const struct capture_object *added) {
    const char *build_id = added->build_id ? added->build_id : "";
    uint64_t key = XXH3_64bits_withSeed(added->path, strlen(added->path), XXH3_64bits(build_id, strlen(build_id)));
    struct object *object = keyed_intern(&symbols->objects, key, sizeof *object);
    if (!object || object->path || object->has_no_spirv)
        return object != NULL;
    object->path = strdup(added->path);
    object->build_id = strdup(build_id);
    return object->path && object->build_id && ARRAY_PUSH(&symbols->unread, object);
}

struct scan {
    struct symbols *symbols;
    bool found_spirv;
};

static bool on_symbol(void *context, const char *symbol, uint64_t body_hash) {
    struct scan *scan = context;
    scan->found_spirv = true;
    char name[NAMES_TIDY_BYTES];
    return !names_tidy_symbol(symbol, name) || offer_name(scan->symbols, body_hash, name, false);
}

static bool read_objects(struct symbols *symbols) {
    while (symbols->unread.count > 0) {
        struct object *object = symbols->unread.items[--symbols->unread.count];
        struct scan scan = {.symbols = symbols};
        enum elf_scan_result result =
            elf_scan(&(struct capture_object){object->path, object->build_id}, on_symbol, &scan);
        if (result == ELF_SCAN_NO_MEMORY)
            return false;
        if (result == ELF_SCAN_CHANGED)
            symbols->changed_object = object->path;
        object->has_no_spirv = result == ELF_SCAN_DONE && !scan.found_spirv;
    }
    return true;
}

const char *symbols_find(struct symbols *symbols, uint64_t body_hash) {
    struct symbol *symbol = keyed_intern(&symbols->symbols, body_hash, sizeof *symbol);
    if (!symbol || (!*symbol->name && !read_objects(symbols)))
        return NULL;
    symbol->is_used = *symbol->name != '\0';
    return symbol->name;
}

/* Prints as much that is new as one store may hold. */
static void print_news(struct symbols *symbols, FILE *stream) {
    const long limit_bytes = SETTINGS_FILE_MAX_BYTES / 2;
    KEYED_EACH(struct symbol, symbol, symbols->symbols) {
        if (symbol->is_used && !symbol->is_stored && ftell(stream) < limit_bytes)
            symbol->is_stored = fprintf(stream, "%016" PRIx64 " = %s\n", symbol->keyed.key, symbol->name) > 0;
    }
    KEYED_EACH(struct object, object, symbols->objects) {
        if (object->has_no_spirv && !object->is_stored && ftell(stream) < limit_bytes)
            object->is_stored = fprintf(stream, NO_SPIRV_KEY " = %016" PRIx64 "\n", object->keyed.key) > 0;
    }
}

static void write_text(FILE *out, const void *text) {
    fputs(text, out);
}

static bool write_store(const char *run_folder, const char *text, size_t bytes) {
    char name[64], path[PATH_MAX];
    snprintf(name, sizeof name, "symbols-%016" PRIx64 ".txt", (uint64_t)XXH3_64bits(text, bytes));
    return folder_join(run_folder, name, path) && file_replace(path, 0600, write_text, text);
}

void symbols_store(struct symbols *symbols, const char *run_folder) {
    for (bool more = true; more;) {
        char *text = NULL;
        size_t bytes = 0;
        FILE *stream = open_memstream(&text, &bytes);
        if (!stream)
            return;
        print_news(symbols, stream);
        more = fclose(stream) == 0 && bytes > 0 && write_store(run_folder, text, bytes);
        free(text);
    }
}

const char *symbols_changed_object(const struct symbols *symbols) {
    return symbols->changed_object;
}
