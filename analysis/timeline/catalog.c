#include "timeline/catalog.h"

#include <stdio.h>

#include "base/numbers.h"
#include "settings/settings.h"

/* The relay's thread reads identities all the time, so they share no line of the cache with what reading changes. */
static void *copy_identity(struct catalog *catalog, const void *identity, size_t bytes) {
    const size_t line_count = (bytes + RELAY_LINE_BYTES - 1) / RELAY_LINE_BYTES;
    void *copy = pool_adopt(&catalog->pool, aligned_alloc(RELAY_LINE_BYTES, line_count * RELAY_LINE_BYTES));
    return copy ? memcpy(copy, identity, bytes) : NULL;
}

/* Appends a copy of `*item` to one of the run's lists, gives it its index and files it under `key`. */
#define ENTER(catalog, list, key, item)                                                                                \
    ((item)->index = (uint32_t)(catalog)->run.list.count,                                                              \
     ARRAY_PUSH(&(catalog)->run.list, copy_identity(catalog, item, sizeof *(item))) && !(catalog)->pool.failed &&      \
             map_put(&(catalog)->list, key, (item)->index)                                                             \
         ? (catalog)->run.list.items[(item)->index]                                                                    \
         : NULL)

static uint64_t boot_key(const struct capture_process *process) {
    return map_key_text(0, *process->boot_id ? process->boot_id : process->host);
}

bool catalog_shift(struct catalog *catalog, const struct capture_process *process, int64_t *shift_ns) {
    if (!catalog->boots.count)
        catalog->run.realtime_offset_ns = process->realtime_offset_ns;
    size_t shift = (size_t)(process->realtime_offset_ns - catalog->run.realtime_offset_ns);
    const bool known = map_find(&catalog->boots, boot_key(process), &shift);
    *shift_ns = clamped((int64_t)shift, -CAPTURE_MAX_TIME_NS, CAPTURE_MAX_TIME_NS);
    return known || map_put(&catalog->boots, boot_key(process), shift);
}

struct timeline_process *catalog_process(struct catalog *catalog, const struct capture_process *process) {
    const bool is_layer = process->source == CAPTURE_SOURCE_LAYER;
    const uint64_t key =
        map_key_text(map_key_text(map_key_number(boot_key(process), process->pid), process->host), process->program);
    size_t index;
    struct timeline_process *found =
        map_find(&catalog->processes, key, &index) ? catalog->run.processes.items[index] : NULL;
    /* A process has one layer, so a second one means that its id was used again. */
    if (!found || (found->has_layer && is_layer)) {
        struct timeline_process fresh = {.pid = process->pid,
                                         .program = pool_text(&catalog->pool, process->program),
                                         .host = pool_text(&catalog->pool, process->host),
                                         .kernel_filter = ""};
        found = ENTER(catalog, processes, key, &fresh);
    }
    if (found && is_layer) {
        catalog->run.is_inspected |= process->is_inspected;
        found->has_layer = true;
        found->mode = process->mode;
        found->sample = process->sample;
        found->kernel_filter = pool_text(&catalog->pool, process->kernel_filter);
    }
    return found;
}

static struct timeline_device *enter_device(struct catalog *catalog, uint64_t key, struct timeline_device device) {
    size_t index;
    if (map_find(&catalog->devices, key, &index))
        return catalog->run.devices.items[index];
    catalog_will_change(catalog);
    device.facts.id = 0;
    device.facts.name = pool_text(&catalog->pool, device.facts.name);
    device.facts.driver = pool_text(&catalog->pool, device.facts.driver);
    return ENTER(catalog, devices, key, &device);
}

struct timeline_device *catalog_device(struct catalog *catalog, const struct timeline_process *process,
                                       const struct capture_device *device) {
    const uint64_t key = map_key_bytes(map_key_text(0, process->host), device->uuid, sizeof device->uuid);
    return enter_device(catalog, key, (struct timeline_device){.host = process->host, .facts = *device});
}

struct timeline_device *catalog_own_device(struct catalog *catalog, const struct timeline_process *process) {
    const struct timeline_device device = {
        .host = process->host, .facts = {.name = "own sessions", .driver = ""}, .is_own = true, .calibrated = true};
    return enter_device(catalog, map_key_number(0, process->index), device);
}

struct timeline_queue *catalog_queue(struct catalog *catalog, const struct timeline_process *process,
                                     const struct timeline_device *device, const struct capture_queue *queue) {
    const uint64_t key = map_key_number(map_key_number(map_key_number(0, process->index), device->index), queue->id);
    struct timeline_queue fresh = {.process = process, .device = device, .facts = *queue};
    fresh.facts.id = fresh.facts.device = 0;
    fresh.thread = device->is_own ? queue->id : 0;
    size_t index;
    const bool is_known = map_find(&catalog->queues, key, &index);
    if (is_known && device->is_own)
        return catalog->run.queues.items[index];
    catalog_will_change(catalog);
    if (is_known) {
        catalog->run.queues.items[index]->facts = fresh.facts;
        return catalog->run.queues.items[index];
    }
    fresh.name = device->is_own ? pool_format(&catalog->pool, "thread %u", queue->id)
                                : pool_format(&catalog->pool, "queue %u.%u", queue->family, queue->index);
    return ENTER(catalog, queues, key, &fresh);
}

