/* Keeps a run's Prometheus text file current, on a thread of its own. */
#ifndef VKLAP_CLI_METRICS_KEEPER_H
#define VKLAP_CLI_METRICS_KEEPER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

#define METRICS_SUFFIX ".prom"
#define METRICS_INTERVAL_NS (5 * NS_PER_S)

struct metrics_keeper;

/* Writes `file` once before it returns. NULL, after a message, on failure. Both strings must outlive the keeper. */
struct metrics_keeper *metrics_keeper_start(const char *run_folder, const char *file, int64_t interval_ns);

/* Writes the file a last time and frees the keeper. False, after a message, if that failed. Takes NULL. */
bool metrics_keeper_stop(struct metrics_keeper *keeper);

/* Writes the file from what the run holds now, with no thread. False after a message. */
bool metrics_write_once(const char *run_folder, const char *file);

#endif
