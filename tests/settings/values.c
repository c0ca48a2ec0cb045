/* Times, sizes, switches and kernel filters. */
#include "base/array.h"
#include "sandbox.h"
#include "settings/value.h"

enum {
    REFUSED = -1
};

struct value_case {
    const char *text;
    int64_t value;
};

static void expect(const struct value_case *expected, bool valid, int64_t value) {
    if ((valid ? value : REFUSED) != expected->value)
        fail_msg("'%s' gave %lld", expected->text, valid ? (long long)value : REFUSED);
}

static void durations(void **state) {
    (void)state;
    static const struct value_case cases[] = {
        {"0", 0},           {"2", 2000000000},     {"0.1", 100000000},      {"250 MS", 250000000}, {"3us", 3000},
        {"7ns", 7},         {"1min", 60000000000}, {"2h", 7200000000000},   {"", REFUSED},         {"s", REFUSED},
        {"-1", REFUSED},    {"1,5", REFUSED},      {"nan", REFUSED},        {"inf", REFUSED},      {"1e30", REFUSED},
        {"1e-12", REFUSED}, {"5 days", REFUSED},   {"2d", 172800000000000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ns = 0;
        const bool valid = value_parse_duration(cases[i].text, &ns);
        expect(&cases[i], valid, ns);
    }
}

static void sizes(void **state) {
    (void)state;
    static const struct value_case cases[] = {
        {"0", 0},      {"64", 64000000}, {"0.5", 500000},  {"2gb", 2000000000}, {"64 KiB", 65536},
        {"100B", 100}, {"-1", REFUSED},  {"big", REFUSED}, {"1,000", REFUSED},  {"1e20", REFUSED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t bytes = 0;
        const bool valid = value_parse_size(cases[i].text, &bytes);
        expect(&cases[i], valid, (int64_t)bytes);
    }
}

static void switches(void **state) {
    (void)state;
    static const struct value_case cases[] = {{"TRUE", 1}, {"On", 1}, {"yes", 1},     {"2", 1},        {"false", 0},
                                              {"off", 0},  {"0", 0},  {"t", REFUSED}, {"1x", REFUSED}, {"", REFUSED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool on = false;
        const bool valid = value_parse_switch(cases[i].text, &on);
        expect(&cases[i], valid, on);
    }
}

static void filters(void **state) {
    (void)state;
    assert_true(settings_filter_matches("", "rope"));
    assert_true(settings_filter_matches(" , ", "rope"));
    assert_true(settings_filter_matches("mul*,rope", "rope"));
    assert_true(settings_filter_matches("add , mul_?at* ,", "mul_mat_vec"));
    assert_true(settings_filter_matches("*blur*", "shaders/gblur pass"));
    assert_false(settings_filter_matches("rope", "rope_neox"));
    assert_false(settings_filter_matches("mul*,", ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(durations), cmocka_unit_test(sizes), cmocka_unit_test(switches),
                                       cmocka_unit_test(filters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