const struct names_kernel *catalog_kernel(struct catalog *catalog, const struct capture_kernel *kernel) {
    uint32_t index;
    catalog_will_change(catalog);
    catalog->run.is_inspected |= kernel->replacement_hash != 0;
    if (!names_add_kernel(catalog->names, kernel, &index) || !ARRAY_REACH(&catalog->run.kernels, index))
        return NULL;
    return catalog->run.kernels.items[index] = names_kernel(catalog->names, index);
}

bool catalog_resolve(struct catalog *catalog) {
    if (!names_resolve(catalog->names))
        return false;
    ARRAY_EACH (pass, &catalog->run.passes)
        catalog_name_pass(catalog, *pass);
    const char *warning;
    for (uint32_t i = 0; (warning = names_warning(catalog->names, i)); i++)
        if (!catalog_note(catalog, TIMELINE_NOTE_WARNING, warning))
            return false;
    return !catalog->pool.failed;
}

static bool passes_filter(const char *filter, const char *name) {
    return !filter || settings_filter_matches(filter, name);
}

/* A pattern may be meant for the end that a name has lost. */
static bool note_if_cut(struct catalog *catalog, const char *name) {
    return strlen(name) < CAPTURE_MAX_TEXT_BYTES - 3 ||
           catalog_note(catalog, TIMELINE_NOTE_LOSS,
                        "Some names were cut at 1,024 bytes, so the filter may miss work.");
}

bool catalog_kernel_passes(struct catalog *catalog, const struct timeline_process *process,
                           const struct names_kernel *kernel, const struct capture_kernel *as_defined, bool *passes) {
    /* Names can improve as more is read, and a replay must not come to another verdict. */
    const uint64_t key =
        map_key_text(map_key_text(map_key_number(0, kernel->index), as_defined->debug_name), process->kernel_filter);
    size_t verdict;
    if (!map_find(&catalog->verdicts, key, &verdict)) {
        bool fits_run, fits_report;
        const bool is_overflow = !as_defined->id || strcmp(as_defined->debug_name, CAPTURE_OVERFLOW_KERNEL) == 0;
        if (!catalog_filter_finds(catalog, kernel, process->kernel_filter, &fits_run) ||
            !catalog_filter_finds(catalog, kernel, catalog->options.kernel_filter, &fits_report) ||
            (is_overflow &&
             !catalog_note(catalog, TIMELINE_NOTE_LOSS,
                           "Some kernels could not be kept apart, and share the row " CAPTURE_OVERFLOW_KERNEL
                           ", in which no filter finds them.")))
            return false;
        verdict = fits_run && fits_report;
        if (!verdict)
            names_note_filtered_out(catalog->names, kernel->index);
        if ((!verdict &&
             !note_if_cut(catalog, *kernel->facts.debug_name ? kernel->facts.debug_name : kernel->facts.module_name)) ||
            !map_put(&catalog->verdicts, key, verdict))
            return false;
    }
    *passes = verdict;
    return true;
}

enum {
    PATH_BYTES = 2 * CAPTURE_MAX_TEXT_BYTES
};

/* Adds a level to "outer/inner". A path that grows too long loses its outer levels. */
static void extend_path(char path[PATH_BYTES], size_t level, const char *name) {
    size_t used = level ? strlen(path) : 0;
    if (level && used + strlen(name) >= CAPTURE_MAX_TEXT_BYTES)
        used = (size_t)(stpcpy(path, "...") - path);
    if (level)
        path[used++] = '/';
    *stpncpy(path + used, name, strnlen(name, CAPTURE_MAX_TEXT_BYTES)) = '\0';
}

/* Patterns that cannot tell one number from another judge a merged label rightly. */
static bool can_judge(const char *filter, const struct capture_label *label) {
    return strcmp(label->name, CAPTURE_OVERFLOW_LABEL) != 0 &&
           (label->naming != CAPTURE_NAMING_MERGED || !strpbrk(filter, "0123456789?[#"));
}

/* "outer/inner" is found at any depth, as inside a session. */
static bool path_passes(const char *filter, const char *path) {
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (passes_filter(filter, path))
            return true;
    return false;
}

