/* Which Vulkan calls a thread spends its time in. It keeps them until it next submits, and the collector writes those
 * during which the queue stood idle. Nothing here takes a lock. */
#ifndef VKLAP_LAYER_CORE_ACTIVITY_H
#define VKLAP_LAYER_CORE_ACTIVITY_H

#include <stdbool.h>

#include "base/clock.h"
#include "capture/format/records.h"

/* Less than this explains no gap. */
#define ACTIVITY_LEAST_NS (10 * NS_PER_US)

enum {
    ACTIVITY_TIMED_EVERY = 64, /* of the calls that may come with each dispatch, one in so many is timed */
    ACTIVITY_SPANS = 4,        /* kept of each kind; past that the oldest are joined */
    ACTIVITY_FIRST_CALLS = CAPTURE_ACTIVITY_ALLOCATING,
};

/* Calls of one kind that followed each other closely. Zeroed, there were none. */
struct activity_span {
    int64_t start_ns, end_ns, busy_ns;
};

struct activities {
    struct activity_span spans[CAPTURE_ACTIVITY_COUNT - ACTIVITY_FIRST_CALLS][ACTIVITY_SPANS]; /* newest first */
};

/* Joins `more` to a span that it follows closely. False if it does not. */
bool activity_extend(struct activity_span *span, struct activity_span more);

/* Notes a call of this thread's that has just ended, and stands for `weight` such calls. */
void activity_note(enum capture_activity_kind kind, int64_t start_ns, uint32_t weight);

/* Makes a call that has a result, and notes it. */
#define ACTIVITY_TIMED(kind, call)                                                                                     \
    __extension__({                                                                                                    \
        const int64_t timed_start_ns = clock_now_ns();                                                                 \
        const VkResult timed_result = (call);                                                                          \
        activity_note(CAPTURE_ACTIVITY_##kind, timed_start_ns, 1);                                                     \
        timed_result;                                                                                                  \
    })

/* The first work and the end of a command buffer. What the thread notes between them is not part of the recording. */
struct activity_mark {
    const void *thread;
    int64_t start_ns, noted_ns;
};
struct activity_mark activity_begin_recording(void);
struct activity_span activity_end_recording(struct activity_mark begin);

/* What the thread has noted since it last asked, for the caller to free. NULL if that is next to nothing. */
struct activities *activity_take(void);

#endif
