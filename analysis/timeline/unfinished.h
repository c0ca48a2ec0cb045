/* One writer's work that has no result: what its capture names as unfinished, and what only its docket knows of. */
#ifndef VKLAP_TIMELINE_UNFINISHED_H
#define VKLAP_TIMELINE_UNFINISHED_H

#include "timeline/intake/intake.h"

/* Starts zeroed. */
struct unfinished {
    /* In the run's list, each plus 1. */
    size_t ended_place, lost_place, docket_place;
    /* What the docket of a writer that has ended has added to the counts. */
    uint64_t counted_unfinished, counted_cut_off, counted_paused;
};

/* Both give false when memory runs out. */
bool unfinished_take_record(struct unfinished *state, struct intake *intake, const struct capture_tables *tables,
                            const struct capture_unfinished *record);

/* Once all that the writer has written has been read, the last of it from `path`. Replaces what an earlier call found.
 * The work of a writer that `is_running` is listed, but not counted as dropped. */
bool unfinished_take_docket(struct unfinished *state, struct intake *intake, const struct capture_tables *tables,
                            const char *path, bool is_running);

#endif
