#include "api/outlets.h"

#include <dlfcn.h>

#include "api/history.h"
#include "api/lock.h"
#include "base/clock.h"
#include "base/guest.h"
#include "settings/run_folder.h"
#include "settings/settings.h"

/* Nearly every program needs one outlet. More are opened when threads keep waiting for those that are open, which takes
 * millions of sessions a second. */
enum {
    WAITS_FOR_NEW_OUTLET = 64, /* between two flushes */
    LATER_OUTLET_CAP_DIVISOR = 8,
};

/* An exit waits for the disk for under a second in all, and most of that is the layer's if it is there. */
#define EXIT_PATIENCE_NS (800 * NS_PER_MS)
#define EXIT_PATIENCE_BESIDE_LAYER_NS (200 * NS_PER_MS)
#define IDLE_PATIENCE_NS (50 * NS_PER_MS)
#define SWITCH_PATIENCE_NS (100 * NS_PER_MS)

/* Reading the switch is a system call, too slow for each task. No `vklap start` exits within this time. */
#define TASKS_FOLLOW_EVERY_NS (50 * NS_PER_US)

static struct {
    struct settings settings;
    const char *folder;
    int64_t tasks_followed_ns; /* under the first outlet's lock */
    atomic_bool is_closed;
    atomic_uint outlet_count, wait_count;
    struct {
        _Alignas(128) struct entry_sink sink;
    } outlets[PROFILE_OUTLETS];
} run;

static enum profile_lock outlet_lock(unsigned outlet) {
    return (enum profile_lock)(PROFILE_LOCK_FIRST_OUTLET + outlet);
}

void outlets_load_settings(void) {
    /* Silently: what is wrong with them is the layer's to say. */
    settings_load_explained(&run.settings, NULL, 0, &(struct settings_listener){0});
    if (settings_vklap_is_disabled())
        run.settings.output_dir[0] = '\0';
}

/* The layer never unloads, so its answer outlasts our reference to it. */
static const char *layer_folder(bool insists) {
    typedef const char *(*folder_query)(bool insists);
    typedef folder_query (*get_proc_addr)(void *instance, const char *name);
    void *layer = dlopen(RUN_FOLDER_LAYER_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!layer) {
        dlerror(); /* the program must not find our error */
        return NULL;
    }
    const get_proc_addr entry = (get_proc_addr)dlsym(layer, RUN_FOLDER_LAYER_ENTRY);
    const folder_query query = entry ? entry(NULL, RUN_FOLDER_QUERY) : NULL;
    const char *folder = query ? query(insists || history_is_half_unseen()) : NULL;
    dlclose(layer);
    return folder;
}

/* Called with the outlet's lock. */
static void open_outlet(unsigned outlet) {
    const uint64_t cap_bytes = run.settings.size_cap_bytes;
    struct entry_sink *sink = &run.outlets[outlet].sink;
    sink->writer = capture_writer_open(&(struct capture_writer_options){
        .folder = run.folder,
        .process = {.source = CAPTURE_SOURCE_LIBRARY},
        .size_cap_bytes = outlet && cap_bytes ? cap_bytes / LATER_OUTLET_CAP_DIVISOR + 1 : cap_bytes,
    });
    if (!sink->writer)
        return;
    sink->follower = switch_follower_make(run.settings.paused);
    switch_join(&sink->follower, run.folder, SWITCH_PATIENCE_NS);
    run.outlet_count = outlet + 1;
}

/* The switch is not mapped here: that takes a signal handler, and libvklap may be unloaded. */
static void follow(struct entry_sink *sink) {
    if (sink->follower.opening)
        switch_join(&sink->follower, run.folder, 0);
    switch_catch_up(&sink->follower);
    switch_write_news(&sink->follower, sink->writer, INT64_MAX);
}

static void look_for_run(bool insists) {
    if (run.outlet_count || run.is_closed)
        return;
    const char *folder = layer_folder(insists);
    if (!folder && !*run.settings.output_dir)
        return;
    profile_lock(outlet_lock(0));
    if (!run.outlet_count && !run.is_closed) {
        run.folder = folder ? folder : run.settings.output_dir;
        guest_note_stderr();
        open_outlet(0);
        if (run.outlet_count)
            history_replay_for_run(&run.outlets[0].sink);
    }
    profile_unlock(outlet_lock(0));
}

void outlets_look_for_run(void) {
    look_for_run(false);
}

const char *outlets_begin_run(void) {
    struct entry_sink *sink = &run.outlets[0].sink;
    look_for_run(true);
    profile_lock(outlet_lock(0));
    if (sink->follower.opening)
        switch_join(&sink->follower, run.folder, CAPTURE_USUAL_PATIENCE_NS);
    profile_unlock(outlet_lock(0));
    return run.outlet_count ? run.folder : NULL;
}

