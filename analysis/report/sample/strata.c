#include "report/sample/strata.h"

#include "report/ledger/launch.h"

enum {
    MAX_CELLS = 32768,  /* past it, the sample meets no new stratum */
    MAX_PARTS = 131072, /* past it, new recipes share one for each device */
};

/* Sets `place` to that of `key`, which gets the item that follows if it is new. False when memory runs out. */
#define FIND_OR_ADD(array, places, key, place, ...)                                                                    \
    (map_find(places, key, place) ||                                                                                   \
     (map_put(places, key, *(place) = (array)->count) && ARRAY_PUSH(array, __VA_ARGS__)))

static uint64_t key_of(const struct timeline_work *work, const struct stratum *stratum) {
    const uint64_t size = work->kernel ? work->facts.compute_units : work->facts.memory_bytes;
    uint64_t key = map_key_number(map_key_number(stratum->row, stratum->device), stratum->rate);
    key = map_key_number(key, (uint64_t)__builtin_clzll(size | 1));
    key = map_key_number(map_key_number(key, work->facts.kind), work->kernel ? work->kernel->index + 1 : 0);
    return map_key_number(key, work->pass ? work->pass->index + 1 : 0);
}

bool strata_add_work(struct strata *strata, const struct timeline_lap *lap, const struct timeline_work *work,
                     uint32_t row) {
    const uint32_t device = lap->queue->device->index, rate = lap->queue->process->sample;
    if (!ARRAY_REACH(&strata->guesses, work->index))
        return false;
    uint32_t *guess = &strata->guesses.items[work->index];
    const struct stratum *latest = *guess ? &strata->list.items[*guess - 1] : NULL;
    if (!latest || latest->row != row || latest->device != device || latest->rate != rate) {
        const struct stratum stratum = {.row = row, .device = device, .rate = rate, .kind = work->facts.kind};
        const uint64_t key = key_of(work, &stratum);
        size_t place;
        if (!FIND_OR_ADD(&strata->list, &strata->places, key, &place, stratum))
            return false;
        *guess = (uint32_t)place + 1;
    }
    return strata->list.items[*guess - 1].present_calls++ || ARRAY_PUSH(&strata->present, *guess - 1);
}

static bool find_recipe(struct strata *strata, size_t *place) {
    const struct stratum *first = &strata->list.items[strata->present.items[0]];
    struct strata_recipe recipe = {.device = first->device, .row = first->row, .is_transfers = true};
    uint64_t key = 0;
    ARRAY_EACH (index, &strata->present) {
        const struct stratum *stratum = &strata->list.items[*index];
        key += map_key_number(0, map_key_number(0, *index));
        recipe.row = stratum->row == first->row ? recipe.row : STRATA_SEVERAL_ROWS;
        recipe.is_transfers &= stratum->kind >= CAPTURE_WORK_UPLOAD && stratum->kind <= CAPTURE_WORK_COPY;
    }
    if (strata->parts.count >= MAX_PARTS && !map_find(&strata->recipe_places, key, place))
        key = map_key_number(map_key_number(recipe.row, first->device), recipe.is_transfers);
    return FIND_OR_ADD(&strata->recipes, &strata->recipe_places, key, place, recipe);
}

bool strata_add_outside(struct strata *strata, const struct timeline_lap *lap) {
    size_t recipe, part;
    if (!find_recipe(strata, &recipe))
        return false;
    const int64_t ns = min_of(lap->cost_ns, CAPTURE_MAX_TIME_NS - strata->outside_ns);
    strata->recipes.items[recipe].lap_count++;
    strata->recipes.items[recipe].ns += ns;
    strata->outside_laps++;
    strata->outside_ns += ns;
    ARRAY_EACH (index, &strata->present) {
        const uint64_t key = map_key_number(0, recipe << 32 | *index);
        if (!FIND_OR_ADD(&strata->parts, &strata->part_places, key, &part,
                         (struct strata_part){.recipe = (uint32_t)recipe, .stratum = *index}))
            return false;
        strata->parts.items[part].calls += strata->list.items[*index].present_calls;
        strata->list.items[*index].present_calls = 0;
    }
    strata->present.count = 0;
    return true;
}

