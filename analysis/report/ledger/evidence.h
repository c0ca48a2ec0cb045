/* What is remembered about one kind of finding: who was concerned, and the worst cases. Zeroed, it is empty. */
#ifndef VKLAP_REPORT_LEDGER_EVIDENCE_H
#define VKLAP_REPORT_LEDGER_EVIDENCE_H

#include "base/map.h"
#include "base/numbers.h"
#include "report/report.h"

enum {
    EVIDENCE_EXAMPLES = 12,
    EVIDENCE_GUESSES = 256,
};

struct evidence_sum {
    uint64_t count;
    int64_t ns;
};

struct evidence {
    ARRAY(struct evidence_sum) subjects; /* by a row's, a label's or a kernel's index, as the kind has it */
    ARRAY(uint64_t) keys; /* by subject, for a kind that numbers its subjects with evidence_find_subject() */
    struct map places;
    uint32_t last_kernel;               /* for keys that are pairs of kernels: the highest index among them */
    bool lacks_keys;                    /* some were not taken, for want of room */
    uint32_t guesses[EVIDENCE_GUESSES]; /* subjects that were found lately, which saves most look-ups */
    struct {
        int64_t weight_ns;
        struct report_span span;
    } examples[EVIDENCE_EXAMPLES]; /* heaviest first */
};

/* False when memory runs out. */
static inline bool evidence_add(struct evidence *evidence, uint32_t subject, struct evidence_sum sum,
                                struct report_span span) {
    if (!ARRAY_REACH(&evidence->subjects, subject))
        return false;
    evidence->subjects.items[subject].count += sum.count;
    evidence->subjects.items[subject].ns += sum.ns;
    size_t place = EVIDENCE_EXAMPLES - 1;
    if (sum.ns <= evidence->examples[place].weight_ns)
        return true;
    for (; place && evidence->examples[place - 1].weight_ns < sum.ns; place--)
        evidence->examples[place] = evidence->examples[place - 1];
    evidence->examples[place].weight_ns = sum.ns;
    evidence->examples[place].span = span;
    return true;
}

static inline uint32_t *evidence_guess(struct evidence *evidence, uint64_t key) {
    return &evidence->guesses[(key ^ key >> 28) % EVIDENCE_GUESSES];
}

/* Whether the key was found lately. If so, it sets `subject`. */
static inline bool evidence_recall_subject(struct evidence *evidence, uint64_t key, size_t *subject) {
    return (*subject = *evidence_guess(evidence, key)) < evidence->keys.count && evidence->keys.items[*subject] == key;
}

/* Numbers subjects that have no index of their own, by any key. False when memory runs out. */
static inline bool evidence_find_subject(struct evidence *evidence, uint64_t key, size_t *subject) {
    if (!map_find(&evidence->places, key, subject) &&
        !(map_put(&evidence->places, key, *subject = evidence->keys.count) && ARRAY_PUSH(&evidence->keys, key)))
        return false;
    *evidence_guess(evidence, key) = (uint32_t)*subject;
    return true;
}

static inline void evidence_free(struct evidence *evidence) {
    ARRAY_FREE(&evidence->subjects);
    ARRAY_FREE(&evidence->keys);
    map_free(&evidence->places);
}

#endif
