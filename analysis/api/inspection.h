/* A kernel's inspection, its compiler's figures and a device's roofs, as programs that link libvklap see them. Each
 * gives NULL for NULL, and points into `pool`, which must be checked for failure. */
#ifndef VKLAP_API_INSPECTION_H
#define VKLAP_API_INSPECTION_H

#include <vklap/vklap.h>

#include "report/report.h"

const VklapInspection *view_inspection(const struct report_inspection *model, struct pool *pool);
const VklapCompilerFigures *view_compiler(const struct report_compiler *model, struct pool *pool);
const VklapRoofs *view_roofs(const struct capture_roofs *model, struct pool *pool);

#endif
