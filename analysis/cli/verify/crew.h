/* Runs one device's trial: a worker for each mode and two with no layer, which take turns at the same chains, so that
 * whatever else the machine does falls on all alike. */
#ifndef VKLAP_CLI_CREW_H
#define VKLAP_CLI_CREW_H

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

#include "cli/verify/worker.h"
#include "report/distribution.h"

enum crew_role {
    CREW_UNPROFILED,
    CREW_CONTROL, /* unprofiled too, to show how far equal runs differ */
    CREW_AUTO,
    CREW_ISOLATE,
    CREW_INSIDE,
    CREW_INSPECT,
    CREW_ROLE_COUNT,
};

/* The first are each kernel alone, by enum worker_kernel. Profiled workers run only the others. */
enum crew_chain {
    CREW_MIXED = WORKER_KERNEL_COUNT,
    CREW_LEAST, /* one brief dispatch: what submitting and waiting take */
    CREW_CHAIN_COUNT,
};

struct crew_member {
    pid_t pid; /* 0 unless it runs */
    int socket;
    char folder[PATH_MAX];     /* of its run */
    struct worker_reply reply; /* its last; `problem` also says if it crashed or hung */
    struct distribution times[CREW_CHAIN_COUNT];
    uint32_t wrong_count; /* mixed chains whose result was not the first unprofiled one's, or that ran out of order */
};

struct crew {
    struct crew_member members[CREW_ROLE_COUNT];
    struct worker_order orders[CREW_CHAIN_COUNT];
};

extern const char *const CREW_ROLE_NAMES[CREW_ROLE_COUNT];

/* The signal that asked the command to stop, or 0. A trial then ends at once. */
extern volatile sig_atomic_t crew_stop_signal;

/* Blocks until all the workers have ended. Their runs and caches go under `scratch`. */
void crew_run(struct crew *crew, uint32_t device_index, const char *scratch);
void crew_free(struct crew *crew);

#endif
