#include "collect/gpu_clock.h"

#include "base/clock.h"
#include "collect/sink.h"

#define SAMPLE_EVERY_NS (50 * NS_PER_MS)
#define SAMPLE_STALE_NS NS_PER_S
#define INFERRED_ERROR_NS (100 * NS_PER_US) /* the quickest submission's latency, which the host cannot see */
#define TOLERANCE_NS NS_PER_MS              /* how far a true stamp may seem to lie outside its window */

enum {
    FULL_TRUST = 8
};

static void set_error(struct gpu_clock *clock, int64_t error_ns) {
    clock->error_ns = error_ns;
    if (!sink.writer || (error_ns <= 2 * clock->written_error_ns && clock->written_error_ns <= 2 * error_ns))
        return;
    clock->written_error_ns = error_ns;
    capture_write_clock(sink.writer, &(struct capture_clock){clock->device->record.id, clock->calibrates, error_ns});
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

/* When the first of the stamps was written. False if the stamps, and not the clock, are wrong. */
static bool place(struct gpu_clock *clock, struct gpu_window window, uint64_t last_ticks, uint64_t mask,
                  int64_t span_ns, int64_t *start_ns) {
    const int64_t tolerance_ns = clock->calibrates ? TOLERANCE_NS + clock->error_ns : 0;
    const double start = time_of(clock, last_ticks, mask, window.read_ns + TOLERANCE_NS) - (double)span_ns;
    const bool early = !clock->anchored || start < (double)(window.submit_ns - tolerance_ns);
    const bool late = !early && start + (double)span_ns > (double)(window.read_ns + tolerance_ns);
    if (!early && !late) {
        clock->trust += clock->calibrates && clock->trust < FULL_TRUST;
        *start_ns = (int64_t)start;
        return true;
    }
    if (clock->trust) {
        clock->trust--;
        return false;
    }
    /* From here on the clock is inferred: it moves as little as it must for work to fit its window. */
    const bool was_calibrated = clock->calibrates && clock->anchored;
    if (was_calibrated && sink.writer)
        capture_write_note(sink.writer, &(struct capture_note){
                                            CAPTURE_NOTE_WARNING,
                                            "The driver's calibrated clock disagrees with its timestamps. Start times "
                                            "are inferred from submissions; durations are not affected.",
                                        });
    /* After a jump the old anchor says nothing, and the submission is a far closer bound than the reading. */
    const bool drifted = late && !was_calibrated && start <= (double)(window.read_ns + TOLERANCE_NS);
    *start_ns = drifted ? window.read_ns - span_ns : window.submit_ns;
    if (clock->calibrates)
        clock->written_error_ns = 0;
    clock->calibrates = false;
    clock->anchored = true;
    clock->anchor_ticks = last_ticks;
    clock->anchor_ns = *start_ns + span_ns;
    set_error(clock, INFERRED_ERROR_NS + window.call_ns);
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
