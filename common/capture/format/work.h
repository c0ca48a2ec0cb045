/* When two works are the same, and what a work gives up when there are too many different ones to keep. */
#ifndef VKLAP_CAPTURE_WORK_H
#define VKLAP_CAPTURE_WORK_H

#include <stddef.h>
#include <string.h>

#include "capture/format/records.h"

/* All of a work's facts but the bytes of its push constants. */
#define CAPTURE_WORK_FACTS(X)                                                                                          \
    X(kernel)                                                                                                          \
    X(label)                                                                                                           \
    X(kind)                                                                                                            \
    X(flags)                                                                                                           \
    X(grid[0]) X(grid[1]) X(grid[2]) X(compute_units) X(memory_bytes) X(fallback) X(counter_words) X(push_bytes)

/* Field by field: the caller has just stored them so, and wider loads would wait for those stores. */
static inline bool capture_work_equals(const struct capture_work *a, const struct capture_work *b) {
#define X(fact) a->fact == b->fact &&
    return CAPTURE_WORK_FACTS(X)(!a->push_bytes || memcmp(a->push, b->push, a->push_bytes) == 0);
#undef X
}

/* A key for a map, which equal works share. */
uint64_t capture_work_key(const struct capture_work *work);

/* The first step leaves out the push constants, and the second the grid and the sizes too. Both set flags that say so.
 */
void capture_work_omit_push(struct capture_work *work);
void capture_work_omit_shape(struct capture_work *work);

/* The works of a file, by id. Each has its own copy of its push constants. */
struct work_list {
    struct capture_work *items;
    size_t count, capacity;
};

/* Leaves only the blank work, id 0. A zeroed list needs this first. Both return false when memory runs out. */
bool work_list_reset(struct work_list *list);
bool work_list_add(struct work_list *list, const struct capture_work *work);
void work_list_free(struct work_list *list);

#endif
