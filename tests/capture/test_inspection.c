/* The records of an inspection come back as they were written, also from the last part that a size cap leaves. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

static const struct capture_source_file FILES[] = {{"a.comp"}, {"b.glsl"}};
static const struct capture_resource RESOURCES[] = {{CAPTURE_SPACE_IMAGE, 1, 2, "picture", UINT64_C(1) << 40}};
static const struct capture_site SITES[] = {
    {CAPTURE_SITE_ATOMIC, 10, 2, 11, 12, 13, 1, 14, 15, 16, {17, 18, 19, 20, UINT64_MAX}, 21, 22, 23},
    {.offset = 30, .operations = {5}},
    {.offset = 40, .file = 3, .resource = 2},
};
static const struct capture_statistic STATISTICS[] = {{"Register Count", 40.5}, {"odd", NAN}};
static const struct capture_bandwidth BANDWIDTHS[] = {{1 << 20, 5000}, {1 << 30, 3000}};

static void write_inspection(struct capture_writer *writer) {
    capture_write_device(writer, &(struct capture_device){.id = 1});
    capture_write_queue(writer, &(struct capture_queue){.id = 1, .device = 1});
    capture_write_kernel(writer, &(struct capture_kernel){.id = 2, .spirv = 77, .replacement_hash = 88});
    const struct capture_counts counts = {0, 1, 2,     900,       {3, 4, 5}, 3, (const uint8_t *)"ab", 32, 60, 2,
                                          1, 3, FILES, RESOURCES, SITES,     7};
    capture_write_counts(writer, &counts);
    capture_write_counts(writer, &(struct capture_counts){.device = 1, .kernel = 2});
    capture_write_uncounted(writer, &(struct capture_uncounted){1, 2, CAPTURE_OBSTACLE_NO_MEMORY});
    capture_write_compiler(writer, &(struct capture_compiler){1, 2, 40, 0, CAPTURE_UNKNOWN_FIGURE, 32, 2, STATISTICS,
                                                              99, 48, CAPTURE_SCARCITY_REGISTERS, 64, 8, 32});
    capture_write_roofs(
        writer, &(struct capture_roofs){1, true, 2, 2, BANDWIDTHS, 3, 4, {5, 6, 7, 8, 0}, 9, 10, 11, 12, 13, 14});
}

static const struct capture_record *next_of(struct capture_reader *reader, enum capture_record_kind kind) {
    const struct capture_record *record = capture_reader_next(reader);
    while (record && record->kind != kind)
        record = capture_reader_next(reader);
    assert_non_null(record);
    return record;
}

static void expect_counts(const struct capture_counts *counts) {
    assert_true(counts->serial == 1 && counts->device == 1 && counts->kernel == 2 && counts->submit_ns == 900);
    assert_memory_equal(counts->grid, ((uint32_t[]){3, 4, 5}), sizeof counts->grid);
    assert_true(counts->push_bytes == 3 && counts->subgroup_size == 32 && counts->counted_workgroups == 60);
    assert_memory_equal(counts->push, "ab", 3);
    assert_int_equal(counts->steps_variance_ppb, 7);
    assert_true(counts->file_count == 2 && counts->resource_count == 1 && counts->site_count == 3);
    assert_string_equal(counts->files[1].name, "b.glsl");
    const struct capture_resource *resource = counts->resources;
    assert_true(resource->space == CAPTURE_SPACE_IMAGE && resource->set == 1 && resource->binding == 2);
    assert_string_equal(resource->name, "picture");
    assert_int_equal(resource->footprint_bytes, RESOURCES->footprint_bytes);
    assert_memory_equal(counts->sites, SITES, 2 * sizeof *SITES);
    assert_true(!counts->sites[2].file && !counts->sites[2].resource); /* which were past their lists */
}

