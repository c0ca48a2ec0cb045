/* How counts find their times, and what a report and the C API then say. */
#include <vklap/vklap.h>

#include "modelled.h"

#define GPU ((struct synthetic_options){0})
#define COPY_NS (512.0 * MIB / 3000) /* at the memory's roof */

static void assert_near(double value, double expected) {
    if (!(fabs(value - expected) <= fabs(expected) * 1e-4))
        fail_msg("%g is not %g", value, expected);
}

/* The copy, with `eighths` eighths of its work and its time. */
static struct modelled part_of_copy(uint32_t eighths, uint32_t push) {
    struct modelled call = modelled_copy;
    call.push = push;
    call.time_ns = call.time_ns * eighths / 8;
    call.footprints[INPUT] = call.footprints[OUTPUT] = 32 * MIB * eighths;
    for (struct capture_site *site = call.sites; site->requests; site++) {
        uint64_t *const figures[] = {&site->requests, &site->lanes, &site->bytes, &site->steps, &site->needed_steps};
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            *figures[i] = *figures[i] / 8 * eighths;
    }
    return call;
}

struct play {
    struct synthetic *script;
    uint32_t kernel;
};

static struct play begin(struct synthetic_options options) {
    struct synthetic *script = modelled_script(options);
    const struct play play = {script, synthetic_kernel(script, "copy", 256)};
    synthetic_submit(script, 1);
    return play;
}

static void count_part(struct play play, uint32_t eighths, uint32_t push) {
    const struct modelled call = part_of_copy(eighths, push);
    modelled_count(play.script, play.kernel, &call);
}

static void time_part(struct play play, uint32_t eighths, uint32_t push) {
    const struct modelled call = part_of_copy(eighths, push);
    modelled_time(play.script, play.kernel, &call);
}

static const struct report_inspection *end(struct play play) {
    return modelled_inspection(modelled_end(play.script), "copy");
}

static void a_copy_is_near_the_limit_of_its_memory(void **state) {
    (void)state;
    const struct report *report = modelled_report(&modelled_copy, GPU);
    const struct report_inspection *copy = modelled_inspection(report, "copy");
    assert_true(copy->tally.loaded_bytes == 256 * MIB && copy->footprint_bytes == 512 * MIB);
    assert_true(copy->access_efficiency == 1 && copy->lane_efficiency == 1 && copy->sampling_error == 0.008);
    assert_near(copy->efficiency, (COPY_NS + SYNTHETIC_LAUNCH_FLOOR_NS) / (201 * US));
    assert_true(copy->limiter == REPORT_LIMITER_MEMORY && copy->is_near_limit);
    assert_string_equal(copy->evidence,
                        "It moves 537 MB at 2.67 TB/s, and the device reaches 3.00 TB/s with that footprint.");
    assert_true(report->score == 100 && report->inspected_share == 1 && !report->findings.count);
    assert_int_equal(report->devices.items[0].identity.roofs->bandwidths[3].footprint_bytes, 128 * MIB);
}

static void sampled_sectors_have_their_error(void **state) {
    (void)state;
    struct modelled call = modelled_copy;
    call.steps_variance_ppb = 2500000;
    assert_near(modelled_inspection(modelled_report(&call, GPU), "copy")->sampling_error, 0.05);
}

static void a_footprint_in_the_cache_has_a_higher_roof(void **state) {
    (void)state;
    struct modelled call = part_of_copy(1, 0);
    assert_near(modelled_inspection(modelled_report(&call, GPU), "copy")->roof_bytes_per_s, 5500e9);
}

static void a_kernel_that_beats_its_limit_has_no_efficiency(void **state) {
    (void)state;
    struct modelled call = modelled_transposition;
    call.time_ns = (int64_t)COPY_NS - 10;
    const struct report *report = modelled_report(&call, GPU);
    const struct report_inspection *inspection = modelled_inspection(report, call.name);
    assert_true(inspection->model_fails && isnan(inspection->efficiency) && inspection->limiter == REPORT_NO_LIMITER);
    assert_contains(inspection->evidence, "The model fails for this kernel");
    assert_int_equal(report->findings.count, 0);
}