/* What the lap would have taken outside the sample, where it has no stamp of its own. Never 0. */
static double bare_ns_of(const struct timeline_lap *lap) {
    const struct launch launch = launch_on(lap->queue);
    return (double)max_of(launch_floor_ns(&launch, lap) + launch_work_ns(&launch, lap), lap->cost_ns / 4 + 1);
}

static void add_to_sum(struct strata_sum *sum, double calls, double ns) {
    sum->calls += calls;
    sum->ns += ns;
}

bool strata_add_timed(struct strata *strata, const struct timeline_lap *lap, uint32_t row, uint32_t own_count) {
    if (!ARRAY_REACH(&strata->buffers, lap->queue->index))
        return false;
    struct strata_buffer *buffer = &strata->buffers.items[lap->queue->index];
    if (!buffer->number || buffer->submission != lap->submission->id)
        *buffer = (struct strata_buffer){lap->submission->id, ++strata->buffer_count};
    strata->sample_ns += (double)lap->cost_ns;
    strata->price_ns += (double)(lap->duration_ns - lap->cost_ns);
    strata->latest_cell = 0;
    strata->latest_fold = (buffer->number - 1) % STRATA_FOLDS;
    ARRAY_EACH (index, &strata->present) {
        struct stratum *stratum = &strata->list.items[*index];
        const double calls = (double)stratum->present_calls, part = calls / lap->work_count;
        const uint64_t key = map_key_number(0, (uint64_t)row << 32 | *index);
        size_t place;
        stratum->present_calls = 0;
        if (strata->cells.count == MAX_CELLS && !map_find(&strata->cell_places, key, &place))
            continue;
        if (!FIND_OR_ADD(&strata->cells, &strata->cell_places, key, &place,
                         (struct strata_cell){.stratum = *index, .row = row}))
            return false;
        struct strata_cell *cell = &strata->cells.items[place];
        cell->own_count += part * own_count;
        add_to_sum(&cell->all, calls, part * bare_ns_of(lap));
        add_to_sum(&cell->folds[strata->latest_fold], calls, part * bare_ns_of(lap));
        stratum->buffer_count += stratum->latest_buffer < buffer->number;
        stratum->latest_buffer = (uint64_t)max_of((int64_t)stratum->latest_buffer, (int64_t)buffer->number);
        strata->latest_cell = strata->latest_cell ? strata->latest_cell : place + 1;
    }
    strata->present.count = 0;
    return true;
}

bool strata_add_loss(struct strata *strata, uint32_t kind, struct evidence_sum sum) {
    if (!strata->latest_cell || !sum.ns)
        return true;
    const uint64_t key = map_key_number(0, strata->latest_cell << 32 | kind);
    size_t place;
    if (!FIND_OR_ADD(&strata->losses, &strata->loss_places, key, &place,
                     (struct strata_loss){.cell = (uint32_t)strata->latest_cell - 1, .kind = kind}))
        return false;
    strata->losses.items[place].sum.count += sum.count;
    strata->losses.items[place].sum.ns += sum.ns;
    if (kind != STRATA_EMPTY) {
        struct strata_cell *cell = &strata->cells.items[strata->latest_cell - 1];
        cell->all.lost_ns += (double)sum.ns;
        cell->folds[strata->latest_fold].lost_ns += (double)sum.ns;
    }
    return true;
}

void strata_free(struct strata *strata) {
    ARRAY_FREE(&strata->list);
    ARRAY_FREE(&strata->cells);
    ARRAY_FREE(&strata->losses);
    ARRAY_FREE(&strata->recipes);
    ARRAY_FREE(&strata->parts);
    ARRAY_FREE(&strata->guesses);
    ARRAY_FREE(&strata->present);
    ARRAY_FREE(&strata->buffers);
    struct map *maps[] = {&strata->places, &strata->cell_places, &strata->loss_places, &strata->recipe_places,
                          &strata->part_places};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
}
