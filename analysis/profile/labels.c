#include "profile/labels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "capture/definitions.h"
#include "profile/lock.h"

struct label {
    uint32_t id, size_bytes;
    char name[];
};

/* Open addressing, never more than half full. Labels are never changed or removed. */
static const struct label *_Atomic slots[2 * LABELS_MAX];
static const char *names[LABELS_MAX + 1] = {[LABELS_OVERFLOW] = DEFINITIONS_OVERFLOW_LABEL};
static uint32_t last_id = LABELS_OVERFLOW;
static size_t total_bytes;
static atomic_bool is_full;

/* The label's id, or 0 and the empty slot that it would take. */
static inline uint32_t probe(const char *name, size_t size_bytes, size_t *slot) {
    for (*slot = XXH3_64bits(name, size_bytes) % COUNT_OF(slots);; *slot = (*slot + 1) % COUNT_OF(slots)) {
        const struct label *label = atomic_load_explicit(&slots[*slot], memory_order_acquire);
        if (!label)
            return 0;
        if (label->size_bytes == size_bytes && memcmp(label->name, name, size_bytes) == 0)
            return label->id;
    }
}

static uint32_t add(const char *name) {
    const size_t size_bytes = strnlen(name, CAPTURE_MAX_TEXT_BYTES);
    size_t slot;
    const uint32_t known = probe(name, size_bytes, &slot);
    if (known)
        return known;
    struct label *label = is_full ? NULL : calloc(1, sizeof *label + size_bytes + 1);
    if (!label)
        return LABELS_OVERFLOW;
    *label = (struct label){++last_id, (uint32_t)size_bytes};
    names[label->id] = memcpy(label->name, name, size_bytes);
    atomic_store_explicit(&slots[slot], label, memory_order_release);
    total_bytes += size_bytes;
    is_full = last_id == LABELS_MAX || total_bytes >= LABELS_MAX_BYTES;
    return label->id;
}

uint32_t labels_find(const char *name) {
    size_t slot;
    name = name ? name : LABELS_UNNAMED;
    const uint32_t id = probe(name, strnlen(name, CAPTURE_MAX_TEXT_BYTES), &slot);
    return id || strcmp(name, names[LABELS_OVERFLOW]) != 0 ? id : LABELS_OVERFLOW;
}

uint32_t labels_intern(const char *name) {
    const bool was_full = is_full;
    uint32_t id = labels_find(name);
    if (id || was_full)
        return id ? id : LABELS_OVERFLOW;
    profile_lock(PROFILE_LOCK_LABELS);
    id = add(name ? name : LABELS_UNNAMED);
    profile_unlock(PROFILE_LOCK_LABELS);
    return id;
}

const char *labels_name(uint32_t id) {
    return names[id];
}