static void shapes_keep_their_own_counts(void **state) {
    (void)state;
    const struct play play = begin(GPU);
    count_part(play, 8, 1);
    count_part(play, 4, 2);
    for (int i = 0; i < 3; i++) {
        time_part(play, 8, 1);
        time_part(play, 4, 2);
        time_part(play, 4, 3); /* never counted, and those that were do not agree */
    }
    synthetic_close(play.script);
    const struct report *report =
        judge_with((struct timeline_options){0}, (struct report_options){.grouping = REPORT_BY_SHAPE});
    assert_near(report->inspected_share, 0.75);
    assert_contains(judge_note(report, "partly_inspected"), "75");
    assert_true(modelled_inspection(report, "copy")->tally.stored_bytes == 192 * MIB);
    assert_int_equal(report->groups.count, 3);
    assert_true(report->groups.items[0].inspection->tally.stored_bytes == 256 * MIB);
    assert_true(report->groups.items[1].inspection->tally.stored_bytes == 128 * MIB);
    assert_null(report->groups.items[2].inspection);
}

static void counts_are_lent_only_where_the_work_is_the_same(void **state) {
    (void)state;
    struct play play = begin(GPU);
    count_part(play, 8, 1);
    time_part(play, 8, 1);
    time_part(play, 8, 2); /* an equal time alone does not show equal work */
    assert_near(end(play)->inspected_share, 0.5);

    play = begin(GPU);
    count_part(play, 8, 1);
    count_part(play, 8, 2);
    time_part(play, 8, 1);
    time_part(play, 8, 3);
    time_part(play, 16, 4);
    assert_near(end(play)->inspected_share, 0.5);

    /* A frame number makes each call a shape of its own, until it is known for a counter. */
    play = begin(GPU);
    count_part(play, 8, 1);
    count_part(play, 8, 2);
    for (uint32_t frame = 3; frame < 20000; frame++)
        time_part(play, 8, frame);
    const struct report_inspection *copy = end(play);
    assert_true(copy->inspected_share == 1 && copy->is_near_limit && copy->tally.stored_bytes == 256 * MIB);
}

static const struct report_inspection *play_indirect(uint32_t second_eighths, int64_t other_ns) {
    const struct play play = begin(GPU);
    struct modelled call = modelled_copy;
    modelled_count(play.script, play.kernel, &call);
    call = part_of_copy(second_eighths, 0);
    call.workgroups = 1000;
    modelled_count(play.script, play.kernel, &call);
    const struct capture_work work = {.kernel = play.kernel, .flags = CAPTURE_WORK_INDIRECT};
    for (int i = 0; i < 10; i++)
        synthetic_lap(play.script, &work, 1, i % 2 ? other_ns : 201 * US);
    return end(play);
}

static void indirect_calls_are_judged_only_if_they_agree(void **state) {
    (void)state;
    const struct report_inspection *copy = play_indirect(7, 190 * US);
    assert_true(copy->is_near_limit && copy->counted_calls == 2);
    assert_near(copy->sampling_error, 1.0 / 16);
    assert_contains(play_indirect(2, 201 * US)->evidence, "different amounts of work");
    assert_true(isnan(play_indirect(8, 900 * US)->efficiency));
}

static void a_short_call_is_judged_whatever_its_counts(void **state) {
    (void)state;
    const struct play play = begin(GPU);
    struct modelled call = {"copy",           3 * SYNTHETIC_LAUNCH_FLOOR_NS,     4, 256,
                            {[INPUT] = 4096}, {ACCESS(LOAD, INPUT, 32, 4, 4, 4)}};
    modelled_count(play.script, play.kernel, &call);
    call.sites[0] = (struct capture_site)ACCESS(LOAD, INPUT, 320, 4, 4, 4);
    modelled_count(play.script, play.kernel, &call);
    for (int i = 0; i < MODELLED_CALLS; i++)
        modelled_time(play.script, play.kernel, &call);
    assert_in_range(100 * end(play)->efficiency, 30, 36);
}

