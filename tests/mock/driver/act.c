/* What kernels would do to memory, acted out when they start and when they end. */
#include "mock.h"

void act_start(struct act *act) {
    if (act->counter) {
        /* Past a lost barrier, the last raise cannot be seen yet. */
        act->count = *act->counter - (act->is_stale && *act->counter);
    }
}

void act_end(const struct act *act) {
    if (act->counter)
        *act->counter = act->count + 1;
}
