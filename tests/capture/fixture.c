#include "fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scratch.h"

static char home[PATH_MAX], folder[32];
static int real_stderr;

int fixture_enter(void **state) {
    (void)state;
    strcpy(folder, "scratch-XXXXXX");
    return getcwd(home, sizeof home) && mkdtemp(folder) ? chdir(folder) : -1;
}

int fixture_leave(void **state) {
    (void)state;
    return chdir(home) == 0 && scratch_remove(folder) ? 0 : -1;
}

struct capture_writer *fixture_writer(uint64_t size_cap_bytes) {
    struct capture_writer *writer =
        capture_writer_open(&(struct capture_writer_options){.folder = "run", .size_cap_bytes = size_cap_bytes});
    assert_non_null(writer);
    return writer;
}

struct capture_status fixture_read(struct transcript *transcript) {
    struct capture_listing listing;
    struct capture_status status = {0};
    transcript_open(transcript);
    assert_true(capture_listing_read(&listing, "run"));
    assert_true(listing.file_count > 0);
    for (size_t i = 0; i < listing.file_count; i++) {
        struct capture_reader *reader = capture_reader_open(listing.files[i].path);
        transcript_read(transcript, reader);
        status = *capture_reader_status(reader);
        capture_reader_close(reader);
    }
    capture_listing_free(&listing);
    return status;
}

void fixture_write_file(const char *path, const void *bytes, size_t size_bytes) {
    FILE *file = fopen(path, "ab");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size_bytes, file), size_bytes);
    fclose(file);
}

void fixture_stderr_begin(void) {
    const int file = memfd_create("stderr", 0);
    real_stderr = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

const char *fixture_stderr_end(void) {
    static char text[4096];
    memset(text, 0, sizeof text);
    const ssize_t size_bytes = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    assert_true(size_bytes >= 0);
    return text;
}

void assert_transcripts_equal(struct transcript *read, struct transcript *written) {
    assert_string_equal(text_get(&read->definitions), text_get(&written->definitions));
    assert_true(strcmp(text_get(&read->events), text_get(&written->events)) == 0);
    assert_memory_equal(read->missed, written->missed, sizeof read->missed);
}
