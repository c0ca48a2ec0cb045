/* The files of one writer: creating them, appending to them, and rolling over. All of it may block. */
#ifndef VKLAP_CAPTURE_PARTS_H
#define VKLAP_CAPTURE_PARTS_H

#include "capture/format/format.h"
#include "capture/write/options.h"
#include "capture/write/parcel.h"

enum {
    PARTS_RUINED = -1 /* the current file is of no more use, so only a parcel that starts a part can be written */
};

struct parts;

/* Touches no file. `options->process` must be filled in. NULL when memory runs out. */
struct parts *parts_new(const struct capture_writer_options *options);
void parts_free(struct parts *parts);

/* In a forked child, where the rest may be in mid-change: closes its copy of the descriptor. */
void parts_leave(struct parts *parts);

/* Absolute. */
const char *parts_folder(const struct parts *parts);

/* Writes all of the parcels, in one system call where it can, or none of them, and then they may be given again. Only
 * the first may start a part, and a writer's very first must. Returns 0, PARTS_RUINED or an errno value. */
int parts_write(struct parts *parts, const struct parcel *const *parcels, size_t count);

/* Gives up on a parcel that was queued. Its dispatches are lost. */
void parts_skip(struct parts *parts, const struct parcel *parcel);

/* Says in the current file's header why writing has stopped, and how many dispatches wait for it to go on.
 * `stop.lost_dispatches` are those lost since the last call. */
void parts_set_stop(struct parts *parts, struct format_stop stop);

#endif
