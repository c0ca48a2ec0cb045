/* Adds up what a writer has written, so that each new part can open with the totals of those before it. */
#ifndef VKLAP_CAPTURE_TALLY_H
#define VKLAP_CAPTURE_TALLY_H

#include "capture/format/codec.h"
#include "capture/read/reader.h"

struct capture_tally;

/* NULL when memory runs out. */
struct capture_tally *tally_new(void);
void tally_free(struct capture_tally *tally);

/* Takes the chunks of all parts as if they were one file, so each definition once. False when memory runs out. */
bool tally_add(struct capture_tally *tally, const uint8_t *chunk, size_t chunk_bytes);

/* In place of tally_add(), for a reader that must know what the parts that it missed held. False as above. */
bool tally_add_record(struct capture_tally *tally, const struct capture_tables *tables,
                      const struct capture_record *record);

/* The totals so far; zeros for what has none. */
struct capture_kernel_total tally_kernel(const struct capture_tally *tally, uint32_t device, uint32_t kernel);
uint64_t tally_busy_ns(struct capture_tally *tally, uint32_t device);
struct capture_task_total tally_task(const struct capture_tally *tally, uint32_t name);

/* Writes a totals record into a zeroed codec, which the caller frees. False when memory runs out. */
bool tally_write(struct capture_tally *tally, struct codec *codec);

#endif
