/* The docket: how many dispatches a process has submitted, and which of its submissions have not been collected.
 *
 * It is a small file beside the capture, mapped into the process and kept up to date with plain stores. So it is right
 * however the process ends, and a reader can count and name the work that the capture lacks. Numbers are in the host's
 * byte order. See docs/capture-format.md. */
#ifndef VKLAP_CAPTURE_DOCKET_H
#define VKLAP_CAPTURE_DOCKET_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "capture/format/records.h"

#define DOCKET_MAGIC UINT64_C(0x31544b434f444b56) /* "VKDOCKT1" */

enum {
    DOCKET_SLOTS = 383,
    DOCKET_SLOT_KERNELS = 8,
    DOCKET_DEFINITION_BYTES = 16 << 10,
};

/* Some of the kernels of one submission, which may have several slots. */
struct docket_slot {
    uint64_t submission; /* 0 in a free slot. It is stored last, and cleared first. */
    int64_t submit_ns;
    int64_t seen_ns; /* when the collector last found it unfinished, or 0 */
    uint32_t queue, kernel_count;
    uint64_t kernels[DOCKET_SLOT_KERNELS]; /* each a docket_kernel_key() */
    uint32_t dispatches[DOCKET_SLOT_KERNELS];
};

/* The whole file. */
struct docket_page {
    uint64_t magic, writer_id;
    uint64_t submitted, collected; /* dispatches. Those collected were given to the writer, timed or not. */
    uint64_t definition_bytes;
    uint64_t paused; /* of those submitted, the ones that were recorded or submitted during a pause */
    uint8_t unused[80];
    struct docket_slot slots[DOCKET_SLOTS];
    uint8_t definitions[DOCKET_DEFINITION_BYTES]; /* records of kernels that the capture may not have yet */
};

_Static_assert(sizeof(struct docket_page) == 64 << 10, "the docket's layout is fixed");

/* A process's docket, as the threads that fill it share it with the thread that keeps its file. */
struct docket {
    pthread_mutex_t lock;     /* guards all of this and the page; no other lock is taken under it */
    struct docket_page *page; /* the file's mapping, or else `spare`. It is never read for anything that matters. */
    uint64_t submitted, collected, paused;
    /* The file system may refuse a store at any time, as a full copy-on-write one does. The store then raises SIGBUS,
     * and only a thread that takes the signal in our handler survives that. */
    bool may_fault;
    bool is_barred; /* some thread would not survive it, so there is to be no file */
    struct docket_page spare;
};

/* Tells kernels apart without the capture's ids, which a kernel only gets once it is collected. Never 0. */
uint64_t docket_kernel_key(const struct capture_kernel *kernel);

/* False if it is too long. */
bool docket_path(const char *folder, uint64_t writer_id, char path[PATH_MAX]);

/* Goes on in other memory. The caller holds the lock. */
void docket_move(struct docket *docket, struct docket_page *page);

#endif
