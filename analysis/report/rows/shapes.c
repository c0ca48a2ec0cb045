#include "report/rows/shapes.h"

uint64_t shapes_family(const struct timeline_work *work) {
    return counters_family(work->kernel->index, &work->facts);
}

uint64_t shapes_counter_words(const struct counters *counters, const struct timeline_work *work) {
    return work->kernel && work->facts.push_bytes ? counters_find(counters, shapes_family(work)) : 0;
}

bool shapes_find_counters(const struct timeline_run *run, struct counters *counters) {
    ARRAY_EACH (work, &run->works)
        if ((*work)->kernel && (*work)->facts.push_bytes &&
            !counters_add(counters, shapes_family(*work), &(*work)->facts))
            return false;
    return true;
}

uint64_t shapes_key(const struct counters *counters, const struct timeline_work *work) {
    const struct capture_work *sole = work->kernel && (work->facts.flags & CAPTURE_WORK_PUSH_OMITTED)
                                          ? counters_sole_shape(counters, shapes_family(work))
                                          : NULL;
    const uint64_t counter_words = sole ? sole->counter_words : shapes_counter_words(counters, work);
    if (!counter_words)
        return work->shape;
    const struct capture_work *facts = sole ? sole : &work->facts;
    uint64_t key = shapes_family(work);
    for (uint32_t place = 0; place < COUNTERS_PUSH_WORDS; place++)
        key = map_key_number(key, counter_words >> place & 1 ? 0 : counters_push_word(facts, place));
    return key;
}
