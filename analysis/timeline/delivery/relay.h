/* Takes events from the merge to a visitor: at once, or through a ring of copies to a thread that runs the visitor
 * while more is read. The visitor sees the same either way, since whoever changes what it may read calls relay_wait()
 * first.
 *
 * Functions that return a bool give false, with the visitor's errno, once they find that it has returned false. */
#ifndef VKLAP_TIMELINE_DELIVERY_RELAY_H
#define VKLAP_TIMELINE_DELIVERY_RELAY_H

#include "timeline/delivery/delivery.h"

enum {
    RELAY_LINE_BYTES = 64 /* of a processor's cache. What one thread writes to a line slows another that reads it. */
};

/* Set `visitor`, and zero the rest. */
struct relay {
    _Alignas(RELAY_LINE_BYTES) const
        struct timeline_visitor *visitor;              /* a visitor's state may be beside it on the stack */
    struct relay_ring *ring;                           /* NULL while there is no thread */
    unsigned char *at, *end;                           /* the room that is left in the batch being filled */
    const struct timeline_submission *original, *copy; /* the latest in that batch */
};

/* Where no thread can be had, or there is one core, the relay goes on without. relay_end() must follow. */
void relay_start_thread(struct relay *relay);

/* What these are given need last only for the call. See struct delivery. */
bool relay_submission(struct relay *relay, const struct timeline_submission *submission);
bool relay_laps(struct relay *relay, const struct timeline_submission *submission, const struct inbox_lap *first,
                size_t bytes, uint32_t flags);
bool relay_event(struct relay *relay, const struct inbox_event *event);

/* Lets the thread have all so far. A submission that has been relayed may change only after this. */
bool relay_send(struct relay *relay);

/* These return once the visitor has had everything, and the second ends the thread. */
bool relay_wait(struct relay *relay);
bool relay_end(struct relay *relay);

#endif