bool catalog_label_passes(struct catalog *catalog, const struct catalog_level *levels, size_t depth, bool *passes) {
    const char *filter = catalog->options.label_filter;
    char path[PATH_BYTES];
    *passes = !filter;
    for (size_t level = 0; !*passes && level < depth; level++) {
        if (!can_judge(filter, levels[level].label) &&
            !catalog_note(catalog, TIMELINE_NOTE_LOSS,
                          "The names of some labels were not kept, so the filter on labels may miss work."))
            return false;
        extend_path(path, level, levels[level].name);
        *passes = passes_filter(filter, levels[level].name) || (level && path_passes(filter, path));
        if (!*passes && !note_if_cut(catalog, levels[level].name))
            return false;
    }
    return true;
}

static bool has_room(const struct catalog *catalog, bool excluded, size_t limit) {
    return catalog->work_counts[excluded] < limit + catalog->run.kernels.count;
}

static const struct timeline_label *enter_label(struct catalog *catalog, const struct timeline_label *parent,
                                                const char *name, uint64_t key) {
    struct timeline_label label = {.depth = 1, .parent = parent, .name = pool_text(&catalog->pool, name)};
    label.path = label.name;
    if (parent) {
        char path[PATH_BYTES];
        snprintf(path, sizeof path, "%s", parent->path);
        extend_path(path, parent->depth, name);
        label.path = pool_text(&catalog->pool, path);
        label.depth += parent->depth;
    }
    return ENTER(catalog, labels, key, &label);
}

static const char *name_of_level(const struct catalog_level *level, bool is_true) {
    return is_true ? level->name : level->label->name;
}

/* NULL if the label is new and `may_add` is false. */
static const struct timeline_label *find_label(struct catalog *catalog, const struct catalog_level *levels,
                                               size_t depth, bool is_true, bool may_add) {
    const struct timeline_label *label = NULL;
    for (size_t level = 0; level < depth && (label || !level); level++) {
        const char *name = name_of_level(&levels[level], is_true);
        const uint64_t key = map_key_text(label ? label->index + 1 : 0, name);
        size_t index;
        if (map_find(&catalog->labels, key, &index))
            label = catalog->run.labels.items[index];
        else
            label = may_add ? enter_label(catalog, label, name, key) : NULL;
    }
    return label;
}

/* Once one label has been folded, no more are added by their true names. So each row holds all of its work. */
const struct timeline_label *catalog_label(struct catalog *catalog, const struct catalog_level *levels, size_t depth,
                                           bool is_wanted) {
    bool varies = false;
    for (size_t level = 0; level < depth; level++)
        varies |= levels[level].label->naming == CAPTURE_NAMING_VARYING;
    if (varies && is_wanted) {
        const bool may_add = !catalog->run.folds_labels &&
                             has_room(catalog, false, CATALOG_WORKS_WITH_NUMBERED_LABELS) &&
                             catalog->run.labels.count < 2 * (size_t)CATALOG_WORKS_WITH_NUMBERED_LABELS;
        const struct timeline_label *label = find_label(catalog, levels, depth, true, may_add);
        if (label)
            return label;
        catalog->run.folds_labels = true;
    }
    return find_label(catalog, levels, depth, false, true);
}

static uint64_t shape_key(const struct timeline_work *work) {
    const struct capture_work *facts = &work->facts;
    const uint32_t numbers[] = {facts->kind,    work->kernel ? work->kernel->index + 1 : 0,
                                facts->grid[0], facts->grid[1],
                                facts->grid[2], facts->flags,
                                work->is_own};
    /* What is not a dispatch has no grid: its size or its name says what to expect of it. */
    uint64_t key = work->kernel ? 0 : facts->memory_bytes;
    if (facts->kind == CAPTURE_WORK_SESSION)
        key = work->label ? work->label->index + 1 : 0;
    if (work->pass)
        key = work->pass->index;
    return map_key_bytes(map_key_bytes(key, numbers, sizeof numbers), facts->push, facts->push_bytes);
}

static uint64_t work_key(const struct timeline_work *work) {
    const uint32_t numbers[] = {work->kernel ? work->kernel->index + 1 : 0, work->label ? work->label->index + 1 : 0,
                                work->pass ? work->pass->index + 1 : 0, work->excluded, work->is_own};
    return map_key_bytes(capture_work_key(&work->facts), numbers, sizeof numbers);
}

static struct timeline_work *enter_work(struct catalog *catalog, struct timeline_work *work) {
    size_t shape = catalog->shapes.count;
    if (!map_find(&catalog->shapes, shape_key(work), &shape) && !map_put(&catalog->shapes, shape_key(work), shape))
        return NULL;
    if (work->kernel && !names_add_label(catalog->names, work->kernel->index, work->label ? work->label->name : ""))
        return NULL;
    work->shape = (uint32_t)shape;
    const uint64_t key = work_key(work);
    catalog->work_counts[work->excluded]++;
    work->facts.push = work->facts.push_bytes ? pool_copy(&catalog->pool, work->facts.push, work->facts.push_bytes) : 0;
    return ENTER(catalog, works, key, work);
}

