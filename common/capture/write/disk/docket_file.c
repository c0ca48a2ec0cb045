#include "capture/write/disk/docket_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guest.h"

#define RETRY_NS NS_PER_S

static struct {
    _Atomic(struct docket_page *) mapping;
    atomic_bool has_faulted;
    char path[PATH_MAX];
    bool may_fault;
    int64_t retry_ns;
    bool has_handler;
    struct sigaction programs_action;
} file;

static bool is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool mend_docket(const void *address) {
    struct docket_page *mapping = file.mapping;
    if (!mapping || (uintptr_t)address - (uintptr_t)mapping >= sizeof *mapping)
        return false;
    const int saved_errno = errno;
    file.has_faulted = true;
    const void *plain =
        mmap(mapping, sizeof *mapping, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    return plain != MAP_FAILED;
}

/* The program's handler is called, and not put back: the program may live on, and a later handler may have called us.
 */
static void on_bus_error(int signal, siginfo_t *info, void *context) {
    const struct sigaction *programs = &file.programs_action;
    const bool is_fault = info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
    if (is_fault ? mend_docket(info->si_addr) : programs->sa_handler == SIG_IGN)
        return;
    if (!is_function(programs) || (programs->sa_flags & SA_RESETHAND)) {
        sigaction(signal, programs, NULL); /* a fault comes again by itself once we return */
        if (!is_fault)
            raise(signal);
    } else if (programs->sa_flags & SA_SIGINFO) {
        programs->sa_sigaction(signal, info, context);
    } else {
        programs->sa_handler(signal);
    }
}

/* Ours takes over the mask and flags of the program's handler, so that this runs as it would have. */
static bool handler_is_ours(void) {
    struct sigaction action;
    if (sigaction(SIGBUS, NULL, &action) != 0)
        return false;
    if (file.has_handler)
        return action.sa_sigaction == on_bus_error;
    const int kept_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER;
    action.sa_flags = SA_SIGINFO | (is_function(&action) ? action.sa_flags & kept_flags : SA_ONSTACK | SA_RESTART);
    action.sa_sigaction = on_bus_error;
    return file.has_handler = sigaction(SIGBUS, &action, &file.programs_action) == 0;
}

/* On these, a page that has been allocated can always be written again. */
static bool overwrites_in_place(int descriptor) {
    struct statfs facts;
    return fstatfs(descriptor, &facts) == 0 &&
           (facts.f_type == EXT4_SUPER_MAGIC || facts.f_type == XFS_SUPER_MAGIC || facts.f_type == TMPFS_MAGIC);
}

void docket_file_leave(void) {
    struct docket_page *mapping = atomic_exchange(&file.mapping, NULL);
    if (mapping)
        munmap(mapping, sizeof *mapping);
    file.has_faulted = false;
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
    if ((handler_is_ours() || !file.may_fault) && posix_fallocate(descriptor, 0, sizeof(struct docket_page)) == 0)
        mapping = mmap(NULL, sizeof(struct docket_page), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (mapping != MAP_FAILED)
        return mapping;
    unlink(file.path);
    return NULL;
}

static void make_file(struct docket *docket, uint64_t writer_id) {
    struct docket_page *mapping = map_new_file();
    file.mapping = mapping;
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
    if (file.has_faulted || (file.may_fault && !handler_is_ours()))
        return false;
    /* A process that has lost the right to look at the file can still store to it. */
    return stat(file.path, &facts) == 0 ? facts.st_size == sizeof(struct docket_page) : errno != ENOENT;
}

void docket_file_keep(struct docket *docket, const char *folder, uint64_t writer_id) {
    pthread_mutex_lock(&docket->lock);
    const bool is_barred = docket->is_barred;
    pthread_mutex_unlock(&docket->lock);
    if (file.mapping && (is_barred || !is_sound()))
        remove_file(docket, false);
    if (!file.mapping && !is_barred && clock_now_ns() >= file.retry_ns && docket_path(folder, writer_id, file.path))
        make_file(docket, writer_id);
}

void docket_file_retire(struct docket *docket) {
    if (file.mapping)
        remove_file(docket, true);
}
