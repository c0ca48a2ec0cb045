/* A walk over all the captures of a run, merged by time, in memory that does not grow with the run's length.
 *
 *     struct timeline *timeline = timeline_open(folder, &options);
 *     timeline_advance(timeline, &(struct timeline_visitor){.context = state, .lap = on_lap});
 *
 * One timeline is for one thread at a time. */
#ifndef VKLAP_TIMELINE_TIMELINE_H
#define VKLAP_TIMELINE_TIMELINE_H

#include "timeline/events.h"

struct timeline;

/* `path` is a run's folder or one capture. The options' strings and `bytes` must outlive the timeline. Neither reads
 * anything yet. NULL when memory runs out. */
struct timeline *timeline_open(const char *path, const struct timeline_options *options);
struct timeline *timeline_open_memory(const void *bytes, size_t size_bytes, const struct timeline_options *options);
void timeline_close(struct timeline *timeline); /* takes NULL */

/* Delivers all that has not been delivered, reading only new chunks, parts and files. False, with errno, when the
 * folder cannot be listed or memory runs out, and when a visitor returned false. Bad files only leave a note. */
bool timeline_advance(struct timeline *timeline, const struct timeline_visitor *visitor);

/* In place of timeline_advance(), for one who only wants to replay: reads the run for its processes, kernels, names and
 * notes, and delivers nothing. It counts only the dispatches that have no record. */
bool timeline_survey(struct timeline *timeline);

/* Delivers the same events again, with the same identities, even if the run has grown since. Not with `follow`. */
bool timeline_replay(struct timeline *timeline, const struct timeline_visitor *visitor);

/* With `follow`: the writers that are being read, by an index from 0. False past the last. */
bool timeline_writer(const struct timeline *timeline, size_t index, struct timeline_writer *writer);

/* The next advance holds nothing back. With `only_aims`, it also reads only the writers that it was aimed at. */
void timeline_drain_next(struct timeline *timeline, bool only_aims);

/* Makes that advance of a new timeline stop in a writer's captures where another timeline stood. False when memory
 * runs out. Afterwards, timeline_met_aims() is false if a deleted part kept it from reaching such a place. */
bool timeline_aim(struct timeline *timeline, uint64_t writer_id, struct timeline_position position);
bool timeline_met_aims(const struct timeline *timeline);

/* These pointers stay the same for the timeline's life. */
const struct timeline_run *timeline_run(const struct timeline *timeline);
const struct timeline_options *timeline_options(const struct timeline *timeline);
struct names *timeline_names(const struct timeline *timeline);

#endif