/* False if the work is new and there are `limit` already. */
static bool place_work(struct catalog *catalog, struct timeline_work *work, size_t limit,
                       struct timeline_work **found) {
    size_t index;
    if (map_find(&catalog->works, work_key(work), &index))
        *found = catalog->run.works.items[index];
    else if (has_room(catalog, work->excluded, limit))
        *found = enter_work(catalog, work);
    else
        return false;
    return true;
}

/* For a work that the filters keep. The writer may have left out its push constants already. */
static bool note_losses(struct catalog *catalog, const struct timeline_work *work, bool has_shape) {
    catalog->run.omits_push |= (work->facts.flags & CAPTURE_WORK_PUSH_OMITTED) != 0;
    catalog->run.cuts_push |= (work->facts.flags & CAPTURE_WORK_PUSH_CUT) != 0;
    const bool is_overflow = work->is_own && work->label && strcmp(work->label->name, CAPTURE_OVERFLOW_LABEL) == 0;
    return (has_shape ||
            catalog_note(
                catalog, TIMELINE_NOTE_LOSS,
                "The run has too many different shapes of work: the later ones keep their times, but not their "
                "grids and sizes. Narrow it with --kernel, --label, --from or --to.")) &&
           (!is_overflow ||
            catalog_note(catalog, TIMELINE_NOTE_LOSS,
                         "The program has too many labels: its later sessions share the row " CAPTURE_OVERFLOW_LABEL
                         "."));
}

struct timeline_work *catalog_work(struct catalog *catalog, const struct timeline_work *work) {
    struct timeline_work kept = *work;
    if (work->pass ? !work->pass->is_wanted
                   : !work->kernel && !passes_filter(catalog->options.kernel_filter, timeline_work_name(work)))
        kept.excluded = true;
    struct timeline_work *found = NULL;
    uint8_t push[CAPTURE_MAX_PUSH_BYTES];
    bool is_placed = place_work(catalog, &kept, CATALOG_WORKS_WITH_COUNTERS, &found);
    if (!is_placed) {
        if (kept.kernel)
            counters_omit(&catalog->counters, counters_family(kept.kernel->index, &kept.facts), &kept.facts, push);
        is_placed = place_work(catalog, &kept, CATALOG_WORKS_WITH_PUSH, &found);
    }
    if (!is_placed) {
        capture_work_omit_push(&kept.facts);
        is_placed = place_work(catalog, &kept, CATALOG_WORKS_WITH_GRIDS, &found);
    }
    if (!is_placed) {
        capture_work_omit_shape(&kept.facts);
        place_work(catalog, &kept, SIZE_MAX / 2, &found);
    }
    return kept.excluded || note_losses(catalog, &kept, is_placed) ? found : NULL;
}

bool catalog_note(struct catalog *catalog, enum timeline_note_kind kind, const char *text) {
    const uint64_t key = map_key_text(kind, text);
    size_t unused;
    return map_find(&catalog->notes, key, &unused) ||
           (map_put(&catalog->notes, key, 0) &&
            ARRAY_PUSH(&catalog->run.notes, (struct timeline_note){kind, pool_text(&catalog->pool, text)}));
}

void catalog_free(struct catalog *catalog) {
    struct map *maps[] = {&catalog->boots,  &catalog->processes, &catalog->devices, &catalog->queues,
                          &catalog->labels, &catalog->works,     &catalog->shapes,  &catalog->verdicts,
                          &catalog->notes,  &catalog->serials,   &catalog->passes};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    ARRAY_FREE(&catalog->run.processes);
    ARRAY_FREE(&catalog->run.devices);
    ARRAY_FREE(&catalog->run.queues);
    ARRAY_FREE(&catalog->run.kernels);
    ARRAY_FREE(&catalog->run.labels);
    ARRAY_FREE(&catalog->run.passes);
    ARRAY_FREE(&catalog->run.works);
    ARRAY_FREE(&catalog->run.rolled_over);
    ARRAY_EACH (entry, &catalog->run.unfinished) {
        ARRAY_FREE(&entry->kernels);
        map_free(&entry->places);
    }
    ARRAY_FREE(&catalog->run.unfinished);
    ARRAY_FREE(&catalog->run.notes);
    ARRAY_FREE(&catalog->run.pauses);
    ARRAY_FREE(&catalog->run.compiled);
    ARRAY_EACH (entry, &catalog->run.inspected)
        ARRAY_FREE(&entry->calls);
    ARRAY_FREE(&catalog->run.inspected);
    counters_free(&catalog->counters);
    names_free(catalog->names);
    pool_free(&catalog->pool);
}
