#include "capture/write/definitions.h"

#include <string.h>

#include "capture/format/layout.h"

enum {
    MAX_LABEL_BYTES = 1 << 20,
    MAX_NOTES = 1024,
    /* Past this, kernels keep their hashes and lose their names, so that there is room for all of them. */
    MAX_BYTES_WITH_NAMES = FORMAT_MAX_DEFINITION_BYTES / 2,
};

bool definitions_add(struct definitions *definitions, enum format_tag tag, const void *record) {
    struct codec *codec = &definitions->codec;
    layout_write(codec, tag, record);
    const bool is_kept = !codec->fault && definitions->count < FORMAT_MAX_DEFINITIONS &&
                         codec->written.count <= FORMAT_MAX_DEFINITION_BYTES;
    if (is_kept) {
        definitions->count++;
        definitions->kept_bytes = codec->written.count;
    }
    codec->written.count = definitions->kept_bytes;
    codec->fault = CODEC_OK;
    return is_kept && (!codec->defined.id || id_sets_add(&definitions->ids, codec->defined.kind, codec->defined.id));
}

bool definitions_init(struct definitions *definitions, const struct capture_process *process) {
    *definitions = (struct definitions){.codec = {.ids = &definitions->ids}};
    return definitions_add(definitions, TAG_PROCESS, process);
}

void definitions_free(struct definitions *definitions) {
    map_free(&definitions->labels);
    map_free(&definitions->notes);
    id_sets_free(&definitions->ids);
    codec_free(&definitions->codec);
}

void definitions_add_kernel(struct definitions *definitions, struct capture_kernel kernel) {
    if (definitions->kept_bytes > MAX_BYTES_WITH_NAMES) {
        kernel.debug_name = kernel.entry_point = kernel.module_name = kernel.source_file = kernel.function_name = NULL;
        kernel.constant_count = 0;
    }
    definitions_add(definitions, TAG_KERNEL, &kernel);
}

void definitions_add_object(struct definitions *definitions, const struct capture_object *object) {
    if (definitions->kept_bytes <= MAX_BYTES_WITH_NAMES)
        definitions_add(definitions, TAG_OBJECT, object);
}

static size_t kept_text_bytes(const char *text) {
    return text ? strnlen(text, CAPTURE_MAX_TEXT_BYTES) : 0;
}

void definitions_add_note(struct definitions *definitions, const struct capture_note *note) {
    const uint64_t key = map_key_bytes(map_key_number(0, note->kind), note->text, kept_text_bytes(note->text));
    size_t unused;
    if (!map_find(&definitions->notes, key, &unused) && map_count(&definitions->notes) < MAX_NOTES &&
        definitions_add(definitions, TAG_NOTE, note))
        map_put(&definitions->notes, key, 0);
}

static uint32_t add_label(struct definitions *definitions, uint32_t parent, const char *name) {
    const struct capture_label label = {++definitions->last_label, parent, name};
    return definitions_add(definitions, TAG_LABEL, &label) ? label.id : 0;
}

uint32_t definitions_intern_label(struct definitions *definitions, uint32_t parent, const char *name) {
    const size_t name_bytes = kept_text_bytes(name);
    const uint64_t key = map_key_bytes(map_key_number(0, parent), name, name_bytes);
    size_t id;
    if (map_find(&definitions->labels, key, &id))
        return (uint32_t)id;
    if (definitions->last_label >= CAPTURE_MAX_LABELS - 1 || definitions->label_bytes >= MAX_LABEL_BYTES) {
        if (!definitions->overflow_label && definitions->last_label < CAPTURE_MAX_LABELS)
            definitions->overflow_label = add_label(definitions, 0, DEFINITIONS_OVERFLOW_LABEL);
        return definitions->overflow_label;
    }
    id = add_label(definitions, parent, name);
    if (id) {
        definitions->label_bytes += sizeof parent + name_bytes;
        map_put(&definitions->labels, key, id);
    }
    return (uint32_t)id;
}
