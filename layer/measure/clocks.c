#include "measure/clocks.h"

#include "spirv/rewrite/clocks.h"

enum {
    ROW_SLOTS = SPIRV_SLOT_END_STRIDE / sizeof(uint64_t),
    COLUMN_SLOTS = SPIRV_SLOT_ALIGNMENT / sizeof(uint64_t),
    WIDE_COLUMN_SLOTS = 3 * COLUMN_SLOTS, /* with a grid and a base */
    INDIRECT_WORKGROUPS = 1024,           /* a guess, by which an indirect dispatch spreads its ends */
};
_Static_assert(ROW_SLOTS << (SHEET_KINDS - 1) <= CLOCK_BLOCK_SLOTS, "the tallest sheet must fit in a block");

/* `before` slots ahead of the sheet are left for push constants, which the host never reads back. */
static bool open_sheet(struct meter *meter, struct sheet *sheet, uint32_t spread, uint32_t before) {
    struct recording *recording = meter_recording(meter);
    const uint32_t slots = ROW_SLOTS << spread;
    if (!recording || ((!recording->clock_blocks ||
                        recording->clock_blocks->used + before + slots > recording->clock_blocks->capacity) &&
                       !slots_take(meter->device, BLOCK_CLOCKS, &recording->clock_blocks)))
        return false;
    struct block *block = recording->clock_blocks;
    block->used += before;
    const struct sheet opened = {block, block->first + block->used, recording->clock_count, ROW_SLOTS};
    if (!slots_use(block, slots, &recording->clock_spans))
        return false;
    recording->clock_count += slots;
    *sheet = opened;
    return true;
}

static uint32_t spread_of(const struct twin *twin, const struct work *work) {
    const uint64_t workgroups = work->flags & CAPTURE_WORK_INDIRECT
                                    ? INDIRECT_WORKGROUPS
                                    : (uint64_t)work->grid[0] * work->grid[1] * work->grid[2];
    const uint32_t spread = spirv_clocks_spread(workgroups * twin->ends_per_workgroup);
    const uint32_t most = SHEET_KINDS - 1 - (twin->moved_push_bytes > 0);
    return spread < most ? spread : most;
}

VkDeviceAddress clocks_take(struct meter *meter, const struct twin *twin, struct work *work, const uint32_t base[3],
                            const uint8_t *push) {
    const bool is_indirect = work->flags & CAPTURE_WORK_INDIRECT;
    const uint32_t spread = meter->device->has_narrow_kernel_clock ? 0 : spread_of(twin, work);
    const uint32_t width = is_indirect || twin->has_base ? WIDE_COLUMN_SLOTS : COLUMN_SLOTS;
    struct sheet *sheet = &meter->sheets[spread];
    /* Moved push constants lie just before the column, which must therefore be a sheet's first. */
    if ((twin->moved_push_bytes || sheet->free_slots < width) &&
        !open_sheet(meter, sheet, spread, twin->moved_push_bytes ? ROW_SLOTS : 0)) {
        work->fallback = CAPTURE_FALLBACK_NO_SLOT;
        return 0;
    }
    char *mapped = (char *)(sheet->block->mapped + sheet->next_slot);
    if (twin->moved_push_bytes)
        memcpy(mapped - twin->moved_push_bytes, push, twin->moved_push_bytes);
    if (twin->has_base)
        memcpy(mapped + SPIRV_SLOT_BASE, base, 3 * sizeof *base);
    const VkDeviceAddress address = sheet->block->address + sheet->next_slot * sizeof(uint64_t);
    work->clock_at = sheet->next_at;
    work->end_count = (uint8_t)(1 << spread);
    sheet->next_slot += width;
    sheet->next_at += width;
    sheet->free_slots -= width;
    return address | spread | (is_indirect ? SPIRV_SLOT_FLAG_GRID : 0);
}

struct own_ticks clocks_read(const struct work *work, const uint64_t *clocks) {
    const uint64_t *column = clocks + work->clock_at;
    struct own_ticks own = {.start = column[SPIRV_SLOT_START / sizeof *column]};
    for (size_t row = 0; row < work->end_count; row++) {
        const uint64_t end = column[row * ROW_SLOTS + SPIRV_SLOT_END / sizeof *column];
        own.end = end > own.end ? end : own.end;
    }
    if (work->flags & CAPTURE_WORK_INDIRECT)
        memcpy(own.grid, &column[SPIRV_SLOT_GRID / sizeof *column], sizeof own.grid);
    return own;
}
