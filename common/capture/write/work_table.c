#include "capture/write/work_table.h"

static uint32_t find(const struct work_table *table, uint64_t key) {
    size_t id = 0;
    map_find(&table->ids, key, &id);
    return (uint32_t)id;
}

static bool pushes_are_equal(const struct capture_work *a, const struct capture_work *b) {
    return a->push_bytes == b->push_bytes && memcmp(a->push, b->push, a->push_bytes) == 0;
}

static uint32_t add(struct work_table *table, struct capture_work work, uint64_t key, struct codec *events) {
    const uint32_t id = (uint32_t)table->list.count;
    if (!ARRAY_REACH(&table->followers, id) || !work_list_add(&table->list, &work) || !map_put(&table->ids, key, id))
        return 0;
    struct kernel_pushes *pushes = &table->kernels.items[work.kernel];
    code_u32(events, TAG_WORK);
    layout_work(events, &work, &table->list, pushes->latest);
    if (work.push_bytes) {
        pushes->block_count += !pushes_are_equal(&table->list.items[pushes->latest], &work);
        pushes->latest = id;
    }
    return id;
}

/* Leaves out what the table has no room for. False if there is room for all of it. */
static bool reduce(struct work_table *table, struct capture_work *work, uint8_t push[CAPTURE_MAX_PUSH_BYTES]) {
    if (table->list.count > WORK_TABLE_OVERFULL)
        capture_work_omit_shape(work);
    else if (table->kernels.items[work->kernel].block_count >= WORK_TABLE_PUSH_BLOCKS_EACH)
        counters_omit(&table->counters, counters_family(work->kernel, work), work, push);
    else
        return false;
    return true;
}

uint32_t work_table_find_or_add(struct work_table *table, const struct capture_work *given, struct codec *events) {
    struct capture_work work = *given;
    if (!id_sets_has(events->ids, ID_KERNEL, work.kernel))
        work.kernel = 0;
    if (work.push_bytes > CAPTURE_MAX_PUSH_BYTES)
        work.push_bytes = CAPTURE_MAX_PUSH_BYTES;
    uint64_t key = capture_work_key(&work);
    uint32_t id = find(table, key);
    if (!id && ARRAY_REACH(&table->kernels, work.kernel)) {
        uint8_t push[CAPTURE_MAX_PUSH_BYTES];
        if (reduce(table, &work, push))
            id = find(table, key = capture_work_key(&work));
        id = id ? id : add(table, work, key, events);
    }
    if (!id)
        codec_fail(events, CODEC_NO_MEMORY);
    return id;
}

bool work_table_reset(struct work_table *table) {
    map_free(&table->ids);
    for (size_t id = 1; id < table->list.count; id++) /* there may be far more kernels than works */
        table->kernels.items[table->list.items[id].kernel] = (struct kernel_pushes){0};
    table->followers.count = table->previous = 0;
    return work_list_reset(&table->list) && ARRAY_PUSH(&table->followers, 0);
}

void work_table_free(struct work_table *table) {
    work_list_free(&table->list);
    map_free(&table->ids);
    ARRAY_FREE(&table->followers);
    ARRAY_FREE(&table->kernels);
    counters_free(&table->counters);
}
