/* Turns a finished submission into the capture's records. The caller holds the sink's lock, and not the device's. */
#ifndef VKLAP_LAYER_COLLECT_EMIT_H
#define VKLAP_LAYER_COLLECT_EMIT_H

#include "submit/submission.h"

/* What a submission's semaphore waits came to. */
struct awaited {
    int64_t until_ns; /* the last signal whose time is known */
    int64_t host_ns;  /* the last that the host gave */
    bool is_unknown;  /* the time of some signal is not known */
    bool may_leak;    /* and its wait need not have held the opening stamp */
    uint32_t submission_count;
    uint64_t submissions[CAPTURE_MAX_WAITS];
};

/* Returns when the submission ended, or SIGNAL_UNTIMED. */
int64_t emit_submission(struct submission *submission, const struct awaited *awaited);

#endif
