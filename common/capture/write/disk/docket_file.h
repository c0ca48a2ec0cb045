/* Keeps the docket's page in a file of the run's folder, on the writer's thread. A process has one. If a store to it
 * faults, bus_guard.h puts plain memory in its place. */
#ifndef VKLAP_CAPTURE_DOCKET_FILE_H
#define VKLAP_CAPTURE_DOCKET_FILE_H

#include "capture/format/docket.h"

/* Makes the file, or makes it again if it was deleted or damaged. If that fails, the page stays in plain memory. */
void docket_file_keep(struct docket *docket, const char *folder, uint64_t writer_id);

/* The capture is complete: deletes the file, unless there is work in it that was never collected. */
void docket_file_retire(struct docket *docket);

/* In a forked child, whose docket starts afresh: lets go of the parent's file. */
void docket_file_leave(void);

#endif
