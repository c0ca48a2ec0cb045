#include "capture/format/work.h"

#include "base/array.h"
#include "base/map.h"

uint64_t capture_work_key(const struct capture_work *work) {
#define X(fact) work->fact,
    const uint64_t facts[] = {CAPTURE_WORK_FACTS(X)};
#undef X
    return map_key_bytes(map_key_bytes(0, facts, sizeof facts), work->push, work->push_bytes);
}

void capture_work_omit_push(struct capture_work *work) {
    work->flags |= work->push_bytes ? CAPTURE_WORK_PUSH_OMITTED : 0;
    work->push_bytes = 0;
    work->counter_words = 0;
}

void capture_work_omit_shape(struct capture_work *work) {
    *work = (struct capture_work){
        .kind = work->kind,
        .flags = capture_work_is_dispatch(work->kind)
                     ? CAPTURE_WORK_INDIRECT | CAPTURE_WORK_PUSH_OMITTED
                     : work->flags & (CAPTURE_WORK_NAMED_PASS | CAPTURE_WORK_MORE_SHADERS),
        .kernel = work->kernel,
        .label = work->label,
        .memory_bytes = CAPTURE_UNKNOWN_BYTES,
        .fallback = work->fallback,
    };
}

static void empty(struct work_list *list) {
    while (list->count)
        free((void *)list->items[--list->count].push);
}

bool work_list_reset(struct work_list *list) {
    empty(list);
    return ARRAY_PUSH(list, (struct capture_work){.kind = CAPTURE_WORK_OTHER, .memory_bytes = CAPTURE_UNKNOWN_BYTES});
}

bool work_list_add(struct work_list *list, const struct capture_work *work) {
    void *push = NULL;
    if (!ARRAY_RESERVE(list, 1) || (work->push_bytes && !(push = malloc(work->push_bytes))))
        return false;
    list->items[list->count] = *work;
    list->items[list->count++].push = push ? memcpy(push, work->push, work->push_bytes) : NULL;
    return true;
}

void work_list_free(struct work_list *list) {
    empty(list);
    ARRAY_FREE(list);
}
