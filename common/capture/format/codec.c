#include "capture/format/codec.h"

#include <endian.h>
#include <string.h>

#include "base/numbers.h"
#include "capture/format/varint.h"

bool id_sets_add(struct id_sets *ids, enum id_kind kind, uint32_t id) {
    if (!ARRAY_REACH(&ids->defined[kind], id))
        return false;
    ids->defined[kind].items[id] = true;
    return true;
}

void id_sets_free(struct id_sets *ids) {
    for (size_t kind = 0; kind < ID_KIND_COUNT; kind++)
        ARRAY_FREE(&ids->defined[kind]);
}

void codec_release(struct codec *codec) {
    pool_free(&codec->owned);
}

void codec_free(struct codec *codec) {
    codec_release(codec);
    ARRAY_FREE(&codec->written);
}

void codec_fail(struct codec *codec, enum codec_fault fault) {
    if (!codec->fault)
        codec->fault = fault;
    codec->at = codec->end;
}

void *codec_allocate(struct codec *codec, size_t count, size_t item_bytes) {
    void *memory = pool_zeroed(&codec->owned, count, item_bytes);
    if (!memory)
        codec_fail(codec, CODEC_NO_MEMORY);
    return memory;
}

static void write_bytes(struct codec *codec, const void *bytes, size_t size_bytes) {
    if (!ARRAY_RESERVE(&codec->written, size_bytes)) {
        codec_fail(codec, CODEC_NO_MEMORY);
    } else if (size_bytes) {
        memcpy(codec->written.items + codec->written.count, bytes, size_bytes);
        codec->written.count += size_bytes;
    }
}

uint64_t code_number(struct codec *codec, uint64_t value, uint64_t max) {
    if (codec->reading) {
        if (varint_get(&codec->at, codec->end, &value) && value <= max)
            return value;
        codec_fail(codec, CODEC_INVALID);
        return 0;
    }
    if (value > max)
        value = max;
    if (ARRAY_RESERVE(&codec->written, VARINT_MAX_BYTES))
        codec->written.count =
            (size_t)(varint_put(codec->written.items + codec->written.count, value) - codec->written.items);
    else
        codec_fail(codec, CODEC_NO_MEMORY);
    return value;
}

uint64_t code_difference(struct codec *codec, uint64_t value, uint64_t from) {
    return from + zigzag_unpack(code_u64(codec, zigzag_pack(value - from)));
}

int64_t code_signed(struct codec *codec, int64_t value, int64_t from, int64_t limit) {
    value = (int64_t)code_difference(codec, (uint64_t)clamped(value, -limit, limit), (uint64_t)from);
    if (value >= -limit && value <= limit)
        return value;
    codec_fail(codec, CODEC_INVALID);
    return 0;
}

int64_t code_duration(struct codec *codec, int64_t duration_ns) {
    return (int64_t)code_number(codec, duration_ns < 0 ? 0 : (uint64_t)duration_ns, CAPTURE_MAX_DURATION_NS);
}

void code_bytes(struct codec *codec, void *bytes, size_t size_bytes) {
    if (!codec->reading) {
        write_bytes(codec, bytes, size_bytes);
    } else if (size_bytes > (size_t)(codec->end - codec->at)) {
        codec_fail(codec, CODEC_INVALID);
    } else {
        memcpy(bytes, codec->at, size_bytes);
        codec->at += size_bytes;
    }
}

uint64_t code_fixed64(struct codec *codec, uint64_t value) {
    value = htole64(value);
    code_bytes(codec, &value, sizeof value);
    return le64toh(value);
}

const char *code_text(struct codec *codec, const char *text, size_t max_bytes) {
    const size_t size_bytes = code_number(codec, text ? strnlen(text, max_bytes) : 0, max_bytes);
    if (!size_bytes)
        return "";
    if (text && !codec->reading) {
        write_bytes(codec, text, size_bytes);
        return text;
    }
    char *copy = codec_allocate(codec, size_bytes + 1, 1);
    if (!copy)
        return "";
    code_bytes(codec, copy, size_bytes);
    return copy;
}

uint32_t code_new_id(struct codec *codec, uint32_t id, enum id_kind kind) {
    static const uint32_t highest[ID_KIND_COUNT] = {
        [ID_DEVICE] = CAPTURE_MAX_DEVICES,
        [ID_QUEUE] = CAPTURE_MAX_QUEUES,
        [ID_KERNEL] = CAPTURE_MAX_KERNELS,
        [ID_LABEL] = CAPTURE_MAX_LABELS,
    };
    id = code_u32(codec, id);
    if (id && id <= highest[kind])
        return id;
    codec_fail(codec, CODEC_INVALID);
    return 0;
}

uint32_t code_id(struct codec *codec, uint32_t id, enum id_kind kind) {
    id = code_u32(codec, id_sets_has(codec->ids, kind, id) ? id : 0);
    if (!id || id_sets_has(codec->ids, kind, id))
        return id;
    codec_fail(codec, CODEC_INVALID);
    return 0;
}
