#include "render/slices.h"

#include <stdio.h>

#include "base/map.h"
#include "base/pool.h"

enum {
    FIRST_FIT_TRACKS = 16, /* past these, only one track is tried for each slice, so that the time stays linear */
    MAX_CACHED_MIXES = 16384,
};

struct track_use {
    struct slice_track track;
    int64_t free_ns;
};

/* The parallel tracks of one queue, or of one kind of slice on one thread. */
struct track_set {
    ARRAY(struct track_use *) all;
    size_t turn;
    uint64_t submission;        /* of the latest lap */
    ARRAY(struct slice) labels; /* open on the first track, outermost first */
};

struct walk {
    const struct slice_visitor *visitor;
    struct pool pool;
    ARRAY(struct track_set) sets;
    ARRAY(struct slice_name *) names;
    struct map set_places;
    struct map name_places; /* by the address of lasting text, or by a hash of a mix's name */
    struct map mix_places;  /* by a hash of a lap's works. Many lists give one name, so this is only a cache. */
    uint32_t track_count;
};

const char *slice_kind_key(enum slice_kind kind) {
    static const char *const keys[SLICE_KIND_COUNT] = {"group", "label", "submission", "task", "compile"};
    return keys[kind];
}

struct slice_title slice_track_title(const struct slice_track *track) {
    static const char *const contents[SLICE_KIND_COUNT] = {
        [SLICE_SUBMISSION] = "submissions", [SLICE_TASK] = "waits", [SLICE_COMPILE] = "compiles"};
    struct slice_title title;
    if (!track->queue)
        snprintf(title.text, sizeof title.text, "thread %u, %s", track->thread, contents[track->kind]);
    else if (track->queue->device->is_own)
        snprintf(title.text, sizeof title.text, "%s, sessions", track->queue->name);
    else
        snprintf(title.text, sizeof title.text, "%s, %s", track->queue->device->facts.name, track->queue->name);
    return title;
}

uint32_t slice_dispatch_count(const struct timeline_lap *lap) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < lap->work_count; i++)
        count += capture_work_is_dispatch(lap->works[i]->facts.kind) && !lap->works[i]->excluded;
    return count;
}

static const struct slice_name *find_name(const struct walk *walk, uint64_t key) {
    size_t place;
    return map_find(&walk->name_places, key, &place) ? walk->names.items[place] : NULL;
}

/* NULL if `text` is, or if memory runs out. */
static __attribute__((noinline)) const struct slice_name *add_name(struct walk *walk, uint64_t key, const char *text) {
    const size_t place = walk->names.count;
    struct slice_name *name = pool_copy(&walk->pool, &(struct slice_name){(uint32_t)place, text}, sizeof *name);
    return text && name && ARRAY_PUSH(&walk->names, name) && map_put(&walk->name_places, key, place) ? name : NULL;
}

static const struct slice_name *name_of_text(struct walk *walk, const char *lasting) {
    const struct slice_name *name = find_name(walk, (uintptr_t)lasting);
    return name ? name : add_name(walk, (uintptr_t)lasting, lasting);
}

static __attribute__((noinline)) const struct slice_name *name_of_mix(struct walk *walk,
                                                                      const struct timeline_lap *lap) {
    char *text = timeline_lap_name(lap);
    if (!text)
        return NULL;
    const uint64_t key = map_key_text(0, text);
    const struct slice_name *name = find_name(walk, key);
    if (!name)
        return add_name(walk, key, pool_adopt(&walk->pool, text));
    free(text);
    return name;
}

static const struct slice_name *name_of_lap(struct walk *walk, const struct timeline_lap *lap) {
    if (!(lap->flags & (TIMELINE_LAP_MIXED | CAPTURE_LAP_OUTSIDE_SAMPLE)))
        return name_of_text(walk, timeline_work_name(lap->works[0]));
    if (lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE)
        return name_of_text(walk, TIMELINE_OUTSIDE_NAME);
    uint64_t key = lap->group_count > 1;
    for (uint32_t i = 0; i < lap->work_count; i++)
        key = map_key_number(key, (uintptr_t)timeline_work_name(lap->works[i]));
    size_t place;
    if (map_find(&walk->mix_places, key, &place))
        return walk->names.items[place];
    if (walk->mix_places.count == MAX_CACHED_MIXES)
        map_free(&walk->mix_places);
    const struct slice_name *name = name_of_mix(walk, lap);
    return name && map_put(&walk->mix_places, key, name->index) ? name : NULL;
}

