/* A profiler's own records, as a capture in memory. */
#ifndef VKLAP_API_SNAPSHOT_H
#define VKLAP_API_SNAPSHOT_H

#include <stddef.h>

struct VklapProfiler;

/* The sessions, transfers and tasks since the profiler was made or reset, for capture_reader_open_memory(). If the
 * oldest no longer fit in its memory, a warning note says so. Thread-safe. The caller frees the result, which is NULL
 * when memory runs out. */
void *profile_snapshot(struct VklapProfiler *profiler, size_t *size_bytes);

#endif
