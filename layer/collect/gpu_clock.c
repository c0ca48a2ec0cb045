#include "collect/gpu_clock.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "collect/sink.h"

#define SAMPLE_EVERY_NS (50 * NS_PER_MS)
#define SAMPLE_STALE_NS NS_PER_S
#define TOLERANCE_NS NS_PER_MS /* how far a true stamp may seem to lie outside its window */

enum {
    FULL_TRUST = 8,
    NS_PER_DRIFT = 10000, /* two crystals part by at most 100 ppm */
};

/* The capture is told half as much again, so that it need not hear of each small rise. */
static void set_error(struct gpu_clock *clock, int64_t error_ns) {
    clock->error_ns = error_ns;
    if (!sink.writer || (error_ns <= clock->written_error_ns && clock->written_error_ns <= 3 * error_ns))
        return;
    clock->written_error_ns = error_ns + error_ns / 2;
    capture_write_clock(sink.writer,
                        &(struct capture_clock){clock->device->record.id, clock->calibrates, clock->written_error_ns});
}

struct gpu_clock gpu_clock_make(const struct device *device) {
    const struct first_stamp *first = &device->first_stamp;
    return (struct gpu_clock){.device = device,
                              .calibrates = device->features & FEATURE_CALIBRATION,
                              .anchored = first->ticks != 0,
                              .anchor_ticks = first->ticks,
                              .anchor_ns = first->earliest_ns,
                              .later_ns = first->within_ns,
                              .bounded_ns = first->earliest_ns};
}

void gpu_clock_calibrate(struct gpu_clock *clock) {
    static const VkCalibratedTimestampInfoEXT domains[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT},
    };
    const int64_t before_ns = clock_now_ns(), age_ns = before_ns - clock->anchor_ns;
    if (!clock->calibrates || !clock->device->newer.GetCalibratedTimestamps ||
        (clock->anchored && age_ns < SAMPLE_EVERY_NS))
        return;
    uint64_t sample[2], deviation_ns;
    if (clock->device->newer.GetCalibratedTimestamps(clock->device->handle, 1 + clock->device->samples_host, domains,
                                                     sample, &deviation_ns) != VK_SUCCESS)
        return;
    /* The sample was taken during the call, whatever the driver says. */
    const int64_t after_ns = clock_now_ns();
    int64_t host_ns = (before_ns + after_ns) / 2, error_ns = (after_ns - before_ns) / 2;
    if (clock->device->samples_host && (int64_t)sample[1] >= before_ns && (int64_t)sample[1] <= after_ns &&
        deviation_ns < (uint64_t)error_ns) {
        host_ns = (int64_t)sample[1];
        error_ns = (int64_t)deviation_ns;
    }
    error_ns += NS_PER_US; /* drift until the next sample */
    if (clock->anchored && error_ns > 2 * clock->error_ns && age_ns < SAMPLE_STALE_NS)
        return; /* we were preempted: the older sample is the better one */
    clock->anchored = true;
    clock->anchor_ticks = sample[0];
    clock->anchor_ns = host_ns;
    set_error(clock, error_ns);
}

/* A narrow counter shows each value again and again: take the latest time that is not after `latest_ns`. */
static double time_of(const struct gpu_clock *clock, uint64_t ticks, uint64_t mask, int64_t latest_ns) {
    const double tick_ns = clock->device->record.tick_ns;
    int64_t since_anchor = (int64_t)(ticks - clock->anchor_ticks);
    if (mask != UINT64_MAX) {
        const int64_t latest = (int64_t)((double)(latest_ns - clock->anchor_ns) / tick_ns);
        since_anchor = latest - (int64_t)((uint64_t)(latest - since_anchor) & mask);
    }
    return (double)clock->anchor_ns + (double)since_anchor * tick_ns;
}

/* With no calibration, each execution narrows the bounds of the clock, since it ran within its window, and drift widens
 * them again. The clock moves as little as it must to stay within them. Returns when the first stamp was written. */
