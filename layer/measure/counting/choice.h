/* Chooses the calls to count: an early one of each shape, and later ones at a falling rate. It keeps a tally of calls
 * for each shape, for each of a kernel's grids, and for each kernel, in a table of fixed size. Thread-safe. */
#ifndef VKLAP_LAYER_MEASURE_COUNTING_CHOICE_H
#define VKLAP_LAYER_MEASURE_COUNTING_CHOICE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct choices {
    pthread_mutex_t lock;
    struct call_tally *tallies; /* made on first need */
};

/* The keys of a call's three tallies. */
struct shape_keys {
    uint64_t kernel, grid, shape;
};

struct shape_keys choice_keys(uint32_t kernel, const uint32_t grid[3], const uint8_t *push, uint32_t push_bytes);

/* Adds calls to the tallies. Returns whether one of the shape is due to be counted. */
bool choice_add_calls(struct choices *choices, struct shape_keys keys, uint64_t calls);

/* Notes that a call is counted. False if none is due any longer. */
bool choice_take(struct choices *choices, struct shape_keys keys);

/* Whether a shape's first call in a command buffer that can run again is to get a gate. The buffer has `gates` for the
 * kernel already. */
bool choice_wants_gate(struct choices *choices, struct shape_keys keys, uint32_t gates);

/* Whether a call of `next` that would run beside one of `previous` is to be ordered after it, for their times' sake. */
bool choice_wants_parting(struct choices *choices, struct shape_keys previous, struct shape_keys next);

void choices_free(struct choices *choices);

#endif
