#include "profile/run.h"

#include <dlfcn.h>

#include "profile/history.h"
#include "profile/lock.h"
#include "settings/explain.h"
#include "settings/run_folder.h"

static struct {
    struct settings settings;
    struct entry_sink sink;
    atomic_bool is_decided; /* joined or closed */
} run;

void run_load_settings(void) {
    /* Silently: what is wrong with them is the layer's to say. */
    settings_load_explained(&run.settings, NULL, 0, &(struct settings_listener){0});
    const char *disable = getenv("VKLAP_DISABLE");
    if (disable && *disable)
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

void run_look_for(void) {
    if (run.is_decided)
        return;
    const char *folder = layer_folder();
    const struct capture_writer_options options = {
        .folder = folder ? folder : run.settings.output_dir,
        .process = {.source = CAPTURE_SOURCE_LIBRARY},
        .size_cap_bytes = run.settings.size_cap_bytes,
    };
    if (!*options.folder)
        return;
    profile_lock(PROFILE_LOCK_RUN);
    if (!run.is_decided && (run.sink.writer = capture_writer_open(&options))) {
        history_replay_for_run(&run.sink);
        run.is_decided = true;
    }
    profile_unlock(PROFILE_LOCK_RUN);
}

void run_write_sessions(const struct session_entry *entries, size_t count) {
    profile_lock(PROFILE_LOCK_RUN);
    if (run.sink.writer)
        entry_write_sessions(&run.sink, entries, count);
    profile_unlock(PROFILE_LOCK_RUN);
}

void run_write_task(const struct task_entry *entry) {
    profile_lock(PROFILE_LOCK_RUN);
    if (run.sink.writer)
        entry_write_task(&run.sink, entry);
    profile_unlock(PROFILE_LOCK_RUN);
}

bool run_flush(enum run_flush how) {
    profile_lock(PROFILE_LOCK_RUN);
    struct capture_writer *writer = run.sink.writer;
    if (writer && how == RUN_FLUSH_AND_REST)
        capture_writer_rest(writer);
    else if (writer)
        capture_writer_flush(writer, 0);
    if (writer && how == RUN_FLUSH_AND_WAIT)
        capture_writer_wait(writer);
    profile_unlock(PROFILE_LOCK_RUN);
    return writer != NULL;
}

static void close_sink(void) {
    if (run.sink.writer)
        capture_writer_close(run.sink.writer);
    ARRAY_FREE(&run.sink.labels);
    run.sink = (struct entry_sink){0};
}

void run_close(void) {
    profile_lock(PROFILE_LOCK_RUN);
    close_sink();
    run.is_decided = true;
    profile_unlock(PROFILE_LOCK_RUN);
}

void run_leave(void) {
    close_sink(); /* in a child this only frees memory */
    run.is_decided = false;
    history_leave_run();
}
