/* Compute pipelines and compute shader objects, which are made on one path: which kernel each one runs. */
#ifndef VKLAP_LAYER_KERNELS_PIPELINE_H
#define VKLAP_LAYER_KERNELS_PIPELINE_H

#include "kernels/counter_twin.h"
#include "kernels/kernel.h"

/* A pipeline or shader object. One that draws has only `kernel`, the shader that names it, and `device`. */
struct pipeline {
    _Atomic(struct kernel *) kernel; /* changes when the program renames it */
    uint64_t stand_in;               /* the handle of what runs in its place, or 0: see stand_in.c */
    struct push_range push;
    struct twin twin;
    struct device *device;
    struct replaceable *replaceable; /* under the setting `replace`, unless it is a stand-in itself */
    struct counter_twin *counter;    /* or NULL */
    bool shades_fragments;
};

/* Makes the state of what the driver has made, with its twins, and puts it in the device's map. NULL on failure. */
struct pipeline *pipeline_add(struct device *device, const struct kernel_source *source, struct kernel *kernel,
                              uint64_t handle);
void pipeline_destroy(void *object); /* takes NULL */

/* Frees the state of whatever the program did not destroy itself. */
void pipelines_forget(struct device *device);

/* ---- drawing.c ---- */

/* Both put the state of what the driver has made in the device's map, and return the shader that names it, or NULL. */
struct kernel *drawing_keep_pipeline(struct device *device, const VkGraphicsPipelineCreateInfo *info, uint64_t handle);
struct kernel *drawing_keep_shader(struct device *device, struct kernel_source *source, uint64_t handle);

/* ---- stand_in.c ---- */

/* Both decide what the pipeline is to run, by the name that it has now, and the first returns that. */
struct kernel *stand_in_begin(struct pipeline *pipeline, const struct kernel_source *source);
void stand_in_rename(struct pipeline *pipeline, const char *debug_name);

/* Destroys its stand-ins. Their own states stay in the device's map, for the caller, if `leaves_map`. */
void stand_in_end(struct pipeline *pipeline, bool leaves_map);

#endif
