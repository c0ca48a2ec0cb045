/* The rules that turn laps into totals. The report and the totals of a capture's earlier parts both follow them. */
#ifndef VKLAP_CAPTURE_ATTRIBUTION_H
#define VKLAP_CAPTURE_ATTRIBUTION_H

#include "base/array.h"
#include "base/numbers.h"
#include "capture/format/records.h"

enum attribution_verdict {
    ATTRIBUTION_OWN,
    ATTRIBUTION_SHARED,
    ATTRIBUTION_ORDERED,
};

/* Whose time a lap is. The caller numbers the owners, which may be kernels or rows, and names the owner of each of the
 * lap's works. With one owner the lap is that owner's time. With several it is not split. If they ran as one
 * group, each has all of it, once, as shared time. If the lap holds several groups, none has any. It starts zeroed. */
struct attribution {
    ARRAY(uint32_t) owners;   /* of the present lap, each once, in order of their first work */
    ARRAY(uint64_t) last_lap; /* by owner */
    uint64_t lap;
    uint32_t group_count;
};

static inline uint32_t attribution_count_groups(const struct capture_work_detail *details, uint32_t work_count) {
    uint32_t count = 1;
    for (uint32_t i = 1; details && i < work_count; i++)
        count += (details[i].flags & CAPTURE_DETAIL_STARTS_GROUP) != 0;
    return count;
}

static inline void attribution_begin_lap(struct attribution *attribution, uint32_t group_count) {
    attribution->group_count = group_count;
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

static inline enum attribution_verdict attribution_judge(const struct attribution *attribution) {
    if (attribution->owners.count == 1)
        return ATTRIBUTION_OWN;
    return attribution->group_count == 1 ? ATTRIBUTION_SHARED : ATTRIBUTION_ORDERED;
}

static inline void attribution_free(struct attribution *attribution) {
    ARRAY_FREE(&attribution->owners);
    ARRAY_FREE(&attribution->last_lap);
}

/* A stamp's price is measured among empty kernels. Among real ones it may cost less, by up to this share. */
#define ATTRIBUTION_PRICE_DOUBT 0.5

/* The part of a lap that our own stamp cost, and that is nobody's time. The figure is a usual one, so a quarter of even
 * the shortest lap is left to its works. The stamps around a whole buffer delay what follows it. */
static inline int64_t attribution_stamp_ns(const struct capture_check *check, uint32_t lap_flags, int64_t duration_ns) {
    if (!check->stamps_priced ||
        (lap_flags & (CAPTURE_LAP_CLOCKED | CAPTURE_LAP_LAUNCH_TO_END | CAPTURE_LAP_OUTSIDE_SAMPLE)))
        return 0;
    return min_of(lap_flags & CAPTURE_LAP_END_STAMP ? check->end_stamp_ns : check->launch_stamp_ns,
                  duration_ns * 3 / 4);
}

/* A lap whose works timed themselves is the one kind that is split, so that none of it is shared. */
static inline bool attribution_is_split(const struct capture_lap *lap) {
    return (lap->flags & CAPTURE_LAP_CLOCKED) && lap->details;
}

/* Deals a time out to the works of such a lap, in proportion to their running times. The parts add up exactly. */
struct attribution_split {
    __uint128_t running_left_ns;
    int64_t left_ns;
    uint32_t works_left;
};

static inline struct attribution_split attribution_begin_split(const struct capture_lap *lap, int64_t ns) {
    struct attribution_split split = {.left_ns = ns, .works_left = lap->work_count};
    for (uint32_t i = 0; i < lap->work_count; i++)
        split.running_left_ns += (uint64_t)lap->details[i].running_ns;
    return split;
}

/* The next work's part. Where no work took any time, the parts are equal. */
static inline int64_t attribution_take_part(struct attribution_split *split, int64_t running_ns) {
    int64_t part_ns = split->left_ns;
    if (split->works_left > 1)
        part_ns = split->running_left_ns
                      ? (int64_t)((__uint128_t)part_ns * (uint64_t)running_ns / split->running_left_ns)
                      : part_ns / split->works_left;
    split->works_left--;
    split->running_left_ns -= (uint64_t)running_ns;
    split->left_ns -= part_ns;
    return part_ns;
}

/* Busy time is the union of laps. Given them in order of their start, this returns what each adds to it.
 * `busy_until_ns` is the end of the union so far. */
static inline int64_t attribution_add_busy(int64_t *busy_until_ns, int64_t start_ns, int64_t end_ns) {
    const int64_t added_ns = max_of(end_ns - max_of(start_ns, *busy_until_ns), 0);
    *busy_until_ns = max_of(*busy_until_ns, end_ns);
    return added_ns;
}

#endif
