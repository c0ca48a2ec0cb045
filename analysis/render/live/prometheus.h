/* A run's metrics in the Prometheus text format. docs/monitoring.md lists them.
 *
 * An exposition remembers what it has shown, so that from one update to the next no counter goes down, and a name keeps
 * its place within the bound on series. One exposition is for one thread at a time. */
#ifndef VKLAP_RENDER_LIVE_PROMETHEUS_H
#define VKLAP_RENDER_LIVE_PROMETHEUS_H

#include <stdio.h>

#include "render/live/prometheus_family.h"
#include "report/report.h"

struct prometheus;

/* `run_name` is the `run` label of every series. NULL when memory runs out. */
struct prometheus *prometheus_new(const char *run_name);
void prometheus_free(struct prometheus *exposition); /* takes NULL */

/* Takes up a line that was written earlier, and ignores any other. Call it before the first update. */
void prometheus_resume(struct prometheus *exposition, const char *line);

/* `run` is that of the report's timeline. False when memory has run out, here or while resuming. */
bool prometheus_update(struct prometheus *exposition, const struct report *report, const struct timeline_run *run,
                       enum prometheus_change change);

void prometheus_write(const struct prometheus *exposition, FILE *out);

/* Comments that say how much of each counter comes from captures that are no longer read. */
void prometheus_write_carried(const struct prometheus *exposition, FILE *out);

#endif
