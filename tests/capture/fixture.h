/* What the tests of captures on disk share. */
#ifndef VKLAP_TESTS_CAPTURE_FIXTURE_H
#define VKLAP_TESTS_CAPTURE_FIXTURE_H

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "capture/read/folder.h"
#include "sample.h"

/* A test that runs in a new, empty working directory. */
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, fixture_leave)
int fixture_enter(void **state);
int fixture_leave(void **state);

/* A writer into the folder "run". */
struct capture_writer *fixture_writer(uint64_t size_cap_bytes);

/* Reads every file of "run" into a new transcript, and gives the last one's status. */
struct capture_status fixture_read(struct transcript *transcript);

void fixture_write_file(const char *path, const void *bytes, size_t size_bytes);

/* Sends stderr to a file until fixture_stderr_end(), which gives the text. */
void fixture_stderr_begin(void);
const char *fixture_stderr_end(void);

void assert_transcripts_equal(struct transcript *read, struct transcript *written);

#endif
