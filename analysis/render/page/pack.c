#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "capture/format/varint.h"
#include "render/page/page.h"
#include "render/safe.h"

enum {
    LEVEL = 2, /* the next takes 40% longer to save 2% */
    BLOCK_END_BYTES = 16,
};

void page_put(struct page_column *column, uint64_t value) {
    if (ARRAY_RESERVE(&column->bytes, VARINT_MAX_BYTES))
        column->bytes.count = varint_put(column->bytes.items + column->bytes.count, value) - column->bytes.items;
    else
        column->failed = true;
}

void page_put_signed(struct page_column *column, int64_t value) {
    page_put(column, zigzag_pack(value));
}

void page_put_text(struct page_column *column, const char *bytes) {
    const struct safe_text safe = safe_printable(bytes);
    const size_t length = strlen(safe.text);
    page_put(column, length);
    if (column->failed || !ARRAY_RESERVE(&column->bytes, length)) {
        column->failed = true;
        return;
    }
    memcpy(column->bytes.items + column->bytes.count, safe.text, length);
    column->bytes.count += length;
}

/* Each column ends a block, so that it gets codes that suit it. */
static bool deflate_columns(z_stream *zlib, struct page_stream *stream, const struct page_column *columns,
                            size_t column_count) {
    size_t room_bytes = 0;
    for (size_t i = 0; i < column_count; i++) {
        if (columns[i].failed)
            return false;
        room_bytes += deflateBound(zlib, columns[i].bytes.count) + BLOCK_END_BYTES;
    }
    zlib->next_out = stream->bytes = malloc(room_bytes + 1);
    zlib->avail_out = (uInt)room_bytes;
    for (size_t i = 0; stream->bytes && i < column_count; i++) {
        zlib->next_in = columns[i].bytes.items;
        zlib->avail_in = (uInt)columns[i].bytes.count;
        deflate(zlib, Z_BLOCK);
    }
    if (!stream->bytes || deflate(zlib, Z_FINISH) != Z_STREAM_END)
        return false;
    stream->size_bytes = zlib->total_out;
    uint8_t *fitted = realloc(stream->bytes, stream->size_bytes);
    stream->bytes = fitted ? fitted : stream->bytes;
    return true;
}

bool page_pack(struct page_stream *stream, struct page_column *columns, size_t column_count) {
    *stream = (struct page_stream){0};
    z_stream zlib = {0};
    const bool ok = deflateInit(&zlib, LEVEL) == Z_OK && deflate_columns(&zlib, stream, columns, column_count);
    deflateEnd(&zlib);
    for (size_t i = 0; i < column_count; i++)
        ARRAY_FREE(&columns[i].bytes);
    if (!ok) {
        free(stream->bytes);
        stream->bytes = NULL;
        errno = ENOMEM;
    }
    return ok;
}
