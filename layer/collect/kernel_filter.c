#include "collect/kernel_filter.h"

#include <unistd.h>

#include "base/folder.h"
#include "base/map.h"
#include "core/run.h"
#include "naming/tidy.h"

enum filter_verdict {
    FILTER_NOT_JUDGED,
    FILTER_PASSES,
    FILTER_LEAVES_OUT
};

static struct {
    ARRAY(struct loaded_object) unread;
    struct map fitting_bodies; /* the hashes of modules that a fitting symbol holds */
    bool may_lack_symbols;
    ARRAY(uint8_t) verdicts; /* by a kernel's id */
} filter;

static bool fits(const char *name) {
    return name && *name && settings_filter_matches(run.settings.kernel_filter, name);
}

void kernel_filter_add_object(const struct loaded_object *object) {
    if (!*run.settings.kernel_filter)
        return;
    struct loaded_object copy = *object;
    if (!(copy.path = strdup(object->path)) || !ARRAY_PUSH(&filter.unread, copy)) {
        free(copy.path);
        filter.may_lack_symbols = true;
    }
}

static bool take_symbol(void *unused, const char *symbol, uint64_t body_hash) {
    (void)unused;
    char name[NAMES_TIDY_BYTES];
    return !names_tidy_symbol(symbol, name) || !fits(name) || map_put(&filter.fitting_bodies, body_hash, 0);
}

/* A sandbox may hide a file that a report can read later. Then any kernel may have a name that fits. */
static bool symbol_may_fit(uint64_t body_hash) {
    ARRAY_EACH (object, &filter.unread) {
        filter.may_lack_symbols |=
            elf_scan(&(struct capture_object){object->path, object->build_id}, take_symbol, NULL) != ELF_SCAN_DONE;
        free(object->path);
    }
    filter.unread.count = 0;
    size_t unused;
    return filter.may_lack_symbols || map_find(&filter.fitting_bodies, body_hash, &unused);
}

static bool user_gives_names(void) {
    char path[PATH_MAX];
    const char *file = secure_getenv(NAMES_VARIABLE), *folder = run.settings.output_dir;
    return (file && *file) || (*folder && folder_join(folder, NAMES_FILE, path) && access(path, F_OK) == 0);
}

static bool any_name_fits(const struct kernel *kernel) {
    const struct capture_kernel *record = &kernel->record;
    if (kernel == &kernel_unknown || kernel == &kernel_generated || user_gives_names())
        return true;
    if (*record->debug_name)
        return fits(record->debug_name);
    if (*record->entry_point && strcmp(record->entry_point, "main") != 0)
        return fits(record->entry_point);
    char name[NAMES_TIDY_BYTES];
    names_of_hash(record, name);
    return fits(name) || fits(record->module_name) || fits(record->function_name) ||
           (names_tidy_path(record->source_file, name) && fits(name)) ||
           (record->body_hash && symbol_may_fit(record->body_hash));
}

bool kernel_filter_has_judged(const struct kernel *kernel) {
    return kernel->record.id < filter.verdicts.count && filter.verdicts.items[kernel->record.id] != FILTER_NOT_JUDGED;
}

bool kernel_filter_passes(const struct kernel *kernel) {
    if (!ARRAY_REACH(&filter.verdicts, kernel->record.id))
        return true;
    uint8_t *verdict = &filter.verdicts.items[kernel->record.id];
    if (*verdict == FILTER_NOT_JUDGED)
        *verdict = any_name_fits(kernel) ? FILTER_PASSES : FILTER_LEAVES_OUT;
    return *verdict == FILTER_PASSES;
}
