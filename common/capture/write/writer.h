/* Writes one process's records into a run's folder.
 *
 * The caller serialises all calls on one writer. They only touch memory: a thread of the writer's own does the I/O,
 * and sleeps while there is none. Nothing here fails. What a slow or full disk cannot take waits in memory, up to a
 * limit. Past that it is dropped, its dispatches are counted in the capture, and a line on stderr says so.
 * Pointers are not kept. */
#ifndef VKLAP_CAPTURE_WRITER_H
#define VKLAP_CAPTURE_WRITER_H

#include <stddef.h>

#include "capture/write/options.h"

struct capture_writer;

/* NULL only when memory or threads run out. */
struct capture_writer *capture_writer_open(const struct capture_writer_options *options);

/* A writer that was opened with `is_held` touches no disk and says nothing until this call, which flushes all that it
 * was given. If it is closed first, it leaves nothing. */
void capture_writer_release(struct capture_writer *writer);

/* Has the I/O thread store an attachment in the run's folder, ahead of any record that waits. It keeps `suffix`, and
 * frees `bytes`. If that fails, a line on stderr says so. Not for a writer to memory. */
void capture_writer_attach(struct capture_writer *writer, const char *suffix, void *bytes, size_t size_bytes);

/* Hands all records so far to the I/O thread. `settled_ns` promises that no later lap or submission starts before it.
 */
void capture_writer_flush(struct capture_writer *writer, int64_t settled_ns);

bool capture_writer_has_events(const struct capture_writer *writer); /* that are not flushed */

/* Waits until what was flushed is written, the disk has refused it, or the writer's patience has run out. */
void capture_writer_wait(struct capture_writer *writer);

/* How long a wait may take: 3 s unless set. After one has given up, the others return at once until the disk has
 * taken something or this is called again. */
void capture_writer_set_patience(struct capture_writer *writer, int64_t patience_ns);

void capture_writer_set_thread_life(struct capture_writer *writer, enum capture_thread_life life);

/* Flushes, marks the file as complete, waits as above and ends the I/O thread. Records may still follow: the next
 * flush, even of nothing, marks the file as open again and starts a new thread. */
void capture_writer_rest(struct capture_writer *writer);

/* Flushes, marks the file as complete, waits as above and frees the writer. */
void capture_writer_close(struct capture_writer *writer);

/* Before a fork: waits for a file that is being made, since the child could not find its descriptor to close it. */
void capture_writer_prepare_fork(struct capture_writer *writer);

/* In a forked child: lets go of the parent's file, and neither writes nor frees anything. */
void capture_writer_leave(struct capture_writer *writer);

/* A writer that keeps its capture in memory, for capture_reader_open_memory(). It has no thread and no size limit.
 * Takes source, mode and kernel_filter from `process`. NULL when memory runs out. */
struct capture_writer *capture_writer_open_memory(const struct capture_process *process);

/* Completes the capture and frees the writer. The caller frees the result, which is NULL when memory ran out. */
void *capture_writer_close_memory(struct capture_writer *writer, size_t *size_bytes);

/* capture_write_device(), capture_write_task() and so on, for each PLAIN record. In every definition but a label, the
 * caller picks the id, and defines it before its use. */
#define X(NAME, name, tag, role)                                                                                       \
    void capture_write_##name(struct capture_writer *writer, const struct capture_##name *record);
CAPTURE_RECORDS(X, CAPTURE_SKIP_ROW)
#undef X

void capture_write_clock(struct capture_writer *writer, const struct capture_clock *clock);
void capture_write_pause(struct capture_writer *writer, const struct capture_pause *pause);
void capture_write_kernel(struct capture_writer *writer, const struct capture_kernel *kernel);
void capture_write_object(struct capture_writer *writer, const struct capture_object *object);
void capture_write_counts(struct capture_writer *writer, const struct capture_counts *counts);
void capture_write_note(struct capture_writer *writer, const struct capture_note *note); /* repeats are ignored */

/* The id of `name` under `parent`. In a table that is nearly full, new names that differ only in their numbers are
 * merged. In a full one, all new names share one label that says so. */
uint32_t capture_intern_label(struct capture_writer *writer, uint32_t parent, const char *name);
uint32_t capture_intern_merged_label(struct capture_writer *writer,
                                     const char *general_name); /* merged by the caller */

/* The id for nested labels, outermost first, around the next work of the lap that is being written. Every name is kept,
 * however many a program uses. Unless it sets `is_lasting`, the id is for that one work. `names` need not hold the
 * levels past CAPTURE_MAX_LABEL_DEPTH, which share one label that says so. */
uint32_t capture_label_path(struct capture_writer *writer, const char *const *names, uint32_t depth, bool *is_lasting);

void capture_write_submission(struct capture_writer *writer, const struct capture_submission *submission);

/* The one path of every ProfileSession, the layer's and a program's own: a lap, then exactly `lap->work_count` calls of
 * capture_write_work() with no other call between them, but for their labels. */
void capture_write_lap(struct capture_writer *writer, const struct capture_lap *lap);
void capture_write_work(struct capture_writer *writer, const struct capture_work *work);

/* With 0 dispatches, it only marks the place of work that is counted elsewhere. */
void capture_write_miss(struct capture_writer *writer, const struct capture_miss *miss);

#endif
