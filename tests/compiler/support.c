#include "support.h"

#include <string.h>

#include "capture/read/attachment.h"

const struct capture_compiler *compiler_of(const struct harness_run *run, const char *name) {
    const struct capture_compiler *found = NULL;
    ARRAY_EACH (compiler, &run->captured.compilers) {
        if (strcmp(compiler->kernel->debug_name, name) == 0) {
            assert_null(found);
            found = compiler->record;
        }
    }
    return found;
}

char *assembly_of(const struct harness_run *run, const struct capture_compiler *compiler) {
    size_t size_bytes = 0;
    char *bytes =
        capture_attachment_read(&(struct capture_attachment){run->folder, ".txt", compiler->assembly}, &size_bytes);
    assert_non_null(bytes);
    char *text = strndup(bytes, size_bytes);
    free(bytes);
    return text;
}