static void a_tiny_kernel_is_told_to_fuse(void **state) {
    (void)state;
    const struct play play = begin(GPU);
    const struct modelled call = {"copy",           SYNTHETIC_LAUNCH_FLOOR_NS * 9 / 5, 4, 256,
                                  {[INPUT] = 4096}, {ACCESS(LOAD, INPUT, 32, 4, 4, 4)}};
    modelled_count(play.script, play.kernel, &call);
    for (int i = 0; i < 100; i++)
        modelled_time(play.script, play.kernel, &call);
    assert_contains(judge_render(modelled_end(play.script), render_text, (struct render_options){0}),
                    "Fuse it with a neighbour: saves up to");
}

static void a_kernel_that_was_only_counted_has_a_row(void **state) {
    (void)state;
    const struct play play = begin(GPU);
    count_part(play, 8, 0);
    synthetic_lap(play.script, &(struct capture_work){.kind = CAPTURE_WORK_FILL}, 1, MS);
    synthetic_close(play.script);
    const struct report *report =
        judge_with((struct timeline_options){0}, (struct report_options){.grouping = REPORT_BY_SHAPE});
    assert_true(judge_row(&report->groups, "copy")->inspection && !report->graph.critical_ns);
    const struct report_inspection *copy = modelled_inspection(report, "copy");
    assert_true(!report->empty_reason && copy->tally.loaded_bytes == 256 * MIB && isnan(copy->efficiency));
    assert_contains(judge_render(report, render_text, (struct render_options){0}), "either counted or timed");
    assert_null(
        strstr(strstr(judge_render(report, render_text, (struct render_options){0}), "Where the time"), "copy"));
    assert_null(strstr(judge_render(report, render_text, (struct render_options){.detail = "copy"}), "nan%"));
}

static void a_single_timed_call_is_doubted(void **state) {
    (void)state;
    for (int calls = 1; calls <= 2; calls++) {
        const struct play play = begin(GPU);
        count_part(play, 8, 0);
        for (int i = 0; i < calls; i++)
            time_part(play, 8, 0);
        assert_int_equal(strstr(end(play)->evidence, "Only one call was timed") != NULL, calls == 1);
    }
}

/* Or else a table by shape would take as much memory as its rows times a kernel's sites. */
static void shapes_that_borrow_share_their_lists(void **state) {
    (void)state;
    const struct play play = begin(GPU);
    struct modelled call = modelled_transposition;
    for (call.push = 1; call.push <= 2; call.push++)
        modelled_count(play.script, play.kernel, &call);
    for (call.push = 3; call.push <= 6; call.push++) {
        call.time_ns = call.push < 6 ? (1000 - call.push) * US : modelled_copy.time_ns;
        modelled_time(play.script, play.kernel, &call);
    }
    synthetic_close(play.script);
    const struct report_row *rows =
        judge_with((struct timeline_options){0}, (struct report_options){.grouping = REPORT_BY_SHAPE})->groups.items;
    const struct report_inspection *first = rows[0].inspection, *third = rows[2].inspection, *fast = rows[3].inspection;
    assert_ptr_equal(first->sites.items, third->sites.items);
    assert_true(third->faults.count == 1 && third->faults.items[0].saving_ns < first->faults.items[0].saving_ns);
    assert_true(third->lines.items[2].faults && !fast->faults.count && !fast->lines.items[2].faults);
}

static void commands_are_never_folded_and_verdicts_always(void **state) {
    (void)state;
    struct modelled call = modelled_transposition;
    call.name = "a_transposition_with_a_name_that_fills_most_of_a_line";
    struct synthetic *script = modelled_script(GPU);
    modelled_run(script, &call);
    synthetic_close(script);
    const struct report *report = judge();
    char command[PATH_MAX];
    snprintf(command, sizeof command, "\n    vklap report %s --detail %s\n", report->folder, call.name);
    for (int columns = 0; columns <= 120; columns += columns ? 1 : 40) {
        const char *text =
            judge_render(report, render_text, (struct render_options){.columns = columns, .ascii = true});
        assert_contains(text, command);
        const char *last = strstr(text, command);
        for (const char *line = text, *end; (end = strchr(line, '\n')) <= last; line = end + 1)
            assert_true(end - line <= (columns ? columns : 110));
    }
}

