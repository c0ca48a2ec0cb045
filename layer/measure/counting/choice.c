#include "measure/counting/choice.h"

#include <stdlib.h>

#include "base/map.h"

enum {
    TALLIES = 1 << 14,
    WAYS = 8,        /* the places where one tally may stand */
    FEW_CALLS = 16,  /* a shape with no more may be just warming up */
    FEW_SHAPES = 32, /* a kernel with more probably has a counter among its push constants */
};

struct call_tally {
    uint64_t key, calls;
    uint64_t due_calls; /* the next is counted when there are so many; 0 before the first */
    uint32_t counted;
    uint32_t shapes; /* of a kernel */
    uint32_t gates;  /* of a shape, since it was last counted */
};

struct call_tallies {
    struct call_tally *kernel, *grid, *shape;
};

struct shape_keys choice_keys(uint32_t kernel, const uint32_t grid[3], const uint8_t *push, uint32_t push_bytes) {
    struct shape_keys keys = {.kernel = map_key_number(0, kernel)};
    keys.grid = map_key_bytes(keys.kernel, grid, 3 * sizeof *grid);
    keys.shape = map_key_bytes(map_key_number(keys.grid, push_bytes), push, push_bytes);
    return keys;
}

/* A new tally takes the place of the one with the fewest calls. Each level has a table, so none pushes out another. */
static struct call_tally *find(struct call_tally *table, uint64_t key) {
    struct call_tally *const first = table + key % (TALLIES / WAYS) * WAYS, *least = first;
    for (struct call_tally *tally = first; tally < first + WAYS; tally++) {
        if (tally->key == key)
            return tally;
        least = tally->calls < least->calls ? tally : least;
    }
    *least = (struct call_tally){.key = key};
    return least;
}

/* Takes the lock, unless there is no memory for the tables. */
static bool lock_tallies(struct choices *choices, struct shape_keys keys, struct call_tallies *found) {
    pthread_mutex_lock(&choices->lock);
    if (!choices->tallies)
        choices->tallies = calloc((size_t)3 * TALLIES, sizeof *choices->tallies);
    struct call_tally *tables = choices->tallies;
    if (tables)
        *found = (struct call_tallies){find(tables, keys.kernel), find(tables + TALLIES, keys.grid),
                                       find(tables + (size_t)2 * TALLIES, keys.shape)};
    else
        pthread_mutex_unlock(&choices->lock);
    return tables;
}

/* About its logarithm. */
static uint64_t bits_of(uint64_t count) {
    return count ? 64 - (uint64_t)__builtin_clzll(count) : 0;
}

/* A shape that is seen for the first time may never come again. So it is counted only for the sake of its grid, and
 * otherwise waits for its second call. A kernel's counted calls grow as the logarithm of all its calls, and of those a
 * shape may take the more, the more often it has come. */
static bool is_due(struct call_tallies of) {
    if (of.kernel->counted >= 4 * bits_of(of.kernel->calls) * bits_of(of.shape->calls))
        return false;
    if (of.shape->calls > 1 || of.shape->counted)
        return of.shape->calls >= of.shape->due_calls;
    return of.grid->calls >= of.grid->due_calls && 4 * (uint64_t)of.kernel->counted < of.kernel->calls;
}

bool choice_add_calls(struct choices *choices, struct shape_keys keys, uint64_t calls) {
    struct call_tallies of;
    if (!lock_tallies(choices, keys, &of))
        return false;
    of.kernel->shapes += !of.shape->calls && of.kernel->shapes <= FEW_SHAPES;
    of.kernel->calls += calls;
    of.grid->calls += calls;
    of.shape->calls += calls;
    const bool due = is_due(of);
    pthread_mutex_unlock(&choices->lock);
    return due;
}

/* Calls 1, 12, 100, 804 and so on. They keep step with no power of two, as a program's own rhythm might. */
static void count_one(struct call_tally *tally) {
    tally->counted++;
    tally->due_calls = 8 * tally->calls + 4;
    tally->gates = 0;
}

bool choice_take(struct choices *choices, struct shape_keys keys) {
    struct call_tallies of;
    if (!lock_tallies(choices, keys, &of))
        return false;
    const bool due = is_due(of);
    if (due) {
        count_one(of.kernel);
        count_one(of.grid);
        count_one(of.shape);
    }
    pthread_mutex_unlock(&choices->lock);
    return due;
}

/* A gate costs memory, and a little time in each execution. Many programs record such a buffer anew for each. */
bool choice_wants_gate(struct choices *choices, struct shape_keys keys, uint32_t gates) {
    struct call_tallies of;
    if (!lock_tallies(choices, keys, &of))
        return false;
    const bool may_come_due = of.shape->calls <= FEW_CALLS && of.kernel->shapes <= FEW_SHAPES;
    const bool wants = (may_come_due || is_due(of)) && of.shape->gates < 2 + bits_of(of.shape->calls) &&
                       gates < 8 + 2 * bits_of(of.kernel->calls);
    of.shape->gates += wants;
    pthread_mutex_unlock(&choices->lock);
    return wants;
}

/* The 1st, 4th, 16th, 64th... time that two grids meet. The pair has tallies as a shape does. */
bool choice_wants_parting(struct choices *choices, struct shape_keys previous, struct shape_keys next) {
    const uint64_t pair = map_key_number(previous.grid, next.grid);
    struct call_tallies of;
    if (!lock_tallies(choices, (struct shape_keys){next.kernel, pair, next.shape}, &of))
        return false;
    const bool wants = ++of.grid->calls >= of.grid->due_calls;
    if (wants)
        of.grid->due_calls = 4 * of.grid->calls;
    pthread_mutex_unlock(&choices->lock);
    return wants;
}

void choices_free(struct choices *choices) {
    free(choices->tallies);
}
