/* The program's buffers, images, descriptors and layouts on one device, by handle. */
#ifndef VKLAP_LAYER_OBJECTS_OBJECTS_H
#define VKLAP_LAYER_OBJECTS_OBJECTS_H

#include "core/device.h"

struct objects {
    struct handle_map descriptor_sets, descriptor_pools, templates, pipeline_layouts, set_layouts, memories, buffers,
        buffer_views, images, image_views;
};

#endif
