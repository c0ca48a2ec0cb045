#include "capture/format/docket.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"

uint64_t docket_kernel_key(const struct capture_kernel *kernel) {
    const char *name = kernel->debug_name ? kernel->debug_name : "";
    return map_key_bytes(kernel->hash, name, strnlen(name, CAPTURE_MAX_TEXT_BYTES)) | 1;
}

bool docket_path(const char *folder, uint64_t writer_id, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 ".docket", folder, writer_id) < PATH_MAX;
}

void docket_move(struct docket *docket, struct docket_page *page) {
    if (page == docket->page)
        return;
    *page = *docket->page;
    page->submitted = docket->submitted;
    page->collected = docket->collected;
    page->paused = docket->paused;
    docket->page = page;
}
