/* Chooses each kernel's name with the run's other kernels in view: a name that different code shares gives way to one
 * that no other code has. The variants of one shader are the same code. Private to this folder. */
#ifndef VKLAP_NAMES_CHOOSING_H
#define VKLAP_NAMES_CHOOSING_H

#include "base/map.h"
#include "names/kernel.h"
#include "names/symbols.h"
#include "settings/user_names.h"

/* Which code has each name. */
struct name_census {
    struct map owners;
    size_t kernel_count; /* how many it has seen */
};

/* The caller fills and frees the first four. */
struct choosing {
    ARRAY(struct names_kernel *) kernels;
    ARRAY(const char *) labels; /* by kernel: the one that all its calls ran in, "" if there is none, NULL before any */
    struct symbols *symbols;
    struct user_names user;
    struct name_census best, all; /* of each kernel's best name, and of all its names */
};

/* Frees what was learnt of the kernels, whose names may since have changed. */
void choosing_forget(struct choosing *choosing);

/* These give false when memory runs out. `chosen` may point into `clues`. */
bool choosing_choose(struct choosing *choosing, uint32_t index, struct names_clues *clues, struct names_clue *chosen);
bool choosing_filter_finds(struct choosing *choosing, uint32_t index, const char *filter,
                           struct names_verdict *verdict);
bool choosing_list_for_filter(struct choosing *choosing, uint32_t index, struct names_clues *clues);

#endif
