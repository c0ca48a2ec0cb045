#include "collect/sink.h"

struct sink sink = {.lock = PTHREAD_MUTEX_INITIALIZER};

uint32_t sink_kernel(struct kernel *kernel) {
    if (kernel->written_to != sink.serial) {
        kernel->written_to = sink.serial;
        capture_write_kernel(sink.writer, &kernel->record);
    }
    return kernel->record.id;
}

void sink_miss(enum capture_miss_reason reason, uint64_t dispatches) {
    if (dispatches && sink.writer)
        capture_write_miss(sink.writer, &(struct capture_miss){reason, dispatches});
}

void sink_note(enum capture_note_kind kind, const char *text) {
    pthread_mutex_lock(&sink.lock);
    if (sink.writer)
        capture_write_note(sink.writer, &(struct capture_note){kind, text});
    pthread_mutex_unlock(&sink.lock);
}
