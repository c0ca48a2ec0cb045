/* Follows the run's switch: maps it for run_is_paused(), and writes the pauses into the capture. The caller holds the
 * sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_PAUSE_PAUSES_H
#define VKLAP_LAYER_COLLECT_PAUSE_PAUSES_H

#include <stdbool.h>
#include <stdint.h>

/* At the first instance. `folder` is the run's, and must last. False, with errno, on failure. */
bool pauses_begin(const char *folder);

/* For each new capture. It makes the folder and the switch only for a paused process: `vklap start` needs them. */
void pauses_open(void);

/* The capture has reached the folder, so the run needs a switch from now on. */
void pauses_join(void);

/* Takes in the switch's latest turns, for run_wants(). It makes no system call unless there are some. */
void pauses_follow(void);

/* Before a submission is written. Returns whether the run was paused when it was made. */
bool pauses_meet_submission(int64_t submit_ns);

/* Counts dispatches that were submitted while the run was paused. */
void pauses_count(uint64_t dispatches);

/* Writes the new pauses and that count, for a flush. False if the flush can wait, as it can for a second in a paused
 * process that has nothing else to write. */
bool pauses_prepare_flush(bool must_flush);

void pauses_forget_parent(void);

/* After the capture is closed. */
void pauses_end(void);

#endif
