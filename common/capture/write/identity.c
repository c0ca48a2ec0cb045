#include "capture/write/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"

static void read_boot_id(struct identity_text *text) {
    const int descriptor = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (read(descriptor, text->boot_id, sizeof text->boot_id - 1) < 0)
        text->boot_id[0] = '\0';
    close(descriptor);
}

/* A clock read that is interrupted would shift one host against another, so the quickest of a few counts. */
static int64_t realtime_offset_ns(void) {
    int64_t offset_ns = 0, quickest_ns = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        struct timespec wall;
        const int64_t before_ns = clock_now_ns();
        clock_gettime(CLOCK_REALTIME, &wall);
        const int64_t took_ns = clock_now_ns() - before_ns;
        if (took_ns < quickest_ns) {
            quickest_ns = took_ns;
            offset_ns = wall.tv_sec * NS_PER_S + wall.tv_nsec - before_ns - took_ns / 2;
        }
    }
    return offset_ns;
}

void identity_fill(struct capture_process *process, struct identity_text *text) {
    static atomic_uint writer_count;
    *text = (struct identity_text){0};
    gethostname(text->host, sizeof text->host - 1);
    read_boot_id(text);
    process->program = program_invocation_short_name;
    process->host = text->host;
    process->boot_id = text->boot_id;
    process->vklap_version = VKLAP_VERSION;
    process->pid = (uint32_t)getpid();
    process->part = 0;
    process->opened_ns = clock_now_ns();
    process->realtime_offset_ns = realtime_offset_ns();
    const uint64_t unique[] = {XXH3_64bits(text, sizeof *text), process->pid, (uint64_t)process->opened_ns,
                               (uintptr_t)&writer_count, atomic_fetch_add(&writer_count, 1)};
    process->writer_id = XXH3_64bits(unique, sizeof unique) | UINT64_C(1) << 63; /* never 0 */
}
