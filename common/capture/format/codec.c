#include "capture/format/codec.h"

#include <endian.h>
#include <math.h>
#include <string.h>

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
    while (codec->owned.blocks.count > codec->kept_count)
        free(codec->owned.blocks.items[--codec->owned.blocks.count]);
}

void codec_free(struct codec *codec) {
    pool_free(&codec->owned);
    ARRAY_FREE(&codec->written);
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

uint64_t code_write_number(struct codec *codec, uint64_t value, uint64_t max) {
    if (value > max)
        value = max;
    if (ARRAY_RESERVE(&codec->written, VARINT_MAX_BYTES))
        codec->written.count =
            (size_t)(varint_put(codec->written.items + codec->written.count, value) - codec->written.items);
    else
        codec_fail(codec, CODEC_NO_MEMORY);
    return value;
}

/* The block began with one byte for its length, which is enough for most. */
void code_write_block_length(struct codec *codec, size_t start_bytes) {
    if (!ARRAY_RESERVE(&codec->written, VARINT_MAX_BYTES))
        codec_fail(codec, CODEC_NO_MEMORY);
    if (codec->fault)
        return;
    uint8_t *const start = codec->written.items + start_bytes, length[VARINT_MAX_BYTES];
    const size_t least_bytes = codec->closed_bytes ? codec->closed_bytes - start_bytes - 1 : 0;
    size_t size_bytes = codec->written.count - start_bytes - 1;
    while (size_bytes > least_bytes && !start[size_bytes])
        size_bytes--;
    const size_t length_bytes = (size_t)(varint_put(length, size_bytes) - length);
    *start = *length;
    if (length_bytes > 1) {
        memmove(start + length_bytes, start + 1, size_bytes);
        memcpy(start, length, length_bytes);
    }
    codec->closed_bytes = codec->written.count = start_bytes + length_bytes + size_bytes;
}

void *code_list(struct codec *codec, const void *items, uint32_t *count, uint32_t max, size_t item_bytes,
                void (*layout)(struct codec *codec, void *item)) {
    *count = (uint32_t)code_number(codec, items ? *count : 0, max);
    if (codec->reading && *count > (size_t)(codec->end - codec->at))
        codec_fail(codec, CODEC_INVALID);
    uint8_t *copy = *count && !codec->fault ? codec_allocate(codec, *count, item_bytes) : NULL;
    if (!copy)
        *count = 0;
    else if (items)
        memcpy(copy, items, *count * item_bytes);
    for (uint32_t i = 0; i < *count; i++) {
        const struct codec_block block = code_block_begin(codec);
        layout(codec, copy + i * item_bytes);
        code_block_end(codec, block);
    }
    return copy;
}

uint32_t code_enum(struct codec *codec, uint32_t value, uint32_t count, uint32_t unknown) {
    value = code_u32(codec, value);
    return value < count ? value : unknown;
}

void code_bytes(struct codec *codec, void *bytes, size_t size_bytes) {
    if (!codec->reading) {
        write_bytes(codec, bytes, size_bytes);
        return;
    }
    const size_t present_bytes = (size_t)min_of((int64_t)size_bytes, codec->end - codec->at);
    memset(mempcpy(bytes, codec->at, present_bytes), 0, size_bytes - present_bytes);
    codec->at += present_bytes;
}

uint64_t code_fixed64(struct codec *codec, uint64_t value) {
    value = htole64(value);
    code_bytes(codec, &value, sizeof value);
    return le64toh(value);
}

double code_real(struct codec *codec, double value) {
    union {
        double value;
        uint64_t bits;
    } real = {value};
    real.bits = code_fixed64(codec, real.bits);
    return isfinite(real.value) ? real.value : 0;
}

const char *code_text(struct codec *codec, const char *text, size_t max_bytes) {
    const size_t size_bytes = code_number(codec, text ? strnlen(text, max_bytes) : 0, max_bytes);
    if (!size_bytes)
        return "";
    if (text && !codec->reading) {
        write_bytes(codec, text, size_bytes);
        return text;
    }
    if (size_bytes > (size_t)(codec->end - codec->at))
        codec_fail(codec, CODEC_INVALID);
    char *copy = codec->fault ? NULL : codec_allocate(codec, size_bytes + 1, 1);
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
    codec->defined.kind = kind;
    if (id && id <= highest[kind])
        return codec->defined.id = id;
    codec_fail(codec, CODEC_INVALID);
    return 0;
}
