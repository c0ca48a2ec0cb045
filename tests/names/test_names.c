/* The naming rules, on kernels described here and on the symbols of holder.c. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/array.h"
#include "base/folder.h"
#include "module.h"
#include "names/names.h"
#include "naming/tidy.h"
#include "scratch.h"
#include "spirv/spirv.h"
#include "synthetic.h"
#include "timeline/timeline.h"
#include "vklap/vklap.h"

#define KERNEL(...) (&(struct capture_kernel){__VA_ARGS__})
#define CONSTANTS(...)                                                                                                 \
    .constants = (struct capture_constant[]){__VA_ARGS__},                                                             \
    .constant_count = sizeof((struct capture_constant[]){__VA_ARGS__}) / sizeof(struct capture_constant)

static const struct capture_object holder = {HOLDER_PATH, HOLDER_BUILD_ID};

/* Each test has an empty run folder, and `names` for it. */
static char folder[PATH_MAX];
static struct names *names;

static void reopen(const char *run_folder, const char *names_file) {
    names_free(names);
    names = names_new(run_folder, names_file);
    assert_non_null(names);
}

static int set_up(void **state) {
    (void)state;
    if (!folder_join(P_tmpdir, "vklap-names-XXXXXX", folder) || !mkdtemp(folder))
        return -1;
    reopen(folder, NULL);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    names_free(names);
    names = NULL;
    return scratch_remove(folder) ? 0 : -1;
}

static uint64_t body_of(uint32_t n) {
    const uint32_t words[] = {MODULE_WORDS(n)};
    return spirv_body_hash(words, COUNT_OF(words));
}

static uint32_t add(const struct capture_kernel *kernel) {
    uint32_t index = UINT32_MAX;
    assert_true(names_add_kernel(names, kernel, &index));
    return index;
}

static const char *name_of(uint32_t index) {
    assert_true(names_resolve(names));
    return names_kernel(names, index)->name;
}

static const char *name_of_body(uint32_t n) {
    return name_of(add(KERNEL(.hash = (uint64_t)n << 32, .body_hash = body_of(n))));
}

static const char *write_file(const char *name, const char *text) {
    static char path[PATH_MAX];
    assert_true(folder_join(folder, name, path) && scratch_write(path, text, strlen(text)));
    return path;
}

static size_t count_files(void) {
    char pattern[PATH_MAX];
    assert_true(folder_join(folder, "*", pattern));
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void takes_the_best_name(void **state) {
    (void)state;
    struct capture_kernel kernel = {.hash = 1,
                                    .code_hash = 0x3fa9c2d1ffffffff,
                                    .body_hash = body_of(1),
                                    .debug_name = "Blur rows",
                                    .entry_point = "blur_rows",
                                    .source_file = "C:\\shaders\\gblur.comp.glsl",
                                    .module_name = "filters",
                                    .function_name = "weigh",
                                    .workgroup = {64, 2, 1}};
    const char *const expected[] = {
        "Blur rows", "blur_rows", "blur", "gblur", "filters", "weigh", "kernel_3fa9c2d1 (64x2x1)"};
    const char *const sources[] = {"debug_name",  "entry_point", "symbol", "source_file",
                                   "module_name", "function",    "hash"};
    const char **const clues[] = {&kernel.debug_name,  &kernel.entry_point,   NULL, &kernel.source_file,
                                  &kernel.module_name, &kernel.function_name, NULL};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        reopen(NULL, NULL);
        assert_true(names_add_object(names, &holder));
        assert_string_equal(name_of(add(&kernel)), expected[i]);
        assert_string_equal(names_source_key(names_kernel(names, 0)->source), sources[i]);
        if (clues[i])
            *clues[i] = clues[i] == &kernel.entry_point ? "main" : "";
        else
            kernel.body_hash = body_of(99);
    }
}

static void a_stock_entry_point_comes_last(void **state) {
    (void)state;
    const char *const stock[] = {"dawn_entry_point", "CSMain", "computeMain", "cs_main", "MainCS", "main_kernel"};
    for (size_t i = 0; i < COUNT_OF(stock); i++) {
        reopen(NULL, NULL);
        assert_string_equal(name_of(add(KERNEL(.hash = 1, .entry_point = stock[i], .module_name = "blur"))), "blur");
        assert_string_equal(name_of(add(KERNEL(.hash = 2, .entry_point = stock[i]))), stock[i]);
    }
    assert_string_equal(name_of(add(KERNEL(.hash = 3, .module_name = "compute", .function_name = "sum"))), "sum");
    assert_false(names_is_stock("compute_sum") || names_is_stock("kernel2") || names_is_stock("csr"));
}

