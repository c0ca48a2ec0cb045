#include "capture/write/definitions.h"

#include <string.h>

#include "capture/format/layout.h"

enum {
    MAX_NOTES = 1024,
    MAX_COUNTS_BYTES = 16 << 20,
    /* Past this, kernels keep their hashes and lose their names, so that there is room for all of them. */
    MAX_BYTES_WITH_NAMES = FORMAT_MAX_DEFINITION_BYTES - 48 * CAPTURE_MAX_KERNELS,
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
    map_free(&definitions->notes);
    id_sets_free(&definitions->ids);
    codec_free(&definitions->codec);
}

void definitions_add_kernel(struct definitions *definitions, struct capture_kernel kernel) {
    if (definitions->kept_bytes > MAX_BYTES_WITH_NAMES) {
        kernel.debug_name = kernel.entry_point = kernel.module_name = kernel.source_file = kernel.function_name = NULL;
        kernel.replace_kernel = kernel.replace_words = kernel.spirv_file = NULL;
        kernel.constant_types = kernel.push_types = NULL;
        kernel.constant_count = 0;
        definitions_add_note(
            definitions,
            &(struct capture_note){
                CAPTURE_NOTE_LOSS,
                "The program has too many kernels with long names: the later ones are known only by their hashes."});
    }
    definitions_add(definitions, TAG_KERNEL, &kernel);
}

void definitions_add_object(struct definitions *definitions, const struct capture_object *object) {
    if (definitions->kept_bytes <= MAX_BYTES_WITH_NAMES)
        definitions_add(definitions, TAG_OBJECT, object);
}

void definitions_add_counts(struct definitions *definitions, struct capture_counts counts) {
    const size_t before_bytes = definitions->kept_bytes;
    counts.serial = ++definitions->counts_serial;
    if (definitions->counts_bytes < MAX_COUNTS_BYTES && definitions_add(definitions, TAG_COUNTS, &counts))
        definitions->counts_bytes += definitions->kept_bytes - before_bytes;
    else
        definitions_add_note(
            definitions,
            &(struct capture_note){
                CAPTURE_NOTE_WARNING,
                "The capture has no room for more counts, so the later ones are left out. Choose kernels with -k."});
}

void definitions_add_note(struct definitions *definitions, const struct capture_note *note) {
    const uint64_t key = map_key_text(note->kind, note->text ? note->text : "");
    size_t unused;
    if (!map_find(&definitions->notes, key, &unused) &&
        (definitions->notes.count < MAX_NOTES || note->kind == CAPTURE_NOTE_LOSS) &&
        definitions_add(definitions, TAG_NOTE, note))
        map_put(&definitions->notes, key, 0);
}
