/* What kernels would do to memory, acted out when they start and when they end. */
#include <string.h>

#include "mock.h"
#include "spirv/rewrite/clocks.h"

enum {
    CLOCK_PARTS = 4 /* workgroups go round the parts of the GPU, whose clocks may differ */
};

static uint32_t end_count(const struct act *act) {
    return 1U << (act->pushed & SPIRV_SLOT_SPREAD_MASK);
}

void act_find_slot(VkDevice device, struct act *act) {
    const VkDeviceAddress address = act->pushed & ~(VkDeviceAddress)(SPIRV_SLOT_ALIGNMENT - 1);
    const size_t ends_bytes = SPIRV_SLOT_END + (end_count(act) - 1) * SPIRV_SLOT_END_STRIDE + sizeof(uint64_t);
    const size_t grid_bytes = act->pushed & SPIRV_SLOT_FLAG_GRID ? SPIRV_SLOT_GRID + sizeof act->grid : 0;
    act->slots = buffer_at_address(device, address, ends_bytes > grid_bytes ? ends_bytes : grid_bytes);
    act->slot = script.silent_twins ? NULL : act->slots->data + (address - act->slots->address);
}

static uint64_t clock_mask(void) {
    return UINT64_MAX >> (64 - script.clock_bits);
}

static uint64_t clock_read(uint64_t workgroup, int64_t time_ns) {
    const int64_t error_ns = script.clock_offset_ns + (int64_t)(workgroup % CLOCK_PARTS) * script.clock_skew_ns;
    return query_kernel_ticks(time_ns + error_ns) & clock_mask();
}

void act_start(struct act *act) {
    if (act->slots)
        act->slots->object.pending++;
    if (!act_workgroups(act))
        return;
    if (act->counter) /* past a lost barrier, the last raise cannot be seen yet */
        act->count = *act->counter - (act->is_stale && *act->counter);
    if (!act->slot)
        return;
    const uint64_t start = clock_read(0, engine_now_ns() + script.launch_ns);
    memcpy(act->slot + SPIRV_SLOT_START, &start, sizeof start);
    if (act->pushed & SPIRV_SLOT_FLAG_GRID)
        memcpy(act->slot + SPIRV_SLOT_GRID, act->grid, sizeof act->grid);
}

/* Each workgroup ends a nanosecond after the one before, so only one of the ends is the dispatch's. */
static void ends_raise(const struct act *act) {
    const uint64_t count = act_workgroups(act);
    for (uint64_t later = 0; later < count && later < end_count(act); later++) {
        const uint64_t workgroup = count - 1 - later;
        const uint64_t ticks = clock_read(workgroup, engine_now_ns() - (int64_t)later);
        uint64_t *end = (uint64_t *)(act->slot + SPIRV_SLOT_END + workgroup % end_count(act) * SPIRV_SLOT_END_STRIDE);
        if (act->keeps_latest || ticks > *end)
            *end = ticks;
    }
}

void act_end(const struct act *act) {
    if (act->slots)
        act->slots->object.pending--;
    if (act->counter && act_workgroups(act))
        *act->counter = act->count + 1;
    if (act->slot)
        ends_raise(act);
}