void outlets_follow_switch(void) {
    profile_lock(outlet_lock(0));
    run.tasks_followed_ns = 0;
    profile_unlock(outlet_lock(0));
}

/* Locks an open outlet, a free one if it can. */
static unsigned take_outlet(void) {
    const unsigned count = run.outlet_count;
    for (unsigned outlet = 0; outlet < count; outlet++)
        if (profile_try_lock(outlet_lock(outlet)))
            return outlet;
    const unsigned waits = ++run.wait_count;
    if (waits % WAITS_FOR_NEW_OUTLET == 0 && count < PROFILE_OUTLETS) {
        profile_lock(outlet_lock(count));
        if (run.outlet_count == count && !run.is_closed)
            open_outlet(count);
        profile_unlock(outlet_lock(count));
    }
    const unsigned outlet = count > 1 ? waits % count : 0;
    profile_lock(outlet_lock(outlet));
    return outlet;
}

void outlets_write_sessions(const struct session_entry *entries, size_t count) {
    const unsigned outlet = take_outlet();
    struct entry_sink *sink = &run.outlets[outlet].sink;
    if (sink->writer) {
        follow(sink);
        entry_write_sessions(sink, entries, count);
    }
    profile_unlock(outlet_lock(outlet));
}

void outlets_write_task(const struct task_entry *entry) {
    struct entry_sink *sink = &run.outlets[0].sink;
    profile_lock(outlet_lock(0));
    if (sink->writer && entry->node.end_ns - TASKS_FOLLOW_EVERY_NS > run.tasks_followed_ns) {
        run.tasks_followed_ns = clock_now_ns();
        follow(sink);
    }
    if (sink->writer)
        entry_write_task(sink, entry);
    profile_unlock(outlet_lock(0));
}

static void flush_sink(struct entry_sink *sink, enum outlets_flush how) {
    struct capture_writer *writer = sink->writer;
    if (how == OUTLETS_FLUSH_ONLY &&
        !(switch_catch_up(&sink->follower) && switch_is_in_place(&sink->follower, run.folder)))
        switch_join(&sink->follower, run.folder, 0);
    follow(sink);
    const int64_t exit_ns = run.folder == run.settings.output_dir ? EXIT_PATIENCE_NS : EXIT_PATIENCE_BESIDE_LAYER_NS;
    if (how >= OUTLETS_FLUSH_WHEN_IDLE)
        capture_writer_set_patience(writer,
                                    (how == OUTLETS_FLUSH_AT_EXIT ? exit_ns : IDLE_PATIENCE_NS) / run.outlet_count);
    if (how >= OUTLETS_FLUSH_AND_REST)
        capture_writer_rest(writer);
    else
        capture_writer_flush(writer, 0);
    if (how == OUTLETS_FLUSH_WHEN_IDLE)
        capture_writer_set_patience(writer, CAPTURE_USUAL_PATIENCE_NS);
    if (how == OUTLETS_FLUSH_AND_WAIT)
        capture_writer_wait(writer);
}

bool outlets_flush(enum outlets_flush how) {
    run.wait_count = 0;
    for (unsigned outlet = 0; outlet < run.outlet_count; outlet++) {
        profile_lock(outlet_lock(outlet));
        if (run.outlets[outlet].sink.writer)
            flush_sink(&run.outlets[outlet].sink, how);
        profile_unlock(outlet_lock(outlet));
    }
    return run.outlet_count && !run.is_closed;
}

static void close_sink(struct entry_sink *sink) {
    if (sink->writer) {
        capture_writer_close(sink->writer);
        switch_leave(&sink->follower, run.folder);
    }
    ARRAY_FREE(&sink->labels);
    *sink = (struct entry_sink){0};
}

void outlets_close(void) {
    run.is_closed = true;
    for (unsigned outlet = 0; outlet < PROFILE_OUTLETS; outlet++) {
        profile_lock(outlet_lock(outlet));
        close_sink(&run.outlets[outlet].sink);
        profile_unlock(outlet_lock(outlet));
    }
}

void outlets_forget_parent(void) {
    for (unsigned outlet = 0; outlet < PROFILE_OUTLETS; outlet++) {
        if (run.outlets[outlet].sink.writer)
            switch_forget_parent(&run.outlets[outlet].sink.follower);
        close_sink(&run.outlets[outlet].sink); /* in a child this writes nothing */
    }
    run.outlet_count = 0;
    history_leave_run();
}
