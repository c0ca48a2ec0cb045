/* The debug labels that are open on a queue. A label can begin in one command buffer and end in another, so they are
 * followed here, in the order of submission. The caller holds the sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_LABELS_H
#define VKLAP_LAYER_COLLECT_LABELS_H

#include "measure/recording.h"

/* Levels past the limit, or for which there was no memory, are only counted. */
struct label_stack {
    uint32_t depth, kept_depth;
    uint32_t name_at[CAPTURE_MAX_LABEL_DEPTH];
    ARRAY(char) names;
};

/* Zeroed, none are open. */
struct open_labels {
    struct label_stack of_queue, of_buffers; /* these nest apart, and the queue's are the outer ones */
    struct open_sessions sessions;           /* around both */
    bool is_known;                           /* `id` is that of the innermost label */
    uint32_t id;
};

/* A place in one execution. */
struct label_cursor {
    struct open_labels *labels;
    const struct recording *recording;
    const struct open_sessions *submitted_in; /* or NULL */
    size_t next_mark, next_sessions;
};

struct label_cursor labels_begin_execution(struct open_labels *labels, const struct recording *recording,
                                           const struct open_sessions *submitted_in);

/* The capture's id for the labels around a work whose lap is being written. Works are asked for in rising order. */
uint32_t labels_of_work(struct label_cursor *cursor, uint32_t work);

/* Takes in the rest of the execution's labels. */
void labels_finish_execution(struct label_cursor *cursor);

/* Takes in a recording that holds labels of the queue itself. */
void labels_mark_queue(struct open_labels *labels, const struct recording *recording);

void labels_free(struct open_labels *labels);

#endif
