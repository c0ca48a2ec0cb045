/* Tries Vulkan on this machine for `vklap doctor`, in a child process, since a broken driver may crash or hang. */
#ifndef VKLAP_CLI_PROBE_H
#define VKLAP_CLI_PROBE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "capture/format/records.h"

/* The loader is opened at run time and never linked, so that reading a report needs no Vulkan. */
#define PROBE_LOADER "libvulkan.so.1"
#define PROBE_CALL(loader, name) ((PFN_##name)dlsym(loader, #name))

enum {
    PROBE_TIMEOUT_S = 30,
    PROBE_MAX_DEVICES = 64,
    PROBE_MAX_FAMILIES = 32,
};

/* Filled in as far as the child got. Paths are "" for what was not loaded. */
struct probe {
    char loader_path[PATH_MAX], layer_path[PATH_MAX];
    char loader_error[256];
    uint32_t loader_version;
    int instance_result; /* a VkResult */
    uint32_t device_count;
    char failed_device[256]; /* the name of one that could not be opened */
    int failed_result;
    int signal; /* what ended the child; SIGALRM if it took too long */
};

/* Makes an instance, and if asked a device on every GPU. The layer writes into `folder`.
 * Blocks. False, with errno, if no child could be started. */
bool probe_run(bool opens_devices, const char *folder, struct probe *probe);

/* Makes a private, temporary folder. False with errno. */
bool probe_make_scratch(char folder[PATH_MAX]);
void probe_empty_scratch(const char *folder);

/* For a child: puts every setting but the mode at its default, whatever the user chose, and the run in `folder`. */
void probe_reset_settings(const char *folder);

/* An instance of the newest version that the loader has. */
VkResult probe_make_instance(void *loader, uint32_t *loader_version, VkInstance *instance);

/* The self-check's verdict on stamps, as a sentence. */
const char *probe_check_words(const struct capture_check *check);

#endif
