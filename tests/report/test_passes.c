/* The rows of render passes, in the report and in all that is made from it. */
#include <string.h>

#include "diff/diff.h"
#include "judge.h"

enum {
    FRAMES = 40,
};

/* Each frame has a dispatch, a pass for each of two nameless shaders, and one as an older capture has it. Then come
 * two passes with no barrier between. The second shader takes longer with each `build`. */
static void write_run(const char *folder, uint32_t build) {
    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "step", 64), sky = synthetic_kernel(script, "sky", 0),
                   sea = synthetic_kernel(script, "sea", 0), blur = sea + 1, tint = sea + 2;
    for (uint32_t id = blur; id <= tint; id++) {
        const uint64_t hash = (id == blur ? 0xb : 0xc + build) * UINT64_C(0x1111111111111111);
        capture_write_kernel(script->writer, &(struct capture_kernel){.id = id, .hash = hash, .code_hash = hash});
    }
    const uint32_t post = capture_label_path(script->writer, (const char *[]){"post"}, 1, &(bool){false});
#define PASS(...)                                                                                                      \
    { .kind = CAPTURE_WORK_DRAW, .memory_bytes = CAPTURE_UNKNOWN_BYTES, __VA_ARGS__ }
    const struct capture_work passes[] = {PASS(.flags = CAPTURE_WORK_NAMED_PASS, .kernel = blur, .label = post),
                                          PASS(.flags = CAPTURE_WORK_NAMED_PASS, .kernel = tint, .label = post),
                                          PASS(.label = post), PASS(.flags = CAPTURE_WORK_NAMED_PASS, .kernel = sky),
                                          PASS(.flags = CAPTURE_WORK_NAMED_PASS, .kernel = sea)};
    for (int frame = 0; frame < FRAMES; frame++) {
        synthetic_submit(script, 1);
        synthetic_dispatch(script, kernel, MS);
        synthetic_lap(script, &passes[0], 1, 2 * MS);
        synthetic_lap(script, &passes[1], 1, (3 + build) * MS);
        synthetic_lap(script, &passes[2], 1, 5 * MS);
        synthetic_lap(script, &passes[3], 2, 7 * MS);
        synthetic_wait(script);
    }
    synthetic_close(script);
}

static void passes_are_rows_and_no_dispatches(void **state) {
    (void)state;
    write_run("run", 0);
    const struct report *report = judge();
    assert_int_equal(report->counts.timed, FRAMES);
    assert_int_equal(report->kernels.count, 1);
    assert_int_equal(judge_row(&report->operations, "draw post: kernel_bbbbbbbb")->total_ns, 2 * MS * FRAMES);
    assert_int_equal(judge_row(&report->operations, "draw post: kernel_cccccccc")->total_ns, 3 * MS * FRAMES);
    assert_int_equal(judge_row(&report->operations, "draw")->total_ns, 5 * MS * FRAMES);
    assert_int_equal(judge_row(&report->operations, "draw sky")->shared_ns, 7 * MS * FRAMES);
    assert_int_equal(judge_row(&report->mixes, "draw sea + draw sky")->total_ns, 7 * MS * FRAMES);
    report = judge_with((struct timeline_options){0}, (struct report_options){.grouping = REPORT_BY_SHAPE});
    assert_int_equal(judge_row(&report->groups, "draw post: kernel_cccccccc")->total_ns, 3 * MS * FRAMES);
}

static void a_filter_takes_a_pass_by_its_kind_shader_or_row(void **state) {
    (void)state;
    write_run("run", 0);
    static const struct {
        const char *filter;
        size_t rows;
    } cases[] = {{"draw", 5}, {"kernel_bbbbbbbb", 1}, {"draw post*", 2}, {"step", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(
            judge_with((struct timeline_options){.kernel_filter = cases[i].filter}, (struct report_options){0})
                ->operations.count,
            cases[i].rows);
}

static void exports_name_them(void **state) {
    (void)state;
    write_run("run", 0);
    struct render_input input = {.timeline = timeline_open("run", &(struct timeline_options){0}),
                                 .options.per_dispatch = true};
    input.report = report_build(input.timeline, &(struct report_options){0});
    render_function *const renders[] = {render_text, render_json, render_csv, render_perfetto};
    static const char name[] = "draw post: kernel_cccccccc";
    for (size_t i = 0; i < COUNT_OF(renders); i++) {
        char *text;
        size_t bytes, shared = 0;
        FILE *out = open_memstream(&text, &bytes);
        assert_true(out && renders[i](out, &input) && fclose(out) == 0);
        assert_non_null(memmem(text, bytes, name, strlen(name)));
        for (const char *cell = text; renders[i] == render_csv && (cell = strstr(cell, ",0,7000000,")); cell++)
            shared++;
        assert_int_equal(shared, renders[i] == render_csv ? 2 * FRAMES : 0);
        free(text);
    }
    report_release(input.report);
    timeline_close(input.timeline);
}

static void a_diff_follows_an_edited_shader(void **state) {
    (void)state;
    const char *const old = "old", *const new = "new";
    write_run(old, 0);
    write_run(new, 1);
    struct diff diff;
    assert_true(diff_build(&diff, &(struct diff_options){.paths = {&old, &new}, .run_count = {1, 1}}));
    ARRAY_EACH (row, &diff.rows)
        assert_true(row->verdict != DIFF_ADDED && row->verdict != DIFF_REMOVED &&
                    (row->verdict == DIFF_SLOWER) == (row == diff.rows.items));
    assert_contains(diff.rows.items[0].name, "draw post: kernel_dddddddd");
    assert_true(diff.rows.items[0].rebuilt);
    diff_free(&diff);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(passes_are_rows_and_no_dispatches),
        JUDGE_TEST(a_filter_takes_a_pass_by_its_kind_shader_or_row),
        JUDGE_TEST(exports_name_them),
        JUDGE_TEST(a_diff_follows_an_edited_shader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
