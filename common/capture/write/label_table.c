#include "capture/write/label_table.h"

#include "capture/format/label.h"
#include "capture/format/layout.h"

enum {
    MAX_TEXT_BYTES = 2 << 20,
    /* Paths leave the last ids to the names of tasks, and to the label that says that there were too many. */
    MAX_PATH_LABELS = CAPTURE_MAX_LABELS - 256,
};

#define ANY_NAME "#"

static size_t name_bytes(const char *name) {
    return strnlen(name, CAPTURE_MAX_TEXT_BYTES);
}

static uint64_t key_of(const struct capture_label *label) {
    return map_key_bytes(map_key_number(label->naming, label->parent), label->name, name_bytes(label->name));
}

static uint32_t find(const struct label_table *table, uint64_t key) {
    size_t id = 0;
    map_find(&table->ids, key, &id);
    return (uint32_t)id;
}

/* Whether fewer than `most_labels` are defined, with no more than their share of the text. */
static bool has_room(const struct label_table *table, uint32_t most_labels) {
    return table->last_id < most_labels &&
           table->text_bytes < (size_t)most_labels * (MAX_TEXT_BYTES / CAPTURE_MAX_LABELS);
}

/* 0 if it could not be defined. */
static uint32_t add(struct label_table *table, struct capture_label label, uint64_t key) {
    label.id = table->last_id + 1;
    if (!definitions_add(table->definitions, TAG_LABEL, &label))
        return 0;
    table->text_bytes += name_bytes(label.name);
    map_put(&table->ids, key, label.id);
    return ++table->last_id;
}

static uint32_t find_or_add(struct label_table *table, struct capture_label label, uint64_t key, uint32_t most_labels) {
    const uint32_t id = find(table, key);
    return id || !has_room(table, most_labels) ? id : add(table, label, key);
}

/* Under `parent` if there is room for that, so that a filter can still tell what is around it. */
static uint32_t overflow_label(struct label_table *table, uint32_t parent) {
    struct capture_label label = {.parent = parent, .name = CAPTURE_OVERFLOW_LABEL};
    uint32_t id = find_or_add(table, label, key_of(&label), MAX_PATH_LABELS);
    label.parent = 0;
    id = id ? id : find(table, key_of(&label));
    return id ? id : add(table, label, key_of(&label));
}

uint32_t label_table_intern(struct label_table *table, struct capture_label label) {
    label.name = label.name ? label.name : "";
    uint32_t id = find(table, key_of(&label));
    if (id)
        return id;
    char general[CAPTURE_MAX_TEXT_BYTES + 1];
    if (!has_room(table, LABEL_TABLE_CROWDED) && capture_label_generalise(label.name, general))
        label = (struct capture_label){.parent = label.parent, .name = general, .naming = CAPTURE_NAMING_MERGED};
    id = find_or_add(table, label, key_of(&label), CAPTURE_MAX_LABELS - 1);
    return id ? id : overflow_label(table, 0);
}

/* The family whose varying label is `general`. NULL if it is new and not `is_wanted`, or memory runs out. The pointer
 * lasts until the next call. */
static struct label_family *find_family(struct label_table *table, const struct capture_label *general,
                                        bool is_wanted) {
    size_t place = table->families.count;
    if (!map_find(&table->family_places, key_of(general), &place) &&
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items
        !(is_wanted && ARRAY_PUSH(&table->families, (struct label_family){.first_id = table->last_id}) &&
          map_put(&table->family_places, key_of(general), place)))
        return NULL;
    return &table->families.items[place];
}

/* One of the family's varying labels, which from here on is called `name`. 0 if there is no room. */
static uint32_t vary(struct label_table *table, const struct capture_label *general, const char *name,
                     uint32_t most_labels) {
    struct label_family *family = find_family(table, general, has_room(table, most_labels));
    if (!family)
        return 0;
    const uint64_t name_key = map_key_bytes(0, name, name_bytes(name));
    bool is_taken = family->lap == table->lap; /* by an earlier work of this lap */
    for (uint32_t ordinal = is_taken ? family->ordinal : 0;; ordinal++, is_taken = false) {
        const uint32_t id = find_or_add(table, *general, map_key_number(key_of(general), ordinal), most_labels);
        if (!id || !ARRAY_REACH(&table->present_names, id))
            return 0;
        if (table->present_names.items[id] != name_key) {
            if (is_taken)
                continue;
            table->present_names.items[id] = name_key;
            layout_write(table->events, TAG_LABEL_NAME, &(struct capture_label_name){id, name});
        }
        family->lap = table->lap;
        family->ordinal = ordinal;
        return id;
    }
}

/* 0 if the table is crowded and lacks the label. */
static uint32_t find_level(struct label_table *table, uint32_t parent, const char *name, bool *is_lasting) {
    const struct capture_label label = {.parent = parent, .name = name};
    const uint32_t id = find(table, key_of(&label));
    if (id)
        return id;
    char general_name[CAPTURE_MAX_TEXT_BYTES + 1];
    capture_label_generalise(name, general_name);
    const struct capture_label general = {.parent = parent, .name = general_name, .naming = CAPTURE_NAMING_VARYING};
    const struct capture_label any = {.parent = parent, .name = ANY_NAME, .naming = CAPTURE_NAMING_VARYING};
    const bool may_add = has_room(table, LABEL_TABLE_CROWDED);
    struct label_family *family = find_family(table, &general, false);
    if (!family) {
        /* The members of this one are the parent's families. */
        struct label_family *others = find_family(table, &any, may_add);
        if (others && others->member_count < LABEL_TABLE_FAMILIES_EACH && may_add) {
            others->member_count++;
            family = find_family(table, &general, true);
        }
    }
    if (family && may_add && family->member_count < LABEL_TABLE_FAMILY_SIZE &&
        table->last_id - family->first_id < LABEL_TABLE_FAMILY_SPAN) {
        family->member_count++;
        return add(table, label, key_of(&label));
    }
    *is_lasting = false;
    return vary(table, family ? &general : &any, name, LABEL_TABLE_CROWDED);
}

uint32_t label_table_find_path(struct label_table *table, const char *const *names, uint32_t depth, bool *is_lasting) {
    const uint32_t kept_depth = depth < CAPTURE_MAX_LABEL_DEPTH ? depth : CAPTURE_MAX_LABEL_DEPTH;
    uint32_t id = 0, level = 0;
    *is_lasting = true;
    while (level < kept_depth && (id = find_level(table, id, names[level], is_lasting)))
        level++;
    if (level < kept_depth) {
        /* In a crowded table, all the paths that it lacks take turns at one chain of varying labels. */
        struct capture_label any = {.name = ANY_NAME, .naming = CAPTURE_NAMING_VARYING};
        *is_lasting = false;
        for (level = 0; level < kept_depth && (id = vary(table, &any, names[level], MAX_PATH_LABELS)); level++)
            any.parent = id;
    }
    return level < depth ? overflow_label(table, id) : id;
}

void label_table_free(struct label_table *table) {
    map_free(&table->ids);
    map_free(&table->family_places);
    ARRAY_FREE(&table->families);
    ARRAY_FREE(&table->present_names);
}
