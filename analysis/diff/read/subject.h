/* What a diff knows of one thing that ran. */
#ifndef VKLAP_DIFF_READ_SUBJECT_H
#define VKLAP_DIFF_READ_SUBJECT_H

#include "base/hash.h"
#include "diff/result.h"

/* A kernel, a kind of other work or a session's label, with the clues that find it in another run. */
struct diff_subject {
    enum diff_type type;
    const char *name; /* the timeline's */
    bool is_named;    /* by more than its hash */
    uint64_t name_key, hash, code_hash;
    /* A kernel's name also depends on the other kernels of its run, and on a folder of .spv files. This does not. */
    uint64_t given_key;    /* of all that the program calls it, or 0 if that is nothing */
    bool is_named_by_file; /* so the other run may know it only by its hash */
    uint64_t variant_key;  /* constants and workgroup size */
    uint64_t threads;      /* of its first call */
    uint64_t calls;
    uint64_t untimed_calls;               /* of those: the ones outside the sample, or all if it was only counted */
    uint64_t buffer_count, latest_buffer; /* of a sample, the submissions that hold it */
    uint64_t replacement_hash;
    uint32_t kernel; /* the timeline's index, if it is one */
};

typedef ARRAY(struct diff_subject) diff_subjects;

/* Fills in the name and the clues, from the first work of a subject that has its type. Names are final only after the
 * timeline's walk. */
void diff_subject_describe(struct diff_subject *subject, const struct timeline_work *work);

#define DIFF_KEY_OF(...) XXH3_64bits((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

#endif
