/* Accounts for each nanosecond of each device's window, as laps, waits and compiles go by. Zero it, and set `run`. */
#ifndef VKLAP_REPORT_LEDGER_H
#define VKLAP_REPORT_LEDGER_H

#include "report/evidence.h"

enum {
    LEDGER_DIRECTIONS = 3 /* upload, download and copy, in that order */
};

enum ledger_class {
    LEDGER_WORK,
    LEDGER_TRANSFER,
    LEDGER_EXCLUDED
};

/* Since a window opened. Transfers and imbalance are not in `lost_ns`: they are known only at the end. */
struct ledger_totals {
    int64_t busy_until_ns, work_until_ns; /* the end of all laps, and of those that are not transfers */
    int64_t busy_ns;
    int64_t work_ns, excluded_ns; /* together, the union of the laps that are not transfers */
    int64_t unexplained_ns, unobserved_ns;
    int64_t lost_ns[REPORT_COSTLY_KIND_COUNT];
    uint64_t counts[REPORT_COSTLY_KIND_COUNT];
    int64_t starved_after_wait_ns;
    struct evidence_sum transfers[LEDGER_DIRECTIONS];
};

struct ledger_device {
    bool is_open;             /* its first dispatch has come */
    int64_t start_ns, end_ns; /* of its window so far */
    struct ledger_totals now;
    struct ledger_totals at_end; /* as of the last dispatch, unless `ends_now` */
    bool ends_now;
    uint64_t extensions;             /* how often a dispatch has moved its end */
    enum ledger_class earlier_class; /* of the lap that ends last before the window opens */

    struct timeline_task wait; /* the one that best explains a gap from here on; `process` is NULL for none */

    /* Work with no record may be running: on `blind_queue` until submission `blind_id` is known to be over. */
    bool is_blind;
    const struct timeline_queue *blind_queue;
    uint64_t blind_id;
};

struct ledger_queue {
    struct report_usage usage; /* the sums; `busy_ns` includes `late_ns` */
    int64_t known_bytes_ns, busy_until_ns;
    uint64_t laps, end_stamps;
    int64_t late_ns; /* busy past the window's end, as it stood after `late_after` extensions */
    uint64_t late_after;
};

struct ledger_compile {
    int64_t start_ns, end_ns;
    uint32_t subject; /* 0, or one more than a kernel's index */
};

typedef ARRAY(struct ledger_compile) ledger_compiles; /* a process's latest, cut so as not to overlap */

struct ledger {
    const struct timeline_run *run;
    ARRAY(struct ledger_device) devices;
    ARRAY(struct ledger_queue) queues;
    ARRAY(ledger_compiles) compiles;
    struct evidence evidence[2][REPORT_KIND_COUNT]; /* of the layer's devices, and of the stand-ins */
};

/* Laps that come together, and where they are being entered. */
struct ledger_entry {
    const struct timeline_lap *laps;
    size_t count;
    const uint32_t *rows; /* by kernel; REPORT_NO_INDEX for an excluded lap */

    /* Set by ledger_approach(). */
    struct ledger_device *device;
    struct evidence *evidence;
    enum ledger_class class;
    uint32_t first_dispatches; /* in the first lap, that the filters keep */
};

/* These return false when memory runs out. */
bool ledger_add_submission(struct ledger *ledger, const struct timeline_submission *submission);
bool ledger_add_task(struct ledger *ledger, const struct timeline_task *task);
bool ledger_add_compile(struct ledger *ledger, const struct timeline_compile *compile);

/* The first accounts for the time up to the laps, and the second, which must follow at once, for the laps. */
bool ledger_approach(struct ledger *ledger, struct ledger_entry *entry);
bool ledger_add_laps(struct ledger *ledger, const struct ledger_entry *entry);

/* The totals of the window as it stands, and its split, with every loss however small. */
const struct ledger_totals *ledger_window(const struct ledger_device *device);
struct report_split ledger_split(const struct ledger_totals *totals, int64_t start_ns, int64_t end_ns);

struct report_usage ledger_queue_usage(const struct ledger *ledger, const struct timeline_queue *queue);

void ledger_free(struct ledger *ledger);

/* For the ledger's own files. */

bool ledger_explain_gap(const struct ledger *ledger, const struct ledger_entry *entry);

/* The losses within laps of dispatches, which other work hides until `hidden_until_ns`. */
bool ledger_estimate(const struct ledger_entry *entry, int64_t hidden_until_ns);

static inline struct ledger_device *ledger_device_of(struct ledger *ledger, const struct timeline_device *device) {
    return ARRAY_REACH(&ledger->devices, device->index) ? &ledger->devices.items[device->index] : NULL;
}

static inline struct report_span ledger_span(const struct ledger_entry *entry, int64_t start_ns, int64_t duration_ns) {
    return (struct report_span){start_ns, duration_ns, entry->laps->queue->device->index};
}

static inline bool ledger_lose(const struct ledger_entry *entry, enum report_kind kind, uint32_t subject, int64_t ns,
                               struct report_span span) {
    if (ns <= 0)
        return true;
    entry->device->now.lost_ns[kind] += ns;
    entry->device->now.counts[kind]++;
    return evidence_add(&entry->evidence[kind], subject, ns, span);
}

#endif
