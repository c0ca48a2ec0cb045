/* Descriptor heaps and push data. A command that sets either voids the buffer's descriptor sets and push constants, and
 * a command that sets those voids these. */
#ifndef VKLAP_LAYER_RECORD_HEAPS_H
#define VKLAP_LAYER_RECORD_HEAPS_H

#include "record/recorder.h"

/* The value of `pushed_sets` while heaps are in use. Every set is then unknown, and binding one changes the value. */
#define HEAPS_IN_USE UINT32_MAX

/* Whether a twin can be given its slot's address without voiding what the program has set. */
static inline bool heaps_suit(const struct recorder *recorder, const struct twin *twin) {
    return twin->takes_push_data == (recorder->bound.pushed_sets == HEAPS_IN_USE);
}

/* For a secondary buffer. Returns a bit for each enum heap_kind that it inherits. */
uint8_t heaps_inherit(struct recorder *recorder, const VkCommandBufferInheritanceInfo *info);

/* Binds the program's heaps of these kinds again. */
void heaps_bind_again(const struct recorder *recorder, uint8_t kinds);

/* The first gives a twin its slot's address. The second puts back what the program had pushed there. */
void heaps_push_address(struct recorder *recorder, const struct twin *twin, VkDeviceAddress slot);
void heaps_uncover(const struct recorder *recorder, const struct twin *twin);

#endif
