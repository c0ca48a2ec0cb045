/* The fields of each record, after its tag. One function serves the writer and the reader: see codec.h. The reader
 * passes a zeroed record to be filled in, and the writer a copy of its own, which is brought within the limits. */
#ifndef VKLAP_CAPTURE_LAYOUT_H
#define VKLAP_CAPTURE_LAYOUT_H

#include "capture/format/codec.h"

void layout_process(struct codec *codec, struct capture_process *process); /* but for writer_id and part */
void layout_device(struct codec *codec, struct capture_device *device);
void layout_queue(struct codec *codec, struct capture_queue *queue);
void layout_kernel(struct codec *codec, struct capture_kernel *kernel);
void layout_label(struct codec *codec, struct capture_label *label);
void layout_object(struct codec *codec, struct capture_object *object);
void layout_note(struct codec *codec, struct capture_note *note);
void layout_totals(struct codec *codec, struct capture_totals *totals);
void layout_clock(struct codec *codec, struct capture_clock *clock);
void layout_miss(struct codec *codec, struct capture_miss *miss);
void layout_task(struct codec *codec, struct capture_task *task);
void layout_compile(struct codec *codec, struct capture_compile *compile);

/* `waits` stands for submission->waits. */
void layout_submission(struct codec *codec, struct capture_submission *submission, uint64_t waits[CAPTURE_MAX_WAITS]);

/* All but work->push. If there are push constants, the id of a work that they resemble and layout_push() follow. */
void layout_work(struct codec *codec, struct capture_work *work);

/* The bytes of `push` that differ from those of `like`. */
void layout_push(struct codec *codec, uint8_t *push, uint32_t push_bytes, const struct capture_work *like);

#endif
