/* The workers of a pool are forked and never exec. They end with _exit or a signal, right after their last wait. So a
 * worker writes what it has waited for before it goes on, as long as that costs it little. */
#ifndef VKLAP_LAYER_COLLECT_THREAD_WORKER_H
#define VKLAP_LAYER_COLLECT_THREAD_WORKER_H

/* Arranges that, if this process is one. */
void worker_begin(void);

#endif
