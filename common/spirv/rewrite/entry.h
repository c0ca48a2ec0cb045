/* Gives one entry point a new function, in which a pass puts its own code before and after a call of the old one.
 * Every return of the old function therefore reaches that code. The module's other entry points are dropped, because
 * they may share functions that a pass changes. */
#ifndef VKLAP_SPIRV_REWRITE_ENTRY_H
#define VKLAP_SPIRV_REWRITE_ENTRY_H

#include "spirv/rewrite/calls.h"

struct spirv_entry {
    struct spirv_editor *editor;
    struct spirv_instruction declaration; /* its OpEntryPoint */
    uint32_t interface_position;          /* of the first variable there */
    ARRAY(uint32_t) interface;            /* the variables that the new declaration lists */
    spirv_function_list functions;        /* all that it reaches, its own first */
    struct map built_ins;                 /* the variables that we added, by built-in */
    uint32_t function;                    /* the new one */
};

/* False after a refusal. Either way, end with spirv_entry_free(). */
bool spirv_entry_find(struct spirv_entry *entry, struct spirv_editor *editor, const char *name);
void spirv_entry_free(struct spirv_entry *entry);

/* Call these three in order. The first puts the cursor in the new function, where it must stay. */
void spirv_entry_begin(struct spirv_entry *entry);
void spirv_entry_call_original(struct spirv_entry *entry);
void spirv_entry_end(struct spirv_entry *entry);

/* Adds a new global variable, lists it in the interface where the version asks for that, and returns its id. */
uint32_t spirv_entry_add_variable(struct spirv_entry *entry, uint32_t storage_class, uint32_t type);

/* Loads a built-in at the cursor, as `type`, which is the unsigned form of its type. */
uint32_t spirv_entry_load_built_in(struct spirv_entry *entry, uint32_t built_in, uint32_t type);

#endif
