/* What holds for any run, on seeded random ones. judge() checks the score's range and that the causes add up. */
#include <string.h>

#include "base/numbers.h"
#include "capture/read/folder.h"
#include "judge.h"
#include "median.h"

static unsigned short seed[3];
static int longest_bits = 24;

static int below(int64_t limit) {
    return (int)(nrand48(seed) % limit);
}

/* From nanoseconds to milliseconds, and sometimes 0. */
static int64_t any_duration(void) {
    return below(INT64_C(1) << below(longest_bits));
}

static void write_random_lap(struct synthetic *script) {
    struct capture_work works[3];
    const uint32_t count = below(4) ? 1 : 1 + (uint32_t)below(3);
    for (uint32_t i = 0; i < count; i++) {
        const enum capture_work_kind kind = below(3) ? CAPTURE_WORK_DISPATCH : below(CAPTURE_WORK_SESSION);
        works[i] = (struct capture_work){.kind = kind,
                                         .kernel = capture_work_is_dispatch(kind) ? 1 + (uint32_t)below(4) : 0,
                                         .label = below(2) ? script->label : 0,
                                         .memory_bytes = below(2) ? (uint64_t)below(1 << 30) : CAPTURE_UNKNOWN_BYTES};
    }
    script->free_ns[script->queue] += below(8) ? 0 : any_duration();
    const uint32_t kernels[] = {1 + (uint32_t)below(4), 1 + (uint32_t)below(4), 1 + (uint32_t)below(4)};
    if (below(10))
        synthetic_lap(script, works, count, any_duration());
    else
        synthetic_ordered(script, kernels, count, any_duration());
}

/* Their own times may reach outside their laps. */
static void write_random_clocked_laps(struct synthetic *script) {
    for (int64_t laps = below(6); laps--;) {
        struct synthetic_call calls[3];
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            calls[i] = (struct synthetic_call){1 + (uint32_t)below(4), i ? any_duration() : 0, any_duration()};
        script->lap_flags = below(20) ? 0 : CAPTURE_LAP_UNCERTAIN;
        synthetic_clocked(script, calls, below(3) ? 1 : 1 + (uint32_t)below(3), any_duration());
    }
}

/* Returns how many dispatches have no record. */
static uint64_t write_random_process(void) {
    const uint32_t devices = 1 + (uint32_t)below(2);
    const bool is_inside = !below(3);
    struct synthetic *script =
        judge_script((struct synthetic_options){.process.mode = is_inside ? CAPTURE_MODE_INSIDE : CAPTURE_MODE_AUTO,
                                                .kernel_clock = CAPTURE_KERNEL_CLOCK_GOOD,
                                                .priced_stamp_ns = (uint32_t)(below(2) * below(1000)),
                                                .device_count = devices,
                                                .first_uuid = (uint8_t)below(2),
                                                .start_ns = JUDGE_START_NS + any_duration()});
    for (uint32_t i = 0; i < 4; i++)
        synthetic_kernel(script, (const char *[]){"a", "b", "c", "d"}[i], 1U << 2 * i);
    script->label = capture_intern_label(script->writer, 0, "phase");
    uint64_t missed = 0;
    for (int64_t left = 1 + below(60); left--;) {
        synthetic_submit(script, 1 + (uint32_t)below(devices * SYNTHETIC_QUEUES_PER_DEVICE));
        for (int64_t laps = below(6); laps--;)
            is_inside &&below(2) ? write_random_clocked_laps(script) : write_random_lap(script);
        if (!below(20))
            capture_write_miss(script->writer, &(struct capture_miss){below(CAPTURE_MISS_REASON_COUNT), !!++missed});
        if (!below(3))
            below(2) ? synthetic_wait(script) : synthetic_poll(script, 200 + any_duration());
        if (!below(10))
            synthetic_compile(script, 1 + (uint32_t)below(4), any_duration());
        script->now_ns += below(2) ? any_duration() : 0;
    }
    synthetic_close(script);
    return missed;
}

static uint64_t all_dispatches(const struct report *report) {
    return report->counts.timed + report->untimed + report->dropped + report->excluded;
}

static void rename_files(bool remove_them) {
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run"));
    for (size_t i = 0; i < listing.file_count; i++) {
        char path[64];
        snprintf(path, sizeof path, "run/%09ld.vklap", (long)below(1000000000));
        assert_int_equal(remove_them ? remove(listing.files[i].path) : rename(listing.files[i].path, path), 0);
    }
    capture_listing_free(&listing);
}

