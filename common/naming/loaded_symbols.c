#include "naming/loaded_symbols.h"

#include "naming/choice.h"
#include "naming/elf_scan.h"

void loaded_symbols_add(struct loaded_symbols *symbols, const struct capture_object *object) {
    const uint64_t key = map_key_text(map_key_text(0, object->path), object->build_id);
    if (map_find(&symbols->objects, key, &(size_t){0}))
        return;
    const struct capture_object copy = {pool_text(&symbols->pool, object->path),
                                        pool_text(&symbols->pool, object->build_id)};
    symbols->may_lack_some |= !map_put(&symbols->objects, key, 0) || !ARRAY_PUSH(&symbols->unread, copy);
}

static const char *known_name(const struct loaded_symbols *symbols, uint64_t body_hash) {
    size_t name;
    return map_find(&symbols->names, body_hash, &name) ? (const char *)name : "";
}

static bool take_symbol(void *context, const char *symbol, uint64_t body_hash) {
    struct loaded_symbols *symbols = context;
    char name[NAMES_TIDY_BYTES];
    return !names_tidy_symbol(symbol, name) || !names_is_better_symbol(name, known_name(symbols, body_hash)) ||
           map_put(&symbols->names, body_hash, (size_t)pool_text(&symbols->pool, name));
}

const char *loaded_symbols_find(void *context, uint64_t body_hash) {
    struct loaded_symbols *symbols = context;
    if (!symbols)
        return "";
    ARRAY_EACH (object, &symbols->unread)
        symbols->may_lack_some |= elf_scan(object, take_symbol, symbols) != ELF_SCAN_DONE;
    symbols->unread.count = 0;
    return known_name(symbols, body_hash);
}
