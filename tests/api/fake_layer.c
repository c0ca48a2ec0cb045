/* Answers libvklap's question for the run's folder as the layer does, with no need for Vulkan. */
#include <stdatomic.h>
#include <string.h>

#include "settings/run_folder.h"

#define EXPORT __attribute__((visibility("default")))

typedef const char *(*folder_query)(bool insists);
EXPORT folder_query vklap_GetInstanceProcAddr(void *instance, const char *name);
EXPORT void fake_layer_start(const char *folder);

static const char *_Atomic run_folder;

static const char *get_run_folder(bool insists) {
    (void)insists;
    return run_folder;
}

folder_query vklap_GetInstanceProcAddr(void *instance, const char *name) {
    return !instance && strcmp(name, RUN_FOLDER_QUERY) == 0 ? get_run_folder : NULL;
}

void fake_layer_start(const char *folder) {
    run_folder = folder;
}
