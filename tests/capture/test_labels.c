/* However many labels a program uses, each work is read under the names that it was written with. */
#include <stdlib.h>
#include <string.h>

#include "capture/write/label_table.h"
#include "fixture.h"

enum {
    MAX_DEPTH = CAPTURE_MAX_LABEL_DEPTH + 2,
    NAME_BYTES = 24,
};

/* Gives the labels around work number `work`, and returns how many they are. */
typedef uint32_t path_maker(uint32_t work, char names[MAX_DEPTH][NAME_BYTES]);

struct label_trip {
    path_maker *make_path;
    uint32_t work_count, works_a_lap;
    uint64_t size_cap_bytes;

    /* The outcome. */
    uint32_t read_count, overflow_count, label_count;
    uint64_t size_bytes;
};

/* A work's number is in its lap's start. */
static void write_works(const struct label_trip *trip) {
    struct capture_writer *writer = fixture_writer(trip->size_cap_bytes);
    capture_write_queue(writer, &(struct capture_queue){.id = 1});
    capture_write_submission(writer, &(struct capture_submission){.id = 1, .queue = 1});
    for (uint32_t work = 0; work < trip->work_count; work++) {
        if (work % trip->works_a_lap == 0) {
            if (work % 1000 == 0)
                capture_writer_wait(writer);
            capture_write_lap(writer, &(struct capture_lap){.start_ns = work,
                                                            .duration_ns = trip->works_a_lap,
                                                            .work_count = trip->works_a_lap});
        }
        char names[MAX_DEPTH][NAME_BYTES];
        const char *path[MAX_DEPTH];
        const uint32_t depth = trip->make_path(work, names);
        for (uint32_t level = 0; level < depth; level++)
            path[level] = names[level];
        bool is_lasting;
        capture_write_work(writer,
                           &(struct capture_work){.label = capture_label_path(writer, path, depth, &is_lasting)});
    }
    capture_writer_close(writer);
}

static char present_names[CAPTURE_MAX_LABELS + 1][NAME_BYTES];

static void check_work(struct label_trip *trip, const struct capture_tables *tables, uint32_t label, uint32_t work) {
    char names[MAX_DEPTH][NAME_BYTES];
    uint32_t depth = trip->make_path(work, names);
    trip->read_count++;
    if (strcmp(present_names[label], CAPTURE_OVERFLOW_LABEL) == 0) {
        trip->overflow_count++;
        label = tables->labels[label]->parent;
        depth = label ? CAPTURE_MAX_LABEL_DEPTH : 0;
    }
    for (; depth--; label = tables->labels[label]->parent)
        assert_string_equal(present_names[label], names[depth]);
    assert_int_equal(label, 0);
}

static void check_part(struct label_trip *trip, const char *path) {
    struct capture_reader *reader = capture_reader_open(path);
    const struct capture_tables *tables = capture_reader_tables(reader);
    for (const struct capture_record *record; (record = capture_reader_next(reader));) {
        if (record->kind == CAPTURE_RECORD_LABEL)
            snprintf(present_names[record->label->id], NAME_BYTES, "%s", record->label->name);
        if (record->kind == CAPTURE_RECORD_LABEL_NAME) {
            assert_int_equal(tables->labels[record->label_name->label]->naming, CAPTURE_NAMING_VARYING);
            snprintf(present_names[record->label_name->label], NAME_BYTES, "%s", record->label_name->name);
        }
        for (uint32_t i = 0; record->kind == CAPTURE_RECORD_LAP && i < record->lap.work_count; i++)
            check_work(trip, tables, tables->works[record->lap.works[i]].label, (uint32_t)record->lap.start_ns + i);
    }
    assert_int_equal(capture_reader_status(reader)->state, CAPTURE_COMPLETE);
    trip->label_count = tables->label_count - 1;
    capture_reader_close(reader);
}

static struct label_trip make_trip(struct label_trip trip) {
    write_works(&trip);
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run"));
    for (size_t i = 0; i < listing.file_count; i++)
        check_part(&trip, listing.files[i].path);
    trip.size_bytes = listing.size_bytes;
    capture_listing_free(&listing);
    assert_true(trip.size_cap_bytes ? trip.read_count > 0 && trip.read_count < trip.work_count
                                    : trip.read_count == trip.work_count);
    return trip;
}

