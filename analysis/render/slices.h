/* A run as named slices on tracks: what the page and the Perfetto trace both draw.
 *
 * The slices of one track come in order and never overlap, but for labels, which enclose the laps of their track. What
 * would overlap goes to a parallel track. Memory grows with tracks and names alone. */
#ifndef VKLAP_RENDER_SLICES_H
#define VKLAP_RENDER_SLICES_H

#include "timeline/timeline.h"

enum slice_kind {
    SLICE_LAP,   /* as long as its cost; for a dispatch that timed itself, from its own start to its own end */
    SLICE_LABEL, /* around the consecutive laps of one submission that carry it */
    SLICE_SUBMISSION,
    SLICE_TASK,
    SLICE_COMPILE,
    SLICE_KIND_COUNT,
};

/* Tracks and names last for the walk. `index` counts each from 0, in the order of their first slice. */
struct slice_track {
    uint32_t index;
    enum slice_kind kind; /* never SLICE_LABEL */
    const struct timeline_process *process;
    const struct timeline_queue *queue; /* for laps */
    uint32_t thread;                    /* for the rest */
    uint32_t ordinal;                   /* among its parallel tracks, from 0 */
};

struct slice_name {
    uint32_t index;
    const char *text; /* the program's own bytes */
};

/* Lasts for the call that delivers it. */
struct slice {
    enum slice_kind kind;
    const struct slice_track *track;
    const struct slice_name *name;
    int64_t start_ns, duration_ns;
    bool opens_submission; /* a lap: the first of its submission that the filters let through */
    union {
        const struct timeline_lap *lap;
        const struct timeline_label *label;
        const struct timeline_submission *submission;
        const struct timeline_task *task;
    };
};

/* A function that returns false ends the walk. */
struct slice_visitor {
    void *context;
    bool (*slice)(void *context, const struct slice *slice);       /* a label comes after all that it encloses */
    bool (*label_start)(void *context, const struct slice *slice); /* before that, with no duration; may be NULL */
    bool (*end)(void *context);                                    /* while the names still last; may be NULL */
};

/* Replays the timeline. False, with errno, as for timeline_replay(). */
bool slices_walk(struct timeline *timeline, const struct slice_visitor *visitor);

/* "group", "label", "submission", "task" or "compile". */
const char *slice_kind_key(enum slice_kind kind);

/* What a track is called under its process, such as "NVIDIA H100, queue 0.0" or "thread 41, waits". */
struct slice_title {
    char text[CAPTURE_MAX_TEXT_BYTES + 64];
};
struct slice_title slice_track_title(const struct slice_track *track);

static inline bool slice_has_grid(const struct capture_work *work) {
    return work->kind == CAPTURE_WORK_DISPATCH && !(work->flags & CAPTURE_WORK_INDIRECT);
}

/* The works of a lap that are dispatches, and that the filters let through. */
uint32_t slice_dispatch_count(const struct timeline_lap *lap);

#endif