static struct track_set *find_set(struct walk *walk, const struct slice_track *like) {
    const uint64_t owner = like->queue ? like->queue->index : (uint64_t)like->process->index << 32 | like->thread;
    const uint64_t key = owner * SLICE_KIND_COUNT + like->kind;
    size_t place = walk->sets.count;
    if (!map_find(&walk->set_places, key, &place) &&
        !(ARRAY_PUSH(&walk->sets, (struct track_set){0}) && map_put(&walk->set_places, key, place)))
        return NULL;
    return &walk->sets.items[place];
}

static struct track_use *find_free_track(struct track_set *set, int64_t start_ns) {
    for (size_t i = 0; i < set->all.count && i < FIRST_FIT_TRACKS; i++)
        if (set->all.items[i]->free_ns <= start_ns)
            return set->all.items[i];
    struct track_use *next = set->all.count ? set->all.items[set->turn++ % set->all.count] : NULL;
    return next && next->free_ns <= start_ns ? next : NULL;
}

static struct track_use *take_track(struct walk *walk, struct track_set *set, const struct slice_track *like,
                                    int64_t start_ns) {
    struct track_use *use = find_free_track(set, start_ns);
    if (use || !ARRAY_RESERVE(&set->all, 1) || !(use = pool_zeroed(&walk->pool, 1, sizeof *use)))
        return use;
    use->track = *like;
    use->track.index = walk->track_count++;
    use->track.ordinal = (uint32_t)set->all.count;
    return set->all.items[set->all.count++] = use;
}

static bool deliver(struct walk *walk, struct track_use *use, struct slice *slice) {
    slice->kind = use->track.kind;
    slice->track = &use->track;
    use->free_ns = slice->start_ns + slice->duration_ns;
    return slice->name && walk->visitor->slice(walk->visitor->context, slice);
}

static bool deliver_on_thread(struct walk *walk, const struct slice_track *like, struct slice *slice) {
    struct track_set *set = find_set(walk, like);
    struct track_use *use = set ? take_track(walk, set, like, slice->start_ns) : NULL;
    if (slice->duration_ns < 0)
        slice->duration_ns = 0;
    return use && deliver(walk, use, slice);
}

/* The innermost label around both, or NULL. */
static const struct timeline_label *common_label(const struct timeline_label *one, const struct timeline_label *other) {
    while (one && other && one != other) {
        if (one->depth > other->depth)
            one = one->parent;
        else
            other = other->parent;
    }
    return one == other ? one : NULL;
}

static const struct timeline_label *open_label(const struct track_set *set) {
    return set->labels.count ? set->labels.items[set->labels.count - 1].label : NULL;
}

static bool close_labels(struct walk *walk, struct track_set *set, const struct timeline_label *kept) {
    while (open_label(set) != kept) {
        struct slice *slice = &set->labels.items[--set->labels.count];
        slice->duration_ns = set->all.items[0]->free_ns - slice->start_ns;
        if (!walk->visitor->slice(walk->visitor->context, slice))
            return false;
    }
    return true;
}

static bool open_labels(struct walk *walk, struct track_set *set, const struct timeline_label *label,
                        int64_t start_ns) {
    if (!label || label == open_label(set))
        return true;
    if (!open_labels(walk, set, label->parent, start_ns))
        return false;
    const struct slice slice = {.kind = SLICE_LABEL,
                                .track = &set->all.items[0]->track,
                                .name = name_of_text(walk, label->name),
                                .start_ns = start_ns,
                                .label = label};
    return slice.name && ARRAY_PUSH(&set->labels, slice) &&
           (!walk->visitor->label_start || walk->visitor->label_start(walk->visitor->context, &slice));
}

