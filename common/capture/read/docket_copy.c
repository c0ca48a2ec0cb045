#include "capture/read/docket_copy.h"

#include <stdio.h>

#include "capture/format/layout.h"
#include "capture/read/source.h"

static bool is_time(int64_t ns) {
    return ns >= 0 && ns <= CAPTURE_MAX_TIME_NS;
}

/* A running writer may have changed a slot in the middle of the read. It then has another submission at a second. */
static bool read_page(struct source *source, struct docket_page *page) {
    if (source_read(source, 0, page, sizeof *page) != 0 || page->magic != DOCKET_MAGIC)
        return false;
    for (struct docket_slot *slot = page->slots; slot != page->slots + DOCKET_SLOTS; slot++) {
        uint64_t again = 0;
        if (slot->submission)
            source_read(source, (uint64_t)((char *)slot - (char *)page), &again, sizeof again);
        if (again != slot->submission || slot->kernel_count > DOCKET_SLOT_KERNELS || !is_time(slot->submit_ns) ||
            !is_time(slot->seen_ns))
            slot->submission = 0;
    }
    if (page->collected > page->submitted)
        page->collected = page->submitted;
    return page->submitted <= CAPTURE_MAX_COUNT && page->definition_bytes <= DOCKET_DEFINITION_BYTES;
}

static void decode_kernels(struct docket_copy *copy) {
    struct codec *codec = &copy->codec;
    *codec = (struct codec){
        .reading = true, .at = copy->page.definitions, .end = copy->page.definitions + copy->page.definition_bytes};
    while (codec->at != codec->end && *codec->at++ == TAG_KERNEL) {
        union layout_fields fields = {.kernel = {0}};
        layout_fields(codec, TAG_KERNEL, &fields);
        codec_keep(codec);
        if (codec->fault || !ARRAY_PUSH(&copy->kernels, fields.kernel))
            return;
    }
}

struct docket_copy *docket_copy_read(const char *capture_path, uint64_t writer_id) {
    const char *slash = strrchr(capture_path, '/');
    char folder[PATH_MAX] = ".", path[PATH_MAX];
    if (slash)
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - capture_path), capture_path);
    struct source source = {.path = path};
    struct docket_copy *copy =
        docket_path(folder, writer_id, path) && source_refresh(&source) == 0 ? calloc(1, sizeof *copy) : NULL;
    if (copy && read_page(&source, &copy->page) && copy->page.writer_id == writer_id) {
        decode_kernels(copy);
    } else {
        free(copy);
        copy = NULL;
    }
    source_close(&source);
    return copy;
}

void docket_copy_free(struct docket_copy *copy) {
    if (!copy)
        return;
    ARRAY_FREE(&copy->kernels);
    codec_free(&copy->codec);
    free(copy);
}
