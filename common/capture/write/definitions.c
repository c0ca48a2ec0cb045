#include "capture/write/definitions.h"

#include <string.h>

#include "base/hash_free.h"
#include "capture/format/layout.h"

enum {
    MAX_LABEL_BYTES = 1 << 20,
    MAX_NOTES = 1024,
    /* Past this, kernels keep their hashes and lose their names, so that there is room for all of them. */
    MAX_BYTES_WITH_NAMES = FORMAT_MAX_DEFINITION_BYTES / 2,
};

/* A label or a note that has been written. Its key is a number, then the text. */
struct known_text {
    uint32_t id;
    UT_hash_handle hh;
    uint8_t key[];
};

struct text_key {
    uint8_t bytes[sizeof(uint32_t) + CAPTURE_MAX_TEXT_BYTES];
    unsigned size_bytes;
};

/* Keeps the record just written, or takes it back. */
static bool commit(struct definitions *definitions) {
    struct codec *codec = &definitions->codec;
    const bool is_kept = !codec->fault && definitions->count < FORMAT_MAX_DEFINITIONS &&
                         codec->written.count <= FORMAT_MAX_DEFINITION_BYTES;
    if (is_kept) {
        definitions->count++;
        definitions->kept_bytes = codec->written.count;
    }
    codec->written.count = definitions->kept_bytes;
    codec->fault = CODEC_OK;
    codec_release(codec);
    return is_kept;
}

static bool commit_id(struct definitions *definitions, enum id_kind kind, uint32_t id) {
    return commit(definitions) && id_sets_add(&definitions->ids, kind, id);
}

bool definitions_init(struct definitions *definitions, struct capture_process process) {
    *definitions = (struct definitions){.codec = {.ids = &definitions->ids}};
    code_u32(&definitions->codec, TAG_PROCESS);
    layout_process(&definitions->codec, &process);
    return commit(definitions);
}

void definitions_free(struct definitions *definitions) {
    HASH_FREE_ALL(definitions->labels);
    HASH_FREE_ALL(definitions->notes);
    id_sets_free(&definitions->ids);
    codec_free(&definitions->codec);
}

void definitions_add_device(struct definitions *definitions, struct capture_device device) {
    code_u32(&definitions->codec, TAG_DEVICE);
    layout_device(&definitions->codec, &device);
    commit_id(definitions, ID_DEVICE, device.id);
}

void definitions_add_queue(struct definitions *definitions, struct capture_queue queue) {
    code_u32(&definitions->codec, TAG_QUEUE);
    layout_queue(&definitions->codec, &queue);
    commit_id(definitions, ID_QUEUE, queue.id);
}

void definitions_add_kernel(struct definitions *definitions, struct capture_kernel kernel) {
    if (definitions->kept_bytes > MAX_BYTES_WITH_NAMES) {
        kernel.debug_name = kernel.entry_point = kernel.module_name = kernel.source_file = kernel.function_name = NULL;
        kernel.constant_count = 0;
    }
    code_u32(&definitions->codec, TAG_KERNEL);
    layout_kernel(&definitions->codec, &kernel);
    commit_id(definitions, ID_KERNEL, kernel.id);
}

void definitions_add_object(struct definitions *definitions, struct capture_object object) {
    if (definitions->kept_bytes > MAX_BYTES_WITH_NAMES)
        return;
    code_u32(&definitions->codec, TAG_OBJECT);
    layout_object(&definitions->codec, &object);
    commit(definitions);
}

/* Fills in `key`, and gives the id that it is known by, or 0. */
static uint32_t find_text(const struct known_text *table, struct text_key *key, uint32_t number, const char *text) {
    const size_t text_bytes = text ? strnlen(text, CAPTURE_MAX_TEXT_BYTES) : 0;
    memcpy(key->bytes, &number, sizeof number);
    memcpy(key->bytes + sizeof number, text ? text : "", text_bytes);
    key->size_bytes = (unsigned)(sizeof number + text_bytes);
    struct known_text *known;
    HASH_FIND(hh, table, key->bytes, key->size_bytes, known);
    return known ? known->id : 0;
}

static void remember_text(struct known_text **table, const struct text_key *key, uint32_t id) {
    struct known_text *known = malloc(sizeof *known + key->size_bytes);
    if (!known)
        return;
    known->id = id;
    memcpy(known->key, key->bytes, key->size_bytes);
    HASH_ADD_KEYPTR(hh, *table, known->key, key->size_bytes, known);
    if (!HASH_WAS_ADDED(known))
        free(known);
}

void definitions_add_note(struct definitions *definitions, struct capture_note note) {
    struct text_key key;
    if (find_text(definitions->notes, &key, note.kind, note.text) || HASH_COUNT(definitions->notes) >= MAX_NOTES)
        return;
    code_u32(&definitions->codec, TAG_NOTE);
    layout_note(&definitions->codec, &note);
    if (commit(definitions))
        remember_text(&definitions->notes, &key, 1);
}

static uint32_t add_label(struct definitions *definitions, uint32_t parent, const char *name) {
    struct capture_label label = {++definitions->last_label, parent, name};
    code_u32(&definitions->codec, TAG_LABEL);
    layout_label(&definitions->codec, &label);
    return commit_id(definitions, ID_LABEL, label.id) ? label.id : 0;
}

uint32_t definitions_intern_label(struct definitions *definitions, uint32_t parent, const char *name) {
    struct text_key key;
    uint32_t id = find_text(definitions->labels, &key, parent, name);
    if (id)
        return id;
    if (definitions->last_label >= CAPTURE_MAX_LABELS - 1 || definitions->label_bytes >= MAX_LABEL_BYTES) {
        if (!definitions->overflow_label && definitions->last_label < CAPTURE_MAX_LABELS)
            definitions->overflow_label = add_label(definitions, 0, DEFINITIONS_OVERFLOW_LABEL);
        return definitions->overflow_label;
    }
    id = add_label(definitions, parent, name);
    if (id) {
        definitions->label_bytes += key.size_bytes;
        remember_text(&definitions->labels, &key, id);
    }
    return id;
}
