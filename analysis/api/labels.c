#include "api/labels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "api/lock.h"
#include "base/array.h"
#include "base/hash.h"
#include "capture/format/label.h"

struct label {
    uint32_t id, size_bytes;
    char name[];
};

/* Open addressing, never more than half full. Labels are never changed or removed. */
static const struct label *_Atomic slots[2 * LABELS_MAX];
static const char *names[LABELS_MAX + 1] = {[LABELS_OVERFLOW] = CAPTURE_OVERFLOW_LABEL};
static uint32_t last_id = LABELS_OVERFLOW;
static size_t total_bytes;
static atomic_bool is_crowded, is_full, is_merged[LABELS_MAX + 1];

/* Most names are literals, so an address is a good first guess. A guess is never replaced: reads then stay shared. */
static const struct label *_Atomic guesses[1021];

/* The label, or NULL and the empty slot that it would take. */
static const struct label *probe(const char *name, size_t *slot) {
    const size_t size_bytes = strnlen(name, CAPTURE_MAX_TEXT_BYTES);
    for (*slot = XXH3_64bits(name, size_bytes) % COUNT_OF(slots);; *slot = (*slot + 1) % COUNT_OF(slots)) {
        const struct label *label = atomic_load_explicit(&slots[*slot], memory_order_acquire);
        if (!label || (label->size_bytes == size_bytes && memcmp(label->name, name, size_bytes) == 0))
            return label;
    }
}

/* Called with the labels' lock. NULL when there is no room. */
static const struct label *add(const char *name) {
    size_t slot;
    const struct label *known = probe(name, &slot);
    if (known || is_full)
        return known;
    const size_t size_bytes = strnlen(name, CAPTURE_MAX_TEXT_BYTES);
    struct label *label = calloc(1, sizeof *label + size_bytes + 1);
    if (!label)
        return NULL;
    *label = (struct label){++last_id, (uint32_t)size_bytes};
    names[label->id] = memcpy(label->name, name, size_bytes);
    atomic_store_explicit(&slots[slot], label, memory_order_release);
    total_bytes += size_bytes;
    is_crowded = last_id >= LABELS_EXACT || total_bytes >= LABELS_EXACT_BYTES;
    is_full = last_id == LABELS_MAX || total_bytes >= LABELS_MAX_BYTES;
    return label;
}

__attribute__((noinline)) static uint32_t look_up(const char *name, const struct label *_Atomic *guess) {
    size_t slot;
    const bool was_crowded = is_crowded, was_full = is_full;
    const struct label *label = probe(name, &slot);
    char general[CAPTURE_MAX_TEXT_BYTES + 1];
    if (!label && was_crowded && capture_label_generalise(name, general)) {
        const uint32_t id = look_up(general, guess);
        if (!is_merged[id])
            is_merged[id] = true;
        return id;
    }
    if (!label && !was_full) {
        profile_lock(PROFILE_LOCK_LABELS);
        label = add(name);
        profile_unlock(PROFILE_LOCK_LABELS);
    }
    if (!*guess && label)
        *guess = label;
    return label ? label->id : LABELS_OVERFLOW;
}

uint32_t labels_intern(const char *name) {
    const struct label *_Atomic *guess = &guesses[(uint32_t)(uintptr_t)name % COUNT_OF(guesses)];
    const struct label *label = atomic_load_explicit(guess, memory_order_acquire);
    return label && strcmp(label->name, name) == 0 ? label->id : look_up(name, guess);
}

uint32_t labels_find(const char *name) {
    size_t slot;
    const struct label *label = probe(name, &slot);
    return label ? label->id : strcmp(name, names[LABELS_OVERFLOW]) == 0 ? LABELS_OVERFLOW : 0;
}

const char *labels_name(uint32_t id) {
    return names[id];
}

bool labels_is_merged(uint32_t id) {
    return is_merged[id];
}
