/* VkFFT, whose header only a C++ compiler takes, for a C program. A failure ends the program. */
#ifndef VKLAP_PROGRAMS_VKFFT_PLAN_H
#define VKLAP_PROGRAMS_VKFFT_PLAN_H

#include "gpu.h"

/* There is one plan. It transforms `image`, of `side` by `side` complex numbers, in place, and keeps the pointers. */
void vkfft_plan_make(struct gpu *gpu, VkFence *fence, struct gpu_buffer *image, uint64_t side);
void vkfft_plan_record(VkCommandBuffer commands, bool inverse);
void vkfft_plan_free(void);

#endif
