#include "kernels/compiler/occupancy.h"

#include "base/numbers.h"

/* Of NVIDIA's GPUs, the only ones whose drivers leave the sums to us. For the others they only name the scarcity. */
enum {
    REGISTER_STEP = 8,   /* an invocation's are handed out in multiples of this */
    CORE_PARTITIONS = 4, /* each has its own part of the registers */
};

static int64_t divide_up(int64_t number, int64_t by) {
    return (number + by - 1) / by;
}

static bool is_known(uint32_t figure) {
    return figure != CAPTURE_UNKNOWN_FIGURE;
}

void occupancy_find(const struct capture_size *size, uint64_t invocations, struct capture_compiler *facts) {
    if (facts->core_subgroups && facts->core_subgroups == size->core_subgroups)
        facts->scarcity = CAPTURE_SCARCITY_NONE;
    if (!size->core_subgroups || !size->core_registers || !size->core_shared_bytes || !is_known(facts->registers) ||
        !is_known(facts->shared_bytes) || !is_known(facts->subgroup_size) || !invocations || invocations > UINT32_MAX)
        return;

    /* How many subgroups each thing alone would leave room for. */
    const int64_t each = divide_up((int64_t)invocations, facts->subgroup_size), all = size->core_subgroups;
    const int64_t registers = divide_up(max_of(facts->registers, 1), REGISTER_STEP) * REGISTER_STEP;
    const int64_t by_registers =
        size->core_registers / CORE_PARTITIONS / facts->subgroup_size / registers * CORE_PARTITIONS;
    const int64_t by_shared = facts->shared_bytes ? size->core_shared_bytes / facts->shared_bytes * each : all;
    const int64_t by_size = size->core_workgroups ? min_of(size->core_workgroups, all / each) * each : all;

    /* A core holds whole workgroups. */
    const int64_t least = min_of(min_of(by_registers / each * each, by_shared), by_size);
    if (size->core_workgroups && (!facts->core_subgroups || least < facts->core_subgroups))
        facts->core_subgroups = (uint32_t)least;
    if (!facts->core_subgroups)
        return;
    if (facts->core_subgroups == all)
        facts->scarcity = CAPTURE_SCARCITY_NONE;
    else if (least < all)
        facts->scarcity = least == by_size     ? CAPTURE_SCARCITY_WORKGROUP_SIZE
                          : least == by_shared ? CAPTURE_SCARCITY_SHARED_MEMORY
                                               : CAPTURE_SCARCITY_REGISTERS;
}
