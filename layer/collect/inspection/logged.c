#include "collect/inspection/logged.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/map.h"
#include "capture/write/attachment.h"
#include "collect/sink.h"
#include "core/run.h"

/* This may be one of the program's threads, which a file past the limit would end with SIGXFSZ. */
static void write_attachment(const struct logged_attachment *logged) {
    struct rlimit limit;
    const bool fits = getrlimit(RLIMIT_FSIZE, &limit) != 0 || logged->size_bytes <= limit.rlim_cur;
    if (fits && capture_attachment_write(&(struct capture_attachment){sink.folder, logged->suffix, 0}, logged->bytes,
                                         logged->size_bytes))
        return;
    char text[200];
    snprintf(text, sizeof text, "The code of some kernels could not be stored: %s.", strerror(fits ? errno : EFBIG));
    capture_write_note(sink.writer, &(struct capture_note){CAPTURE_NOTE_WARNING, text});
}

/* A program may make the same kernel again and again. */
static void write_uncounted(const struct device *device, const struct logged_uncounted *logged) {
    static struct map written;
    const struct capture_uncounted record = {device->record.id, sink_kernel(logged->kernel), logged->obstacle};
    const uint64_t key = map_key_bytes(sink.serial, &record, sizeof record);
    if (!map_find(&written, key, &(size_t){0}) && map_put(&written, key, 0))
        capture_write_uncounted(sink.writer, &record);
}

bool logged_write(const struct device *device, const struct inspection_entries *entries) {
    ARRAY_EACH (attachment, &entries->attachments)
        write_attachment(attachment);
    ARRAY_EACH (uncounted, &entries->uncounted)
        write_uncounted(device, uncounted);
    ARRAY_EACH (overhead, &entries->overheads)
        if (run_wants(overhead->start_ns, overhead->start_ns + overhead->duration_ns))
            capture_write_overhead(sink.writer, &(struct capture_overhead){device->record.id, 0, overhead->start_ns,
                                                                           overhead->duration_ns});
    return entries->attachments.count || entries->uncounted.count || entries->overheads.count;
}