static void expect_inspection(struct capture_reader *reader) {
    const struct capture_kernel *kernel = next_of(reader, CAPTURE_RECORD_KERNEL)->kernel;
    assert_true(kernel->spirv == 77 && kernel->replacement_hash == 88);
    expect_counts(next_of(reader, CAPTURE_RECORD_COUNTS)->counts);
    assert_int_equal(next_of(reader, CAPTURE_RECORD_COUNTS)->counts->serial, 2);
    const struct capture_uncounted *uncounted = next_of(reader, CAPTURE_RECORD_UNCOUNTED)->uncounted;
    assert_true(uncounted->device == 1 && uncounted->kernel == 2 && uncounted->obstacle == CAPTURE_OBSTACLE_NO_MEMORY);
    const struct capture_compiler *compiler = next_of(reader, CAPTURE_RECORD_COMPILER)->compiler;
    assert_true(compiler->registers == 40 && !compiler->spill_bytes &&
                compiler->shared_bytes == CAPTURE_UNKNOWN_FIGURE);
    assert_true(compiler->subgroup_size == 32 && compiler->statistic_count == 2 && compiler->assembly == 99);
    assert_true(compiler->core_subgroups == 48 && compiler->scarcity == CAPTURE_SCARCITY_REGISTERS);
    assert_true(compiler->twin_registers == 64 && compiler->twin_spill_bytes == 8 &&
                compiler->twin_core_subgroups == 32);
    assert_string_equal(compiler->statistics->name, "Register Count");
    assert_true(compiler->statistics[0].value == 40.5 && compiler->statistics[1].value == 0);
    const struct capture_roofs *roofs = next_of(reader, CAPTURE_RECORD_ROOFS)->roofs;
    assert_true(roofs->device == 1 && roofs->cached && roofs->took_ns == 2 && roofs->bandwidth_count == 2);
    assert_memory_equal(roofs->bandwidths, BANDWIDTHS, sizeof BANDWIDTHS);
    assert_memory_equal(roofs->operations_per_s, ((uint64_t[]){5, 6, 7, 8, 0}), sizeof roofs->operations_per_s);
    assert_true(roofs->sectors_per_s == 3 && roofs->bank_turns_per_s == 4 && roofs->atomics_per_s == 9);
    assert_true(roofs->contended_atomics_per_s == 10 && roofs->workgroups_per_s == 11 && roofs->launch_floor_ns == 12);
    assert_true(roofs->memory_latency_ns == 13 && roofs->resident_invocations == 14);
}

static void an_inspection_comes_back(void **state) {
    (void)state;
    struct capture_writer *writer = capture_writer_open_memory(&(struct capture_process){.is_inspected = true});
    write_inspection(writer);
    capture_write_overhead(writer, &(struct capture_overhead){1, 1, 500, 70});
    size_t size_bytes;
    void *bytes = capture_writer_close_memory(writer, &size_bytes);
    struct capture_reader *reader = capture_reader_open_memory(bytes, size_bytes);
    assert_true(next_of(reader, CAPTURE_RECORD_PROCESS)->process->is_inspected);
    expect_inspection(reader);
    const struct capture_overhead *overhead = next_of(reader, CAPTURE_RECORD_OVERHEAD)->overhead;
    assert_memory_equal(overhead, (&(struct capture_overhead){1, 1, 500, 70}), sizeof *overhead);
    capture_reader_close(reader);
    free(bytes);
}

static void an_inspection_outlasts_the_size_cap(void **state) {
    (void)state;
    struct capture_writer *writer = fixture_writer(8 << 10);
    write_inspection(writer);
    for (uint64_t id = 1; id < 4000; id++)
        capture_write_submission(writer, &(struct capture_submission){.id = id, .queue = 1, .call_ns = 999});
    capture_writer_close(writer);
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run"));
    assert_true(listing.files[0].part > 0);
    struct capture_reader *reader = capture_reader_open(listing.files[0].path);
    expect_inspection(reader);
    capture_reader_close(reader);
    capture_listing_free(&listing);
}

static void counts_leave_room_for_other_definitions(void **state) {
    (void)state;
    static char name[4000];
    memset(name, 'a', sizeof name - 1);
    struct capture_writer *writer = capture_writer_open_memory(&(struct capture_process){0});
    for (int i = 0; i < 5000; i++)
        capture_write_counts(writer,
                             &(struct capture_counts){.file_count = 1, .files = &(struct capture_source_file){name}});
    size_t size_bytes;
    void *bytes = capture_writer_close_memory(writer, &size_bytes);
    assert_in_range(size_bytes, 16 << 20, 17 << 20);
    struct capture_reader *reader = capture_reader_open_memory(bytes, size_bytes);
    assert_non_null(strstr(next_of(reader, CAPTURE_RECORD_NOTE)->note->text, "no room for more counts"));
    capture_reader_close(reader);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inspection_comes_back),
        FIXTURE_TEST(an_inspection_outlasts_the_size_cap),
        cmocka_unit_test(counts_leave_room_for_other_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
