/* Writes the stamps that bound laps. docs/timing.md explains the two kinds, and stamps.c has the table of states. */
#ifndef VKLAP_LAYER_MEASURE_STAMPS_H
#define VKLAP_LAYER_MEASURE_STAMPS_H

#include "measure/meter.h"

/* Whether a lap that begins with a work of `kernel`, which may be NULL, may begin at a launch stamp, as far as the
 * stamps before it go. */
bool stamps_can_launch(const struct meter *meter, struct kernel *kernel);

/* Ends the open lap, if there is one, and begins the next at the same stamp. */
void stamps_begin_lap(struct meter *meter, bool launch, uint32_t work_traits);

/* The same at a launch stamp. False, with nothing done, if the recording would have to grow. */
bool stamps_begin_launched_lap(struct meter *meter);

/* Begins a lap that holds all works until it is closed, and that has no stamp within it. */
void stamps_begin_outer_lap(struct meter *meter);

/* Before a work that joins the open group. */
void stamps_join_group(struct meter *meter, const struct work *work, uint32_t work_traits);

/* Writes a barrier that holds all later work back until all earlier work is done. */
void stamps_isolate(struct meter *meter);

static inline bool stamps_await_barrier(const struct meter *meter) {
    return meter->launch >= LAUNCH_OPTIONAL && meter->launch <= LAUNCH_END_DUE;
}

static inline bool stamps_is_launch_due(const struct meter *meter) {
    return meter->launch == LAUNCH_OPTIONAL || meter->launch == LAUNCH_OWED;
}

/* Whether the open lap holds only direct dispatches, and no barrier has followed them. */
static inline bool stamps_dispatches_await_launch(const struct meter *meter) {
    return stamps_is_launch_due(meter) && meter->lap_traits == TRAIT_DISPATCH;
}

/* Writes the launch stamp that is due. A barrier or an end stamp must come next. */
void stamps_write_launch(struct meter *meter);

/* Before a pipeline barrier of the program's, outside any pass, if a stamp awaits one. */
void stamps_before_barrier(struct meter *meter, enum barred barred, uint32_t barrier_traits);

/* Before any other command that can hold a queue up, and so make a launch stamp late. */
void stamps_interrupt(struct meter *meter);

/* Ends the open lap with an end stamp. */
void stamps_close_lap(struct meter *meter);

#endif