static uint32_t steps_of_layers(uint32_t work, char names[MAX_DEPTH][NAME_BYTES]) {
    snprintf(names[0], NAME_BYTES, "step %u", work / 64);
    snprintf(names[1], NAME_BYTES, "layer%u", work / 2 % 32);
    snprintf(names[2], NAME_BYTES, "%s", work % 2 ? "ffn" : "attention");
    return 3;
}

static void numbered_steps_take_few_ids_and_few_bytes(void **state) {
    (void)state;
    const struct label_trip trip =
        make_trip((struct label_trip){.make_path = steps_of_layers, .work_count = 64 * 4000, .works_a_lap = 1});
    assert_int_equal(trip.overflow_count, 0);
    assert_in_range(trip.label_count, LABEL_TABLE_FAMILY_SPAN, LABEL_TABLE_FAMILY_SPAN + 2 * 97);
    assert_true(trip.size_bytes < 6 * (uint64_t)trip.work_count);
}

static uint32_t numbered_works(uint32_t work, char names[MAX_DEPTH][NAME_BYTES]) {
    snprintf(names[0], NAME_BYTES, "step %u", work / 13);
    snprintf(names[1], NAME_BYTES, "op %u", work / 2);
    return 2;
}

static void the_works_of_one_lap_keep_their_own_names(void **state) {
    (void)state;
    const struct label_trip trip =
        make_trip((struct label_trip){.make_path = numbered_works, .work_count = 100000, .works_a_lap = 10});
    assert_true(!trip.overflow_count && trip.label_count < 2000);
}

static uint32_t long_steps(uint32_t work, char names[MAX_DEPTH][NAME_BYTES]) {
    snprintf(names[0], NAME_BYTES, "step %u", work < 200 ? work : work / 777);
    return 1;
}

static void each_part_names_its_varying_labels_again(void **state) {
    (void)state;
    make_trip((struct label_trip){
        .make_path = long_steps, .work_count = 200000, .works_a_lap = 1, .size_cap_bytes = 32 << 10});
}

/* No numbers, and so many at each level that the table gets crowded. */
static uint32_t random_words(uint32_t work, char names[MAX_DEPTH][NAME_BYTES]) {
    uint64_t random = map_key_number(1, work);
    const uint32_t depth = 1 + random % 4;
    for (uint32_t level = 0; level < depth; level++) {
        random = map_key_number(random, level);
        for (int letter = 0; letter < 3; letter++)
            names[level][letter] = (char)('a' + (random >> 8 * letter) % 26);
        names[level][3] = '\0';
    }
    return depth;
}

static void a_crowded_table_loses_no_name(void **state) {
    (void)state;
    const struct label_trip trip =
        make_trip((struct label_trip){.make_path = random_words, .work_count = 300000, .works_a_lap = 3});
    assert_true(!trip.overflow_count && trip.label_count >= LABEL_TABLE_CROWDED);
}

static uint32_t one_each(uint32_t work, char names[MAX_DEPTH][NAME_BYTES]) {
    snprintf(names[0], NAME_BYTES, "op %u", work);
    return 1;
}

static void one_lap_with_more_labels_than_ids_says_so(void **state) {
    (void)state;
    const struct label_trip trip =
        make_trip((struct label_trip){.make_path = one_each, .work_count = 40000, .works_a_lap = 40000});
    assert_in_range(trip.overflow_count, 40000 - CAPTURE_MAX_LABELS, 40000 - CAPTURE_MAX_LABELS + 300);
}

static uint32_t ever_deeper(uint32_t work, char names[MAX_DEPTH][NAME_BYTES]) {
    for (uint32_t level = 0; level <= work; level++)
        snprintf(names[level], NAME_BYTES, "level %u", level);
    return work + 1;
}

static void levels_past_the_limit_share_a_label_within_the_others(void **state) {
    (void)state;
    assert_int_equal(make_trip((struct label_trip){.make_path = ever_deeper, .work_count = MAX_DEPTH, .works_a_lap = 1})
                         .overflow_count,
                     2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(numbered_steps_take_few_ids_and_few_bytes),
        FIXTURE_TEST(the_works_of_one_lap_keep_their_own_names),
        FIXTURE_TEST(each_part_names_its_varying_labels_again),
        FIXTURE_TEST(a_crowded_table_loses_no_name),
        FIXTURE_TEST(one_lap_with_more_labels_than_ids_says_so),
        FIXTURE_TEST(levels_past_the_limit_share_a_label_within_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
