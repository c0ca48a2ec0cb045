/* Under the setting `replace`, a pipeline or shader object may get a stand-in: one of ours, made from the user's code,
 * which is bound whenever the program binds its own. A stand-in has a `struct pipeline` like any other, under its own
 * handle, so it is timed and counted in the same way. */
#include "base/clock.h"
#include "core/host_log.h"
#include "kernels/kept_source.h"
#include "kernels/pipeline.h"
#include "kernels/replace/replacement.h"

struct replaceable {
    struct kernel *own;
    struct kernel_source *source; /* kept, since a debug name comes later; or NULL */
    bool is_shader;
    const struct replace_order *order;
    ARRAY(uint64_t) made; /* all its stand-ins: after a new name, command buffers may still use an old one */
};

static struct handle_map *map_of(const struct pipeline *pipeline) {
    return pipelines_of(pipeline->device, pipeline->replaceable->is_shader);
}

/* Returns the kernel that is to run. */
static struct kernel *apply_order(struct pipeline *pipeline, const struct kernel_source *source) {
    struct replaceable *state = pipeline->replaceable;
    pipeline->kernel = state->own;
    pipeline->stand_in = 0;
    if (!state->order || !ARRAY_RESERVE(&state->made, 1))
        return state->own;
    struct replacement made = replacement_make(pipeline->device, source, state->own, state->order);
    if (made.handle) {
        state->made.items[state->made.count++] = made.handle;
        if (pipeline_add(pipeline->device, &made.source, made.kernel, made.handle))
            pipeline->stand_in = made.handle;
    } else {
        pipeline->kernel = made.kernel;
    }
    source_release(&made.source);
    return made.kernel;
}

struct kernel *stand_in_begin(struct pipeline *pipeline, const struct kernel_source *source) {
    const int64_t start_ns = clock_now_ns();
    struct replaceable *state = pipeline->replaceable = calloc(1, sizeof *state);
    if (!state)
        return pipeline->kernel;
    state->own = pipeline->kernel;
    state->is_shader = source->shader;
    state->source = source_has_code(source) ? kept_source_create(pipeline->device, source) : NULL;
    state->order = replace_find_order(&state->own->record);
    struct kernel *running = apply_order(pipeline, source);
    host_log_overhead(pipeline->device->log, start_ns);
    return running;
}

void stand_in_rename(struct pipeline *pipeline, const char *debug_name) {
    struct replaceable *state = pipeline->replaceable;
    const int64_t start_ns = clock_now_ns();
    const struct replace_order *earlier = state->order;
    state->own = kernel_renamed(state->own, debug_name);
    state->order = replace_find_order(&state->own->record);
    struct pipeline *running = pipeline->stand_in ? handle_map_get(map_of(pipeline), pipeline->stand_in) : pipeline;
    if (state->order == earlier)
        running->kernel = kernel_renamed(running->kernel, debug_name);
    else
        apply_order(pipeline, state->source);
    host_log_overhead(pipeline->device->log, start_ns);
}

void stand_in_end(struct pipeline *pipeline, bool leaves_map) {
    struct replaceable *state = pipeline->replaceable;
    if (!state)
        return;
    ARRAY_EACH (handle, &state->made) {
        if (!leaves_map)
            pipeline_destroy(handle_map_take(map_of(pipeline), *handle));
        twin_destroy(pipeline->device, &(struct twin){.handle = *handle, .is_shader = state->is_shader});
    }
    ARRAY_FREE(&state->made);
    kept_source_free(state->source);
    free(state);
    pipeline->replaceable = NULL;
}
