#include "core/activity.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

#define MAX_GAP_NS (100 * NS_PER_US)
/* What a timed call takes beyond this is likely an interrupt, and says nothing of the other calls. */
#define MAX_TYPICAL_NS (2 * NS_PER_US)

static _Thread_local struct {
    bool has_any;     /* a span has reached ACTIVITY_LEAST_NS */
    int64_t noted_ns; /* in all, recordings included */
    struct activities kept;
} own;

static struct activity_span joined(struct activity_span older, struct activity_span newer) {
    return (struct activity_span){older.start_ns, newer.end_ns, older.busy_ns + newer.busy_ns};
}

bool activity_extend(struct activity_span *span, struct activity_span more) {
    if (more.start_ns < span->end_ns || more.start_ns - span->end_ns > MAX_GAP_NS)
        return false;
    *span = joined(*span, more);
    return true;
}

/* The calls that a timed one stands for came before it, and after the one that was timed before. */
static struct activity_span span_of_calls(int64_t start_ns, uint32_t weight, int64_t earliest_ns) {
    const int64_t end_ns = clock_now_ns();
    const int64_t call_ns = end_ns - start_ns - (weight > 1 ? clock_now_ns() - end_ns : 0);
    const int64_t busy_ns = up_to(call_ns + min_of(call_ns, MAX_TYPICAL_NS) * (weight - 1), end_ns - earliest_ns);
    return (struct activity_span){end_ns - busy_ns, end_ns, busy_ns};
}

void activity_note(enum capture_activity_kind kind, int64_t start_ns, uint32_t weight) {
    struct activity_span *spans = own.kept.spans[kind - ACTIVITY_FIRST_CALLS];
    const struct activity_span calls = span_of_calls(start_ns, weight, spans->end_ns);
    if (!activity_extend(spans, calls)) {
        if (spans->busy_ns >= ACTIVITY_LEAST_NS) {
            struct activity_span *oldest = &spans[ACTIVITY_SPANS - 1];
            *oldest = oldest->busy_ns ? joined(*oldest, oldest[-1]) : oldest[-1];
            memmove(spans + 1, spans, (ACTIVITY_SPANS - 2) * sizeof *spans);
        }
        *spans = calls;
    }
    own.noted_ns += calls.busy_ns;
    own.has_any |= spans->busy_ns >= ACTIVITY_LEAST_NS;
}

struct activity_mark activity_begin_recording(void) {
    return (struct activity_mark){&own, clock_now_ns(), own.noted_ns};
}

struct activity_span activity_end_recording(struct activity_mark begin) {
    if (begin.thread != &own)
        return (struct activity_span){0};
    const int64_t end_ns = clock_now_ns();
    const int64_t busy_ns = max_of(end_ns - begin.start_ns - (own.noted_ns - begin.noted_ns), 0);
    own.noted_ns += busy_ns;
    return (struct activity_span){begin.start_ns, end_ns, busy_ns};
}

struct activities *activity_take(void) {
    struct activities *taken = own.has_any ? malloc(sizeof *taken) : NULL;
    if (taken) {
        *taken = own.kept;
        own.kept = (struct activities){0};
        own.has_any = false;
    }
    return taken;
}
