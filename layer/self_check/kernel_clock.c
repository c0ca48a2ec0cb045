#include "self_check/kernel_clock.h"

#include "measure/readback.h"
#include "spirv/rewrite/clocks.h"

#define STEP_NS 2000.0 /* some devices move this clock on only once a microsecond */

enum {
    SPREAD = 5,
    WORKGROUPS = 1 << SPREAD, /* so that each has an end of its own */
    ROW_SLOTS = SPIRV_SLOT_END_STRIDE / sizeof(uint64_t),
    COLUMN_SLOTS = SPIRV_SLOT_ALIGNMENT / sizeof(uint64_t),
    SIDE_BY_SIDE = ROW_SLOTS / COLUMN_SLOTS, /* dispatches that run together, so that they cover a large GPU */
    RUNS = 4,
};

/* The earliest and the latest of a run's readings, from its first stamp. */
struct extremes {
    double earliest_ns, latest_ns;
    bool is_narrow;
};

static bool run_kernels(struct check_rig *rig, const struct block *block, uint32_t rounds) {
    if (!rig_begin(rig))
        return false;
    rig_stamp(rig, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    rig_full_barrier(rig);
    for (uint32_t column = 0; column < SIDE_BY_SIDE; column++)
        rig_dispatch_twin(rig, WORKGROUPS, rounds,
                          (block->address + (block->first + column * COLUMN_SLOTS) * sizeof(uint64_t)) | SPREAD);
    rig_full_barrier(rig);
    rig_stamp(rig, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    return rig_run(rig);
}

/* False if some kernel wrote nothing. */
static bool find_extremes(const struct check_rig *rig, const uint64_t *clocks, struct extremes *extremes) {
    extremes->is_narrow = clocks[0] <= UINT32_MAX;
    const uint64_t mask = family_tick_mask(rig->queue->family) & (extremes->is_narrow ? UINT32_MAX : UINT64_MAX);
    for (uint32_t slot = 0; slot < CLOCK_BLOCK_SLOTS; slot++) {
        if (slot >= ROW_SLOTS && slot % COLUMN_SLOTS != SPIRV_SLOT_END / sizeof *clocks)
            continue;
        if (!clocks[slot])
            return false;
        const double at_ns = ticks_between(rig->stamps[0], clocks[slot], mask) * rig->device->record.tick_ns;
        extremes->earliest_ns = !slot || at_ns < extremes->earliest_ns ? at_ns : extremes->earliest_ns;
        extremes->latest_ns = !slot || at_ns > extremes->latest_ns ? at_ns : extremes->latest_ns;
    }
    return true;
}

/* Every reading must lie between the stamps around the kernels. Other work on the GPU cannot make that untrue,
 * but it can make the run outlast a narrow clock. Such a run gives NOT_CHECKED. */
static enum capture_kernel_clock judge_run(struct check_rig *rig, struct block *block, uint32_t rounds,
                                           bool *is_narrow) {
    uint64_t clocks[CLOCK_BLOCK_SLOTS];
    struct extremes extremes = {0};
    block->used = CLOCK_BLOCK_SLOTS;
    if (!run_kernels(rig, block, rounds) || rig_elapsed_ns(rig, 0, 1) <= 0 ||
        readback_read(rig->device, &(struct span){block, block->first, block->used}, 1, clocks) != VK_SUCCESS ||
        !find_extremes(rig, clocks, &extremes))
        return CAPTURE_KERNEL_CLOCK_COULD_NOT_RUN;
    *is_narrow = extremes.is_narrow;
    const double between_ns = rig_elapsed_ns(rig, 0, 1);
    if (extremes.is_narrow && between_ns + STEP_NS >= INT32_MAX * rig->device->record.tick_ns)
        return CAPTURE_KERNEL_CLOCK_NOT_CHECKED;
    if (extremes.earliest_ns >= -STEP_NS && extremes.latest_ns <= between_ns + STEP_NS)
        return CAPTURE_KERNEL_CLOCK_GOOD;
    return extremes.latest_ns - extremes.earliest_ns > between_ns + STEP_NS ? CAPTURE_KERNEL_CLOCK_NOT_DEVICE_WIDE
                                                                            : CAPTURE_KERNEL_CLOCK_NOT_STEADY;
}

/* Short runs bound the clock's offset closely, and the long ones between them let any drift grow. */
enum capture_kernel_clock kernel_clock_check(struct check_rig *rig, bool *is_narrow) {
    if (!rig_make_twin(rig))
        return CAPTURE_KERNEL_CLOCK_COULD_NOT_RUN;
    const uint32_t long_rounds = rig->device->record.is_cpu ? 16 : 16384;
    for (int good_runs = 0; good_runs <= RUNS;) { /* or until the rig's deadline */
        const enum capture_kernel_clock verdict =
            slots_take(rig->device, BLOCK_CLOCKS, &rig->blocks)
                ? judge_run(rig, rig->blocks, good_runs % 2 ? long_rounds : 1, is_narrow)
                : CAPTURE_KERNEL_CLOCK_COULD_NOT_RUN;
        if (verdict == CAPTURE_KERNEL_CLOCK_GOOD)
            good_runs++;
        else if (verdict != CAPTURE_KERNEL_CLOCK_NOT_CHECKED)
            return verdict;
    }
    return CAPTURE_KERNEL_CLOCK_GOOD;
}
