/* The findings about kernels that need no counts: their grids, and what the compiler made of them. A lap's time goes to
 * one of the three at most. */
#include <math.h>

#include "base/units.h"
#include "report/findings/rule.h"

enum {
    MIN_WORK_FLOORS = 4,   /* with less work than so many launches, the launch is what there is to fix */
    MIN_EMPTY_FACTOR = 4,  /* a small grid reaches one core in so many, at most */
    MIN_ROOM_FACTOR = 32,  /* or, where the cores are unknown, fills one place in so many */
    MIN_SPILL_BYTES = 128, /* compilers spill a few values by choice, to fit more subgroups */
    USUAL_LANES = 32,
};

#define FAR_FROM_LIMIT 0.25 /* an efficiency */

/* What a lap's dispatches launch, and what the device has room for. */
struct launched {
    double workgroups, subgroups;
    double room_subgroups; /* 0 if unknown */
};

static struct launched launched_by(const struct timeline_lap *lap) {
    const struct timeline_device *device = lap->queue->device;
    const uint32_t lanes = device->facts.subgroup_size ? device->facts.subgroup_size : USUAL_LANES;
    const uint32_t *size = lap->works[0]->kernel->facts.workgroup;
    struct launched launched = {.room_subgroups = (double)device->facts.size.cores * device->facts.size.core_subgroups};
    if (!device->facts.size.cores && device->roofs)
        launched.room_subgroups = (double)device->roofs->resident_invocations / lanes;
    for (uint32_t i = 0; i < lap->work_count; i++) {
        const struct capture_work *work = &lap->works[i]->facts;
        if (work->flags & CAPTURE_WORK_INDIRECT)
            return (struct launched){0};
        launched.workgroups += (double)work->grid[0] * work->grid[1] * work->grid[2];
    }
    const uint64_t subgroups = ((uint64_t)size[0] * size[1] * size[2] + lanes - 1) / lanes;
    launched.subgroups = launched.workgroups * (double)subgroups;
    return launched;
}

static bool is_small_grid(const struct capture_size *size, struct launched launched) {
    if (size->cores)
        return launched.workgroups >= 1 && launched.workgroups * MIN_EMPTY_FACTOR <= size->cores;
    return launched.subgroups >= 1 && launched.subgroups * MIN_ROOM_FACTOR <= launched.room_subgroups;
}

/* A kernel that uses all the registers there are may spill a little beside them, and still be at its best. */
static bool spills(const struct capture_compiler *compiler) {
    const uint64_t register_bytes =
        compiler->registers == CAPTURE_UNKNOWN_FIGURE ? 0 : compiler->registers * UINT64_C(4);
    return compiler->spill_bytes != CAPTURE_UNKNOWN_FIGURE && compiler->spill_bytes >= MIN_SPILL_BYTES &&
           compiler->spill_bytes >= register_bytes / 2;
}

/* Few subgroups with many registers each, as in a tiled matrix product, keep as much work in flight as many with few.
 * So shared memory is to blame only if most registers are idle too, and registers only in a kernel with no tiles, where
 * its counts agree: see revise_occupancy(). */
static bool underuses_cores(const struct capture_size *size, const struct capture_compiler *compiler,
                            struct launched launched) {
    const double registers = (double)compiler->core_subgroups * compiler->subgroup_size * compiler->registers;
    if (!compiler->core_subgroups || launched.subgroups < 2.0 * size->cores * compiler->core_subgroups)
        return false; /* more room would go unused */
    if (compiler->scarcity == CAPTURE_SCARCITY_REGISTERS)
        return !compiler->shared_bytes && compiler->core_subgroups <= size->core_subgroups / 4;
    return compiler->scarcity == CAPTURE_SCARCITY_SHARED_MEMORY &&
           compiler->core_subgroups <= size->core_subgroups / 8 && registers * 4 <= size->core_registers;
}

/* Other work may fill what this leaves of the device. A dispatch that timed itself costs less than it ran for, by as
 * much as others ran beside it. */
static bool has_company(const struct timeline_lap *lap) {
    return (lap->flags & (TIMELINE_LAP_MIXED | TIMELINE_LAP_OVERLAPPED | CAPTURE_LAP_UNCERTAIN)) ||
           (lap->clocked && lap->clocked->group_size > 1 && lap->cost_ns < lap->clocked->own.running_ns * 3 / 4);
}

