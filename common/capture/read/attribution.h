/* The two rules that turn laps into totals. The report and the totals of a capture's earlier parts both follow them. */
#ifndef VKLAP_CAPTURE_ATTRIBUTION_H
#define VKLAP_CAPTURE_ATTRIBUTION_H

#include "base/array.h"
#include "base/numbers.h"

/* Whose time a lap is. The caller numbers the owners, which may be kernels or rows, and names the owner of each of the
 * lap's works. With one owner the lap is that owner's time. With several it is never split: each has all of it, once,
 * as shared time. It starts zeroed. */
struct attribution {
    ARRAY(uint32_t) owners;   /* of the present lap, each once, in order of their first work */
    ARRAY(uint64_t) last_lap; /* by owner */
    uint64_t lap;
};

static inline void attribution_begin_lap(struct attribution *attribution) {
    attribution->lap++;
    attribution->owners.count = 0;
}

/* False when memory runs out. */
static inline bool attribution_add_work(struct attribution *attribution, uint32_t owner) {
    if (!ARRAY_REACH(&attribution->last_lap, owner))
        return false;
    const bool is_known = attribution->last_lap.items[owner] == attribution->lap;
    attribution->last_lap.items[owner] = attribution->lap;
    return is_known || ARRAY_PUSH(&attribution->owners, owner);
}

static inline bool attribution_is_shared(const struct attribution *attribution) {
    return attribution->owners.count > 1;
}

static inline void attribution_free(struct attribution *attribution) {
    ARRAY_FREE(&attribution->owners);
    ARRAY_FREE(&attribution->last_lap);
}

/* Busy time is the union of laps. Given them in order of their start, this returns what each adds to it.
 * `busy_until_ns` is the end of the union so far. */
static inline int64_t attribution_add_busy(int64_t *busy_until_ns, int64_t start_ns, int64_t end_ns) {
    const int64_t added_ns = max_of(end_ns - max_of(start_ns, *busy_until_ns), 0);
    *busy_until_ns = max_of(*busy_until_ns, end_ns);
    return added_ns;
}

#endif
