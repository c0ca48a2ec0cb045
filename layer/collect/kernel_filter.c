#include "collect/kernel_filter.h"

#include <unistd.h>

#include "base/folder.h"
#include "core/run.h"
#include "naming/choice.h"
#include "naming/loaded_symbols.h"

enum filter_verdict {
    FILTER_NOT_JUDGED,
    FILTER_PASSES,
    FILTER_LEAVES_OUT
};

static struct {
    struct loaded_symbols symbols;
    ARRAY(uint8_t) verdicts; /* by a kernel's id */
} filter;

void kernel_filter_add_object(const struct loaded_object *object) {
    if (*run.settings.kernel_filter)
        loaded_symbols_add(&filter.symbols, &(struct capture_object){object->path, object->build_id});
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
    const bool has_debug_name = *names_tidy_label(record->debug_name, (char[NAMES_TIDY_BYTES]){0});
    struct names_clues clues;
    names_list(record, false, loaded_symbols_find, has_debug_name ? NULL : &filter.symbols, &clues);
    ARRAY_EACH (clue, &clues)
        if ((clue->claim != NAMES_CLAIM_WEAK || !has_debug_name) &&
            settings_filter_finds(run.settings.kernel_filter, record, clue->name))
            return true;
    /* A sandbox may hide a file that a report can read later. Then any kernel may have a symbol that fits. */
    return !has_debug_name && record->body_hash && filter.symbols.may_lack_some;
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