/* By its bound ranges it runs at about the rate of a copy. At far more than that, it touches only part of them. */
static bool may_be_at_copy_rate(const struct timeline_lap *lap) {
    const double copy_bytes = (double)lap->queue->facts.check.copy_bytes_per_s * (double)lap->cost_ns / NS_PER_S;
    const double bytes = (double)lap->works[0]->facts.memory_bytes * lap->work_count;
    return bytes >= copy_bytes / 2 && bytes < copy_bytes * 4;
}

static bool judge_lap(const struct ledger_entry *entry, const struct timeline_lap *lap, int64_t work_ns) {
    const struct timeline_device *device = lap->queue->device;
    const struct launched launched = launched_by(lap);
    const int64_t ns = work_ns - (int64_t)(rule_idle_lane_share(lap) * (double)work_ns);
    if (is_small_grid(&device->facts.size, launched))
        return ledger_lose_in_lap(entry, REPORT_SMALL_GRID, lap, lap->work_count,
                                  (int64_t)((double)ns * (1 - share_of(launched.subgroups, launched.room_subgroups))));

    const struct capture_compiler *compiler = timeline_find_compiler(entry->run, lap->works[0]->kernel->index, device);
    if (compiler && spills(compiler))
        return ledger_lose_in_lap(entry, REPORT_REGISTER_SPILL, lap, lap->work_count, ns);
    return !compiler || !underuses_cores(&device->facts.size, compiler, launched) ||
           ledger_lose_in_lap(entry, REPORT_LOW_OCCUPANCY, lap, lap->work_count, ns);
}

/* It watches for all three. */
static bool watch_filling(const struct ledger_entry *entry, enum report_kind kind) {
    (void)kind;
    const struct timeline_device *device = entry->laps->queue->device;
    const int64_t least_ns = MIN_WORK_FLOORS * entry->launch.floor_ns;
    if (entry->longest_ns < least_ns || device->facts.is_cpu ||
        (!device->facts.size.cores && !device->roofs && !entry->run->compiled.count))
        return true;
    LEDGER_EACH_LAP (lap, entry) {
        if (lap->cost_ns < least_ns)
            continue;
        const int64_t work_ns = launch_work_ns(&entry->launch, lap);
        if (work_ns >= least_ns * lap->group_count && !has_company(lap) &&
            (device->roofs || !may_be_at_copy_rate(lap)) && !judge_lap(entry, lap, work_ns))
            return false;
    }
    return true;
}

/* A short call that was preempted looks like a long one, so all of an outlier's excess goes. */
static int64_t revise_grid(const struct report_row *row, int64_t ns) {
    return max_of(ns - (row->total_ns - report_usual_ns(row)), 0);
}

static bool has_verdict(const struct report_row *row) {
    return row->inspection && row->inspection->limiter != REPORT_NO_LIMITER;
}

/* Only a kernel's counts can say how much of its time a spill may take. Without them it is advice. */
static int64_t revise_spill(const struct report_row *row, int64_t ns) {
    return has_verdict(row) ? revise_grid(row, ns) : 0;
}

static bool lacks_registers(const struct report_row *row) {
    return row->compiler && row->compiler->facts.scarcity == CAPTURE_SCARCITY_REGISTERS;
}

static int64_t revise_occupancy(const struct report_row *row, int64_t ns) {
    if (!has_verdict(row))
        return 0;
    const struct report_inspection *inspection = row->inspection;
    const double *operations = inspection->tally.operations;
    const bool waits = inspection->limiter == REPORT_LIMITER_LATENCY && inspection->efficiency < FAR_FROM_LIMIT;
    if (operations[CAPTURE_ARITHMETIC_MATRIX] + operations[CAPTURE_ARITHMETIC_INT_MATRIX] > 0 ||
        (lacks_registers(row) && !waits))
        return 0;
    return revise_grid(row, ns);
}

/* Adds the subjects: those that lose points, or else those that get advice. Returns the row of the largest, or NULL. */
static const struct report_row *add_kernels(const struct inquiry *inquiry, int64_t *up_to_ns) {
    struct report_finding *finding = inquiry->finding;
    const struct evidence *evidence = finding->lost_ns ? inquiry->evidence : inquiry->draft->unrevised[finding->kind];
    const struct report_row *largest = NULL;
    int64_t most_ns = 0, advised_ns = 0;
    finding->count = 0;
    for (size_t i = 0; i < evidence->subjects.count; i++) {
        const struct report_row *row = &inquiry->draft->rows[i];
        struct evidence_sum sum = evidence->subjects.items[i];
        if (!finding->lost_ns) {
            sum.ns = revise_grid(row, sum.ns);
            if (has_verdict(row) || (finding->kind == REPORT_LOW_OCCUPANCY && lacks_registers(row)) ||
                share_of((double)sum.ns, (double)inquiry->report->grouped_ns) < RULE_ADVICE_SHARE)
                continue;
        }
        inquiry_add_row(inquiry, row, sum);
        finding->count += sum.ns ? sum.count : 0;
        advised_ns += sum.ns;
        largest = sum.ns > most_ns ? row : largest;
        most_ns = max_of(most_ns, sum.ns);
    }
    *up_to_ns = finding->lost_ns ? finding->lost_ns : advised_ns;
    return largest;
}

