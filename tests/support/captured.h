/* A whole run in memory, as plain arrays in the order of its files, with ids turned into pointers. For assertions. */
#ifndef VKLAP_SUPPORT_CAPTURED_H
#define VKLAP_SUPPORT_CAPTURED_H

#include "base/array.h"
#include "capture/read/reader.h"

struct captured_file {
    struct capture_reader *reader;
    const struct capture_tables *tables; /* its process, devices, queues, kernels and labels */
    const struct capture_status *status;
};

struct captured_submission {
    struct capture_submission record; /* `waits` is a copy */
    const struct capture_queue *queue;
    size_t file;
};

struct captured_lap {
    int64_t start_ns, duration_ns;
    uint32_t flags;
    size_t submission;             /* an index into `submissions` */
    size_t first_work, work_count; /* its members, in `works` */
};

/* One member of one lap: a ProfileSession record. */
struct captured_work {
    struct capture_work record;          /* `push` is a copy */
    const struct capture_kernel *kernel; /* blank if it has none */
    const char *name;  /* a dispatch's debug name, else "upload", "download", "copy", "fill", "draw" and so on */
    const char *label; /* "outer/inner", or "" */
    struct capture_work_detail detail; /* zeroed if its lap has none */
    size_t lap;                        /* an index into `laps` */
};

struct captured_task {
    struct capture_task record;
    const char *name;
};

struct captured_compiler {
    const struct capture_compiler *record;
    const struct capture_kernel *kernel;
};

struct captured {
    ARRAY(struct captured_file) files;
    ARRAY(const struct capture_device *) devices;
    ARRAY(const struct capture_queue *) queues;
    ARRAY(const struct capture_note *) notes;
    ARRAY(struct capture_clock) clocks;
    ARRAY(struct captured_submission) submissions;
    ARRAY(struct captured_lap) laps;
    ARRAY(struct captured_work) works;
    ARRAY(struct captured_task) tasks;
    ARRAY(struct capture_compile) compiles;
    ARRAY(struct captured_compiler) compilers;
    ARRAY(const struct capture_counts *) counts;
    ARRAY(const struct capture_uncounted *) uncounted;
    ARRAY(struct capture_overhead) overheads;
    uint64_t timed, untimed, dropped, excluded; /* dispatches */
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    ARRAY(const char *) varying_names; /* by label, while a file is read */
    ARRAY(void *) copies;
};

/* A folder that does not exist gives an empty recording. `counts_only` leaves out submissions, laps, works and tasks,
 * for runs too long to hold. What the size cap has removed is not counted. */
void captured_load(struct captured *captured, const char *folder, bool counts_only);
void captured_free(struct captured *captured);

/* How many works have this name. */
size_t captured_count(const struct captured *captured, const char *name);

/* The work with this name that has `skipped` such works before it, or NULL. */
const struct captured_work *captured_find(const struct captured *captured, const char *name, size_t skipped);

/* The median duration of the laps that hold one work, of this name. -1 if there is none. */
int64_t captured_median_ns(const struct captured *captured, const char *name);

/* The laps as text, such as "a b+copy | a*3": '+' joins the members of a lap, a space parts laps, '|' parts
 * submissions that have laps, and "*N" stands for N equal laps in a row. The caller frees it. */
char *captured_describe(const struct captured *captured);

#endif
