/* Works out what one writer's deleted parts held: the totals that a later part opens with, less what has been read. */
#ifndef VKLAP_TIMELINE_ROLLED_OVER_H
#define VKLAP_TIMELINE_ROLLED_OVER_H

#include "base/map.h"
#include "timeline/events.h"

/* Starts zeroed. */
struct rolled_over {
    struct capture_tally *read;
    struct map places; /* of the writer's entries in the run's list */
};

/* All that return bool give false when memory runs out. This one needs every record of a writer whose later totals are
 * to be used; for the first totals alone it need not be called. */
bool rolled_over_read(struct rolled_over *state, const struct capture_tables *tables,
                      const struct capture_record *record);

/* Each puts `entry`, which names what a row of the totals is about, into the run's list, or brings it up to date. */
bool rolled_over_set_kernel(struct rolled_over *state, struct timeline_run *run, struct timeline_rolled_over entry,
                            const struct capture_kernel_total *total);
bool rolled_over_set_device(struct rolled_over *state, struct timeline_run *run, struct timeline_rolled_over entry,
                            const struct capture_device_total *total);
bool rolled_over_set_task(struct rolled_over *state, struct timeline_run *run, struct timeline_rolled_over entry,
                          const struct capture_task_total *total);

void rolled_over_free(struct rolled_over *state);

#endif
