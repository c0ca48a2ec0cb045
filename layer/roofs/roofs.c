#include "roofs/roofs.h"

#include <stdio.h>

#include "atomics.comp.h"
#include "banks.comp.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "chase.comp.h"
#include "core/run.h"
#include "empty.comp.h"
#include "fp16.comp.h"
#include "fp32.comp.h"
#include "fp64.comp.h"
#include "gather.comp.h"
#include "resident.comp.h"
#include "roofs/matrices.h"
#include "roofs/offer.h"
#include "stream.comp.h"

#define WARM_UP_NS (100 * NS_PER_MS)
#define LONG_PASS_NS 10e6 /* over a footprint: no larger one is tried */

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    LEAST_BUFFER_BYTES = 16 * MIB,
    STREAM_ROUND_BYTES = 8 * KIB,
    ARITHMETIC_ROUND_OPERATIONS = 2 * 256,
};

/* Writing comes first, since it makes the data. */
enum stream_way {
    STREAM_WRITE,
    STREAM_READ,
    STREAM_COPY,
    STREAM_WAYS
};

/* Far beyond the caches of each kind of device, but a small part of its memory. */
static VkDeviceSize buffer_bytes_for(const struct device *device) {
    VkDeviceSize heap_bytes = 0;
    for (uint32_t i = 0; i < device->memory.memoryHeapCount; i++)
        if (device->memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            heap_bytes = (VkDeviceSize)max_of((int64_t)heap_bytes, (int64_t)device->memory.memoryHeaps[i].size);
    const bool is_discrete = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    VkDeviceSize bytes = (VkDeviceSize)(is_discrete ? 1024 : 256) * MIB;
    while (bytes > LEAST_BUFFER_BYTES &&
           (bytes > heap_bytes / 16 || bytes > device->properties.limits.maxStorageBufferRange))
        bytes /= 2;
    return bytes;
}

static struct roof_trial arithmetic_trial(const char *name, uint32_t rounds) {
    return (struct roof_trial){
        .name = name, .rounds = rounds, .work = 1.0 * ARITHMETIC_ROUND_OPERATIONS * TRIAL_LANES * rounds};
}

/* An idle GPU runs at a fraction of its clock. */
static void warm_up(struct trials *trials) {
    const struct roof_trial trial = arithmetic_trial("", 16);
    const int64_t until_ns = clock_now_ns() + WARM_UP_NS;
    while (!trials->rig->device->record.is_cpu && !trials->has_failed && clock_now_ns() < until_ns)
        trial_time_ns(trials, &trial, trial_fit_groups(trials, &trial), 16);
}

static void measure_arithmetic(struct trials *trials, uint32_t offered, uint64_t *operations_per_s) {
    const struct roof_trial fp16 = arithmetic_trial("fp16", 16), fp32 = arithmetic_trial("fp32", 16),
                            fp64 = arithmetic_trial("fp64", 16);
    trials_use(trials, TRIAL_KERNEL(fp32_comp, 0));
    warm_up(trials);
    trial_raise(trials, &fp32, &operations_per_s[CAPTURE_ARITHMETIC_FP32]);
    if (offered & OFFERED_FP16) {
        trials_use(trials, TRIAL_KERNEL(fp16_comp, 0));
        trial_raise(trials, &fp16, &operations_per_s[CAPTURE_ARITHMETIC_FP16]);
    }
    if (offered & OFFERED_FP64) {
        trials_use(trials, TRIAL_KERNEL(fp64_comp, 0));
        trial_raise(trials, &fp64, &operations_per_s[CAPTURE_ARITHMETIC_FP64]);
    }
}

/* Where bandwidth is low, short workgroups keep the whole GPU on nearby addresses. Elsewhere they would be held up by
 * their launch. Returns whether the way is worth trying further: one that lags far behind another only costs time. */
static bool measure_stream(struct trials *trials, enum stream_way way, struct capture_bandwidth *bandwidth) {
    const uint32_t footprint_bytes = (uint32_t)bandwidth->footprint_bytes;
    const uint32_t rounds = footprint_bytes > 16 * MIB ? 2 : 16, group_bytes = rounds * STREAM_ROUND_BYTES;
    char name[64];
    snprintf(name, sizeof name, "bytes %s in %u KiB", (const char *[]){"written", "read", "copied"}[way],
             footprint_bytes / KIB);
    const struct roof_trial trial = {name, rounds, footprint_bytes / 16 - 1, group_bytes,
                                     footprint_bytes / group_bytes};
    uint64_t bytes_per_s = 0;
    trial_raise(trials, &trial, &bytes_per_s);
    if (bytes_per_s > bandwidth->bytes_per_s)
        bandwidth->bytes_per_s = bytes_per_s;
    return bytes_per_s > bandwidth->bytes_per_s / 2 || 1e9 * footprint_bytes < LONG_PASS_NS / 8 * (double)bytes_per_s;
}

/* Returns the largest footprint, all of which is written. */
static uint64_t measure_bandwidths(struct trials *trials, struct roofs *roofs) {
    struct capture_bandwidth *bandwidths = roofs->bandwidths;
    uint32_t count = 0;
    trials_use(trials, TRIAL_KERNEL(stream_comp, STREAM_WRITE));
    for (uint64_t bytes = 16 * (uint64_t)KIB; bytes <= trials->buffer_bytes;
         bytes *= bytes < 4 * (uint64_t)MIB ? 4 : 2) {
        struct capture_bandwidth *bandwidth = &bandwidths[count++];
        bandwidth->footprint_bytes = bytes;
        measure_stream(trials, STREAM_WRITE, bandwidth);
        if (bytes >= LEAST_BUFFER_BYTES && 1e9 * (double)bytes > LONG_PASS_NS * (double)bandwidth->bytes_per_s)
            break;
    }
    for (enum stream_way way = STREAM_READ; way < STREAM_WAYS; way++) {
        trials_use(trials, TRIAL_KERNEL(stream_comp, way));
        for (uint32_t i = 0; i < count; i++)
            if (!measure_stream(trials, way, &bandwidths[i]))
                break;
    }
    for (uint32_t i = count; i-- > 1;) /* what a larger footprint reached, a smaller one can */
        if (bandwidths[i - 1].bytes_per_s < bandwidths[i].bytes_per_s)
            bandwidths[i - 1].bytes_per_s = bandwidths[i].bytes_per_s;
    roofs->record.bandwidth_count = count;
    return count ? bandwidths[count - 1].footprint_bytes : 0;
}

/* A chain with no links takes out the cost of the launch. */
static uint32_t measure_latency_ns(struct trials *trials, uint64_t footprint_bytes) {
    struct roof_trial trial = {.argument = (uint32_t)(footprint_bytes / 4 - 1)};
    trials_use(trials, TRIAL_KERNEL(chase_comp, 0));
    const double launch_ns = trial_best_ns(trials, &trial, 1, 1);
    trial.rounds = 2048;
    return (uint32_t)up_to((int64_t)(trial_best_ns(trials, &trial, 1, 1) - launch_ns) / trial.rounds, UINT32_MAX);
}

/* On a CPU, and on some GPUs, steps that collide come faster than those that do not, so both are tried. */
static void measure_steps(struct trials *trials, struct roofs *roofs) {
    struct capture_roofs *record = &roofs->record;
    const uint32_t lanes_a_turn = (uint32_t)clamped(trials->rig->device->record.subgroup_size, 1, CAPTURE_BANKS);
    const double loads = 128.0 * 16 * TRIAL_LANES;
    record->sectors_per_s = roofs->bandwidths[0].bytes_per_s / CAPTURE_SECTOR_BYTES;
    trials_use(trials, TRIAL_KERNEL(gather_comp, 0));
    trial_raise(trials, &(struct roof_trial){"scattered sectors", 32, 0, 32.0 * 8 * TRIAL_LANES, 1},
                &record->sectors_per_s);
    trials_use(trials, TRIAL_KERNEL(banks_comp, 0));
    trial_raise(trials, &(struct roof_trial){"bank turns", 128, 1, loads / lanes_a_turn, 1}, &record->bank_turns_per_s);
    trial_raise(trials, &(struct roof_trial){"bank turns in conflict", 16, CAPTURE_BANKS, loads / 8, 1},
                &record->bank_turns_per_s);
    trials_use(trials, TRIAL_KERNEL(atomics_comp, 0));
    trial_raise(trials, &(struct roof_trial){"atomics", 16, MIB / 4 - 1, 16.0 * TRIAL_LANES, 1},
                &record->atomics_per_s);
    trial_raise(trials, &(struct roof_trial){"atomics at one address", 16, 0, 16.0 * TRIAL_LANES * 7 / 8, 1},
                &record->contended_atomics_per_s);
}

static void measure_launches(struct trials *trials, struct capture_roofs *record) {
    const struct roof_trial trial = {.name = "empty workgroups", .work = 1};
    const uint32_t calls = 32;
    trials_use(trials, TRIAL_KERNEL(empty_comp, 1));
    trial_raise(trials, &trial, &record->workgroups_per_s);
    record->launch_floor_ns = (uint32_t)up_to((int64_t)trial_best_ns(trials, &trial, 1, calls) / calls, UINT32_MAX);
}

/* The grid grows until some of its workgroups have had to wait for others to end. */
static uint32_t measure_resident_invocations(struct trials *trials) {
    struct check_rig *rig = trials->rig;
    uint32_t most_groups = 0;
    trials_use(trials, TRIAL_KERNEL(resident_comp, 0));
    for (uint32_t groups = 16; groups <= 32768 && most_groups * 16 >= groups - 16 && trials_begin(trials);
         groups *= 4) {
        rig_clear_links(rig);
        rig_dispatch(rig, groups, 8192, 0);
        rig_save_links(rig);
        if (trials_finish(trials))
            most_groups = (uint32_t)max_of(most_groups, min_of(rig_link(rig, 2), groups));
    }
    return most_groups * TRIAL_LANES;
}

bool roofs_measure(struct device *own, const struct queue *queue, uint32_t offered, struct roofs *roofs) {
    struct trials trials = {.buffer_bytes = buffer_bytes_for(own),
                            .is_loud = run.settings.roofs == SETTINGS_ROOFS_MEASURE};
    struct roofs found = {0};
    for (; !(trials.rig = rig_create_bare(own, queue, trials.buffer_bytes, trials.buffer_bytes));
         trials.buffer_bytes /= 2) {
        found.is_noisy = true; /* a cache may hold much of so small a buffer */
        if (trials.buffer_bytes <= LEAST_BUFFER_BYTES)
            return true;
    }
    measure_arithmetic(&trials, offered, found.record.operations_per_s);
    const uint64_t footprint_bytes = measure_bandwidths(&trials, &found);
    found.record.memory_latency_ns = measure_latency_ns(&trials, footprint_bytes);
    measure_steps(&trials, &found);
    measure_launches(&trials, &found.record);
    found.record.resident_invocations = measure_resident_invocations(&trials);
    found.is_noisy |= trials.noisy_count * 4 > trials.count;
    if (!trials.has_failed) {
        /* Without these, the other roofs still stand. */
        matrices_measure(&trials, offered, found.record.operations_per_s);
        found.is_noisy |= trials.has_failed;
        *roofs = found;
    }
    const bool is_idle = !trials.rig->timed_out;
    if (is_idle)
        rig_destroy(trials.rig);
    return is_idle;
}
