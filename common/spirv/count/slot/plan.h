/* A counter twin's plan, which says how it and the host share a slot. After its header, a slot has three parts:
 *
 * Counters are exact. Each invocation keeps its own while it runs, and each subgroup adds them to one of several copies
 * as it ends, so that they do not all meet at one address.
 *
 * A sketch estimates a resource's footprint. The hash of each sector picks a bucket, which keeps the largest that it
 * sees. The more sectors there are, the nearer to the top those get.
 *
 * The log holds a sample of requests, from which the host works out steps. A record is a few rows, with a word for each
 * lane. In the first row, each active lane writes the same tag; each later row has the addresses of one piece. */
#ifndef VKLAP_SPIRV_COUNT_SLOT_PLAN_H
#define VKLAP_SPIRV_COUNT_SLOT_PLAN_H

#include "base/array.h"
#include "spirv/count/count.h"

enum {
    /* Offsets of 32-bit words. The log's count has a cache line to itself, since it alone keeps changing. */
    COUNT_SLOT_SUBGROUP_SIZE = 4,
    COUNT_SLOT_GRID = 8,
    COUNT_SLOT_LOGGED_ROWS = 128,
    COUNT_SLOT_HEADER_BYTES = 1024,

    COUNT_COUNTER_BYTES = 16, /* lanes and requests, of 64 bits each */
    COUNT_SKETCH_BUCKETS = 1 << 14,
    COUNT_SKETCH_BYTES = 4 * COUNT_SKETCH_BUCKETS,
    COUNT_USUAL_LANES = 32,
    COUNT_MAX_SUBGROUP_SIZE = 128,
    COUNT_MAX_PIECES = 32, /* of a trace */
    /* A tag is a trace, from 1, above the times that the invocation has been there. That number stops at its most, and
     * is 0 for a request that is always logged. */
    COUNT_TAG_VISIT_BITS = 16,
    COUNT_MAX_VISIT = (1 << COUNT_TAG_VISIT_BITS) - 1,
    COUNT_MAX_TRACES = (1 << (32 - COUNT_TAG_VISIT_BITS)) - 1,
};

/* Those who do an operation together, so that it counts once for them all. */
enum count_team {
    COUNT_TEAM_INVOCATION,
    COUNT_TEAM_SUBGROUP,
    COUNT_TEAM_WORKGROUP,
    COUNT_TEAM_COUNT
};

struct count_site {
    enum capture_site_kind kind;
    uint32_t offset, file, line, loop, depth, resource, instructions; /* as in struct capture_site */
    uint32_t counter;
    uint32_t operations[COUNT_TEAM_COUNT][CAPTURE_ARITHMETIC_COUNT];
    enum count_team team;
    uint32_t bytes;         /* for each team */
    uint32_t bytes_counter; /* from 1, where the twin counts bytes itself */
    bool is_unsketched;     /* if it runs, its resource's footprint is unknown */
};

/* Bytes that one access takes side by side. A load of a whole structure may have several pieces. */
struct count_piece {
    uint32_t site, bytes;
};

/* The pieces of one block, which are logged together. */
struct count_trace {
    uint32_t first_piece, piece_count;
    bool may_repeat; /* in one invocation */
};

struct count_resource {
    enum capture_space space;
    uint32_t set, binding;
    uint32_t name;       /* an offset in `names` */
    uint32_t sketch;     /* from 1, or 0 */
    uint32_t unit_bytes; /* of a sector or a texel */
};

struct spirv_count_plan {
    ARRAY(struct count_site) sites;
    ARRAY(struct count_piece) pieces;
    ARRAY(struct count_trace) traces;
    ARRAY(struct count_resource) resources;
    ARRAY(uint32_t) files; /* offsets in `names` */
    ARRAY(char) names;
    uint32_t workgroup_size; /* in invocations */
    uint32_t counter_count, copy_count, sketch_count;
    /* Of the requests that come to a trace for the nth time, about this many divided by n are logged. That is for
     * subgroups of COUNT_USUAL_LANES; narrower ones log more, in the same room. */
    uint32_t sample_size;
    uint32_t log_words; /* a record starts within them, and has room after them */
};

static inline uint32_t count_usual_subgroups(const struct spirv_count_plan *plan) {
    return (plan->workgroup_size + COUNT_USUAL_LANES - 1) / COUNT_USUAL_LANES;
}

static inline uint32_t count_sketch_offset(uint32_t sketch) {
    return COUNT_SLOT_HEADER_BYTES + (sketch - 1) * COUNT_SKETCH_BYTES;
}

static inline uint32_t count_counters_offset(const struct spirv_count_plan *plan) {
    return count_sketch_offset(plan->sketch_count + 1);
}

static inline uint32_t count_log_offset(const struct spirv_count_plan *plan) {
    return count_counters_offset(plan) + plan->copy_count * plan->counter_count * COUNT_COUNTER_BYTES;
}

static inline uint32_t count_slot_bytes(const struct spirv_count_plan *plan) {
    return count_log_offset(plan) + 4 * (plan->log_words + (1 + COUNT_MAX_PIECES) * COUNT_MAX_SUBGROUP_SIZE);
}

#endif
