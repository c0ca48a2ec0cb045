/* Turns fields into bytes or back, so that layout.c can state each record's layout once for both directions.
 *
 * Each call takes a value and returns one. Writing, that is the value given, brought within its limits. Reading, the
 * value given is ignored, and a field past its limits sets `fault`. After a fault, calls return harmless values.
 *
 * Fields stand in blocks, which carry their length. A reader steps over what it does not know at a block's end, and
 * takes the bytes that a block lacks for zeros, so the writer leaves a block's last zeros out. */
#ifndef VKLAP_CAPTURE_CODEC_H
#define VKLAP_CAPTURE_CODEC_H

#include "base/array.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "capture/format/format.h"
#include "capture/format/varint.h"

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
    uint32_t lap_style;
};

struct codec {
    bool reading;
    bool reading_format_1; /* whose blocks have no lengths */
    enum codec_fault {
        CODEC_OK,
        CODEC_INVALID,
        CODEC_NO_MEMORY
    } fault;
    const struct id_sets *ids;
    struct codec_history last;
    ARRAY(uint8_t) written;
    size_t closed_bytes; /* where the last block inside the open one ends, or 0: no zeros before that are left out */
    const uint8_t *at, *end; /* what is left to read, of the block or else of the chunk */
    struct {
        enum id_kind kind;
        uint32_t id;
    } defined; /* by the latest record, or id 0 */

    /* Memory that records point to. */
    struct pool owned;
    size_t kept_count;                    /* how many of the pool's blocks outlast codec_release() */
    uint64_t waits[CAPTURE_MAX_WAITS];    /* of the latest submission */
    uint8_t push[CAPTURE_MAX_PUSH_BYTES]; /* of the latest work */
};

void codec_free(struct codec *codec);

/* Sets the fault, unless there is one already. */
static inline void codec_fail(struct codec *codec, enum codec_fault fault) {
    if (!codec->fault)
        codec->fault = fault;
    codec->at = codec->end;
}

/* Zeroed memory that lasts until the codec releases it or is freed, or NULL. */
void *codec_allocate(struct codec *codec, size_t count, size_t item_bytes);
void codec_release(struct codec *codec);

/* Makes the memory allocated so far last until the codec is freed. */
static inline void codec_keep(struct codec *codec) {
    codec->kept_count = codec->owned.blocks.count;
}

struct codec_block {
    size_t start_bytes;       /* writing */
    const uint8_t *outer_end; /* reading */
};

/* Comes before a block's first field that format 1 did not have. */
static inline void code_format_1_ends(struct codec *codec) {
    if (codec->reading_format_1)
        codec->end = codec->at;
}

/* Codes a count, and a block for each item. Gives the items in the codec's memory. */
void *code_list(struct codec *codec, const void *items, uint32_t *count, uint32_t max, size_t item_bytes,
                void (*layout)(struct codec *codec, void *item));

uint64_t code_write_number(struct codec *codec, uint64_t value, uint64_t max);
void code_write_block_length(struct codec *codec, size_t start_bytes);

static inline uint64_t code_read_number(struct codec *codec, uint64_t max) {
    uint64_t value;
    if (varint_get(&codec->at, codec->end, &value) && value <= max)
        return value;
    codec_fail(codec, CODEC_INVALID);
    return 0;
}

/* Most numbers take one byte, and are written with no call. */
static inline uint64_t code_number(struct codec *codec, uint64_t value, uint64_t max) {
    if (codec->reading)
        return codec->at == codec->end ? 0 : code_read_number(codec, max);
    if (value >= 0x80 || value > max || codec->written.count == codec->written.capacity)
        return code_write_number(codec, value, max);
    codec->written.items[codec->written.count++] = (uint8_t)value;
    return value;
}

/* One of `count` values. A higher one is from a newer writer, and reads as `unknown`. */
uint32_t code_enum(struct codec *codec, uint32_t value, uint32_t count, uint32_t unknown);

static inline uint64_t code_difference(struct codec *codec, uint64_t value, uint64_t from) {
    return from + zigzag_unpack(code_number(codec, codec->reading ? 0 : zigzag_pack(value - from), UINT64_MAX));
}

static inline int64_t code_signed(struct codec *codec, int64_t value, int64_t from, int64_t limit) {
    value =
        (int64_t)code_difference(codec, codec->reading ? 0 : (uint64_t)clamped(value, -limit, limit), (uint64_t)from);
    if (value >= -limit && value <= limit)
        return value;
    codec_fail(codec, CODEC_INVALID);
    return 0;
}

static inline int64_t code_duration(struct codec *codec, int64_t duration_ns) {
    return (int64_t)code_number(codec, duration_ns < 0 ? 0 : (uint64_t)duration_ns, CAPTURE_MAX_DURATION_NS);
}

uint64_t code_fixed64(struct codec *codec, uint64_t value);
double code_real(struct codec *codec, double value); /* 0 unless it is finite */
void code_bytes(struct codec *codec, void *bytes, size_t size_bytes);
const char *code_text(struct codec *codec, const char *text, size_t max_bytes);

/* An id that is being defined. 0, or one past the limit, is a fault in both directions. */
uint32_t code_new_id(struct codec *codec, uint32_t id, enum id_kind kind);

static inline uint32_t code_u32(struct codec *codec, uint32_t value) {
    return (uint32_t)code_number(codec, value, UINT32_MAX);
}

/* 0, or an id that has been defined. Any other is written as 0. */
static inline uint32_t code_id(struct codec *codec, uint32_t id, enum id_kind kind) {
    id = code_u32(codec, !codec->reading && id_sets_has(codec->ids, kind, id) ? id : 0);
    if (!id || id_sets_has(codec->ids, kind, id))
        return id;
    codec_fail(codec, CODEC_INVALID);
    return 0;
}

static inline struct codec_block code_block_begin(struct codec *codec) {
    const struct codec_block block = {codec->written.count, codec->end};
    codec->closed_bytes = 0;
    if (codec->reading_format_1)
        return block;
    const uint64_t size_bytes = code_u32(codec, 0);
    if (codec->reading && size_bytes > (size_t)(codec->end - codec->at))
        codec_fail(codec, CODEC_INVALID);
    else if (codec->reading)
        codec->end = codec->at + size_bytes;
    return block;
}

static inline void code_block_end(struct codec *codec, struct codec_block block) {
    if (!codec->reading) {
        code_write_block_length(codec, block.start_bytes);
        return;
    }
    if (!codec->reading_format_1)
        codec->at = codec->end;
    codec->end = block.outer_end;
    if (codec->fault)
        codec->at = codec->end;
}

static inline uint64_t code_u64(struct codec *codec, uint64_t value) {
    return code_number(codec, value, UINT64_MAX);
}

static inline bool code_bool(struct codec *codec, bool value) {
    return code_number(codec, value, 1);
}

static inline const char *code_name(struct codec *codec, const char *name) {
    return code_text(codec, name, CAPTURE_MAX_TEXT_BYTES);
}

static inline int64_t code_time(struct codec *codec, int64_t time_ns, int64_t from_ns) {
    return code_signed(codec, time_ns, from_ns, CAPTURE_MAX_TIME_NS);
}

#endif
