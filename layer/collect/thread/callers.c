#include "collect/thread/callers.h"

#include "collect/sink.h"
#include "core/summons.h"

static struct {
    pthread_key_t key; /* set in each of them */
    bool has_key;
    atomic_uint count;
    atomic_bool were_gone;
    bool remained; /* when the writer was last told; under the sink's lock */
} callers;

void callers_begin(void (*at_end)(void *unused)) {
    callers.has_key = pthread_key_create(&callers.key, at_end) == 0;
}

void callers_add(void) {
    if (callers.has_key && !pthread_getspecific(callers.key) && pthread_setspecific(callers.key, &callers) == 0)
        callers.count++;
}

bool callers_remove(void) {
    if (--callers.count || summons.exiting)
        return false;
    callers.were_gone = true;
    pthread_mutex_lock(&sink.lock);
    callers_tell_writer();
    pthread_mutex_unlock(&sink.lock);
    return true;
}

bool callers_remain(void) {
    return callers.count > 0;
}

bool callers_were_gone(void) {
    return callers.were_gone;
}

void callers_tell_writer(void) {
    callers.remained = callers_remain();
    if (sink.writer && callers.were_gone)
        capture_writer_set_thread_life(sink.writer,
                                       callers.remained ? CAPTURE_THREAD_NEVER_ENDS : CAPTURE_THREAD_ENDS_WHEN_IDLE);
}

void callers_follow(void) {
    if (callers.remained != callers_remain())
        callers_tell_writer();
}

/* A forked child has only the calling thread. */
void callers_forget_parent(void) {
    callers.count = callers.has_key && pthread_getspecific(callers.key);
}
