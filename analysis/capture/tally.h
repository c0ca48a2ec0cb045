/* Adds up what a writer has written, so that each new part can open with the totals of those before it. */
#ifndef VKLAP_CAPTURE_TALLY_H
#define VKLAP_CAPTURE_TALLY_H

#include "capture/codec.h"

struct tally;

/* NULL when memory runs out. */
struct tally *tally_new(void);
void tally_free(struct tally *tally);

/* Takes the chunks of all parts as if they were one file, so each definition once. False when memory runs out. */
bool tally_add(struct tally *tally, const uint8_t *chunk, size_t chunk_bytes);

/* Writes a totals record into a zeroed codec, which the caller frees. False when memory runs out. */
bool tally_write(struct tally *tally, struct codec *codec);

#endif
