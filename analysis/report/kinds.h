/* The kinds of finding. findings/rule.h says how to add one. */
#ifndef VKLAP_REPORT_KINDS_H
#define VKLAP_REPORT_KINDS_H

/* X(NAME, stable key). Those up to COMPILE_STALL lie in the gaps between laps. */
#define REPORT_KINDS(X)                                                                                                \
    X(GPU_STARVED, gpu_starved)                                                                                        \
    X(SYNC_ROUND_TRIP, sync_round_trip)                                                                                \
    X(SLOW_POLL, slow_poll)                                                                                            \
    X(COMPILE_STALL, compile_stall)                                                                                    \
    X(TINY_DISPATCHES, tiny_dispatches)                                                                                \
    X(TRANSFER_HEAVY, transfer_heavy)                                                                                  \
    X(INEFFICIENT_WORKGROUPS, inefficient_workgroups)                                                                  \
    X(DEVICE_IMBALANCE, device_imbalance)                                                                              \
    X(BUSY_POLL, busy_poll)                                                                                            \
    X(LOW_BANDWIDTH, low_bandwidth)                                                                                    \
    X(LONG_KERNEL, long_kernel)                                                                                        \
    X(BARRIER_GAPS, barrier_gaps)                                                                                      \
    X(SCATTERED_ACCESS, scattered_access)                                                                              \
    X(REPEATED_LOADS, repeated_loads)                                                                                  \
    X(BANK_CONFLICTS, bank_conflicts)                                                                                  \
    X(ATOMIC_CONTENTION, atomic_contention)                                                                            \
    X(DIVERGENCE, divergence)                                                                                          \
    X(SMALL_GRID, small_grid)                                                                                          \
    X(REGISTER_SPILL, register_spill)                                                                                  \
    X(LOW_OCCUPANCY, low_occupancy)

enum report_kind {
#define X(NAME, name) REPORT_##NAME,
    REPORT_KINDS(X)
#undef X
    REPORT_KIND_COUNT,
};

_Static_assert(REPORT_KIND_COUNT <= 32, "a set of kinds is a uint32_t");

#endif
