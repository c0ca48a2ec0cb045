#include "diff/match.h"

#include <string.h>

#include "base/numbers.h"

/* From the surest to the weakest. Each is tried on the subjects that those before it left over. */
enum rule {
    RULE_UNCHANGED,
    RULE_NAME_AND_VARIANT,
    RULE_RENAMED,
    RULE_NAME,
    RULE_GIVEN_NAMES_AND_VARIANT,
    RULE_GIVEN_NAMES,
    RULE_UNNAMED_CODE,
    RULE_UNNAMED_VARIANT_AND_THREADS,
    RULE_UNNAMED_THREADS,
    RULE_COUNT,
};

struct candidate {
    uint64_t clues[2];
    uint32_t is_fresh, place;
    bool has_own_file; /* two such are kernels of different files, since their names did not pair them */
};

struct candidate_list {
    struct candidate *items; /* with room for every subject */
    size_t count;
};

/* False if the rule does not apply to this subject. */
static bool find_clues(enum rule rule, const struct diff_subject *subject, uint64_t clues[2]) {
    const bool may_be_unnamed = !subject->is_named || subject->is_named_by_file;
    const struct {
        bool applies;
        uint64_t clues[2];
    } rules[RULE_COUNT] = {
        [RULE_UNCHANGED] = {true, {subject->name_key, subject->hash}},
        [RULE_NAME_AND_VARIANT] = {subject->is_named, {subject->name_key, subject->variant_key}},
        [RULE_RENAMED] = {true, {subject->hash}},
        [RULE_NAME] = {subject->is_named, {subject->name_key}},
        [RULE_GIVEN_NAMES_AND_VARIANT] = {subject->given_key, {subject->given_key, subject->variant_key}},
        [RULE_GIVEN_NAMES] = {subject->given_key, {subject->given_key}},
        [RULE_UNNAMED_CODE] = {may_be_unnamed, {subject->code_hash}},
        [RULE_UNNAMED_VARIANT_AND_THREADS] = {may_be_unnamed, {subject->variant_key, subject->threads}},
        [RULE_UNNAMED_THREADS] = {may_be_unnamed && subject->threads, {subject->threads}},
    };
    memcpy(clues, rules[rule].clues, sizeof rules[rule].clues);
    return rules[rule].applies;
}

static int compare_clues(const struct candidate *a, const struct candidate *b) {
    return memcmp(a->clues, b->clues, sizeof a->clues);
}

static int compare_candidates(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    const int order = compare_clues(a, b);
    if (order || a->is_fresh != b->is_fresh)
        return order ? order : (int)a->is_fresh - (int)b->is_fresh;
    return SMALLER_FIRST(a->place, b->place);
}

/* Where both sides have equally many candidates with the same clues, they pair up in order of first use. */
static void pair_candidates(struct candidate_list *list, uint32_t *partners, bool *taken) {
    struct candidate *items = list->items;
    qsort(items, list->count, sizeof *items, compare_candidates);
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        size_t fresh_count = 0;
        for (; end < list->count && compare_clues(&items[first], &items[end]) == 0; end++)
            fresh_count += items[end].is_fresh;
        for (size_t i = first; end - first == 2 * fresh_count && i < first + fresh_count; i++) {
            if (items[i].has_own_file && items[i + fresh_count].has_own_file)
                continue;
            partners[items[i + fresh_count].place] = items[i].place;
            taken[items[i].place] = true;
        }
    }
}

static void consider(struct candidate_list *list, enum rule rule, const diff_subjects *subjects, uint32_t place,
                     bool fresh) {
    struct candidate *candidate = &list->items[list->count];
    *candidate = (struct candidate){
        .is_fresh = fresh, .place = place, .has_own_file = rule > RULE_NAME && subjects->items[place].is_named_by_file};
    list->count += find_clues(rule, &subjects->items[place], candidate->clues);
}

bool diff_match(const diff_subjects *known, const diff_subjects *fresh, uint32_t *partners) {
    for (size_t i = 0; i < fresh->count; i++)
        partners[i] = DIFF_UNMATCHED;
    struct candidate_list list = {calloc(known->count + fresh->count + 1, sizeof *list.items), 0};
    bool *taken = calloc(known->count + 1, sizeof *taken);
    const bool ok = taken && list.items;
    for (enum rule rule = 0; ok && rule < RULE_COUNT; rule++) {
        list.count = 0;
        for (uint32_t i = 0; i < known->count; i++)
            if (!taken[i])
                consider(&list, rule, known, i, false);
        for (uint32_t i = 0; i < fresh->count; i++)
            if (partners[i] == DIFF_UNMATCHED)
                consider(&list, rule, fresh, i, true);
        pair_candidates(&list, partners, taken);
    }
    free(list.items);
    free(taken);
    return ok;
}
