/* The pauses of a run, which all its processes report, as one list. The times between them are its stretches. */
#ifndef VKLAP_TIMELINE_PAUSES_H
#define VKLAP_TIMELINE_PAUSES_H

#include "timeline/catalog.h"

/* `shift_ns` moves it onto the run's clock. Both return false when memory runs out. */
bool pauses_add(struct catalog *catalog, struct capture_pause pause, int64_t shift_ns);

/* An idle program has not yet written the latest turn of its switch, and a killed one never will. So this asks the
 * switch, whose times are of use if `shares_clock`. */
bool pauses_ask_switch(struct catalog *catalog, bool shares_clock);

/* When the stretch began that work belongs to which was submitted at `time_ns`. INT64_MIN before the first pause. It
 * is final once that work has been read. */
int64_t pauses_find_stretch_ns(const struct timeline_run *run, int64_t time_ns);

#endif
