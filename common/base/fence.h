/* Ordering for memory that a GPU, or another process, shares without atomics. */
#ifndef VKLAP_BASE_FENCE_H
#define VKLAP_BASE_FENCE_H

#include <stdatomic.h>

/* No load passes an earlier load here, and no store an earlier store. x86-64 never lets them, so there only the
 * compiler has to be told. */
static inline void fence_keep_order(void) {
#ifdef __x86_64__
    atomic_signal_fence(memory_order_acq_rel);
#else
    atomic_thread_fence(memory_order_acq_rel);
#endif
}

#endif
