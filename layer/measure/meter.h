/* The measuring of one command buffer: its recording, and what the instruments need to know to go on with it. */
#ifndef VKLAP_LAYER_MEASURE_METER_H
#define VKLAP_LAYER_MEASURE_METER_H

#include "core/activity.h"
#include "measure/boundary.h"
#include "measure/recording.h"

/* Where the open lap stands with the stamp that goes before a barrier. stamps.c has the table of how these change. */
enum launch {
    LAUNCH_NONE,
    LAUNCH_WRITTEN,
    LAUNCH_OPTIONAL,
    LAUNCH_OWED,
    LAUNCH_END_DUE,
    LAUNCH_END_WRITTEN,
};

enum {
    SHEET_KINDS = 6 /* of 1, 2, 4, ... rows */
};

/* The part of a sheet of clocks that is still free. See clocks.h. */
struct sheet {
    const struct block *block;
    uint32_t next_slot; /* in the block's buffer */
    uint32_t next_at;   /* the same, among the recording's clocks */
    uint32_t free_slots;
};

struct meter {
    uint64_t dispatches; /* those that share the fate of the whole buffer */
    VkCommandBuffer handle;
    struct device *device;
    const struct family *family;
    bool is_protected;
    struct recording_size last_size; /* of the buffer's recording before this one, until it is finished */

    struct recording *recording; /* made on first need */
    bool timed;
    bool is_in_sample;
    bool is_outside_sample; /* it is timed as a whole, between two stamps */
    bool resets_itself;
    bool inspects;        /* some dispatches may be counted */
    bool clocks_kernels;  /* kernels that have twins time themselves */
    bool has_new_clocks;  /* some have, since the last barrier that shows their clocks to the host */
    bool is_lap_open;     /* the newest lap has no closing stamp yet */
    bool has_bare_launch; /* its launch stamp is written, and no barrier of ours has followed */
    enum launch launch;
    uint32_t lap_traits;           /* enum trait, of its works */
    enum capture_miss_reason miss; /* why the buffer is not timed */
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    struct sheet sheets[SHEET_KINDS];

    /* When `recording` was made. Dawn begins a command buffer long before it has anything to record. */
    struct activity_mark begun;
};

/* Gives up on timing this recording. Its dispatches are still counted. */
__attribute__((cold, noinline)) void meter_fail(struct meter *meter);

/* NULL, and the buffer untimed, when memory runs out. */
struct recording *meter_recording(struct meter *meter);

/* At the end of the command buffer, once its last lap is closed. */
void meter_finish(struct meter *meter);

#endif
