/* Runs that grow, roll over, span hosts or are damaged. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/read/folder.h"
#include "judge.h"

static void write_rounds(struct synthetic *script, int rounds) {
    for (int i = 0; i < rounds; i++) {
        synthetic_submit(script, 1);
        synthetic_dispatch(script, 1, 100 * US + i);
        synthetic_wait(script);
    }
}

static struct synthetic *start(struct synthetic_options options, int rounds) {
    struct synthetic *script = judge_script(options);
    synthetic_kernel(script, "work", 64);
    write_rounds(script, rounds);
    synthetic_flush(script);
    return script;
}

static const char *update(struct report_builder *builder, uint64_t timed) {
    assert_true(report_builder_update(builder));
    const struct report *report = report_builder_snapshot(builder);
    judge_invariants(report);
    assert_int_equal(report->counts.timed, timed);
    const char *json = judge_render(report, render_json, (struct render_options){0});
    report_release(report);
    return json;
}

static void a_growing_run_is_read_once_and_ends_the_same(void **state) {
    (void)state;
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){.follow = true});
    struct report_builder *builder = report_builder_new(timeline, &(struct report_options){0});
    update(builder, 0);
    struct synthetic *first = start((struct synthetic_options){0}, 10);
    assert_contains(update(builder, 10), "still_running");
    write_rounds(first, 500);
    synthetic_flush(first);
    update(builder, 510);
    const int64_t later_ns = first->now_ns;
    synthetic_close(first);
    synthetic_close(start((struct synthetic_options){.start_ns = later_ns}, 5));
    assert_string_equal(update(builder, 515), judge_render(judge(), render_json, (struct render_options){0}));

    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run"));
    assert_int_equal(timeline_run(timeline)->read_bytes, listing.size_bytes);
    capture_listing_free(&listing);
    report_builder_free(builder);
    timeline_close(timeline);
}

static bool digest_lap(void *context, const struct timeline_lap *lap) {
    uint64_t *digest = context;
    *digest = *digest * 31 + (uint64_t)lap->start_ns + lap->flags + (uintptr_t)lap->works[0] + (uintptr_t)lap->queue;
    return true;
}

static void a_replay_is_the_same_though_the_run_has_grown(void **state) {
    (void)state;
    struct synthetic *script = start((struct synthetic_options){0}, 50);
    synthetic_close(start((struct synthetic_options){0}, 20));
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){0});
    uint64_t first = 0;
    assert_true(timeline_advance(timeline, &(struct timeline_visitor){.context = &first, .lap = digest_lap}));
    write_rounds(script, 50);
    synthetic_close(script);
    for (int i = 0; i < 2; i++) {
        uint64_t again = 0;
        assert_true(timeline_replay(timeline, &(struct timeline_visitor){.context = &again, .lap = digest_lap}));
        assert_true(first != 0 && again == first);
    }
    assert_int_equal(timeline_run(timeline)->processes.items[0]->counts.timed, 50);
    timeline_close(timeline);
}

static bool digest_named_lap(void *context, const struct timeline_lap *lap) {
    uint64_t *digest = context;
    *digest = *digest * 31 + (uint64_t)lap->start_ns + lap->flags + strlen(timeline_work_name(lap->works[0]));
    return true;
}

static void a_replay_after_a_survey_is_a_whole_walk(void **state) {
    (void)state;
    synthetic_generate("run", &(struct synthetic_load){.dispatches = 3000, .files = 3});
    uint64_t digests[2] = {0};
    for (int surveys = 0; surveys < 2; surveys++) {
        struct timeline *timeline = timeline_open("run", &(struct timeline_options){.kernel_filter = "*_1*"});
        assert_true(surveys ? timeline_survey(timeline) : timeline_advance(timeline, &(struct timeline_visitor){0}));
        assert_true(timeline_replay(timeline,
                                    &(struct timeline_visitor){.context = &digests[surveys], .lap = digest_named_lap}));
        timeline_close(timeline);
    }
    assert_true(digests[0] != 0 && digests[0] == digests[1]);
}

static void what_rolled_over_is_counted_as_dropped(void **state) {
    (void)state;
    struct synthetic *script = start((struct synthetic_options){.size_cap_bytes = 64 << 10}, 0);
    for (int i = 0; i < 200; i++) {
        write_rounds(script, 100);
        synthetic_flush(script);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(report->counts.timed > 0 && report->counts.missed[CAPTURE_MISS_ROLLED_OVER] > 0);
    assert_int_equal(report->counts.timed + report->dropped, 20000);
    assert_in_range(report->submission_count, report->counts.timed, report->counts.timed + 1);
    assert_null(judge_note(report, "damaged_file"));
}

static void hosts_meet_on_one_clock_and_share_no_device(void **state) {
    (void)state;
    judge_pretend("zeta", 1, 0);
    synthetic_close(start((struct synthetic_options){.start_ns = 3 * NS_PER_S}, 10));
    judge_pretend("alpha", 1, 2 * NS_PER_S);
    synthetic_close(start((struct synthetic_options){.start_ns = NS_PER_S}, 10));
    const struct report *report = judge();
    assert_true(report->processes.count == 2 && report->devices.count == 2 && report->kernels.count == 1);
    assert_string_equal(report->devices.items[0].title, "alpha: Synthetic GPU");
    assert_int_equal(report->devices.items[0].start_ns, report->devices.items[1].start_ns);
    assert_null(judge_note(report, "overlapped"));
    assert_contains(judge_render(report, render_text, (struct render_options){0}), "zeta: Synthetic GPU");
}

static void bad_files_are_named_and_the_rest_is_reported(void **state) {
    (void)state;
    struct synthetic *script = start((struct synthetic_options){0}, 10);
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run"));
    write_rounds(script, 10);
    synthetic_close(script);
    assert_int_equal(truncate(listing.files[0].path, (off_t)listing.size_bytes + 20), 0);
    const struct report *report = judge();
    assert_int_equal(report->counts.timed, 10);
    assert_contains(judge_note(report, "damaged_file"), basename(listing.files[0].path));

    assert_int_equal(remove(listing.files[0].path), 0);
    capture_listing_free(&listing);
    fixture_write_file("run/letter.vklap", "Dear reader, this is a letter and it is no capture at all.", 58);
    report = judge();
    assert_string_equal(report->empty_key, "unreadable");
    assert_contains(judge_note(report, "damaged_file"), "letter.vklap: ");
}

static void a_capture_that_ends_early_is_not_a_program_that_did_nothing(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    synthetic_flush(script);
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run"));
    write_rounds(script, 10);
    synthetic_close(script);
    assert_int_equal(truncate(listing.files[0].path, (off_t)listing.size_bytes), 0);
    capture_listing_free(&listing);
    assert_string_equal(judge()->empty_key, "incomplete");
}

static bool refuse_lap(void *context, const struct timeline_lap *lap) {
    (void)context, (void)lap;
    return false;
}

static void failures_are_told(void **state) {
    (void)state;
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){0});
    assert_true(!timeline_advance(timeline, &(struct timeline_visitor){0}) && errno == ENOENT);
    synthetic_close(start((struct synthetic_options){0}, 1));
    assert_false(timeline_advance(timeline, &(struct timeline_visitor){.lap = refuse_lap}));
    timeline_close(timeline);
}

/* More than the merge will hold, and never settled. */
static void one_huge_submission_is_delivered_in_pieces(void **state) {
    (void)state;
    const int laps = 1000000;
    struct synthetic *script = start((struct synthetic_options){0}, 0);
    synthetic_submit(script, 1);
    for (int i = 0; i < laps; i++) {
        synthetic_dispatch(script, 1, 10 * US);
        if (i % 100000 == 0)
            synthetic_flush(script);
    }
    synthetic_wait(script);
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(report->counts.timed == (uint64_t)laps && report->submission_count == 1 && report->score == 100);
    assert_int_equal(report->split.useful_ns, laps * 10 * US);
    assert_int_equal(report->graph.device_ns, laps * 10 * US);
    assert_null(judge_note(report, "warning"));
}

