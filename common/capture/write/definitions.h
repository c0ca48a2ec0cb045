/* A writer's definitions, kept as bytes so that no backlog can lose one and every part can repeat them.
 * One that is past the format's limits, or finds no memory, is left out, and its id then stands for "none". */
#ifndef VKLAP_CAPTURE_DEFINITIONS_H
#define VKLAP_CAPTURE_DEFINITIONS_H

#include "base/map.h"
#include "capture/format/codec.h"

/* Points into itself, so it must not be moved. */
struct definitions {
    struct codec codec; /* `written` has them all */
    struct id_sets ids;
    size_t count, kept_bytes;
    size_t counts_bytes;
    uint32_t counts_serial;
    struct map notes;
};

/* Starts with the process. False when memory runs out; free it either way. */
bool definitions_init(struct definitions *definitions, const struct capture_process *process);
void definitions_free(struct definitions *definitions);

/* `record` is the tag's struct. False if it was left out. */
bool definitions_add(struct definitions *definitions, enum format_tag tag, const void *record);
void definitions_add_kernel(struct definitions *definitions, struct capture_kernel kernel);
void definitions_add_object(struct definitions *definitions, const struct capture_object *object);
void definitions_add_counts(struct definitions *definitions, struct capture_counts counts);
void definitions_add_note(struct definitions *definitions, const struct capture_note *note);

#endif
