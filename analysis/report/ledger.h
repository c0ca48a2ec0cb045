/* Accounts for each nanosecond of each device's window, as laps, waits and compiles go by. Zero it, and set `run`. */
#ifndef VKLAP_REPORT_LEDGER_H
#define VKLAP_REPORT_LEDGER_H

#include "report/evidence.h"

enum {
    LEDGER_DIRECTIONS = 3 /* upload, download and copy, in that order */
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
    uint64_t dispatch_laps;
    int earlier_class; /* of the lap that ends last before the window opens */

    struct timeline_task wait; /* the one that best explains a gap from here on; `process` is NULL for none */

    /* Work with no record may be running: on `blind_queue` until submission `blind_id` is known to be over. */
    bool is_blind;
    const struct timeline_queue *blind_queue;
    uint64_t blind_id;
};

struct ledger_queue {
    struct report_usage usage; /* the sums; `busy_ns` includes `late_ns` */
    int64_t known_bytes_ns, busy_until_ns;
    int64_t late_ns; /* busy after its device's dispatch number `late_after` */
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

/* These return false when memory runs out. `row` is the lap's row by kernel, or REPORT_NO_INDEX if it is excluded. */
bool ledger_add_submission(struct ledger *ledger, const struct timeline_submission *submission);
bool ledger_add_lap(struct ledger *ledger, const struct timeline_lap *lap, uint32_t row);
bool ledger_add_task(struct ledger *ledger, const struct timeline_task *task);
bool ledger_add_compile(struct ledger *ledger, const struct timeline_compile *compile);

/* The totals of the window as it stands, and its split, with every loss however small. */
const struct ledger_totals *ledger_window(const struct ledger_device *device);
struct report_split ledger_split(const struct ledger_totals *totals, int64_t start_ns, int64_t end_ns);

struct report_usage ledger_queue_usage(const struct ledger *ledger, const struct timeline_queue *queue);

/* What starting one group costs on the queue, apart from the stamps. */
int64_t ledger_launch_floor_ns(const struct capture_queue *queue);

void ledger_free(struct ledger *ledger);

#endif
