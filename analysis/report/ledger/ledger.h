/* Accounts for each nanosecond of each device's window, as laps, waits and compiles go by. Zero it, and set `run`. */
#ifndef VKLAP_REPORT_LEDGER_LEDGER_H
#define VKLAP_REPORT_LEDGER_LEDGER_H

#include "report/ledger/evidence.h"
#include "report/ledger/host.h"
#include "report/ledger/launch.h"
#include "report/ledger/overhead.h"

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
    int64_t overhead_ns; /* no part of the window */
    int64_t paused_ns;   /* of that */
    int64_t flush_ns;    /* between laps: what our stamps add to the end of a command buffer */
    /* Within laps that nothing overlapped: what our stamps cost, and the empty time after clocked groups. A rule that
     * books empty time as a loss takes it from here. */
    int64_t work_stamps_ns, transfer_stamps_ns, empty_ns;
    int64_t lost_ns[REPORT_KIND_COUNT];
    uint64_t counts[REPORT_KIND_COUNT];
    int64_t starved_after_wait_ns, starved_in_submit_ns;
    int64_t lost_core_ns; /* the part of the round trips in which a spinning thread did not run */
    struct evidence_sum transfers[LEDGER_DIRECTIONS];
};

/* A loss in a gap that is in the window only if another dispatch follows. */
struct ledger_late_loss {
    enum report_kind kind;
    uint32_t subject;
    struct evidence_sum sum;
    struct report_span span;
};

enum {
    LEDGER_RECENT_WAITS = 8
};

struct ledger_device {
    bool is_open;             /* its first dispatch has come, which opens its window */
    int64_t start_ns, end_ns; /* of its window so far */
    struct ledger_totals now;
    struct ledger_totals at_end;                /* `now` as it stood after the last dispatch; stale while `ends_now` */
    bool ends_now;                              /* the latest lap held a dispatch, so the window ends with it */
    uint64_t extensions;                        /* how often a dispatch has moved its end */
    enum ledger_class earlier_class;            /* of the lap that ends last before the window opens */
    ARRAY(struct ledger_late_loss) late_losses; /* in `now`, but not yet in the evidence */

    struct timeline_task wait; /* the host's wait that would best explain the next gap; `process` is NULL for none */
    bool wait_spins;
    const struct timeline_process *latest_process; /* these two are of the latest lap's submission */
    uint64_t latest_id;
    struct gap_spinner spinner;
    struct ledger_wait {
        int64_t end_ns;
        uint32_t thread;
    } recent_waits[LEDGER_RECENT_WAITS]; /* a ring */
    uint32_t wait_count;

    struct overhead overhead;
    int64_t stretch_ns; /* when the pause before its latest work ended, or 0: see report/pause/books.h */

    /* Work with no record may be running: on `blind_queue` until submission `blind_id` is known to be over. */
    bool is_blind;
    const struct timeline_queue *blind_queue;
    uint64_t blind_id;
};

struct ledger_queue {
    struct report_usage usage; /* the sums; `busy_ns` includes `late_ns` */
    int64_t known_bytes_ns, busy_until_ns;
    int64_t stamps_ns;         /* taken off its laps */
    uint64_t laps, end_stamps; /* of those whose stamps are not priced */
    int64_t end_stamp_lead;    /* of the others: how many more an end stamp delayed than not */
    int64_t late_ns;           /* busy past the window's end, as it stood after `late_after` extensions */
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
    struct host host;
    int64_t stopped_ns;                             /* summed over the processes */
    struct evidence evidence[2][REPORT_KIND_COUNT]; /* of the layer's devices, and of the stand-ins */
};

/* Laps that the timeline delivered together, and the accounts that they go into. */
struct ledger_entry {
    const struct timeline_lap *laps;
    size_t count;
    const uint32_t *rows; /* by kernel; REPORT_NO_INDEX for an excluded lap */

