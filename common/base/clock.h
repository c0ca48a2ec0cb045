/* The host's clocks. Every time in a capture is on CLOCK_MONOTONIC. */
#ifndef VKLAP_BASE_CLOCK_H
#define VKLAP_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t clock_read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline int64_t clock_now_ns(void) {
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(int64_t ns) {
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

/* For the timed waits that take CLOCK_REALTIME. ThreadSanitizer does not know their monotonic twins. */
static inline struct timespec clock_wall_deadline(int64_t from_now_ns) {
    return clock_timespec(clock_read_ns(CLOCK_REALTIME) + from_now_ns);
}

/* The processor's own counter: the TSC on x86-64, CNTVCT on Arm64, and nanoseconds elsewhere. It counts at a steady
 * rate, which on Arm64 may be as low as 19.2 MHz, so a short call can take 0 cycles. */
static inline uint64_t clock_cycles(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;
    /* Without the barrier, the processor may read the counter before the call that is being timed has returned. */
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return (uint64_t)clock_now_ns();
#endif
}

#endif
