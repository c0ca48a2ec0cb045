#include "names/choosing.h"

#include "settings/settings.h"

enum {
    SEVERAL_OWNERS = 0
};

static bool list_names(struct choosing *choosing, size_t index, bool only_best, struct names_clues *clues) {
    if (!names_list(&choosing->kernels.items[index]->facts, only_best, symbols_find, choosing->symbols, clues))
        return false;
    const char *label = choosing->labels.items[index];
    if (only_best)
        clues->count = 1;
    else if (label && *label)
        clues->items[clues->count++] = (struct names_clue){label, NAMES_SOURCE_LABEL, NAMES_CLAIM_WEAK};
    return true;
}

/* Brings a census up to date. That of all names may search for symbols, so it waits until it is needed. */
static bool take_census(struct choosing *choosing, struct name_census *census) {
    for (; census->kernel_count < choosing->kernels.count; census->kernel_count++) {
        struct names_clues clues;
        if (!list_names(choosing, census->kernel_count, census == &choosing->best, &clues))
            return false;
        const size_t owner = choosing->kernels.items[census->kernel_count]->facts.code_hash | 1;
        ARRAY_EACH (clue, &clues) {
            const uint64_t key = map_key_text(0, clue->name);
            size_t known = owner;
            map_find(&census->owners, key, &known);
            if (!map_put(&census->owners, key, known == owner ? owner : SEVERAL_OWNERS))
                return false;
        }
    }
    return true;
}

static bool is_shared(const struct name_census *census, const char *name) {
    size_t owner;
    return map_find(&census->owners, map_key_text(0, name), &owner) && owner == SEVERAL_OWNERS;
}

void choosing_forget(struct choosing *choosing) {
    map_free(&choosing->best.owners);
    map_free(&choosing->all.owners);
    choosing->best.kernel_count = choosing->all.kernel_count = 0;
}

/* Puts the user's name for a clue in its place, if there is one. */
static bool take_users_name(const struct choosing *choosing, uint32_t index, struct names_clue *clue) {
    const char *name = user_names_find(&choosing->user, &choosing->kernels.items[index]->facts, clue->name);
    if (name)
        *clue = (struct names_clue){name, NAMES_SOURCE_USER, clue->claim};
    return name != NULL;
}

bool choosing_choose(struct choosing *choosing, uint32_t index, struct names_clues *clues, struct names_clue *chosen) {
    if (!take_census(choosing, &choosing->best) || !list_names(choosing, index, true, clues))
        return false;
    *chosen = clues->items[0];
    if (take_users_name(choosing, index, chosen) || !is_shared(&choosing->best, chosen->name))
        return true;
    if (!take_census(choosing, &choosing->all) || !list_names(choosing, index, false, clues))
        return false;
    ARRAY_EACH (clue, clues) {
        if (!is_shared(&choosing->all, clue->name)) {
            take_users_name(choosing, index, clue);
            *chosen = *clue;
            break;
        }
    }
    return true;
}

/* Leaves the kernel's best name in `clues`, or the user's name for it. */
static bool list_best_name(struct choosing *choosing, uint32_t index, struct names_clues *clues, bool *gives_way) {
    if (!take_census(choosing, &choosing->best) || !list_names(choosing, index, true, clues))
        return false;
    *gives_way = is_shared(&choosing->best, clues->items[0].name);
    take_users_name(choosing, index, &clues->items[0]);
    return true;
}

/* Adds to the best name those that the kernel could get in its place. Labels are known only at the end. */
static bool add_lesser_names(struct choosing *choosing, uint32_t index, struct names_clues *clues) {
    if (clues->items[0].source == NAMES_SOURCE_USER)
        return true;
    if (!take_census(choosing, &choosing->all) || !list_names(choosing, index, false, clues))
        return false;
    size_t kept = 1;
    for (size_t i = 1; i < clues->count; i++) {
        struct names_clue clue = clues->items[i];
        if (is_shared(&choosing->all, clue.name) || clue.source == NAMES_SOURCE_LABEL)
            continue;
        take_users_name(choosing, index, &clue);
        clues->items[kept++] = clue;
    }
    clues->count = kept;
    return true;
}

/* The kernel that will make a name give way may be defined only later. So a lesser name counts already, unless it is
 * so weak that the kernel would show its hash with it. */
static bool counts_for_filter(const struct names_clue *clue, bool gives_way) {
    return gives_way || clue->claim != NAMES_CLAIM_WEAK;
}

bool choosing_filter_finds(struct choosing *choosing, uint32_t index, const char *filter,
                           struct names_verdict *verdict) {
    const struct capture_kernel *facts = &choosing->kernels.items[index]->facts;
    struct names_clues clues;
    bool gives_way;
    if (!list_best_name(choosing, index, &clues, &gives_way))
        return false;
    verdict->finds = settings_filter_finds(filter, facts, clues.items[0].name);
    if (verdict->finds)
        return true;
    if (!add_lesser_names(choosing, index, &clues))
        return false;
    for (size_t i = 1; i < clues.count; i++) {
        const bool fits = settings_filter_finds(filter, facts, clues.items[i].name);
        verdict->may_change |= fits;
        verdict->finds |= fits && counts_for_filter(&clues.items[i], gives_way);
    }
    return true;
}

bool choosing_list_for_filter(struct choosing *choosing, uint32_t index, struct names_clues *clues) {
    bool gives_way;
    if (!list_best_name(choosing, index, clues, &gives_way) || !add_lesser_names(choosing, index, clues))
        return false;
    size_t kept = 1;
    for (size_t i = 1; i < clues->count; i++)
        if (counts_for_filter(&clues->items[i], gives_way))
            clues->items[kept++] = clues->items[i];
    clues->count = kept;
    return true;
}
