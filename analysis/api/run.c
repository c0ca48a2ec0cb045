#include "api/run.h"

#include <dlfcn.h>

#include "api/history.h"
#include "api/lock.h"
#include "settings/explain.h"
#include "settings/run_folder.h"

/* A lane is a capture of its own. Nearly every program has one. More open when threads keep queueing for those that
 * are open, which takes millions of sessions a second. */
enum {
    WAITS_FOR_NEW_LANE = 64, /* between two flushes */
    LATER_LANE_CAP_DIVISOR = 8,
};

static struct {
    struct settings settings;
    const char *folder;
    atomic_bool is_closed;
    atomic_uint lane_count, wait_count;
    struct {
        _Alignas(128) struct entry_sink sink;
    } lanes[PROFILE_LANES];
} run;

static enum profile_lock lane_lock(unsigned lane) {
    return (enum profile_lock)(PROFILE_LOCK_FIRST_LANE + lane);
}

void run_load_settings(void) {
    /* Silently: what is wrong with them is the layer's to say. */
    settings_load_explained(&run.settings, NULL, 0, &(struct settings_listener){0});
    if (settings_vklap_is_disabled())
        run.settings.output_dir[0] = '\0';
}

/* The layer never unloads, so its answer outlasts our reference to it. */
static const char *layer_folder(void) {
    typedef const char *(*folder_query)(void);
    typedef folder_query (*get_proc_addr)(void *instance, const char *name);
    void *layer = dlopen(RUN_FOLDER_LAYER_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!layer) {
        dlerror(); /* the program must not find our error */
        return NULL;
    }
    const get_proc_addr entry = (get_proc_addr)dlsym(layer, RUN_FOLDER_LAYER_ENTRY);
    const folder_query query = entry ? entry(NULL, RUN_FOLDER_QUERY) : NULL;
    const char *folder = query ? query() : NULL;
    dlclose(layer);
    return folder;
}

/* Called with the lane's lock. */
static void open_lane(unsigned lane) {
    const uint64_t cap_bytes = run.settings.size_cap_bytes;
    run.lanes[lane].sink.writer = capture_writer_open(&(struct capture_writer_options){
        .folder = run.folder,
        .process = {.source = CAPTURE_SOURCE_LIBRARY},
        .size_cap_bytes = lane && cap_bytes ? cap_bytes / LATER_LANE_CAP_DIVISOR + 1 : cap_bytes,
    });
    if (run.lanes[lane].sink.writer)
        run.lane_count = lane + 1;
}

void run_look_for(void) {
    if (run.lane_count || run.is_closed)
        return;
    const char *folder = layer_folder();
    if (!folder && !*run.settings.output_dir)
        return;
    profile_lock(lane_lock(0));
    if (!run.lane_count && !run.is_closed) {
        run.folder = folder ? folder : run.settings.output_dir;
        open_lane(0);
        if (run.lane_count)
            history_replay_for_run(&run.lanes[0].sink);
    }
    profile_unlock(lane_lock(0));
}

/* Locks an open lane, a free one if it can. */
static unsigned take_lane(void) {
    const unsigned count = run.lane_count;
    for (unsigned lane = 0; lane < count; lane++)
        if (profile_try_lock(lane_lock(lane)))
            return lane;
    const unsigned waits = ++run.wait_count;
    if (waits % WAITS_FOR_NEW_LANE == 0 && count < PROFILE_LANES) {
        profile_lock(lane_lock(count));
        if (run.lane_count == count && !run.is_closed)
            open_lane(count);
        profile_unlock(lane_lock(count));
    }
    const unsigned lane = count > 1 ? waits % count : 0;
    profile_lock(lane_lock(lane));
    return lane;
}

void run_write_sessions(const struct session_entry *entries, size_t count) {
    const unsigned lane = take_lane();
    if (run.lanes[lane].sink.writer)
        entry_write_sessions(&run.lanes[lane].sink, entries, count);
    profile_unlock(lane_lock(lane));
}

void run_write_task(const struct task_entry *entry) {
    profile_lock(lane_lock(0));
    if (run.lanes[0].sink.writer)
        entry_write_task(&run.lanes[0].sink, entry);
    profile_unlock(lane_lock(0));
}

static void flush_writer(struct capture_writer *writer, enum run_flush how) {
    if (how == RUN_FLUSH_AND_REST)
        capture_writer_rest(writer);
    else
        capture_writer_flush(writer, 0);
    if (how == RUN_FLUSH_AND_WAIT)
        capture_writer_wait(writer);
}

bool run_flush(enum run_flush how) {
    run.wait_count = 0;
    for (unsigned lane = 0; lane < run.lane_count; lane++) {
        profile_lock(lane_lock(lane));
        if (run.lanes[lane].sink.writer)
            flush_writer(run.lanes[lane].sink.writer, how);
        profile_unlock(lane_lock(lane));
    }
    return run.lane_count && !run.is_closed;
}

static void close_sink(struct entry_sink *sink) {
    if (sink->writer)
        capture_writer_close(sink->writer);
    ARRAY_FREE(&sink->labels);
    *sink = (struct entry_sink){0};
}

void run_close(void) {
    run.is_closed = true;
    for (unsigned lane = 0; lane < PROFILE_LANES; lane++) {
        profile_lock(lane_lock(lane));
        close_sink(&run.lanes[lane].sink);
        profile_unlock(lane_lock(lane));
    }
}

void run_leave(void) {
    for (unsigned lane = 0; lane < PROFILE_LANES; lane++)
        close_sink(&run.lanes[lane].sink); /* in a child this writes nothing */
    run.lane_count = 0;
    history_leave_run();
}