    /* Set by ledger_approach(). */
    const struct timeline_run *run;
    struct ledger_device *device;
    struct evidence *evidence;
    enum ledger_class class;
    uint32_t first_dispatches; /* in the first lap, that the filters keep */

    /* Set by ledger_add_laps(). */
    bool is_watched;         /* they are in the window and hold only dispatches, so the rules should see them */
    int64_t hidden_until_ns; /* until when earlier work kept the device busy anyway */
    int64_t longest_ns;      /* the most that timeline_busy_ns() gives for any of them */
    uint64_t clocked_count;
    struct launch launch;
};

/* Declares `lap`, a pointer to each of an entry's laps in turn. */
#define LEDGER_EACH_LAP(lap, entry)                                                                                    \
    for (const struct timeline_lap *lap = (entry)->laps, *end_of_laps = lap + (entry)->count; lap < end_of_laps; lap++)

/* These return false when memory runs out. */
bool ledger_add_submission(struct ledger *ledger, const struct timeline_submission *submission);
bool ledger_add_task(struct ledger *ledger, const struct timeline_task *task);
bool ledger_add_compile(struct ledger *ledger, const struct timeline_compile *compile);
bool ledger_add_activity(struct ledger *ledger, const struct timeline_activity *activity);
bool ledger_add_session(struct ledger *ledger, const struct timeline_lap *session);
bool ledger_add_overhead(struct ledger *ledger, const struct timeline_overhead *overhead);

/* The first accounts for the time up to the laps, and the second, which must follow at once, for the laps. */
bool ledger_approach(struct ledger *ledger, struct ledger_entry *entry);
bool ledger_add_laps(struct ledger *ledger, struct ledger_entry *entry);

/* The totals of the window as it stands, and its split, with every loss however small. */
const struct ledger_totals *ledger_window(const struct ledger_device *device);
struct report_split ledger_split(const struct ledger_totals *totals, int64_t start_ns, int64_t end_ns);

struct report_usage ledger_queue_usage(const struct ledger *ledger, const struct timeline_queue *queue);

void ledger_free(struct ledger *ledger);

/* For the ledger's own files, and for the rules. */

bool ledger_explain_gap(struct ledger *ledger, const struct ledger_entry *entry);
bool ledger_extend_window(struct ledger *ledger, const struct ledger_entry *entry); /* over the gaps past its end */

static inline struct ledger_device *ledger_device_of(struct ledger *ledger, const struct timeline_device *device) {
    return ARRAY_REACH(&ledger->devices, device->index) ? &ledger->devices.items[device->index] : NULL;
}

static inline struct report_span ledger_span(const struct ledger_entry *entry, int64_t start_ns, int64_t duration_ns) {
    return (struct report_span){start_ns, duration_ns, entry->laps->queue->device->index, 0};
}

/* Books `sum.count` cases of a loss, which took `sum.ns` in all. Both return false when memory runs out. */
static inline bool ledger_lose(const struct ledger_entry *entry, enum report_kind kind, uint32_t subject,
                               struct evidence_sum sum, struct report_span span) {
    if (sum.ns <= 0)
        return true;
    entry->device->now.lost_ns[kind] += sum.ns;
    entry->device->now.counts[kind] += sum.count;
    return evidence_add(&entry->evidence[kind], subject, sum, span);
}

/* The same for a loss within one of the entry's laps. It is filed under the lap's row, less what other work hid. */
static inline bool ledger_lose_in_lap(const struct ledger_entry *entry, enum report_kind kind,
                                      const struct timeline_lap *lap, uint64_t count, int64_t ns) {
    const int64_t bare_ns = min_of(lap->start_ns + lap->duration_ns - entry->hidden_until_ns, lap->duration_ns);
    return ledger_lose(entry, kind, entry->rows[lap - entry->laps], (struct evidence_sum){count, min_of(ns, bare_ns)},
                       ledger_span(entry, lap->start_ns, lap->duration_ns));
}

#endif
