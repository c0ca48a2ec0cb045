/* The five commands that may come with each dispatch. A command buffer chooses at its start what handles each of them.
 *
 * A program runs so much code between two dispatches that ours has left the processor's nearest cache by then, and each
 * 64 bytes of it cost about 3 ns. So the usual cases have short handlers, which lie side by side. */
#ifndef VKLAP_LAYER_RECORD_HANDLERS_H
#define VKLAP_LAYER_RECORD_HANDLERS_H

#include "core/api.h"

struct handlers {
    PFN_vkCmdBindPipeline bind_pipeline;
    PFN_vkCmdBindDescriptorSets bind_sets;
    PFN_vkCmdPushConstants push_constants;
    PFN_vkCmdPipelineBarrier barrier;
    PFN_vkCmdDispatch dispatch;
};

#define SHORT_HANDLER __attribute__((hot, flatten))
#define FULL_HANDLER __attribute__((noinline, flatten))

#define HANDLER(command) __typeof__(*(PFN_vk##command)0)

/* These are right for any command buffer. */
extern const struct handlers handlers_for_any;
HANDLER(CmdBindPipeline) handle_bind_pipeline;
HANDLER(CmdBindDescriptorSets) handle_bind_sets;
HANDLER(CmdPushConstants) handle_push_constants;
HANDLER(CmdPipelineBarrier) handle_barrier;
HANDLER(CmdDispatch) handle_dispatch;

/* These are for a plain buffer: one that has a seat (see recorder.h), and in which no other code runs in a kernel's
 * place. They leave what is unusual to those above. */
HANDLER(CmdBindPipeline) handle_plain_bind_pipeline;
HANDLER(CmdPushConstants) handle_plain_push_constants;
HANDLER(CmdDispatch) handle_plain_dispatch, handle_dispatch_outside_sample, handle_untimed_dispatch;

#endif
