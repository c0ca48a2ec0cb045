/* The part of layout.h that is about the records of inspection.h. */
#ifndef VKLAP_CAPTURE_INSPECTION_LAYOUT_H
#define VKLAP_CAPTURE_INSPECTION_LAYOUT_H

#include "capture/format/codec.h"

void layout_counts(struct codec *codec, struct capture_counts *counts);
void layout_uncounted(struct codec *codec, struct capture_uncounted *uncounted);
void layout_overhead(struct codec *codec, struct capture_overhead *overhead);
void layout_compiler(struct codec *codec, struct capture_compiler *compiler);
void layout_roofs(struct codec *codec, struct capture_roofs *roofs);

#endif
