/* Compute pipelines and compute shader objects, which are made on one path: which kernel each one runs. */
#ifndef VKLAP_LAYER_KERNELS_PIPELINE_H
#define VKLAP_LAYER_KERNELS_PIPELINE_H

#include "kernels/kernel.h"
#include "kernels/twin.h"

/* A compute pipeline or shader object. */
struct pipeline {
    _Atomic(struct kernel *) kernel; /* changes when the program renames it */
    struct push_range push;
    struct twin twin;
    struct device *device;
};

/* Frees the state of whatever the program did not destroy itself. */
void pipelines_forget(struct device *device);

#endif