static void kernels_of_one_name_and_devices_are_kept_apart(void **state) {
    (void)state;
    for (uint8_t process = 0; process < 2; process++) {
        judge_pretend("host", 10 + process, 0);
        struct synthetic *script = modelled_script((struct synthetic_options){.first_uuid = process});
        struct modelled call = modelled_transposition;
        call.name = "copy";
        call.threads = 128;
        if (!process)
            modelled_run(script, &call);
        const uint32_t kernel = synthetic_kernel(script, "copy", 256);
        synthetic_submit(script, 1);
        if (process)
            modelled_count(script, kernel, &modelled_copy);
        modelled_time(script, kernel, &modelled_copy);
        synthetic_close(script);
    }
    const struct report *report = judge();
    const struct report_row *rows = report->kernels.items;
    assert_true(report->kernels.count == 2 && rows[0].inspection->faults.count == 1);
    assert_true(rows[1].inspection->is_near_limit && rows[1].inspection->inspected_share == 0.5);
    ARRAY_EACH (device, &report->devices)
        assert_int_equal(device->split.lost_ns[REPORT_SCATTERED_ACCESS] > 0,
                         device->index == rows[0].inspection->device);
}

static void running_times_and_overlap_give_the_same_verdict(void **state) {
    (void)state;
    struct modelled call = modelled_copy;
    call.workgroups = 256;
    for (uint32_t together = 1; together <= 3; together++) {
        const struct play play = begin((struct synthetic_options){SYNTHETIC_INSIDE});
        modelled_count(play.script, play.kernel, &call);
        const struct synthetic_call one = {play.kernel, 0, together * 200 * US}, calls[] = {one, one, one};
        for (int i = 0; i < 5; i++)
            synthetic_clocked(play.script, calls, together, together * 201 * US);
        const struct report_inspection *copy = end(play);
        assert_near(copy->time_ns, 201 * US);
        assert_true(copy->is_near_limit);
    }
}

static void a_slow_first_call_and_a_preemption_are_nobodys_fault(void **state) {
    (void)state;
    const struct report *plain = modelled_report(&modelled_transposition, GPU);
    struct synthetic *script = modelled_script(GPU);
    struct modelled call = modelled_transposition;
    const uint32_t kernel = modelled_run(script, &call);
    call.time_ns = 50 * MS;
    modelled_time(script, kernel, &call);
    assert_near((double)judge_finding(modelled_end(script), REPORT_SCATTERED_ACCESS)->lost_ns / (MODELLED_CALLS + 1),
                (double)judge_finding(plain, REPORT_SCATTERED_ACCESS)->lost_ns / MODELLED_CALLS);
}

static void counts_outlast_the_size_cap_and_a_time_range(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){.size_cap_bytes = MIB});
    count_part(play, 8, 0);
    struct modelled call = modelled_copy;
    for (uint32_t i = 0; i < 400000; i++) {
        if (i % 1000 == 0)
            synthetic_submit(play.script, 1);
        call.time_ns = 201 * US + (int64_t)(map_key_number(0, i) % 20000);
        modelled_time(play.script, play.kernel, &call);
    }
    synthetic_close(play.script);
    assert_true(judge()->counts.missed[CAPTURE_MISS_ROLLED_OVER] > 0);
    const struct report *late = judge_with((struct timeline_options){.from_ns = NS_PER_S},
                                           (struct report_options){.grouping = REPORT_BY_SHAPE});
    assert_true(modelled_inspection(late, "copy")->counted_calls == 1 && late->inspected_share == 1);
    assert_int_equal(judge_with((struct timeline_options){.kernel_filter = "other"}, late->options)->kernels.count, 0);
}

