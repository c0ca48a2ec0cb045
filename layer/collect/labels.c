#include "collect/labels.h"

#include "collect/sink.h"

static void begin_label(struct label_stack *stack, const char *name) {
    const size_t bytes = strlen(name) + 1;
    if (stack->depth++ != stack->kept_depth || stack->kept_depth == CAPTURE_MAX_LABEL_DEPTH ||
        !ARRAY_RESERVE(&stack->names, bytes))
        return;
    stack->name_at[stack->kept_depth++] = (uint32_t)stack->names.count;
    memcpy(stack->names.items + stack->names.count, name, bytes);
    stack->names.count += bytes;
}

static void end_label(struct label_stack *stack) {
    if (stack->depth && stack->depth-- == stack->kept_depth)
        stack->names.count = stack->name_at[--stack->kept_depth];
}

/* Takes in the marks that stand before `work`. */
static void follow_marks(struct label_cursor *cursor, struct label_stack *stack, uint32_t work) {
    const struct recording *recording = cursor->recording;
    for (; cursor->next_mark < recording->labels.count && recording->labels.items[cursor->next_mark].work <= work;
         cursor->next_mark++) {
        const uint32_t name_at = recording->labels.items[cursor->next_mark].name_at;
        if (name_at == LABEL_END)
            end_label(stack);
        else
            begin_label(stack, (const char *)recording->data.items + name_at);
        cursor->labels->is_known = false;
    }
}

/* Work is inside the sessions in which it was submitted, and then those in which it was recorded. */
static void set_sessions(const struct label_cursor *cursor, const struct open_sessions *recorded_in) {
    struct open_labels *labels = cursor->labels;
    labels->is_known &= !labels->sessions.depth && !cursor->submitted_in && !recorded_in;
    labels->sessions.depth = 0;
    if (cursor->submitted_in)
        open_sessions_add(&labels->sessions, cursor->submitted_in);
    if (recorded_in)
        open_sessions_add(&labels->sessions, recorded_in);
}

struct label_cursor labels_begin_execution(struct open_labels *labels, const struct recording *recording,
                                           const struct open_sessions *submitted_in) {
    const struct label_cursor cursor = {.labels = labels, .recording = recording, .submitted_in = submitted_in};
    set_sessions(&cursor, NULL);
    return cursor;
}

static void look_up(struct open_labels *labels) {
    const char *names[CAPTURE_MAX_LABEL_DEPTH];
    uint32_t depth = labels->sessions.depth;
    memcpy(names, labels->sessions.names, depth * sizeof *names);
    const struct label_stack *stacks[] = {&labels->of_queue, &labels->of_buffers};
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        for (uint32_t level = 0; level < stacks[i]->depth && depth <= CAPTURE_MAX_LABEL_DEPTH; level++, depth++)
            if (depth < CAPTURE_MAX_LABEL_DEPTH)
                names[depth] = level < stacks[i]->kept_depth ? stacks[i]->names.items + stacks[i]->name_at[level]
                                                             : CAPTURE_OVERFLOW_LABEL;
    labels->id = capture_label_path(sink.writer, names, depth, &labels->is_known);
}

uint32_t labels_of_work(struct label_cursor *cursor, uint32_t work) {
    follow_marks(cursor, &cursor->labels->of_buffers, work);
    const struct session_mark *marks = cursor->recording->sessions.items;
    while (cursor->next_sessions < cursor->recording->sessions.count && marks[cursor->next_sessions].work <= work)
        set_sessions(cursor, &marks[cursor->next_sessions++].open);
    if (!cursor->labels->is_known)
        look_up(cursor->labels);
    return cursor->labels->id;
}

void labels_finish_execution(struct label_cursor *cursor) {
    follow_marks(cursor, &cursor->labels->of_buffers, UINT32_MAX);
}

void labels_mark_queue(struct open_labels *labels, const struct recording *recording) {
    follow_marks(&(struct label_cursor){.labels = labels, .recording = recording}, &labels->of_queue, UINT32_MAX);
}

void labels_free(struct open_labels *labels) {
    ARRAY_FREE(&labels->of_queue.names);
    ARRAY_FREE(&labels->of_buffers.names);
}