static bool move_labels(struct walk *walk, struct track_set *set, const struct slice *slice) {
    const struct timeline_lap *lap = slice->lap;
    const struct timeline_label *label = lap->works[0]->label;
    for (uint32_t i = 1; label && i < lap->work_count; i++)
        label = common_label(label, lap->works[i]->label);
    return close_labels(walk, set, slice->opens_submission ? NULL : common_label(label, open_label(set))) &&
           open_labels(walk, set, label, slice->start_ns);
}

__attribute__((flatten)) static bool on_lap(void *context, const struct timeline_lap *lap) {
    struct walk *walk = context;
    const struct slice_track like = {.kind = SLICE_LAP, .process = lap->queue->process, .queue = lap->queue};
    struct track_set *set = find_set(walk, &like);
    struct slice slice = {.start_ns = lap->start_ns, .duration_ns = lap->cost_ns, .lap = lap};
    if (lap->clocked && timeline_own_times(lap, 0)) {
        slice.start_ns = lap->clocked->own.start_ns;
        slice.duration_ns = lap->clocked->own.running_ns;
    }
    struct track_use *use = set ? take_track(walk, set, &like, slice.start_ns) : NULL;
    if (!use)
        return false;
    if (lap->submission) {
        slice.opens_submission = set->submission != lap->submission->id;
        set->submission = lap->submission->id;
        if (use->track.ordinal == 0 && !move_labels(walk, set, &slice))
            return false;
    }
    slice.name = name_of_lap(walk, lap);
    return deliver(walk, use, &slice);
}

__attribute__((flatten)) static bool on_submission(void *context, const struct timeline_submission *submission) {
    return deliver_on_thread(context,
                             &(struct slice_track){.kind = SLICE_SUBMISSION,
                                                   .process = submission->queue->process,
                                                   .thread = submission->thread},
                             &(struct slice){.name = name_of_text(context, "vkQueueSubmit"),
                                             .start_ns = submission->submit_ns,
                                             .duration_ns = submission->call_ns,
                                             .submission = submission});
}

__attribute__((flatten)) static bool on_task(void *context, const struct timeline_task *task) {
    return deliver_on_thread(
        context, &(struct slice_track){.kind = SLICE_TASK, .process = task->process, .thread = task->facts.thread},
        &(struct slice){.name = name_of_text(context, task->name->name),
                        .start_ns = task->facts.start_ns,
                        .duration_ns = task->facts.end_ns - task->facts.start_ns,
                        .task = task});
}

static bool on_compile(void *context, const struct timeline_compile *compile) {
    return deliver_on_thread(
        context, &(struct slice_track){.kind = SLICE_COMPILE, .process = compile->process, .thread = compile->thread},
        &(struct slice){.name = name_of_text(context, compile->kernel ? compile->kernel->name : "pipeline"),
                        .start_ns = compile->start_ns,
                        .duration_ns = compile->duration_ns});
}

static void free_walk(struct walk *walk) {
    ARRAY_EACH (set, &walk->sets) {
        ARRAY_FREE(&set->all);
        ARRAY_FREE(&set->labels);
    }
    ARRAY_FREE(&walk->sets);
    ARRAY_FREE(&walk->names);
    map_free(&walk->set_places);
    map_free(&walk->name_places);
    map_free(&walk->mix_places);
    pool_free(&walk->pool);
}

bool slices_walk(struct timeline *timeline, const struct slice_visitor *visitor) {
    struct walk walk = {.visitor = visitor};
    bool ok = timeline_replay(
        timeline,
        &(struct timeline_visitor){
            .context = &walk, .submission = on_submission, .lap = on_lap, .task = on_task, .compile = on_compile});
    ARRAY_EACH (set, &walk.sets)
        ok = ok && close_labels(&walk, set, NULL);
    ok = ok && (!visitor->end || visitor->end(visitor->context));
    free_walk(&walk);
    return ok;
}
