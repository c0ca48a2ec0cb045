#include "timeline/rolled_over.h"

#include "capture/read/tally.h"

enum row_kind {
    KERNEL_ROW,
    DEVICE_ROW,
    TASK_ROW,
};

bool rolled_over_read(struct rolled_over *state, const struct capture_tables *tables,
                      const struct capture_record *record) {
    return (state->read || (state->read = tally_new())) && tally_add_record(state->read, tables, record);
}

static uint64_t unread(uint64_t total, uint64_t read) {
    return total > read ? total - read : 0;
}

static bool set_entry(struct rolled_over *state, struct timeline_run *run, const struct timeline_rolled_over *entry,
                      enum row_kind kind, uint32_t device, uint32_t id) {
    const uint64_t key = (uint64_t)kind << 56 | (uint64_t)device << 32 | id;
    size_t place;
    if (map_find(&state->places, key, &place)) {
        run->rolled_over.items[place] = *entry;
        return true;
    }
    const bool is_empty = !entry->count && !entry->total_ns;
    return is_empty ||
           (ARRAY_PUSH(&run->rolled_over, *entry) && map_put(&state->places, key, run->rolled_over.count - 1));
}

bool rolled_over_set_kernel(struct rolled_over *state, struct timeline_run *run, struct timeline_rolled_over entry,
                            const struct capture_kernel_total *total) {
    const struct capture_kernel_total read =
        state->read ? tally_kernel(state->read, total->device, total->kernel) : (struct capture_kernel_total){0};
    entry.count = unread(total->count, read.count);
    entry.outside_count = unread(total->outside_count, read.outside_count);
    entry.outside_count = entry.outside_count < entry.count ? entry.outside_count : entry.count;
    entry.total_ns = unread(total->total_ns, read.total_ns);
    entry.shared_ns = unread(total->shared_ns, read.shared_ns);
    return set_entry(state, run, &entry, KERNEL_ROW, total->device, total->kernel);
}

bool rolled_over_set_device(struct rolled_over *state, struct timeline_run *run, struct timeline_rolled_over entry,
                            const struct capture_device_total *total) {
    entry.total_ns = unread(total->busy_ns, state->read ? tally_busy_ns(state->read, total->device) : 0);
    return set_entry(state, run, &entry, DEVICE_ROW, total->device, 0);
}

bool rolled_over_set_task(struct rolled_over *state, struct timeline_run *run, struct timeline_rolled_over entry,
                          const struct capture_task_total *total) {
    const struct capture_task_total read =
        state->read ? tally_task(state->read, total->name) : (struct capture_task_total){0};
    entry.count = unread(total->task_count, read.task_count);
    entry.total_ns = unread(total->total_poll_ns, read.total_poll_ns);
    entry.poll_count = unread(total->poll_count, read.poll_count);
    entry.yield_count = unread(total->yield_count, read.yield_count);
    return set_entry(state, run, &entry, TASK_ROW, 0, total->name);
}

void rolled_over_free(struct rolled_over *state) {
    tally_free(state->read);
    map_free(&state->places);
    *state = (struct rolled_over){0};
}
