/* Turns fields into bytes or back, so that layout.c can state each record's layout once for both directions.
 *
 * Each call takes a value and returns one. Writing, that is the value given, brought within its limits. Reading, the
 * value given is ignored, and a field past its limits sets `fault`. After a fault, calls return harmless values. */
#ifndef VKLAP_CAPTURE_CODEC_H
#define VKLAP_CAPTURE_CODEC_H

#include "base/array.h"
#include "base/pool.h"
#include "capture/format/format.h"

enum id_kind {
    ID_DEVICE,
    ID_QUEUE,
    ID_KERNEL,
    ID_LABEL,
    ID_KIND_COUNT
};

/* Which ids have been defined. */
struct id_sets {
    ARRAY(bool) defined[ID_KIND_COUNT];
};

static inline bool id_sets_has(const struct id_sets *ids, enum id_kind kind, uint64_t id) {
    return id < ids->defined[kind].count && ids->defined[kind].items[id];
}

bool id_sets_add(struct id_sets *ids, enum id_kind kind, uint32_t id);
void id_sets_free(struct id_sets *ids);

/* The previous values that fields are given against. Zeros at the start of a chunk. */
struct codec_history {
    int64_t host_ns, lap_end_ns;
    uint64_t submission, thread;
};

struct codec {
    bool reading;
    enum codec_fault {
        CODEC_OK,
        CODEC_INVALID,
        CODEC_NO_MEMORY
    } fault;
    const struct id_sets *ids;
    struct codec_history last;
    ARRAY(uint8_t) written;
    const uint8_t *at, *end; /* what is left to read */
    struct pool owned;       /* memory that records point to */
};

void codec_free(struct codec *codec);

/* Sets the fault, unless there is one already. */
void codec_fail(struct codec *codec, enum codec_fault fault);

/* Zeroed memory that lasts until the codec releases it or is freed, or NULL. */
void *codec_allocate(struct codec *codec, size_t count, size_t item_bytes);
void codec_release(struct codec *codec);

uint64_t code_number(struct codec *codec, uint64_t value, uint64_t max);
uint64_t code_difference(struct codec *codec, uint64_t value, uint64_t from);
int64_t code_signed(struct codec *codec, int64_t value, int64_t from, int64_t limit);
int64_t code_duration(struct codec *codec, int64_t duration_ns);
uint64_t code_fixed64(struct codec *codec, uint64_t value);
void code_bytes(struct codec *codec, void *bytes, size_t size_bytes);
const char *code_text(struct codec *codec, const char *text, size_t max_bytes);

/* An id that is being defined. 0, or one past the limit, is a fault in both directions. */
uint32_t code_new_id(struct codec *codec, uint32_t id, enum id_kind kind);

/* 0, or an id that has been defined. Any other is written as 0. */
uint32_t code_id(struct codec *codec, uint32_t id, enum id_kind kind);

static inline uint32_t code_u32(struct codec *codec, uint32_t value) {
    return (uint32_t)code_number(codec, value, UINT32_MAX);
}

static inline uint64_t code_u64(struct codec *codec, uint64_t value) {
    return code_number(codec, value, UINT64_MAX);
}

static inline bool code_bool(struct codec *codec, bool value) {
    return code_number(codec, value, 1);
}

static inline int64_t code_time(struct codec *codec, int64_t time_ns, int64_t from_ns) {
    return code_signed(codec, time_ns, from_ns, CAPTURE_MAX_TIME_NS);
}

#endif