static void counts_that_come_late_reach_a_live_report(void **state) {
    (void)state;
    const struct play play = begin(GPU);
    time_part(play, 8, 0);
    play.script->now_ns += NS_PER_S;
    synthetic_flush(play.script);
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){.follow = true});
    struct report_builder *builder = report_builder_new(timeline, &(struct report_options){0});
    for (int is_counted = 0; is_counted < 2; is_counted++) {
        assert_true(report_builder_update(builder));
        const struct report *report = report_builder_snapshot(builder);
        assert_true(report->inspected_share == is_counted && report->kernels.count == 1);
        report_release(report);
        count_part(play, 8, 0);
        synthetic_flush(play.script);
    }
    report_builder_free(builder);
    timeline_close(timeline);
    synthetic_close(play.script);
}

static void the_c_api_carries_it_all(void **state) {
    (void)state;
    struct synthetic *script = modelled_script(GPU);
    const uint32_t kernel = modelled_run(script, &modelled_transposition),
                   other = synthetic_kernel(script, "opaque", 64);
    synthetic_dispatch(script, other, 10 * US);
    capture_write_uncounted(script->writer, &(struct capture_uncounted){1, other, CAPTURE_OBSTACLE_NO_CODE});
    capture_write_compiler(script->writer, &(struct capture_compiler){1, kernel, 40, CAPTURE_UNKNOWN_FIGURE, 0, 32, 1,
                                                                      &(struct capture_statistic){"Binary Size", 512}});
    synthetic_close(script);
    assert_contains(judge_note(judge(), "not_counted"),
                    "Calls of opaque could not be counted: the program gave a binary");
    VklapPerformanceAnalysisReport *first = vklap_report_from_folder("run", NULL), *report = vklap_report_clone(first);
    vklap_report_free(first);
    assert_true(report->inspected_share > 0.99 && report->roofs[0]->operations_per_s.fp32 == 60e12);
    assert_true(!report->kernels[1]->inspection && !report->kernels[1]->compiler);
    const VklapCompilerFigures *compiler = report->kernels[0]->compiler;
    assert_true(compiler->registers == 40 && compiler->spill_bytes == -1 && compiler->statistics[0].value == 512);
    const VklapInspection *inspection = report->kernels[0]->inspection;
    assert_string_equal(inspection->limiter, "memory");
    assert_string_equal(inspection->faults[0]->kind, "scattered_access");
    assert_true(inspection->faults[0]->line == 3 && inspection->lines[2]->counts.access_efficiency == 0.125);
    assert_string_equal(inspection->loops[inspection->loop_count - 1]->resource->name, "result");
    vklap_report_free(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(a_copy_is_near_the_limit_of_its_memory),
        JUDGE_TEST(sampled_sectors_have_their_error),
        JUDGE_TEST(a_footprint_in_the_cache_has_a_higher_roof),
        JUDGE_TEST(a_kernel_that_beats_its_limit_has_no_efficiency),
        JUDGE_TEST(shapes_keep_their_own_counts),
        JUDGE_TEST(counts_are_lent_only_where_the_work_is_the_same),
        JUDGE_TEST(indirect_calls_are_judged_only_if_they_agree),
        JUDGE_TEST(a_short_call_is_judged_whatever_its_counts),
        JUDGE_TEST(a_tiny_kernel_is_told_to_fuse),
        JUDGE_TEST(a_kernel_that_was_only_counted_has_a_row),
        JUDGE_TEST(a_single_timed_call_is_doubted),
        JUDGE_TEST(shapes_that_borrow_share_their_lists),
        JUDGE_TEST(commands_are_never_folded_and_verdicts_always),
        JUDGE_TEST(kernels_of_one_name_and_devices_are_kept_apart),
        JUDGE_TEST(running_times_and_overlap_give_the_same_verdict),
        JUDGE_TEST(a_slow_first_call_and_a_preemption_are_nobodys_fault),
        JUDGE_TEST(counts_outlast_the_size_cap_and_a_time_range),
        JUDGE_TEST(counts_that_come_late_reach_a_live_report),
        JUDGE_TEST(the_c_api_carries_it_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
