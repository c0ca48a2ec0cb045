/* Counts a folder's captures into Prometheus metrics, each of them once, however they come and go.
 *
 * Captures whose writers have ended are retired: their figures stay in the counters, and only their writers' ids are
 * remembered, until the files are deleted. So memory follows what is running, and not all that ever ran. */
#ifndef VKLAP_CLI_METRICS_READER_H
#define VKLAP_CLI_METRICS_READER_H

#include <stdbool.h>
#include <stdio.h>

struct metrics_reader;

/* `folder` must outlive the reader, and need not exist. NULL, with errno, when memory runs out. */
struct metrics_reader *metrics_reader_new(const char *folder, const char *run_name);
void metrics_reader_free(struct metrics_reader *reader); /* takes NULL */

/* Carries on from what metrics_reader_write() once wrote for this folder. Call it before the first update. Both these
 * functions give false, with errno, on failure. */
bool metrics_reader_resume(struct metrics_reader *reader, FILE *earlier);

/* Reads what is new. The last update holds nothing back, and retires all that it can. */
bool metrics_reader_update(struct metrics_reader *reader, bool is_last);

/* The metrics, and in comments what a later reader needs to carry on. */
void metrics_reader_write(const struct metrics_reader *reader, FILE *out);

#endif
