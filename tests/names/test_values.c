/* Constants are spelt by the types that their SPIR-V declares. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/array.h"
#include "naming/values.h"
#include "spirv/spirv.h"
#include "typed.comp.h"

static void a_module_gives_its_types(void **state) {
    (void)state;
    struct spirv_module *module = spirv_module_parse(typed_comp, COUNT_OF(typed_comp));
    struct spirv_kernel kernel;
    assert_true(spirv_module_kernel(module, "main", NULL, 0, &kernel));
    assert_string_equal(kernel.push_types, "-hdeififfff-fff---");
    for (uint32_t id = 2; id <= 5; id++)
        assert_int_equal(spirv_module_constant_type(module, id), "---ffu"[id]);
    spirv_module_free(module);
}

static void constants_follow_their_types(void **state) {
    (void)state;
    const struct {
        const char *type;
        struct capture_constant constant;
        const char *text;
    } cases[] = {
        {"f", {0, 4, 0x3f800000}, "1.0"},
        {"f", {0, 4, 0x3f800001}, "1.0000001"},
        {"f", {0, 4, 0x80000000}, "-0.0"},
        {"f", {0, 4, 0xff800000}, "-inf"},
        {"f", {0, 4, 0x7fc00000}, "nan"},
        {"f", {0, 8, 0x3fb999999999999a}, "0.1"},
        {"f", {0, 2, 0xc100}, "-2.5"},
        {"f", {0, 2, 0x0001}, "5.9605e-08"},
        {"f", {0, 2, 0x7c00}, "inf"},
        {"u", {0, 4, UINT32_MAX}, "4294967295"},
        {"i", {0, 4, 0x80000000}, "-2147483648"},
        {"i", {0, 2, 0xffff}, "-1"},
        {"i", {0, 4, 0}, "0"},
        {"", {0, 4, 0x3f800000}, "0x3f800000"}, /* an older capture has no types */
        {"", {0, 4, 64}, "64"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct capture_kernel kernel = {.constants = &cases[i].constant, .constant_types = cases[i].type};
        assert_string_equal(values_constant(&kernel, 0).text, cases[i].text);
    }
}

static void push_constants_follow_their_types(void **state) {
    (void)state;
    const uint32_t words[] = {0xc1003c00, 0x9999999a, 0x3fb99999, 0x3f800000, 7};
    const struct capture_work work = {.push = (const void *)words, .push_bytes = sizeof words};
    const struct capture_kernel kernel = {.push_types = "hde"};
    const char *const expected[] = {"(1.0,-2.5)", "0.1", NULL, "0x3f800000", "7"};
    for (uint32_t place = 0; place < COUNT_OF(words); place++)
        if (expected[place])
            assert_string_equal(values_push(&kernel, &work, place).text, expected[place]);
    assert_int_equal(values_push_starts(&kernel, 1 << 2 | 1 << 4), 1 << 1 | 1 << 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_gives_its_types),
        cmocka_unit_test(constants_follow_their_types),
        cmocka_unit_test(push_constants_follow_their_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
