/* Shader modules, compute pipelines and compute shader objects: which kernel each one runs. */
#ifndef VKLAP_LAYER_PIPELINE_H
#define VKLAP_LAYER_PIPELINE_H

#include "kernel.h"
#include "layout.h"

/* A compute pipeline or shader object. */
struct pipeline {
    _Atomic(struct kernel *) kernel; /* changes when the program renames it */
    struct push_range push;
};

void module_destroy(void *module);

#endif
