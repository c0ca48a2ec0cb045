#include "capture/format/counters.h"

enum {
    MAX_FAMILIES = 1 << 13,
    MAX_VALUES = 1 << 17,
};

uint32_t counters_push_word(const struct capture_work *work, uint32_t place) {
    uint32_t word = 0;
    if ((place + 1) * sizeof word <= work->push_bytes)
        memcpy(&word, work->push + place * sizeof word, sizeof word);
    return word;
}

uint64_t counters_push_difference(const struct capture_work *a, const struct capture_work *b) {
    const uint32_t word_count = (a->push_bytes > b->push_bytes ? a : b)->push_bytes / sizeof(uint32_t);
    uint64_t words = 0;
    for (uint32_t place = 0; place < word_count; place++)
        words |= (uint64_t)(counters_push_word(a, place) != counters_push_word(b, place)) << place;
    return words;
}

bool counters_add(struct counters *counters, uint64_t family, const struct capture_work *work) {
    size_t index = counters->firsts.count, unused;
    if (!map_find(&counters->families, family, &index))
        return work_list_add(&counters->firsts, work) && map_put(&counters->families, family, index);
    struct capture_work *first = &counters->firsts.items[index];
    first->counter_words |= work->counter_words;
    for (uint64_t words = counters_push_difference(first, work) & ~first->counter_words; words; words &= words - 1) {
        const uint32_t place = (uint32_t)__builtin_ctzll(words);
        const uint64_t word = map_key_number(family, place);
        const uint64_t value = map_key_number(word, counters_push_word(work, place));
        if (map_find(&counters->values, value, &unused))
            continue;
        size_t value_count = 1;
        map_find(&counters->values, word, &value_count);
        if (!map_put(&counters->values, value, 0) || !map_put(&counters->values, word, ++value_count))
            return false;
        first->counter_words |= (uint64_t)(value_count > COUNTERS_MAX_SIZES) << place;
    }
    return true;
}

uint64_t counters_find(const struct counters *counters, uint64_t family) {
    size_t index;
    return map_find(&counters->families, family, &index) ? counters->firsts.items[index].counter_words : 0;
}

const struct capture_work *counters_sole_shape(const struct counters *counters, uint64_t family) {
    size_t index, unused;
    if (!map_find(&counters->families, family, &index))
        return NULL;
    const struct capture_work *first = &counters->firsts.items[index];
    for (uint32_t place = 0; place < COUNTERS_PUSH_WORDS; place++)
        if (!(first->counter_words >> place & 1) && map_find(&counters->values, map_key_number(family, place), &unused))
            return NULL;
    return first->counter_words ? first : NULL;
}

void counters_omit(struct counters *counters, uint64_t family, struct capture_work *work,
                   uint8_t push[CAPTURE_MAX_PUSH_BYTES]) {
    if (counters->firsts.count >= MAX_FAMILIES || counters->values.count >= MAX_VALUES)
        counters_free(counters);
    if (!work->push_bytes || !counters_add(counters, family, work))
        return;
    work->counter_words = counters_find(counters, family);
    work->push = memcpy(push, work->push, work->push_bytes);
    for (uint64_t words = work->counter_words; words; words &= words - 1)
        memset(push + sizeof(uint32_t) * (size_t)__builtin_ctzll(words), 0, sizeof(uint32_t));
}

void counters_free(struct counters *counters) {
    map_free(&counters->families);
    work_list_free(&counters->firsts);
    map_free(&counters->values);
}
