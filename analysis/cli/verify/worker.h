/* The Vulkan program that `vklap doctor --verify` profiles: a child process that takes orders on a socket. */
#ifndef VKLAP_CLI_WORKER_H
#define VKLAP_CLI_WORKER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    WORKER_WORKGROUP = 128, /* invocations */
};

/* In the order of a chain. The two long ones are named for their shares of its time, in percent. Each is its kernel's
 * specialisation constant. */
enum worker_kernel {
    WORKER_FORTY,
    WORKER_BRIEF,
    WORKER_SIXTY,
    WORKER_KERNEL_COUNT,
};

/* A chain: `turns` times, each kernel that has rounds, with a barrier after it. */
struct worker_order {
    uint32_t turns;
    uint32_t rounds[WORKER_KERNEL_COUNT];
};

/* One comes when the device is found, one when it is open, and one for each order. */
struct worker_reply {
    uint32_t device_count;
    char device_name[256];
    uint32_t vendor_id, device_id, driver_version, api_version, loader_version;
    bool is_cpu, has_timestamps;
    uint32_t workgroups; /* of each dispatch */

    int64_t took_ns;        /* on the host's clock, from the chain's submission to its fence */
    uint64_t result;        /* a hash of what the chain computed, from zeros */
    uint32_t ordered_count; /* the dispatches that saw the one before them end */

    char problem[96]; /* unless this is "", the worker has ended. It holds no path. */
};

/* Opens the device of that index, and serves orders until the socket is shut. Then it exits. */
_Noreturn void worker_serve(int socket, uint32_t device_index);

#endif
