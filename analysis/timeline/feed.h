/* Reads one writer's parts, one after another, and says what was wrong with any of them. */
#ifndef VKLAP_TIMELINE_FEED_H
#define VKLAP_TIMELINE_FEED_H

#include "capture/read/folder.h"
#include "timeline/unfinished.h"

struct feed_part {
    const char *path; /* NULL for a capture in memory */
    uint32_t number;
};

struct feed {
    ARRAY(struct feed_part) parts;
    const void *bytes; /* of a capture in memory */
    size_t size_bytes;

    struct capture_process header; /* from feed_peek(); its strings are in the catalog's pool */
    int64_t first_ns;              /* on its own clock: nothing in it is earlier, as far as the peek could tell */

    struct intake intake;
    struct unfinished unfinished;
    uint64_t records_at_end; /* when the docket of a writer that had ended was last read, or 0 */
    struct capture_reader *reader;
    size_t next_part;
    uint64_t records, record_limit; /* a replay stops at the limit */
    struct timeline_position position;
    const struct timeline_position *aim; /* where to stop for now, or NULL */
    uint32_t times_unlisted;             /* in a row, by the listings of the folder */
    uint64_t counted_bytes;              /* of the current part, in the run's `read_bytes` */
    int64_t grew_ns;                     /* when it last had something new */
    bool at_end;                         /* for now */
    bool finished;                       /* for good */
    bool running;
};

/* Takes in those of the parts that are later than all it has. False when memory runs out. */
bool feed_add_parts(struct feed *feed, struct pool *pool, const struct capture_series *series);

/* Finds out whose capture it is. Sets `usable`, and leaves a note if it is not. False when memory runs out. */
bool feed_peek(struct feed *feed, struct catalog *catalog, bool *usable);

/* Reads until the merge holds `held_bytes`, or to the end. False when memory runs out. */
bool feed_read(struct feed *feed, size_t held_bytes);

bool feed_is_at_aim(const struct feed *feed);

/* Finishes a feed that waits for more if its captures were deleted, which lets go of the last of them. */
void feed_finish_if_deleted(struct feed *feed);

/* Goes back to the start, and forgets `intake`. */
void feed_rewind(struct feed *feed);

#endif
