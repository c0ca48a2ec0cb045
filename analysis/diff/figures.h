/* What a diff shows of a kernel besides its time: its counts, its efficiency, and what the compiler made of it. */
#ifndef VKLAP_DIFF_FIGURES_H
#define VKLAP_DIFF_FIGURES_H

#include "report/report.h"

enum diff_unit {
    DIFF_AMOUNT,
    DIFF_BYTES,
    DIFF_SHARE,
    DIFF_RATIO,
};

/* X(NAME, stable key, words for the user, unit). Counts are for one call. */
#define DIFF_FIGURES(X)                                                                                                \
    X(EFFICIENCY, "efficiency", "efficiency", DIFF_SHARE)                                                              \
    X(FLOPS, "flops", "flops", DIFF_AMOUNT)                                                                            \
    X(INSTRUCTIONS, "instructions", "instructions", DIFF_AMOUNT)                                                       \
    X(LANE_EFFICIENCY, "lane_efficiency", "lanes active", DIFF_SHARE)                                                  \
    X(LOADED, "loaded_bytes", "loaded", DIFF_BYTES)                                                                    \
    X(STORED, "stored_bytes", "stored", DIFF_BYTES)                                                                    \
    X(FOOTPRINT, "footprint_bytes", "footprint", DIFF_BYTES)                                                           \
    X(SECTORS, "sectors_per_request", "sectors a request", DIFF_RATIO)                                                 \
    X(ACCESS_EFFICIENCY, "access_efficiency", "sectors needed", DIFF_SHARE)                                            \
    X(SHARED_TRAFFIC, "shared_traffic_bytes", "shared traffic", DIFF_BYTES)                                            \
    X(BANK_TURNS, "bank_turns_per_request", "bank turns a request", DIFF_RATIO)                                        \
    X(ATOMICS, "atomics", "atomics", DIFF_AMOUNT)                                                                      \
    X(MEETING, "atomic_turns_per_request", "atomics at one address", DIFF_RATIO)                                       \
    X(REGISTERS, "registers", "registers", DIFF_AMOUNT)                                                                \
    X(SPILL, "spill_bytes", "spilled", DIFF_BYTES)                                                                     \
    X(SHARED, "shared_bytes", "shared memory", DIFF_BYTES)

enum diff_figure {
#define X(name, key, words, unit) DIFF_FIGURE_##name,
    DIFF_FIGURES(X)
#undef X
    DIFF_FIGURE_COUNT
};

extern const struct diff_figure_name {
    const char *key, *words;
    enum diff_unit unit;
} diff_figure_names[DIFF_FIGURE_COUNT];

/* Of one kernel in one run. */
struct diff_figures {
    double values[DIFF_FIGURE_COUNT]; /* NAN where unknown */
    bool is_counted;
    const char *limiter; /* its key, or NULL */
};

/* Either may be NULL. */
struct diff_figures diff_figures_of(const struct report_inspection *inspection,
                                    const struct capture_compiler *compiler);

/* Whether both are known, and differ by more than counting or timing again would make them. */
bool diff_figure_changed(enum diff_figure figure, const struct diff_figures *old, const struct diff_figures *new);

#endif
