/* The layer's map of handles, against a plain array, and against lookups that race with its writers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/handle_map.h"

enum {
    KEYS = 60000,
    STEPS = 600000,
    STEADY_KEYS = 500,
    RACE_ROUNDS = 10,
};

static uint64_t next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return *state >> 33;
}

/* Drivers hand out small numbers, addresses, and anything else. */
static uint64_t key_of(uint64_t index) {
    if (index % 3 == 0)
        return index / 3 + 1;
    return index % 3 == 1 ? (UINT64_C(1) << 46) + index * 4096 : map_key_number(0, index);
}

static size_t visited;

static void visit(void *value) {
    visited += value != NULL;
}

static void references_are_counted(void **state) {
    (void)state;
    static struct handle_map map;
    static struct {
        uint64_t value;
        uint32_t references;
    } model[KEYS];
    size_t live = 0;
    for (uint64_t step = 1, seed = 1; step <= STEPS; step++) {
        const uint64_t index = next_random(&seed) % KEYS, key = key_of(index);
        __auto_type expected = &model[index];
        if (next_random(&seed) % 2) {
            assert_int_equal(handle_map_put_number(&map, key, step), !expected->references);
            live += !expected->references;
            expected->value = expected->references++ ? expected->value : step;
        } else {
            const bool is_last = expected->references == 1;
            assert_int_equal((uintptr_t)handle_map_take(&map, key), is_last ? expected->value : 0);
            live -= is_last;
            expected->references -= expected->references > 0;
        }
        const uint64_t other = next_random(&seed) % KEYS;
        assert_int_equal(handle_map_get_number(&map, key_of(other)), model[other].references ? model[other].value : 0);
    }
    assert_false(handle_map_put_number(&map, 0, 1));
    assert_null(handle_map_get(&map, 0));
    handle_map_destroy(&map, visit);
    assert_int_equal(visited, live);
}

struct race {
    struct handle_map map;
    atomic_bool over;
    size_t wrong;
};

static void *look_up_steady_keys(void *argument) {
    struct race *race = argument;
    while (!race->over)
        for (uint64_t i = KEYS; i < KEYS + STEADY_KEYS; i++)
            race->wrong += handle_map_get_number(&race->map, key_of(i)) != i;
    return NULL;
}

/* The steady keys move whenever a table grows, and whenever a key in front of them goes. */
static void lookups_are_right_while_entries_move(void **state) {
    (void)state;
    for (int round = 0; round < RACE_ROUNDS; round++) {
        static struct race race;
        memset(&race, 0, sizeof race);
        for (uint64_t i = KEYS; i < KEYS + STEADY_KEYS; i++)
            handle_map_put_number(&race.map, key_of(i), i);
        pthread_t reader;
        assert_int_equal(pthread_create(&reader, NULL, look_up_steady_keys, &race), 0);
        for (uint64_t i = 0; i < KEYS; i++)
            handle_map_put_number(&race.map, key_of(i), i + 1);
        for (uint64_t i = 0; i < KEYS; i++)
            handle_map_take(&race.map, key_of(i));
        race.over = true;
        pthread_join(reader, NULL);
        assert_int_equal(race.wrong, 0);
        handle_map_destroy(&race.map, handle_number_forget);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_are_counted),
        cmocka_unit_test(lookups_are_right_while_entries_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