/* The long dispatch is recorded when it ends, after all the laps of the other queue. */
static const struct report *judge_long_dispatch_beside(int laps) {
    struct synthetic *script = start((struct synthetic_options){0}, 0);
    synthetic_submit(script, 1);
    for (int i = 0; i < laps; i++)
        synthetic_dispatch(script, 1, 10 * US);
    synthetic_submit(script, 2);
    synthetic_dispatch(script, 1, (int64_t)laps * 10 * US);
    synthetic_close(script);
    return judge();
}

static void overlap_that_the_merge_cannot_wait_for_is_said_to_be_missed(void **state) {
    (void)state;
    const struct report *report = judge_long_dispatch_beside(100000);
    assert_in_range(report->kernels.items->overlapped_count, 100000, 100001);
    assert_null(judge_note(report, "warning"));
    assert_int_equal(rename("run", "earlier"), 0);
    assert_contains(judge_note(judge_long_dispatch_beside(1000000), "warning"), "is missed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(a_growing_run_is_read_once_and_ends_the_same),
        JUDGE_TEST(a_replay_is_the_same_though_the_run_has_grown),
        JUDGE_TEST(a_replay_after_a_survey_is_a_whole_walk),
        JUDGE_TEST(what_rolled_over_is_counted_as_dropped),
        JUDGE_TEST(hosts_meet_on_one_clock_and_share_no_device),
        JUDGE_TEST(bad_files_are_named_and_the_rest_is_reported),
        JUDGE_TEST(failures_are_told),
        JUDGE_TEST(one_huge_submission_is_delivered_in_pieces),
        JUDGE_TEST(overlap_that_the_merge_cannot_wait_for_is_said_to_be_missed),
        JUDGE_TEST(a_capture_that_ends_early_is_not_a_program_that_did_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
