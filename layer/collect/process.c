#include "collect/process.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/guest.h"
#include "base/open_sessions.h"
#include "base/shell.h"
#include "collect/collector.h"
#include "collect/pause/pauses.h"
#include "collect/sink.h"
#include "collect/thread/worker.h"
#include "core/run.h"
#include "core/summons.h"
#include "kernels/replace/requests.h"
#include "self_check/cache.h"
#include "settings/run_folder.h"
#include "submit/pending.h"

#define FIRST_WRITE_PATIENCE_NS (300 * NS_PER_MS)

static char folder[PATH_MAX];
static atomic_bool has_folder;
static atomic_bool *run_has_begun; /* shared with forked children, since any of them may be the first to work */
static bool could_make_folder;     /* when the capture opened */
static uint32_t instance_count;
static bool ended;

static _Thread_local bool locked_for_fork;

/* The collector takes other locks, ours and the driver's, only under this one. A child must inherit none of them held:
 * its exit handlers may destroy what the parent made. */
static void before_fork(void) {
    locked_for_fork = guest_lock_within(&sink.lock, NS_PER_S);
    if (locked_for_fork && sink.writer)
        capture_writer_prepare_fork(sink.writer);
}

static void after_fork(void) {
    if (locked_for_fork)
        pthread_mutex_unlock(&sink.lock);
}

/* The parent's capture, threads and devices are not the child's. It joins the run if it makes an instance or a
 * device. */
static void forget_parent(void) {
    /* A thread may have been changing it, so it is not freed. Kept in reach, it is no leak to a checker. */
    static struct capture_writer *volatile parents_writer;
    parents_writer = sink.writer ? sink.writer : parents_writer;
    if (sink.writer)
        capture_writer_leave(sink.writer);
    guest_forget_parent();
    after_fork();
    pthread_mutex_init(&sink.lock, NULL);
    sink.writer = NULL;
    summons.before_work = NULL;
    instance_count = 0;
    pending_reset();
    pauses_forget_parent();
    collector_forget_parent();
}

static bool choose_folder(const char *named) {
    if (!*named)
        return run_folder_choose(program_invocation_short_name, folder);
    memcpy(folder, named, sizeof folder);
    return true;
}

static void begin(const VkInstanceCreateInfo *info) {
    guest_note_stderr();
    run_begin(info);
    open_sessions_connect(false);
    pending_reset();
    collector_begin();
    pthread_atfork(before_fork, after_fork, forget_parent);
    run_has_begun = mmap(NULL, sizeof *run_has_begun, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    has_folder = run_has_begun != MAP_FAILED && choose_folder(run.settings.output_dir) && pauses_begin(folder);
    if (!has_folder)
        guest_say("not profiling: no folder for the run (%s); set VK_VKLAP_PROFILER_OUTPUT_DIR", strerror(errno));
}

static void begin_run(void) {
    if (!atomic_exchange(run_has_begun, true) && !run.settings.quiet)
        guest_say("%s %s; read it with: vklap report%s%s",
                  run_is_paused() ? "paused until `vklap start`, and then capturing to" : "capturing to", folder,
                  *run.settings.output_dir ? " " : "", *run.settings.output_dir ? shell_quote(folder).text : "");
}

const char *process_folder(bool insists) {
    if (has_folder && insists)
        begin_run();
    return has_folder && *run_has_begun ? folder : NULL;
}

/* Puts the capture on disk. The program may submit and die at once, so this waits for the capture's file and the
 * docket's. The caller holds the sink's lock. */
static void begin_writing(void) {
    begin_run();
    capture_writer_release(sink.writer);
    check_cache_release();
    capture_writer_set_patience(sink.writer, FIRST_WRITE_PATIENCE_NS);
    capture_writer_wait(sink.writer);
    pauses_join();
    capture_writer_set_patience(sink.writer, COLLECTOR_PATIENCE_NS);
    summons.before_work = NULL;
}

/* The writer has said that it cannot write. A service that gave up root's rights needs to know why it waited so long.
 */
static void explain_lost_rights(void) {
    if (could_make_folder && !folder_can_be_made(folder))
        guest_say("the program gave up the right to write there before its first GPU work. Set " RUN_FOLDER_RUN_VARIABLE
                  "=1 to open the capture with its first Vulkan instance, or name a folder that it can still write to");
}

static void before_first_work(void) {
    if (summons.given_up)
        return;
    pthread_mutex_lock(&sink.lock);
    if (sink.writer && summons.before_work) {
        begin_writing();
        explain_lost_rights();
    }
    pthread_mutex_unlock(&sink.lock);
}

static void open_capture(void) {
    worker_begin();
    sink.serial++;
    sink.writer = capture_writer_open(&(struct capture_writer_options){
        .folder = folder,
        .process = {.source = CAPTURE_SOURCE_LAYER,
                    .mode = run.settings.mode,
                    .kernel_filter = run.settings.kernel_filter,
                    .is_inspected = run.settings.inspect,
                    .sample = run.settings.sample},
        .size_cap_bytes = run.settings.size_cap_bytes,
        .docket = &pending_docket,
        .is_held = true,
    });
    if (!sink.writer) {
        guest_say("not profiling: out of memory or threads");
        return;
    }
    could_make_folder = folder_can_be_made(folder);
    pauses_open();
    if (getenv(RUN_FOLDER_RUN_VARIABLE))
        begin_writing();
    else
        summons.before_work = before_first_work;
}

/* The caller holds the sink's lock. */
static bool enter(void) {
    if (!sink.writer && has_folder && !ended)
        open_capture();
    collector_meet_caller();
    if (sink.writer && instance_count++ == 0)
        capture_writer_flush(sink.writer, 0); /* so that `vklap top` sees it begin */
    return sink.writer;
}

bool process_enter(const VkInstanceCreateInfo *info) {
    pthread_mutex_lock(&sink.lock);
    if (!run.start_ns)
        begin(info);
    const bool entered = enter();
    pthread_mutex_unlock(&sink.lock);
    return entered;
}

void process_adopt_instance(void) {
    pthread_mutex_lock(&sink.lock);
    if (!instance_count)
        enter();
    pthread_mutex_unlock(&sink.lock);
}

void process_leave(void) {
    if (!collector_exit_patience_ns())
        return;
    pthread_mutex_lock(&sink.lock);
    collector_meet_caller();
    if (sink.writer && instance_count && --instance_count == 0)
        capture_writer_rest(sink.writer);
    pthread_mutex_unlock(&sink.lock);
}

/* Runs after the program's exit handlers, when the driver may be gone. If it must give up, the docket counts what the
 * capture lacks. */
__attribute__((destructor)) static void end_capture(void) {
    const int64_t patience_ns = collector_exit_patience_ns(), deadline_ns = clock_now_ns() + patience_ns;
    if (!patience_ns || !guest_lock_within(&sink.lock, patience_ns))
        return;
    if (sink.writer) {
        collector_meet_caller();
        collector_abandon();
        if (!summons.before_work)
            replace_say_unmatched();
        capture_writer_set_patience(sink.writer, deadline_ns - clock_now_ns());
        pauses_prepare_flush(true);
        capture_writer_close(sink.writer);
        pauses_end();
    }
    sink.writer = NULL;
    ended = true;
    pthread_mutex_unlock(&sink.lock);
}
