/* Reads a kernel's code from the run's attachments. */
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "capture/read/attachment.h"
#include "render/code/code.h"
#include "spirv/spirv.h"

enum {
    TAB_COLUMNS = 4,
    MAX_LINE_BYTES = 1000,
};

/* With a NUL after its bytes. A report may be of one capture, whose attachments lie beside it. */
static void *read_attachment(const struct report *report, const char *suffix, uint64_t hash, struct pool *pool,
                             size_t *size_bytes) {
    char folder[PATH_MAX];
    struct stat status;
    snprintf(folder, sizeof folder, "%s", report->folder);
    const bool is_capture = stat(folder, &status) == 0 && !S_ISDIR(status.st_mode);
    char *bytes = capture_attachment_read(
        &(struct capture_attachment){is_capture ? dirname(folder) : folder, suffix, hash}, size_bytes);
    char *copy = bytes ? pool_zeroed(pool, *size_bytes + 1, 1) : NULL;
    if (copy)
        memcpy(copy, bytes, *size_bytes);
    free(bytes);
    return copy;
}

static const char *why_no_code(const struct report *report, const struct capture_kernel *facts) {
    bool is_inspected = false;
    ARRAY_EACH (row, &report->kernels)
        is_inspected |= row->kernel && row->kernel->facts.spirv;
    if (!is_inspected)
        return "This run holds no shader code: only `vklap inspect -- COMMAND` stores it, since runs get shared.";
    return facts->body_hash
               ? "This kernel's code was not stored: `vklap inspect` keeps that of the kernels that it counts."
               : "The program gave this kernel as a binary or an identifier, and not as SPIR-V.";
}

const uint32_t *code_read_module(const struct report *report, const struct names_kernel *kernel, struct pool *pool,
                                 size_t *word_count, const char **problem) {
    *problem = why_no_code(report, &kernel->facts);
    if (!kernel->facts.spirv)
        return NULL;
    size_t size_bytes = 0;
    const uint32_t *words = read_attachment(report, ".spv", kernel->facts.spirv, pool, &size_bytes);
    *problem = !words && errno == ENOENT ? "This kernel's .spv file is missing from the run's folder: it was deleted, "
                                           "or the kernel was never counted."
                                         : "This kernel's .spv file in the run's folder is damaged, or cannot be read.";
    *word_count = size_bytes / sizeof *words;
    return words && spirv_word_count(words, *word_count) ? words : NULL;
}

const char *code_read_assembly(const struct report *report, const struct report_row *row, struct pool *pool) {
    const uint64_t hash = row->compiler ? row->compiler->facts.assembly : 0;
    return hash ? read_attachment(report, ".txt", hash, pool, &(size_t){0}) : NULL;
}

const char *code_next_line(const char **text, struct pool *pool) {
    const char *next = *text, *end = next + strcspn(next, "\r\n");
    if (!*next)
        return NULL;
    *text = end + (*end != '\0') + (*end == '\r' && end[1] == '\n');
    char line[MAX_LINE_BYTES + TAB_COLUMNS];
    size_t used = 0;
    for (; next < end && used < MAX_LINE_BYTES; next++) {
        line[used++] = (char)(*next == '\t' ? ' ' : *next);
        while (*next == '\t' && used % TAB_COLUMNS)
            line[used++] = ' ';
    }
    return pool_format(pool, "%.*s%s", (int)used, line, next < end ? "..." : "");
}
