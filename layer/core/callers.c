#include "core/callers.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_key_t key;
static bool has_key;
static atomic_uint count;
static void (*last_exit)(void);

static void on_exit_of_caller(void *unused) {
    (void)unused;
    if (--count == 0)
        last_exit();
}

void callers_begin(void (*on_last_exit)(void)) {
    last_exit = on_last_exit;
    has_key = pthread_key_create(&key, on_exit_of_caller) == 0;
}

void callers_add(void) {
    if (has_key && !pthread_getspecific(key) && pthread_setspecific(key, &count) == 0)
        count++;
}

bool callers_remain(void) {
    return count > 0;
}

void callers_forget_parent(void) {
    count = has_key && pthread_getspecific(key);
}
