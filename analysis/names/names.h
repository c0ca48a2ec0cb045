/* Gives every kernel of a run a name that people can read. docs/names.md has the rules.
 *
 * Pass on each object and kernel that the run's captures define, in any order, then resolve. A growing run may be
 * resolved again after more were added. The caller serialises all calls. Pointers passed in are not kept. */
#ifndef VKLAP_NAMES_NAMES_H
#define VKLAP_NAMES_NAMES_H

#include "names/kernel.h"

struct names;

/* `run_folder` is where resolved symbols are stored and names.txt is looked for; it may be read-only, or NULL.
 * `names_file` is one more file of the user's names, or NULL for $VKLAP_NAMES. Returns NULL when memory runs out. */
struct names *names_new(const char *run_folder, const char *names_file);
void names_free(struct names *names);

/* Names kernels after the .spv files in a folder, where their captures have not. Call it before any is added. `path` is
 * NULL for that of the setting's variable, if any. False when memory runs out. */
bool names_use_spirv_folder(struct names *names, const char *path);

/* These three return false when memory runs out. */
bool names_add_object(struct names *names, const struct capture_object *object);

/* Sets `index`, which counts from 0 and never changes. One kernel has one index, whichever process or file defines it,
 * also if it got its debug name only after its first use. A second debug name is a second kernel. */
bool names_add_kernel(struct names *names, const struct capture_kernel *kernel, uint32_t *index);

/* Notes that a kernel ran within this label, the innermost. "" stands for none. */
bool names_add_label(struct names *names, uint32_t index, const char *label);

/* Names all kernels so far. It may read ELF files and write into the run; it returns at once if nothing was added.
 * It takes O(n log n) for n kernels, so do not call it after each one. False when memory runs out. */
bool names_resolve(struct names *names);

/* Names one kernel by what is known so far, without a full resolve. False when memory runs out. */
bool names_resolve_one(struct names *names, uint32_t index);

/* For filtering records while they are read, with no full resolve: whether the patterns find the kernel by a name that
 * it has, or that it may get once more kernels are known. `filter` may be NULL. False when memory runs out. */
bool names_filter_finds(struct names *names, uint32_t index, const char *filter, struct names_verdict *verdict);

/* The names that such patterns are compared with. False when memory runs out. */
bool names_list_for_filter(struct names *names, uint32_t index, struct names_clues *clues);

void names_note_filtered_out(struct names *names, uint32_t index);

/* Complete only after names_resolve(). It lasts as long as `names`, and its names until they change. */
const struct names_kernel *names_kernel(const struct names *names, uint32_t index);

/* Sentences for the user, such as a bad line in a names file, after names_resolve(). NULL past the last one. */
const char *names_warning(const struct names *names, uint32_t index);

const char *names_source_key(enum names_source source);

#endif
