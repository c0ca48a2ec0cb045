#include "collect/inspection/logged.h"

#include "base/map.h"
#include "collect/sink.h"
#include "core/run.h"

/* A program may make the same kernel again and again. */
static void write_uncounted(const struct device *device, const struct logged_uncounted *logged) {
    const struct capture_uncounted record = {device->record.id, sink_kernel(logged->kernel), logged->obstacle};
    if (sink_is_news(TAG_UNCOUNTED, map_key_bytes(0, &record, sizeof record)))
        capture_write_uncounted(sink.writer, &record);
}

bool logged_write(const struct device *device, const struct inspection_entries *entries) {
    ARRAY_EACH (attachment, &entries->attachments) {
        capture_writer_attach(sink.writer, attachment->suffix, attachment->bytes, attachment->size_bytes);
        attachment->bytes = NULL;
    }
    ARRAY_EACH (uncounted, &entries->uncounted)
        write_uncounted(device, uncounted);
    ARRAY_EACH (overhead, &entries->overheads)
        if (run_wants(overhead->start_ns, overhead->start_ns + overhead->duration_ns))
            capture_write_overhead(sink.writer, &(struct capture_overhead){device->record.id, 0, overhead->start_ns,
                                                                           overhead->duration_ns});
    return entries->attachments.count || entries->uncounted.count || entries->overheads.count;
}
