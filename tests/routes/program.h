/* The scenario "program": a few dispatches, with a task of libvklap's before and after its use of Vulkan.
 *
 * Its argument may hold the words "listed" (name our layer in ppEnabledLayerNames), "validated" (name the validation
 * layer there) and, last, "folder=PATH" (give output_dir and mode=isolate through VK_EXT_layer_settings).
 * With "greedy" it first makes an instance with every extension that is listed, and names each on stderr. */
#ifndef VKLAP_TESTS_ROUTES_PROGRAM_H
#define VKLAP_TESTS_ROUTES_PROGRAM_H

#define PROGRAM_KERNEL "routed"
#define PROGRAM_EARLY_TASK "before Vulkan"
#define PROGRAM_LATE_TASK "after Vulkan"
/* Starts a line on stderr for each copy of the layer in the process. Its real path follows. */
#define PROGRAM_LOADED "loaded: "
#define PROGRAM_ENABLED "enabled: "

enum {
    PROGRAM_DISPATCHES = 3
};

#endif
