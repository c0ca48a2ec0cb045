/* The files of one writer: creating them, appending to them, rolling over, and giving up. All of it may block. */
#ifndef VKLAP_CAPTURE_PARTS_H
#define VKLAP_CAPTURE_PARTS_H

#include "capture/write/options.h"
#include "capture/write/parcel.h"

struct parts;

/* Touches no file. `options->process` must be filled in. NULL when memory runs out. */
struct parts *parts_new(const struct capture_writer_options *options);
void parts_free(struct parts *parts);

/* In a forked child, where the rest may be in mid-change: closes its copy of the descriptor. */
void parts_leave(struct parts *parts);

/* The first parcel must start a part. After a failure, which is said on stderr, parcels are only counted. */
void parts_write(struct parts *parts, const struct parcel *parcel);

#endif
