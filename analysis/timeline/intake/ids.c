/* Finds what a writer's ids of devices, kernels, labels and works stand for in the run's catalog. */
#include "capture/format/words.h"
#include "timeline/intake/state.h"

__attribute__((noinline)) bool intake_take_device(struct intake *intake, uint32_t id,
                                                  const struct capture_device *device) {
    return ARRAY_REACH(&intake->devices, id) &&
           (intake->devices.items[id] = catalog_device(intake->catalog, intake->process, device));
}

bool intake_take_kernel(struct intake *intake, uint32_t id, const struct capture_kernel *kernel) {
    if (!ARRAY_REACH(&intake->kernels, id))
        return false;
    intake->kernels.items[id] = (struct intake_kernel){.kernel = catalog_kernel(intake->catalog, kernel)};
    return intake->kernels.items[id].kernel != NULL;
}

struct timeline_device *intake_device_of(struct intake *intake, const struct capture_tables *tables, uint32_t id) {
    const bool is_known = id < intake->devices.count && intake->devices.items[id];
    return is_known || intake_take_device(intake, id, tables->devices[id]) ? intake->devices.items[id] : NULL;
}

const struct names_kernel *intake_kernel_of(struct intake *intake, const struct capture_tables *tables, uint32_t id) {
    const bool is_known = id < intake->kernels.count && intake->kernels.items[id].kernel;
    return is_known || intake_take_kernel(intake, id, tables->kernels[id]) ? intake->kernels.items[id].kernel : NULL;
}

bool intake_rename_label(struct intake *intake, uint32_t id, const char *name) {
    if (!ARRAY_REACH(&intake->labels, id))
        return false;
    free(intake->labels.items[id].name);
    intake->labels.items[id] = (struct intake_label){.name = name ? strdup(name) : NULL};
    intake->renamings++;
    ARRAY_EACH (work, &intake->varying_works)
        intake->works.items[*work].work = NULL;
    intake->varying_works.count = 0;
    return !name || intake->labels.items[id].name;
}

static __attribute__((noinline)) const struct intake_label *
look_up_label(struct intake *intake, const struct capture_tables *tables, uint32_t id) {
    struct intake_label *known = &intake->labels.items[id];
    struct catalog_level levels[CAPTURE_MAX_LABEL_DEPTH + 1], *const end = levels + COUNT_OF(levels), *first = end;
    known->varies = false;
    for (uint32_t level = id; first == end || (level && first != levels); level = tables->labels[level]->parent) {
        const struct capture_label *label = tables->labels[level];
        const char *name = label->naming == CAPTURE_NAMING_VARYING ? intake->labels.items[level].name : NULL;
        *--first = (struct catalog_level){label, name ? name : label->name};
        known->varies |= label->naming == CAPTURE_NAMING_VARYING;
    }
    const size_t depth = (size_t)(end - first);
    if (!catalog_label_passes(intake->catalog, first, depth, &known->passes))
        return NULL;
    intake->catalog->run.merges_sessions |= known->passes && tables->process->source == CAPTURE_SOURCE_LIBRARY &&
                                            tables->labels[id]->naming == CAPTURE_NAMING_MERGED;
    known->renamings = intake->renamings;
    known->label = catalog_label(intake->catalog, first, depth, known->passes);
    return known->label ? known : NULL;
}

static const struct intake_label *label_of(struct intake *intake, const struct capture_tables *tables, uint32_t id) {
    if (!ARRAY_REACH(&intake->labels, id))
        return NULL;
    const struct intake_label *known = &intake->labels.items[id];
    const bool is_current = known->label && (!known->varies || known->renamings == intake->renamings);
    return is_current ? known : look_up_label(intake, tables, id);
}

const struct timeline_label *intake_task_name_of(struct intake *intake, const struct capture_tables *tables,
                                                 uint32_t id) {
    const struct intake_label *known = label_of(intake, tables, id);
    return known ? known->label : NULL;
}

bool intake_filter_kernel(struct intake *intake, const struct capture_tables *tables, uint32_t id,
                          struct timeline_work *work) {
    if (!(work->kernel = intake_kernel_of(intake, tables, id)))
        return false;
    struct intake_kernel *known = &intake->kernels.items[id];
    if (!known->is_judged)
        known->is_judged =
            catalog_kernel_passes(intake->catalog, intake->process, work->kernel, tables->kernels[id], &known->passes);
    work->excluded |= !known->passes;
    return known->is_judged;
}

bool intake_take_work(struct intake *intake, const struct capture_record *record) {
    if (!ARRAY_REACH(&intake->works, record->work_id))
        return false;
    intake->works.items[record->work_id] =
        (struct inbox_work){.is_dispatch = capture_work_is_dispatch(record->work->kind)};
    return true;
}

static bool find_pass(struct intake *intake, const struct capture_tables *tables, struct timeline_work *work) {
    const uint32_t id = work->facts.kernel;
    if (!(work->facts.flags & CAPTURE_WORK_NAMED_PASS) || !(id || (work->label && *work->label->name)))
        return true;
    const struct names_kernel *shader = id ? intake_kernel_of(intake, tables, id) : NULL;
    return (!id || shader) && (work->pass = catalog_pass(intake->catalog, work->label, shader,
                                                         work->facts.flags & CAPTURE_WORK_MORE_SHADERS));
}

/* A writer with very many kernels defines their works anew at each call, and then a kernel's latest spares the search.
 */
static const struct timeline_work *find_work(struct intake *intake, uint32_t kernel, const struct timeline_work *work) {
    if (!work->kernel)
        return catalog_work(intake->catalog, work);
    const struct timeline_work **latest = &intake->kernels.items[kernel].latest;
    if (!*latest || (*latest)->label != work->label || (*latest)->excluded != work->excluded ||
        !capture_work_equals(&(*latest)->facts, &work->facts))
        *latest = catalog_work(intake->catalog, work);
    return *latest;
}

bool intake_look_up_work(struct intake *intake, const struct capture_tables *tables, uint32_t id) {
    const struct capture_work *facts = &tables->works[id];
    const struct intake_label *label = label_of(intake, tables, facts->label);
    if (!label || (label->varies && !ARRAY_PUSH(&intake->varying_works, id)))
        return false;
    struct timeline_work work = {.label = facts->label ? label->label : NULL,
                                 .is_own = tables->process->source == CAPTURE_SOURCE_LIBRARY,
                                 .excluded = !label->passes,
                                 .facts = *facts};
    if (capture_work_is_dispatch(facts->kind) && !intake_filter_kernel(intake, tables, facts->kernel, &work))
        return false;
    if (facts->kind == CAPTURE_WORK_DRAW && !find_pass(intake, tables, &work))
        return false;
    work.facts.kernel = work.facts.label = 0;
    const struct timeline_work *known = find_work(intake, facts->kernel, &work);
    if (known)
        intake->works.items[id] = merge_describe_work(known);
    return known != NULL;
}
