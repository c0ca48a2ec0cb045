#include "collect/sink.h"

#include <string.h>

#include "collect/kernel_filter.h"
#include "core/run.h"
#include "kernels/compiler/compiled.h"

struct sink sink = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool sink_is_news(enum format_tag kind, uint64_t key) {
    static struct map written;
    key = map_key_number(map_key_number(key, kind), sink.serial);
    return !map_find(&written, key, &(size_t){0}) && map_put(&written, key, 0);
}

uint32_t sink_kernel(struct kernel *kernel) {
    if (kernel->written_to != sink.serial) {
        kernel->written_to = sink.serial;
        kernel->described_on = 0;
        capture_write_kernel(sink.writer, &kernel->record);
    }
    return kernel->record.id;
}

void sink_compiled_kernel(struct device *device, struct kernel *kernel) {
    if (kernel->written_to == sink.serial && kernel->described_on == device->record.id)
        return;
    const uint64_t key = map_key_number(map_key_number(0, device->record.id), sink_kernel(kernel));
    const struct capture_compiler *found = compiled_find(device, kernel);
    kernel->described_on = device->record.id;
    if (!sink_is_news(TAG_COMPILER, key))
        return;
    const bool is_left_out = *run.settings.kernel_filter && !kernel_filter_passes(kernel);
    if (is_left_out)
        capture_write_filtered(sink.writer, &(struct capture_filtered){kernel->record.id});
    if (!found)
        return;
    struct capture_compiler record = *found;
    record.device = device->record.id;
    record.kernel = kernel->record.id;
    if (is_left_out)
        record.assembly = 0;
    char *assembly = record.assembly ? compiled_take_assembly(device, kernel) : NULL;
    if (assembly)
        capture_writer_attach(sink.writer, ".txt", assembly, strlen(assembly));
    capture_write_compiler(sink.writer, &record);
}

void sink_miss(enum capture_miss_reason reason, uint64_t dispatches) {
    if (dispatches && sink.writer)
        capture_write_miss(sink.writer, &(struct capture_miss){reason, dispatches, reason == CAPTURE_MISS_PAUSED});
}

void sink_note(enum capture_note_kind kind, const char *text) {
    pthread_mutex_lock(&sink.lock);
    if (sink.writer)
        capture_write_note(sink.writer, &(struct capture_note){kind, text});
    pthread_mutex_unlock(&sink.lock);
}