static int64_t infer(struct gpu_clock *clock, struct gpu_window window, uint64_t last_ticks, double start,
                     int64_t span_ns) {
    int64_t from_ns = window.submit_ns, to_ns = max_of(window.read_ns - span_ns, from_ns), start_ns = from_ns;
    /* After a jump the old anchor says nothing, and the submission is a far closer bound than the reading. */
    const bool is_known = clock->anchored && start >= 0 && start <= (double)(window.read_ns + TOLERANCE_NS);
    if (is_known) {
        start_ns = (int64_t)start;
        const int64_t drift_ns = llabs(start_ns + span_ns - clock->bounded_ns) / NS_PER_DRIFT + 1;
        const int64_t least_ns = start_ns - clock->earlier_ns - drift_ns,
                      most_ns = start_ns + clock->later_ns + drift_ns;
        if (least_ns <= to_ns && most_ns >= from_ns) { /* or else the clock has strayed, and only the window holds */
            from_ns = max_of(from_ns, least_ns);
            to_ns = min_of(to_ns, most_ns);
        }
    }
    if (!is_known || start_ns < from_ns || start_ns > to_ns) {
        start_ns = clamped(start_ns, from_ns, to_ns);
        clock->anchored = true;
        clock->anchor_ticks = last_ticks;
        clock->anchor_ns = start_ns + span_ns;
    }
    clock->earlier_ns = start_ns - from_ns;
    clock->later_ns = to_ns - start_ns;
    clock->bounded_ns = start_ns + span_ns;
    set_error(clock, to_ns - from_ns + NS_PER_US);
    return start_ns;
}

static void give_up_calibration(struct gpu_clock *clock) {
    if (clock->anchored && sink.writer)
        capture_write_note(sink.writer, &(struct capture_note){
                                            CAPTURE_NOTE_WARNING,
                                            "The driver's calibrated clock disagrees with its timestamps. Start times "
                                            "are inferred from submissions; durations are not affected.",
                                        });
    *clock = (struct gpu_clock){.device = clock->device};
}

/* When the first of the stamps was written. False if the stamps, and not the clock, are wrong. */
static bool place(struct gpu_clock *clock, struct gpu_window window, uint64_t last_ticks, uint64_t mask,
                  int64_t span_ns, int64_t *start_ns) {
    const int64_t tolerance_ns = TOLERANCE_NS + clock->error_ns;
    const double start = time_of(clock, last_ticks, mask, window.read_ns + TOLERANCE_NS) - (double)span_ns;
    if (clock->calibrates && clock->anchored && start >= (double)(window.submit_ns - tolerance_ns) &&
        start + (double)span_ns <= (double)(window.read_ns + tolerance_ns)) {
        clock->trust += clock->trust < FULL_TRUST;
        *start_ns = (int64_t)start;
        return true;
    }
    if (clock->trust) {
        clock->trust--;
        return false;
    }
    if (clock->calibrates)
        give_up_calibration(clock);
    *start_ns = infer(clock, window, last_ticks, start, span_ns);
    return true;
}

bool gpu_clock_convert(struct gpu_clock *clock, const struct family *family, struct gpu_window window, uint64_t *stamps,
                       uint32_t count) {
    const uint64_t mask = family_tick_mask(family), last_ticks = stamps[count - 1];
    const double tick_ns = clock->device->record.tick_ns;
    if (!(tick_ns > 1e-4))
        return false;
    /* A stamp that goes backwards shows as a step of nearly a whole wrap, which the window cannot hold. */
    const double window_ns = (double)(window.read_ns - window.submit_ns) * 1.001 + (double)TOLERANCE_NS;
    const uint64_t most_ticks = (uint64_t)(window_ns / tick_ns);
    uint64_t previous = stamps[0], total_ticks = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t step = (stamps[i] - previous) & mask;
        if (!(stamps[i] & mask) || step > most_ticks - total_ticks)
            return false;
        previous = stamps[i];
        total_ticks += step;
        stamps[i] = (uint64_t)(int64_t)((double)(int64_t)total_ticks * tick_ns + 0.5);
    }
    int64_t start_ns;
    if (!place(clock, window, last_ticks, mask, (int64_t)stamps[count - 1], &start_ns))
        return false;
    for (uint32_t i = 0; i < count; i++)
        stamps[i] += (uint64_t)start_ns;
    return true;
}

bool gpu_clock_can_wrap(const struct gpu_clock *clock, const struct family *family, int64_t span_ns) {
    return (double)(span_ns + TOLERANCE_NS) > (double)family_tick_mask(family) * clock->device->record.tick_ns;
}
