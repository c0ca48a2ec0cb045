/* What rows are called. */
#ifndef VKLAP_REPORT_ROWS_TITLES_H
#define VKLAP_REPORT_ROWS_TITLES_H

#include "base/pool.h"
#include "timeline/timeline.h"

/* The work's name with its grid or size, and the words of its push constants that `shown_words` has bits for. */
const char *titles_shape(struct pool *pool, const struct timeline_work *work, uint64_t shown_words);

/* For each of the run's devices, a name that no other has. NULL when the pool fails. */
const char **titles_devices(struct pool *pool, const struct timeline_run *run);

const char *titles_process(struct pool *pool, const struct timeline_process *process, bool with_host);

bool titles_need_hosts(const struct timeline_run *run);

#endif
