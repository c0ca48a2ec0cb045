/* A made-up program that can be played at any rate of sampling. */
#ifndef VKLAP_TESTS_REPORT_PLAY_H
#define VKLAP_TESTS_REPORT_PLAY_H

#include "judge.h"

enum {
    STAMP_NS = 30,
    UNPRICED_NS = 40,
    MAX_WORKS = 128,
};

enum kernel {
    STEADY,
    SKEWED,
    TINY,
    LEFT, /* always beside RIGHT, so its place among the totals is that of their mix */
    RIGHT,
    LOAD,
    KERNEL_COUNT,
};

extern const char *const play_names[KERNEL_COUNT];

/* Plays the same program at any rate, and keeps what is true of it. */
struct play {
    struct synthetic *script;
    uint32_t rate, kernels[KERNEL_COUNT];
    unsigned short times[3], draws[3]; /* for erand48() */
    int64_t unpriced_ns;               /* what a stamp adds beyond its price; UNPRICED_NS unless the test changes it */
    uint64_t calls[KERNEL_COUNT];
    int64_t total_ns[KERNEL_COUNT];

    /* Of the open buffer. */
    struct capture_work works[MAX_WORKS];
    uint32_t work_count;
    int64_t outside_ns;
};

struct program {
    const char *name;
    uint32_t rate, buffers;
    double sigma;       /* of a factor that all of a buffer's calls of `skewed` share */
    double heavy_share; /* of the buffers, in which that kernel takes 30 times as long, for no reason that shows */
    bool reuses;        /* every third buffer can be submitted again, and its calls are unlike the others */
    double slowdown;    /* of `skewed`, as a share */
    double most_error;  /* of `steady`, on average: an error that is honest only by its size is of no use */
    int layers;         /* in a buffer; 0 for 2 */
};

struct play play_open(const char *folder, uint32_t rate, unsigned short seed, uint64_t size_cap_bytes);

/* A command buffer, in a submission of its own. */
void play_begin(struct play *play, bool is_one_time);
void play_call(struct play *play, enum kernel kernel, uint32_t workgroups, double us);
void play_upload(struct play *play, int64_t ns);
void play_end(struct play *play);

/* Log-normal, with a median of 1. */
double play_factor(struct play *play, double sigma);

/* A step has four buffers. The last has a larger grid, as a language model's has. */
void play_program(struct play *play, const struct program *program);

/* Closes the script, and makes its folder the test's "run". */
const struct report *play_judge(struct play *play, const char *folder);

#endif