static uint32_t add_code(uint32_t code, struct capture_kernel *kernel) {
    kernel->hash = kernel->code_hash = (uint64_t)code << 32;
    return add(kernel);
}

static void a_shared_name_gives_way(void **state) {
    (void)state;
    assert_string_equal(name_of(add_code(1, KERNEL(.source_file = "all.comp", .module_name = "blur"))), "all");
    add_code(2, KERNEL(.source_file = "all.comp", .module_name = "both", .function_name = "weigh"));
    add_code(3, KERNEL(.source_file = "all.comp", .module_name = "both"));
    add_code(4, KERNEL(.source_file = "all.comp"));
    add_code(5, KERNEL(.source_file = "all.comp", .module_name = "taken"));
    add_code(6, KERNEL(.entry_point = "taken"));
    assert_true(names_add_label(names, 2, "sums") && names_add_label(names, 2, "sums"));
    assert_true(names_add_label(names, 3, "here") && names_add_label(names, 3, "there"));
    const char *const expected[] = {"blur",          "weigh @00000002", "sums @00000003",
                                    "all @00000004", "all @00000005",   "taken"};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(name_of(i), expected[i]);
}

static void tidies_what_dawn_adds(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"DawnDbg=1;Dawn_ShaderModule_Conv2DMMProgram", "Conv2DMM"},
        {"DawnDbg=12;Dawn_ComputePipeline_add_one", "add_one"},
        {"DawnDbg=1;Dawn_ComputePipeline", ""},
        {"Dawn_ShaderModule_my Program", "my Program"},
        {"DawnDbg=1;Dawn_ShaderModule_Program", "Program"},
        {"Dawn_sky", "Dawn_sky"},
        {"BlurProgram", "BlurProgram"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(names_tidy_label(cases[i][0], (char[NAMES_TIDY_BYTES]){0}), cases[i][1]);
    add(KERNEL(.hash = 1, .debug_name = "DawnDbg=1;Dawn_ComputePipeline", .entry_point = "sum"));
    assert_string_equal(name_of(0), "sum");
    assert_int_equal(add(KERNEL(.hash = 1, .debug_name = "DawnDbg=1;Dawn_ComputePipeline_late")), 0);
    assert_int_equal(add(KERNEL(.hash = 1, .debug_name = "DawnDbg=2;Dawn_ComputePipeline_late")), 0);
    assert_string_equal(name_of(0), "late");
}

static void tidies_symbols(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"mul_mat_vec_q4_0_f32_f32_data", "mul_mat_vec_q4_0_f32_f32"},
        {"BLUR_COMP_SPV", "BLUR"},
        {"fft_spv.lto_priv.0", "fft"},
        {"_ZL14relu_comp_data", "relu"},
        {"_ZN3gpu7softmax4codeE", "softmax"},
        {"_ZN12_GLOBAL__N_18sort_spvE", "sort"},
        {"_ZZ9make_scanvE5spirv", "make_scan"},
        {"_Z8gemm_spvB5cxx11", "gemm"},
        {"_ZN3app9HISTOGRAM17h0123456789abcdefE", "HISTOGRAM"},
        {"_binary_shaders_add_spv_start", "shaders_add"},
        {"_binary_start", "binary_start"},
        {"compute_shader_spv", NULL},
        {"_ZN12_GLOBAL__N_14codeE", NULL},
        {"_Z999999999999999999999x", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char name[NAMES_TIDY_BYTES];
        assert_string_equal(names_tidy_symbol(cases[i][0], name) ? name : "none", cases[i][1] ? cases[i][1] : "none");
    }
}

static void finds_symbols_of_every_form(void **state) {
    (void)state;
    const struct capture_object objects[] = {holder, {HOLDER_PATH ".stripped", HOLDER_BUILD_ID}, {HOLDER_PATH, ""}};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        reopen(NULL, NULL);
        assert_true(names_add_object(names, &objects[i]));
        assert_string_equal(name_of_body(1), "blur");
        assert_string_equal(name_of_body(2), "padded");
        assert_string_equal(name_of_body(3), "kernel_00000003");
        assert_string_equal(name_of_body(4), "reduce");
        assert_string_equal(name_of_body(5), "scan_and_sum");
    }
}

