#include "timeline/pauses.h"

#include "settings/switch/switch.h"

enum {
    MAX_FOLLOWED_PAUSES = 1 << 17
};

/* How many pauses begin by `time_ns`. */
static size_t count_begun(const struct timeline_run *run, int64_t time_ns) {
    size_t low = 0, high = run->pauses.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (run->pauses.items[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t pauses_find_stretch_ns(const struct timeline_run *run, int64_t time_ns) {
    for (size_t i = count_begun(run, time_ns); i--;)
        if (run->pauses.items[i].has_end && run->pauses.items[i].end_ns <= time_ns)
            return run->pauses.items[i].end_ns;
    return INT64_MIN;
}

bool pauses_add(struct catalog *catalog, struct capture_pause facts, int64_t shift_ns) {
    struct timeline_run *run = &catalog->run;
    const int64_t start_ns = facts.start_ns + shift_ns;
    const size_t place = count_begun(run, start_ns);
    struct timeline_pause pause = {start_ns, max_of(facts.end_ns + shift_ns, start_ns), facts.end_ns != 0};
    const bool is_known = place && run->pauses.items[place - 1].start_ns == start_ns;
    if (is_known ? run->pauses.items[place - 1].has_end || !pause.has_end : !place && run->forgotten_pause_count)
        return true;
    catalog_will_change(catalog);
    if (is_known) {
        run->pauses.items[place - 1] = pause;
        return true;
    }
    if (!ARRAY_PUSH(&run->pauses, pause))
        return false;
    struct timeline_pause *items = run->pauses.items;
    memmove(items + place + 1, items + place, (run->pauses.count - 1 - place) * sizeof *items);
    if (place && !items[place - 1].has_end)
        items[place - 1].end_ns = start_ns;
    if (!pause.has_end)
        pause.end_ns = place + 1 < run->pauses.count ? items[place + 1].start_ns : INT64_MAX;
    items[place] = pause;
    if (catalog->options.follow && run->pauses.count == MAX_FOLLOWED_PAUSES) {
        run->forgotten_pause_count += run->pauses.count /= 2;
        memcpy(items, items + run->pauses.count, run->pauses.count * sizeof *items);
    }
    return true;
}

bool pauses_ask_switch(struct catalog *catalog, bool shares_clock) {
    const struct switch_state state =
        *catalog->run.folder ? switch_read(catalog->run.folder) : (struct switch_state){0};
    catalog->run.is_paused = state.is_paused;
    return !shares_clock || !state.latest.start_ns || pauses_add(catalog, state.latest, 0);
}
