#include "collect/thread/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "core/summons.h"

/* What a worker may spend on persist_if_affordable(). Each time is charged at a hundred times its length. */
#define WORKER_CREDIT_NS (10 * NS_PER_S)
#define WORKER_LEAST_CHARGE_NS (25 * NS_PER_MS)

enum {
    WORKER_CHARGE_FACTOR = 100,
    FORKED_WITHOUT_EXEC = 0x40, /* the kernel's PF_FORKNOEXEC */
};

static _Atomic int64_t worker_charged_until_ns;

static bool is_worker(void) {
    char line[256] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    const char *field = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int skipped = 0; field && skipped < 7; skipped++) /* from the name to the flags */
        field = strchr(field + 1, ' ');
    return field && (strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC);
}

static void persist_if_affordable(void) {
    const int64_t start_ns = clock_now_ns(), until_ns = worker_charged_until_ns;
    if (until_ns > start_ns + WORKER_CREDIT_NS)
        return;
    summons.persist();
    worker_charged_until_ns =
        max_of(until_ns, start_ns) + max_of(WORKER_CHARGE_FACTOR * (clock_now_ns() - start_ns), WORKER_LEAST_CHARGE_NS);
}

void worker_begin(void) {
    summons.after_wait = is_worker() ? persist_if_affordable : NULL;
    worker_charged_until_ns = 0;
}