static void distrusts_another_build(void **state) {
    (void)state;
    assert_true(names_add_object(names, &(struct capture_object){HOLDER_PATH, "ffff"}));
    assert_true(names_add_object(names, &(struct capture_object){folder, ""}));
    assert_true(names_add_object(names, &(struct capture_object){write_file("text", "no ELF"), ""}));
    assert_string_equal(name_of_body(1), "kernel_00000001");
    assert_null(names_warning(names, 0)); /* a kernel that never ran is in no report */
    assert_true(names_add_label(names, 0, "") && names_resolve(names));
    assert_non_null(strstr(names_warning(names, 0), HOLDER_PATH " is not the build that ran"));
    assert_null(names_warning(names, 1));
}

static void a_rebuild_after_the_search_gets_no_warning(void **state) {
    (void)state;
    char link[PATH_MAX];
    assert_true(folder_join(folder, "program", link));
    const char *const builds[] = {HOLDER_PATH, "/proc/self/exe"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        assert_int_equal(symlink(builds[i], link), 0);
        reopen(folder, NULL);
        assert_true(names_add_object(names, &(struct capture_object){link, HOLDER_BUILD_ID}));
        assert_string_equal(name_of_body(1), "blur");
        assert_string_equal(name_of_body(3), "kernel_00000003");
        assert_true(names_add_label(names, 1, "") && names_resolve(names));
        assert_null(names_warning(names, 0));
        assert_int_equal(unlink(link), 0);
    }
}

static void a_run_keeps_its_symbols(void **state) {
    (void)state;
    assert_string_equal(name_of_body(1), "kernel_00000001");
    assert_true(names_add_object(names, &holder)); /* the run has grown */
    assert_string_equal(name_of(0), "blur");
    assert_string_equal(name_of_body(2), "padded");
    size_t file_count = count_files();

    reopen(folder, NULL);
    assert_true(names_add_object(names, &(struct capture_object){"/on/another/machine.so", HOLDER_BUILD_ID}));
    assert_string_equal(name_of_body(1), "blur");
    assert_string_equal(name_of_body(2), "padded");
    assert_int_equal(count_files(), file_count);
}

static void reads_no_object_that_it_does_not_need(void **state) {
    (void)state;
    assert_true(names_add_object(names, &(struct capture_object){"/proc/self/exe", ""}));
    assert_true(names_add_object(names, &holder));
    assert_string_equal(name_of(add(KERNEL(.hash = 1, .body_hash = body_of(1), .debug_name = "named"))), "named");
    assert_int_equal(count_files(), 0);
}

static void names_a_run_that_cannot_be_written(void **state) {
    (void)state;
    reopen("/proc/self", NULL);
    assert_true(names_add_object(names, &holder));
    assert_string_equal(name_of_body(1), "blur");
    assert_null(names_warning(names, 0));
}

static void a_late_debug_name_is_the_same_kernel(void **state) {
    (void)state;
    assert_int_equal(add(KERNEL(.hash = 7)), 0);
    assert_int_equal(add(KERNEL(.hash = 7, .debug_name = "late")), 0);
    assert_int_equal(add(KERNEL(.hash = 7, .debug_name = "renamed")), 1);
    assert_int_equal(add(KERNEL(.hash = 7, .debug_name = "late")), 0);
    assert_int_equal(add(KERNEL(.hash = 7)), 0);
    assert_string_equal(name_of(0), "late");
    assert_string_equal(name_of(1), "renamed");
}

static void variants_show_what_differs(void **state) {
    (void)state;
    add(KERNEL(.hash = 1, .entry_point = "gemm", CONSTANTS({0, 4, 64}, {1, 4, 8}, {5, 4, 0x3f800000})));
    assert_string_equal(name_of(0), "gemm");
    add(KERNEL(.hash = 2, .entry_point = "gemm", CONSTANTS({0, 4, 64}, {1, 4, UINT32_MAX})));
    add(KERNEL(.hash = UINT64_C(0xa) << 32, .entry_point = "twin"));
    add(KERNEL(.hash = UINT64_C(0xb) << 32, .entry_point = "twin"));
    assert_string_equal(name_of(0), "gemm [1=8 5=0x3f800000]");
    assert_string_equal(name_of(1), "gemm [1=-1]");
    assert_string_equal(names_kernel(names, 1)->base_name, "gemm");
    assert_string_equal(name_of(2), "twin @0000000a");
    assert_string_equal(name_of(3), "twin @0000000b");
}

