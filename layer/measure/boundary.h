/* What record/ tells measure/ about the place between one work and the next. */
#ifndef VKLAP_LAYER_MEASURE_BOUNDARY_H
#define VKLAP_LAYER_MEASURE_BOUNDARY_H

#include <stdbool.h>
#include <stdint.h>

/* How the program has ordered a new work against the open group. */
enum relation {
    RELATION_UNORDERED,
    RELATION_AFTER_DISPATCHES, /* a dispatch that follows the group's dispatches, but not its other work */
    RELATION_AFTER,
    RELATION_DIRECTLY_AFTER, /* by one dependency that names both stages outright; also when there is no work */
};

/* What works and barriers are made of. A boundary gets a launch stamp only if the self-check has proved each of its
 * traits. The bits are stored in captures and in the verdict's cache: add new ones at the end. */
enum trait {
    TRAIT_DISPATCH = 1 << 0, /* up to MAX_LAUNCH_WORKS dispatches of any size, and memory barriers */
    TRAIT_INDIRECT = 1 << 1,
    TRAIT_COPY = 1 << 2, /* between buffers */
    TRAIT_EXECUTION_BARRIER = 1 << 3,
    TRAIT_BUFFER_BARRIER = 1 << 4,
    TRAIT_IMAGE_BARRIER = 1 << 5,
    TRAIT_SYNCHRONIZATION2 = 1 << 6,
    TRAIT_OPENING = 1 << 7, /* a group that follows an end stamp */
    TRAIT_UNPROVED = 1 << 30,
};

/* A launch stamp follows all of its group's commands. Each one after the first delays it by some 0.2 µs. */
enum {
    MAX_LAUNCH_WORKS = 4
};

struct boundary {
    enum relation relation;
    bool begins_group;       /* the work is ordered after the open group, or no group is open */
    uint32_t work_traits;    /* of the new work */
    uint32_t barrier_traits; /* of all barriers since the work before */
};

/* What the barriers so far hold back until the open group is done. */
enum barred {
    BARRED_NOTHING,
    BARRED_OTHER_WORK, /* a dispatch may still join the group */
    BARRED_DISPATCHES,
};

#endif
