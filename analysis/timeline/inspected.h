/* Keeps the records of an inspection in the run's catalog. Every part of a capture repeats them, and a replay reads
 * them again, so each function passes over what it has already. All return false when memory runs out. */
#ifndef VKLAP_TIMELINE_INSPECTED_H
#define VKLAP_TIMELINE_INSPECTED_H

#include "timeline/catalog.h"

/* `call.facts` is as the writer `writer_id` gave it, but for a time on the run's clock. */
bool inspected_add_counts(struct catalog *catalog, uint64_t writer_id, const struct names_kernel *kernel,
                          struct timeline_counted call);
bool inspected_add_obstacle(struct catalog *catalog, const struct names_kernel *kernel, enum capture_obstacle obstacle);
bool inspected_add_compiler(struct catalog *catalog, const struct names_kernel *kernel,
                            const struct timeline_device *device, const struct capture_compiler *facts);
bool inspected_add_roofs(struct catalog *catalog, struct timeline_device *device, const struct capture_roofs *roofs);

#endif