static void the_users_names_win(void **state) {
    (void)state;
    write_file("names.txt", "\xef\xbb\xbf# mine\r\n\r\nKERNEL_0000000A (64x1x1) = \"FFT rows\"\r\nold = first\r\n"
                            "0000000c00000001 = one variant\r\nno name here\r\ngemm [0=1] = x\r\n");
    reopen(folder, write_file("more.txt", "old = overridden\nold\xc2\xa0=new\nalias = new"));
    add(KERNEL(.hash = 1, .code_hash = UINT64_C(0xa) << 32, .workgroup = {64, 1, 1}));
    add(KERNEL(.hash = 2, .debug_name = "old"));
    add(KERNEL(.hash = 0xc00000001, .debug_name = "old"));
    assert_string_equal(name_of(0), "FFT rows");
    assert_string_equal(name_of(1), "new");
    assert_string_equal(name_of(2), "one variant");
    assert_int_equal(names_kernel(names, 0)->source, NAMES_SOURCE_USER);
    assert_non_null(strstr(names_warning(names, 0), "names.txt:6: expected KERNEL = NAME"));
    assert_non_null(strstr(names_warning(names, 1), "names.txt:7: leave the constants out"));
    add(KERNEL(.hash = 2, .debug_name = "alias"));
    assert_string_equal(name_of(3), "new @00000000");
    assert_string_equal(name_of(1), "new @00000000.1");

    reopen(NULL, "/no/such/names.txt");
    assert_non_null(strstr(names_warning(names, 0), "no such file"));
}

static void a_number_sign_in_a_name_is_text(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"pass #1", "pass #1"},      {"C# port", "C# port"}, {"#1 # the first", "#1"},
        {"pass\t## why", "pass"},    {"pass #", "pass"},     {"\"pass # 1\" # why", "pass # 1"},
        {"Jo's # not Al's", "Jo's"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[128];
        snprintf(text, sizeof text, "a#2 = %s\n #a#2 = commented out\n", cases[i][0]);
        reopen(NULL, write_file("signs.txt", text));
        add(KERNEL(.hash = 1, .debug_name = "a#2"));
        assert_string_equal(name_of(0), cases[i][1]);
        assert_null(names_warning(names, 0));
    }
}

/* The layer's threads may write a compile before the objects. */
static void a_filter_sees_symbols_that_follow_the_compile(void **state) {
    (void)state;
    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){.process.kernel_filter = "blur"});
    capture_write_kernel(script->writer, KERNEL(.id = 1, .hash = 1, .body_hash = body_of(1)));
    synthetic_compile(script, 1, 1000);
    synthetic_flush(script);
    capture_write_object(script->writer, &holder);
    synthetic_submit(script, 1);
    synthetic_dispatch(script, 1, 5000);
    synthetic_close(script);
    VklapPerformanceAnalysisReport *report = vklap_report_from_folder(folder, NULL);
    assert_true(vklap_report_get_summary(report).has_score);
    vklap_report_free(report);
}

static void a_filter_waits_for_the_kernel_whose_name_it_is(void **state) {
    (void)state;
    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){.process.kernel_filter = "sum"});
    for (uint32_t id = 1; id <= 2; id++) {
        capture_write_kernel(script->writer,
                             KERNEL(.id = id, .hash = id, .code_hash = 2ULL * id, .source_file = "sum.hlsl",
                                    .entry_point = id == 1 ? "clear" : "sum"));
        synthetic_submit(script, 1);
        synthetic_dispatch(script, id, 5000);
        synthetic_flush(script);
    }
    synthetic_close(script);
    struct timeline *timeline = timeline_open(folder, &(struct timeline_options){0});
    assert_true(timeline_advance(timeline, &(struct timeline_visitor){0}));
    assert_int_equal(timeline_run(timeline)->works.count, 2);
    ARRAY_EACH (work, &timeline_run(timeline)->works)
        assert_int_equal((*work)->excluded, strcmp((*work)->kernel->name, "sum") != 0);
    timeline_close(timeline);
}

int main(void) {
    unsetenv("VKLAP_NAMES");
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(takes_the_best_name),
        TEST(a_stock_entry_point_comes_last),
        TEST(a_shared_name_gives_way),
        TEST(tidies_what_dawn_adds),
        TEST(tidies_symbols),
        TEST(finds_symbols_of_every_form),
        TEST(distrusts_another_build),
        TEST(a_rebuild_after_the_search_gets_no_warning),
        TEST(a_run_keeps_its_symbols),
        TEST(reads_no_object_that_it_does_not_need),
        TEST(names_a_run_that_cannot_be_written),
        TEST(a_late_debug_name_is_the_same_kernel),
        TEST(variants_show_what_differs),
        TEST(the_users_names_win),
        TEST(a_number_sign_in_a_name_is_text),
        TEST(a_filter_waits_for_the_kernel_whose_name_it_is),
        TEST(a_filter_sees_symbols_that_follow_the_compile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
