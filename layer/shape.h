#ifndef VKLAP_LAYER_SHAPE_H
#define VKLAP_LAYER_SHAPE_H

/* What a boundary between two groups is made of. It gets a launch stamp only if the self-check has proved each of its
 * shapes. The bits are stored in captures and in the verdict's cache: add new ones at the end. */
enum shape {
    SHAPE_DISPATCH = 1 << 0, /* up to MAX_LAUNCH_WORKS dispatches of any size, and memory barriers */
    SHAPE_INDIRECT = 1 << 1,
    SHAPE_COPY = 1 << 2, /* between buffers */
    SHAPE_EXECUTION_BARRIER = 1 << 3,
    SHAPE_BUFFER_BARRIER = 1 << 4,
    SHAPE_IMAGE_BARRIER = 1 << 5,
    SHAPE_SYNCHRONIZATION2 = 1 << 6,
    SHAPE_OPENING = 1 << 7, /* a group that follows an end stamp */
    SHAPE_UNPROVED = 1 << 30,
};

/* A launch stamp follows all of its group's commands. Each one after the first delays it by some 0.2 µs. */
enum {
    MAX_LAUNCH_WORKS = 4
};

#endif
