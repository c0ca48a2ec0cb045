/* Units, harmless names, and the terminal report's fit. */
#include <cjson/cJSON.h>
#include <string.h>

#include "base/units.h"
#include "judge.h"
#include "render/safe.h"

static void units_have_three_digits(void **state) {
    (void)state;
    const struct {
        int64_t ns;
        const char *text;
    } durations[] = {{0, "0 ns"},         {999, "999 ns"},      {1000, "1.00 µs"},
                     {9996, "10.0 µs"},   {99951, "100 µs"},    {999600, "1.00 ms"},
                     {-2310, "-2.31 µs"}, {45 * MS, "45.0 ms"}, {7200 * NS_PER_S, "7200 s"}};
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        assert_string_equal(units_duration(durations[i].ns).text, durations[i].text);
    assert_string_equal(units_count(999).text, "999");
    assert_string_equal(units_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(units_rate(412e9).text, "412 GB/s");
    assert_string_equal(units_percent(0.125).text, "12.5%");
}

static void unsafe_bytes_are_escaped(void **state) {
    (void)state;
    assert_string_equal(safe_printable("a\033[2J\n\xc2\x9b\xff").text, "a\\x1b[2J\\x0a\\xc2\\x9b\\xff");
    assert_string_equal(safe_printable("\xe2\x80\xae\xe2\x80\xac").text, "\\xe2\\x80\\xae\\xe2\\x80\\xac");
    assert_string_equal(safe_utf8("é\n\xed\xa0\x80\xf4\x90\x80\x80\xc0\xaf\xe6").text,
                        "é\n\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80\\xc0\\xaf\\xe6");
    assert_int_equal(safe_columns("é卷积"), 5);
    assert_string_equal(safe_fitted("mul_mat_vec_q4_0_f32", 12).text, "mul_ma...f32");
    for (int columns = 0; columns < 20; columns++)
        assert_true(safe_columns(safe_fitted("卷积卷积卷积卷积卷积", columns).text) <= columns);
}

static const char hostile[] =
    "=\"a\\\"</script>\033[31m\n\xff卷积 & and_a_very_long_tail_that_goes_on_and_on_and_on_and_on";

static const struct report *hostile_report(void) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, hostile, 1);
    for (int i = 0; i < 300; i++) {
        synthetic_submit(script, 1 + i % 2);
        synthetic_dispatch(script, kernel, 50 * US + i * 100);
        synthetic_poll(script, MS);
    }
    synthetic_close(script);
    return judge();
}

/* But for commands to copy, which the terminal wraps. */
static int widest_line(const char *text) {
    int widest = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        char *line = strndup(text, (size_t)(end - text));
        assert_string_equal(safe_printable(line).text, line);
        widest = safe_columns(line) > widest && strstr(line, "    vklap ") != line ? safe_columns(line) : widest;
        free(line);
    }
    return widest;
}

static void text_is_printable_and_fits_any_width(void **state) {
    (void)state;
    const struct report *report = hostile_report();
    for (int columns = 40; columns <= 200; columns += 7) {
        const struct render_options options[] = {{.columns = columns, .verbose = true},
                                                 {.columns = columns, .detail = "*"}};
        for (size_t i = 0; i < COUNT_OF(options); i++)
            assert_in_range(widest_line(judge_render(report, render_text, options[i])), 20, columns);
        assert_in_range(widest_line(judge_render(report, render_summary, options[0])), 20, columns);
    }
    assert_contains(judge_render(report, render_text, (struct render_options){0}), safe_printable(hostile).text);
    assert_contains(judge_render(report, render_text, (struct render_options){.color = true}), "\033[1m");
}

static void a_command_stays_on_one_line(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t pair[] = {synthetic_kernel(script, "the_first_of_two_long_names", 64),
                             synthetic_kernel(script, "the_second_of_two_long_names", 64)};
    synthetic_submit(script, 1);
    synthetic_group(script, pair, COUNT_OF(pair), 5 * US);
    synthetic_close(script);
    const struct report *report = judge();
    for (int columns = 40; columns <= 110; columns++) {
        const char *text = judge_render(report, render_text, (struct render_options){.columns = columns});
        assert_contains(text, report->inspect_command);
        assert_contains(text, "`vklap run --mode isolate`");
    }
}

static void detail_gives_no_mean_of_no_calls(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t pair[] = {synthetic_kernel(script, "left", 64), synthetic_kernel(script, "right", 64)};
    synthetic_submit(script, 1);
    synthetic_group(script, pair, COUNT_OF(pair), 5 * US);
    synthetic_close(script);
    const char *text = judge_render(judge(), render_text, (struct render_options){.detail = "left"});
    assert_contains(text, "5.00 µs with other work, in 1 call\n");
    assert_null(strstr(text, "on average"));
}

static void json_keeps_a_name_but_for_invalid_bytes(void **state) {
    (void)state;
    cJSON *json = cJSON_Parse(judge_render(hostile_report(), render_json, (struct render_options){0}));
    const cJSON *kernel = cJSON_GetArrayItem(cJSON_GetObjectItem(json, "kernels"), 0);
    assert_string_equal(cJSON_GetStringValue(cJSON_GetObjectItem(kernel, "name")), safe_utf8(hostile).text);
    cJSON_Delete(json);
}

static void a_busy_run_fits_one_screen_in_ascii(void **state) {
    (void)state;
    synthetic_generate("run", &(struct synthetic_load){.dispatches = 36000, .kernels = 90, .mixed_percent = 9});
    const char *text = judge_render(judge(), render_text, (struct render_options){.columns = 100, .ascii = true});
    int lines = 0;
    for (const char *next = text; *next; next++) {
        assert_in_range(*next, '\n', '~');
        lines += *next == '\n';
    }
    assert_in_range(lines, 25, 45);
    const char *fix = strstr(text, "What to fix");
    assert_true(fix && strstr(text, "Score") < fix && fix < strstr(text, "Where the time went"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(units_have_three_digits),
        JUDGE_TEST(unsafe_bytes_are_escaped),
        JUDGE_TEST(text_is_printable_and_fits_any_width),
        JUDGE_TEST(a_command_stays_on_one_line),
        JUDGE_TEST(json_keeps_a_name_but_for_invalid_bytes),
        JUDGE_TEST(a_busy_run_fits_one_screen_in_ascii),
        JUDGE_TEST(detail_gives_no_mean_of_no_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
