/* Turns one writer's records into run-wide events, and hands them to the merge. */
#ifndef VKLAP_TIMELINE_INTAKE_INTAKE_H
#define VKLAP_TIMELINE_INTAKE_INTAKE_H

#include "timeline/intake/state.h"

/* False when memory runs out. */
bool intake_record(struct intake *intake, const struct capture_tables *tables, const struct capture_record *record);

void intake_free(struct intake *intake);

#endif
