/* Cuts a command buffer's work into groups, and places the stamps between them. docs/timing.md explains the rules. */
#ifndef VKLAP_LAYER_LAPS_H
#define VKLAP_LAYER_LAPS_H

#include "command_buffer.h"
#include "shape.h"

/* Around every action command. `shape` is the command's own enum shape. */
void laps_before_work(struct command_buffer *commands, const struct item *item, uint32_t shape);
void laps_after_work(struct command_buffer *commands);

static inline void laps_add_dependency(struct command_buffer *commands, VkPipelineStageFlags2 source,
                                       VkPipelineStageFlags2 destination, uint32_t shapes) {
    if (!commands->in_pass) {
        order_add_dependency(&commands->laps.order, &commands->laps.last_dependency, source, destination);
        commands->laps.barrier_shapes |= shapes;
    }
}

/* Before a pipeline barrier is passed on, once its dependencies are added. */
void laps_before_barrier(struct command_buffer *commands);

/* Before any other command that can hold a queue up, and so make a launch stamp late. */
void laps_interrupt(struct command_buffer *commands);

/* Ends the open lap with an end stamp, before something that takes time and is nobody's work: a wait, a layout
 * transition, the end of the buffer. */
void laps_close(struct command_buffer *commands);

#endif
