/* A kernel's name can depend on kernels that a capture defines later. A filter that turns on that looks ahead. */
#include "capture/read/folder.h"
#include "capture/read/reader.h"
#include "timeline/catalog.h"

static bool preview_file(struct catalog *catalog, const char *path) {
    struct capture_reader *reader = capture_reader_open(path);
    bool ok = reader != NULL;
    for (const struct capture_record *record; ok && (record = capture_reader_next(reader));) {
        if (record->kind == CAPTURE_RECORD_KERNEL)
            ok = catalog_kernel(catalog, record->kernel) != NULL;
        else if (record->kind == CAPTURE_RECORD_OBJECT)
            ok = names_add_object(catalog->names, record->object);
    }
    capture_reader_close(reader);
    return ok;
}

bool catalog_filter_finds(struct catalog *catalog, const struct names_kernel *kernel, const char *filter, bool *finds) {
    struct names_verdict verdict;
    if (filter && *filter)
        catalog_will_change(catalog);
    bool ok = names_filter_finds(catalog->names, kernel->index, filter, &verdict);
    if (ok && verdict.may_change && !catalog->has_previewed && !catalog->options.follow) {
        catalog->has_previewed = true;
        struct capture_listing listing;
        capture_listing_read(&listing, catalog->run.folder);
        for (size_t i = 0; ok && i < listing.file_count; i++)
            ok = preview_file(catalog, listing.files[i].path);
        capture_listing_free(&listing);
        ok = ok && names_resolve(catalog->names) && names_filter_finds(catalog->names, kernel->index, filter, &verdict);
    }
    *finds = ok && verdict.finds;
    return ok;
}