static void any_run_adds_up_whatever_its_files_are_called(void **state) {
    (void)state;
    uint32_t kinds_seen = 0;
    for (unsigned short trial = 0; trial < 120; trial++) {
        seed[0] = seed[1] = seed[2] = trial;
        longest_bits = trial % 4 == 1 ? 13 : 24;
        uint64_t missed = 0;
        for (int64_t processes = 1 + below(3); processes--;)
            missed += write_random_process();
        const struct report *whole = judge();
        assert_int_equal(all_dispatches(whole), whole->counts.timed + missed);
        ARRAY_EACH (finding, &whole->findings)
            kinds_seen |= 1U << finding->kind;

        const struct timeline_options filters = {.from_ns = below(2) * any_duration(),
                                                 .to_ns = below(2) * (20 * MS + any_duration()),
                                                 .kernel_filter = below(2) ? "a,c" : NULL,
                                                 .label_filter = below(3) ? NULL : "phase"};
        const struct report *part = judge_with(filters, (struct report_options){.grouping = below(6)});
        assert_int_equal(all_dispatches(part), all_dispatches(whole));

        rename_files(false);
        assert_string_equal(judge_render(judge(), render_json, (struct render_options){0}),
                            judge_render(whole, render_json, (struct render_options){0}));
        rename_files(true);
    }
    /* The later kinds need counts, or a GPU's size, which these runs lack. */
    for (enum report_kind kind = 0; kind <= REPORT_BARRIER_GAPS; kind++)
        assert_true(!report_kind_is_costly(kind) || (kinds_seen >> kind & 1));
}

struct seen_lap {
    int64_t start_ns, end_ns;
    const struct timeline_queue *queue;
    bool overlapped;
};

static bool keep_lap(void *context, const struct timeline_lap *lap) {
    ARRAY(struct seen_lap) *laps = context;
    return ARRAY_PUSH(laps, (struct seen_lap){lap->start_ns, lap->start_ns + lap->duration_ns, lap->queue,
                                              lap->flags & TIMELINE_LAP_OVERLAPPED});
}

static void laps_come_in_order_and_overlap_as_a_plain_search_finds(void **state) {
    (void)state;
    for (unsigned short trial = 0; trial < 30; trial++) {
        seed[0] = seed[1] = seed[2] = trial;
        write_random_process();
        ARRAY(struct seen_lap) laps = {0};
        struct timeline *timeline = timeline_open("run", &(struct timeline_options){0});
        assert_true(timeline_advance(timeline, &(struct timeline_visitor){.context = &laps, .lap = keep_lap}));
        ARRAY_EACH (lap, &laps) {
            assert_true(lap == laps.items || lap[-1].start_ns <= lap->start_ns);
            int64_t deepest_ns = INT64_MIN;
            ARRAY_EACH (other, &laps)
                if (other->queue != lap->queue && other->queue->device == lap->queue->device)
                    deepest_ns =
                        max_of(deepest_ns, min_of(lap->end_ns - other->start_ns, other->end_ns - lap->start_ns));
            if (deepest_ns) /* laps that only touch may go either way */
                assert_int_equal(lap->overlapped, deepest_ns > 0);
        }
        timeline_close(timeline);
        ARRAY_FREE(&laps);
        rename_files(true);
    }
}

static void quantiles_are_exact_when_few_and_within_the_stated_error_when_many(void **state) {
    (void)state;
    assert_true(DISTRIBUTION_ERROR < 0.01);
    const size_t counts[] = {1, 2, DISTRIBUTION_EXACT_SAMPLES, DISTRIBUTION_EXACT_SAMPLES + 1, 5000};
    static int64_t values[5000];
    for (size_t trial = 0; trial < COUNT_OF(counts); trial++) {
        struct distribution original = {0}, copy = {0};
        for (size_t i = 0; i < counts[trial]; i++)
            assert_true(distribution_add(&original, values[i] = any_duration() << below(28)));
        assert_true(distribution_merge(&copy, &original));
        distribution_free(&original);
        median_sort(values, counts[trial]);
        const double error = counts[trial] <= DISTRIBUTION_EXACT_SAMPLES ? 0 : DISTRIBUTION_ERROR;
        for (size_t rank = 0; rank < counts[trial]; rank++)
            assert_true((double)llabs(distribution_at(&copy, rank) - values[rank]) <= error * (double)values[rank]);
        distribution_free(&copy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(any_run_adds_up_whatever_its_files_are_called),
        JUDGE_TEST(laps_come_in_order_and_overlap_as_a_plain_search_finds),
        JUDGE_TEST(quantiles_are_exact_when_few_and_within_the_stated_error_when_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