static const char *promise(const struct inquiry *inquiry, int64_t up_to_ns) {
    return pool_format(inquiry->pool, "Fixing that saves up to %s%s.", units_duration(up_to_ns).text,
                       inquiry->finding->lost_ns ? "" : "; `vklap inspect` can say how much");
}

static bool small_grid(const struct inquiry *inquiry) {
    int64_t up_to_ns;
    const struct report_row *row = add_kernels(inquiry, &up_to_ns);
    if (!row)
        return false;
    const struct timeline_device *widest = NULL;
    ARRAY_EACH (device, &inquiry->report->devices)
        if (device->split.lost_ns[REPORT_SMALL_GRID] &&
            (!widest || device->identity.facts.size.cores > widest->facts.size.cores))
            widest = &device->identity;
    const uint32_t cores = widest ? widest->facts.size.cores : 0;
    const bool is_one_grid = inquiry->evidence->subjects.items[row - inquiry->draft->rows].count == row->count;
    const uint64_t workgroups = row->compute_units / (row->count ? row->count : 1);
    const char *grid = is_one_grid
                           ? pool_format(inquiry->pool, "runs %s a call", units_counted(workgroups, "workgroup").text)
                           : "runs only a few workgroups in some of its calls";
    inquiry->finding->evidence = pool_format(
        inquiry->pool, "%s %s, on a GPU with %s. %s", row->name, grid,
        cores ? pool_format(inquiry->pool, "%u cores", cores) : "room for far more", promise(inquiry, up_to_ns));
    inquiry->finding->action =
        "Split its work over more workgroups, several for each core, or run other kernels beside "
        "it with no barrier between.";
    return true;
}

static bool register_spill(const struct inquiry *inquiry) {
    int64_t up_to_ns;
    const struct report_row *row = add_kernels(inquiry, &up_to_ns);
    if (!row || !row->compiler || row->compiler->facts.spill_bytes == CAPTURE_UNKNOWN_FIGURE)
        return false;
    inquiry->finding->evidence =
        pool_format(inquiry->pool, "Each invocation of %s keeps %s in memory, and not in registers. %s", row->name,
                    units_bytes(row->compiler->facts.spill_bytes).text, promise(inquiry, up_to_ns));
    inquiry->finding->action = "Keep fewer values alive at once, and make local arrays small, with indices that are "
                               "constant once their loops are unrolled.";
    return true;
}

static bool low_occupancy(const struct inquiry *inquiry) {
    int64_t up_to_ns;
    const struct report_row *row = add_kernels(inquiry, &up_to_ns);
    if (!row || !row->compiler || isnan(row->compiler->occupancy))
        return false;
    const struct capture_compiler *facts = &row->compiler->facts;
    const char *cause =
        lacks_registers(row)
            ? pool_format(inquiry->pool, "%u registers an invocation", facts->registers)
            : pool_format(inquiry->pool, "%s of shared memory a workgroup", units_bytes(facts->shared_bytes).text);
    inquiry->finding->evidence = pool_format(
        inquiry->pool, "With %s, a core holds at most %u subgroup%s of %s, %s of its room, to hide waits with. %s",
        cause, facts->core_subgroups, units_plural(facts->core_subgroups), row->name,
        units_percent(row->compiler->occupancy).text, promise(inquiry, up_to_ns));
    inquiry->finding->action = lacks_registers(row)
                                   ? "Keep fewer values alive at once: give each invocation less to do, or unroll less."
                                   : "Use less shared memory, or let more invocations share it in a larger workgroup.";
    return true;
}

RULE(small_grid, .title = "Too few workgroups to fill the GPU", .watch = watch_filling, .least_share = 0.05,
     .is_estimate = true, .is_in_kernel = true, .revise = revise_grid);
RULE(register_spill, .title = "Registers spill to memory", .least_share = 0.05, .is_estimate = true,
     .is_in_kernel = true, .revise = revise_spill, .is_counted = true);
RULE(low_occupancy, .title = "Too few subgroups fit on a core", .least_share = 0.05, .is_estimate = true,
     .is_in_kernel = true, .revise = revise_occupancy, .is_counted = true);
