#include "capture/write/disk/docket_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guest.h"
#include "capture/write/disk/bus_guard.h"

#define RETRY_NS NS_PER_S

static struct {
    char path[PATH_MAX];
    bool may_fault;
    int64_t retry_ns;
} file;

static struct bus_guard *const guard = &bus_guards[BUS_GUARD_DOCKET];

/* On these, a page that has been allocated can always be written again. */
static bool overwrites_in_place(int descriptor) {
    struct statfs facts;
    return fstatfs(descriptor, &facts) == 0 &&
           (facts.f_type == EXT4_SUPER_MAGIC || facts.f_type == XFS_SUPER_MAGIC || facts.f_type == TMPFS_MAGIC);
}

void docket_file_leave(void) {
    struct docket_page *mapping = atomic_exchange(&guard->mapping, NULL);
    if (mapping)
        munmap(mapping, sizeof *mapping);
    guard->has_faulted = false;
    file.retry_ns = 0;
}

/* Takes the lock itself. With `only_if_settled`, does nothing while there is work that has not been collected. */
static void remove_file(struct docket *docket, bool only_if_settled) {
    pthread_mutex_lock(&docket->lock);
    const bool removes = !only_if_settled || docket->submitted == docket->collected;
    if (removes) {
        docket_move(docket, &docket->spare);
        docket->may_fault = false;
    }
    pthread_mutex_unlock(&docket->lock);
    if (removes) {
        docket_file_leave();
        unlink(file.path);
    }
}

/* The file is read-only, so that nobody empties it by mistake. */
static struct docket_page *map_new_file(void) {
    const int descriptor = guest_open(file.path, O_RDWR | O_CREAT | O_EXCL, 0400);
    if (descriptor < 0)
        return NULL;
    file.may_fault = !overwrites_in_place(descriptor);
    void *mapping = MAP_FAILED;
    if ((bus_guard_arm() || !file.may_fault) && posix_fallocate(descriptor, 0, sizeof(struct docket_page)) == 0)
        mapping = mmap(NULL, sizeof(struct docket_page), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (mapping != MAP_FAILED)
        return mapping;
    unlink(file.path);
    return NULL;
}

static void make_file(struct docket *docket, uint64_t writer_id) {
    struct docket_page *mapping = map_new_file();
    guard->bytes = sizeof *mapping;
    guard->mapping = mapping;
    if (!mapping) {
        file.retry_ns = clock_now_ns() + RETRY_NS;
        return;
    }
    *mapping = (struct docket_page){0}; /* so that the disk is waited for here, and not under the lock */
    pthread_mutex_lock(&docket->lock);
    docket_move(docket, mapping);
    mapping->writer_id = writer_id;
    mapping->magic = DOCKET_MAGIC;
    docket->may_fault = file.may_fault;
    pthread_mutex_unlock(&docket->lock);
}

static bool is_sound(void) {
    struct stat facts;
    if (guard->has_faulted || (file.may_fault && !bus_guard_arm()))
        return false;
    /* A process that has lost the right to look at the file can still store to it. */
    return stat(file.path, &facts) == 0 ? facts.st_size == sizeof(struct docket_page) : errno != ENOENT;
}

void docket_file_keep(struct docket *docket, const char *folder, uint64_t writer_id) {
    pthread_mutex_lock(&docket->lock);
    const bool is_barred = docket->is_barred;
    pthread_mutex_unlock(&docket->lock);
    if (guard->mapping && (is_barred || !is_sound()))
        remove_file(docket, false);
    if (!guard->mapping && !is_barred && clock_now_ns() >= file.retry_ns && docket_path(folder, writer_id, file.path))
        make_file(docket, writer_id);
}

void docket_file_retire(struct docket *docket) {
    if (guard->mapping)
        remove_file(docket, true);
}
