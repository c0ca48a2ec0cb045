/* Turns the host log into the capture's records. */
#ifndef VKLAP_LAYER_COLLECT_HOST_RECORDS_H
#define VKLAP_LAYER_COLLECT_HOST_RECORDS_H

#include "submit/submission.h"

/* Empties the log, and returns whether it held anything. The caller holds the sink's lock. */
bool host_records_write(struct device *device);

/* Whether the kernel filter lets a kernel through. The files that may hold its name are written first. */
bool host_records_pass_filter(struct device *device, const struct kernel *kernel);

/* Writes what the host did towards a submission while its queue stood idle. */
void host_records_write_activities(const struct submission *submission, int64_t idle_since_ns);

void host_records_write_stop(int64_t start_ns, int64_t end_ns);

/* A CPU device stops with its process. This takes the latest stop off a lap of such a device that holds most of it,
 * which leaves the lap uncertain: the stop's start is known only to within one nap. */
void host_records_cut_stop(struct capture_lap *lap);

#endif
