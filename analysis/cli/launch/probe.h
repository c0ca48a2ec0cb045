/* Tries Vulkan on this machine for `vklap doctor`, in a child process, since a broken driver may crash or hang. */
#ifndef VKLAP_CLI_PROBE_H
#define VKLAP_CLI_PROBE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PROBE_TIMEOUT_S = 30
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

#endif
