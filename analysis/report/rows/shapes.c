#include "report/rows/shapes.h"

#include <string.h>

enum {
    PUSH_WORDS = CAPTURE_MAX_PUSH_BYTES / sizeof(uint32_t)
};

uint64_t shapes_family(const struct timeline_work *work) {
    return map_key_bytes(work->kernel->index, work->facts.grid, sizeof work->facts.grid);
}

uint32_t shapes_push_word(const struct capture_work *work, uint32_t place) {
    uint32_t word = 0;
    if ((place + 1) * sizeof word <= work->push_bytes)
        memcpy(&word, work->push + place * sizeof word, sizeof word);
    return word;
}

uint64_t shapes_push_difference(const struct capture_work *a, const struct capture_work *b) {
    uint64_t words = 0;
    for (uint32_t place = 0; place < PUSH_WORDS; place++)
        words |= (uint64_t)(shapes_push_word(a, place) != shapes_push_word(b, place)) << place;
    return words;
}

uint64_t shapes_counter_words(const struct map *counters, const struct timeline_work *work) {
    size_t words = 0;
    if (work->kernel)
        map_find(counters, shapes_family(work), &words);
    return words;
}

/* `seen` has each family's first work, the values of each word that differ from that one's, and how many they are. */
static bool count_values(const struct timeline_run *run, const struct timeline_work *work, struct map *seen,
                         struct map *counters) {
    const uint64_t family = shapes_family(work);
    size_t first, unused;
    if (!map_find(seen, family, &first))
        return map_put(seen, family, work->index);
    uint64_t counter_words = shapes_counter_words(counters, work);
    for (uint64_t words = shapes_push_difference(&run->works.items[first]->facts, &work->facts) & ~counter_words; words;
         words &= words - 1) {
        const uint32_t place = (uint32_t)__builtin_ctzll(words);
        const uint64_t word = map_key_number(family, place);
        const uint64_t value = map_key_number(word, shapes_push_word(&work->facts, place));
        size_t values = 1;
        map_find(seen, word, &values);
        if (!map_find(seen, value, &unused) && !(map_put(seen, value, 0) && map_put(seen, word, ++values)))
            return false;
        counter_words |= (uint64_t)(values > SHAPES_PER_FAMILY) << place;
    }
    return map_put(counters, family, counter_words);
}

bool shapes_find_counters(const struct timeline_run *run, struct map *counters) {
    struct map seen = {0};
    bool fine = true;
    ARRAY_EACH (work, &run->works)
        if (fine && (*work)->kernel && (*work)->facts.push_bytes)
            fine = count_values(run, *work, &seen, counters);
    map_free(&seen);
    return fine;
}

uint64_t shapes_key(const struct map *counters, const struct timeline_work *work) {
    const uint64_t counter_words = shapes_counter_words(counters, work);
    if (!counter_words)
        return work->shape;
    uint64_t key = shapes_family(work);
    for (uint32_t place = 0; place < PUSH_WORDS; place++)
        key = map_key_number(key, counter_words >> place & 1 ? 0 : shapes_push_word(&work->facts, place));
    return key;
}
