/* The findings that rest on counts: kernels that have a fault, and well-tuned ones that only look as if they did. The
 * counts follow from each kernel's code, and the times are what a large GPU may take. */
#include "modelled.h"

#define GPU ((struct synthetic_options){0})
#define STREAMS                                                                                                        \
    { [INPUT] = 256 * MIB, [OUTPUT] = 256 * MIB }
#define LOAD_ONCE ACCESS(LOAD, INPUT, 2 * MIB, 4, 4, 4)
#define STORE_ONCE ACCESS(STORE, OUTPUT, 2 * MIB, 4, 4, 4)
#define MATRICES                                                                                                       \
    { [INPUT] = 64 * MIB, [SECOND_INPUT] = 64 * MIB, [OUTPUT] = 64 * MIB }
#define PRODUCTS (2048 * MIB) /* a subgroup's multiply-adds in a product of two matrices of 4,096 by 4,096 */

// clang-format off
static const struct pair {
    enum report_kind kind;
    enum report_limiter limiter;
    uint32_t line;
    const char *evidence;
    struct modelled faulty, fixed;
} pairs[] = {
    {REPORT_SCATTERED_ACCESS, REPORT_LIMITER_MEMORY, 2, "store to binding 2 (result) touches 32 sectors of 32 bytes, where 4",
     {"turn", 900 * US, 65536, 256, STREAMS, {LOAD_ONCE, ACCESS(STORE, OUTPUT, 2 * MIB, 4, 32, 4)}},
     {"turn", 205 * US, 65536, 256, STREAMS,
      {LOAD_ONCE, ACCESS(STORE, SHARED, 2 * MIB, 4, 1, 1), ACCESS(LOAD, SHARED, 2 * MIB, 4, 1, 1), STORE_ONCE}}},
    {REPORT_SCATTERED_ACCESS, REPORT_LIMITER_MEMORY, 1, "touches 16 sectors",
     {"member", 490 * US, 65536, 256, {[INPUT] = 1024 * MIB, [OUTPUT] = 256 * MIB},
      {ACCESS(LOAD, INPUT, 2 * MIB, 4, 16, 4), STORE_ONCE}},
     {"member", 200 * US, 65536, 256, STREAMS, {LOAD_ONCE, STORE_ONCE}}},
    {REPORT_REPEATED_LOADS, REPORT_LIMITER_MEMORY, 1, "each byte 32 times",
     {"polynomials", 1500 * US, 262144, 256, STREAMS,
      {ACCESS(LOAD, INPUT, 64 * MIB, 4, 4, 4), CODE(64 * MIB, 32, 4, FP32, 2), STORE_ONCE}},
     {"polynomials", 230 * US, 8192, 256, STREAMS, {LOAD_ONCE, CODE(64 * MIB, 32, 2, FP32, 2), STORE_ONCE}}},
    {REPORT_REPEATED_LOADS, REPORT_LIMITER_MEMORY, 2, "each byte 4,096 times",
     {"product", 25 * MS, 65536, 256, MATRICES,
      {ACCESS(LOAD, INPUT, PRODUCTS, 4, 1, 1), ACCESS(LOAD, SECOND_INPUT, PRODUCTS, 4, 4, 4), CODE(PRODUCTS, 32, 6, FP32, 2)}},
     {"product", 4 * MS, 1024, 256, MATRICES,
      {ACCESS(LOAD, INPUT, PRODUCTS / 128, 4, 4, 4), ACCESS(LOAD, SECOND_INPUT, PRODUCTS / 128, 4, 4, 4),
       ACCESS(LOAD, SHARED, PRODUCTS / 4, 4, 2, 1), CODE(PRODUCTS, 32, 1, FP32, 2)}}},
    {REPORT_BANK_CONFLICTS, REPORT_LIMITER_MEMORY, 2, "takes 32 turns where 1 would do",
     {"sums", 2500 * US, 16384, 128, STREAMS, {LOAD_ONCE, ACCESS(LOAD, SHARED, 16 * MIB, 4, 32, 1), STORE_ONCE}},
     {"sums", 240 * US, 16384, 128, STREAMS, {LOAD_ONCE, ACCESS(LOAD, SHARED, 16 * MIB, 4, 1, 1), STORE_ONCE}}},
    {REPORT_BANK_CONFLICTS, REPORT_LIMITER_MEMORY, 2, "takes 32 turns",
     {"sums_with_wide_loads", 680 * US, 16384, 128, STREAMS, {LOAD_ONCE, ACCESS(LOAD, SHARED, 16 * MIB, 4, 32, 1), STORE_ONCE}},
     {"sums_with_wide_loads", 240 * US, 16384, 128, STREAMS, {LOAD_ONCE, ACCESS(LOAD, SHARED, 16 * MIB, 4, 1, 1), STORE_ONCE}}},
    {REPORT_BANK_CONFLICTS, REPORT_LIMITER_MEMORY, 3, "takes 32 turns", /* with an H100's times */
     {"tiled", 327 * US, 65536, 256, STREAMS,
      {LOAD_ONCE, ACCESS(STORE, SHARED, 2 * MIB, 4, 1, 1), ACCESS(LOAD, SHARED, 2 * MIB, 4, 32, 1), STORE_ONCE}},
     {"tiled", 192 * US, 65536, 256, STREAMS,
      {LOAD_ONCE, ACCESS(STORE, SHARED, 2 * MIB, 4, 1, 1), ACCESS(LOAD, SHARED, 2 * MIB, 4, 1, 1), STORE_ONCE}}},
    {REPORT_ATOMIC_CONTENTION, REPORT_LIMITER_ATOMICS, 2, "26 lanes of a subgroup meet at one address",
     {"histogram", 45 * MS, 4096, 256, {[INPUT] = 256 * MIB, [OUTPUT] = 32}, {LOAD_ONCE, ATOMICS(OUTPUT, 2 * MIB, 32, 26)}},
     {"histogram", 110 * US, 4096, 256, {[INPUT] = 256 * MIB, [OUTPUT] = 32},
      {LOAD_ONCE, ATOMICS(SHARED, 32768, 4, 1), ATOMICS(OUTPUT, 4096, 4, 1)}}},
    {REPORT_ATOMIC_CONTENTION, REPORT_LIMITER_ATOMICS, 2, "they all fall within 32",
     {"total", 1700 * US, 4096, 256, {[INPUT] = 256 * MIB, [OUTPUT] = 32}, {LOAD_ONCE, ATOMICS(OUTPUT, 2 * MIB, 1, 1)}},
     {"total", 110 * US, 4096, 256, {[INPUT] = 256 * MIB, [OUTPUT] = 32}, {LOAD_ONCE, ATOMICS(OUTPUT, 4096, 1, 1)}}},
    {REPORT_DIVERGENCE, REPORT_LIMITER_ARITHMETIC, 2, "only 4 of a subgroup's 32 lanes",
     {"iterate", 2500 * US, 65536, 256, STREAMS, {LOAD_ONCE, CODE(512 * MIB, 4, 1, FP32, 8), STORE_ONCE}},
     {"iterate", 350 * US, 65536, 256, STREAMS, {LOAD_ONCE, CODE(64 * MIB, 32, 1, FP32, 8), STORE_ONCE}}},
};

static const struct tuned {
    enum report_limiter limiter;
    struct modelled call;
} tuned[] = {
    {REPORT_LIMITER_MEMORY,
     {"product_in_tiles_of_32", 22 * MS, 16384, 1024, MATRICES,
      {ACCESS(LOAD, INPUT, PRODUCTS / 32, 4, 4, 4), ACCESS(LOAD, SECOND_INPUT, PRODUCTS / 32, 4, 4, 4),
       ACCESS(LOAD, SHARED, 2 * PRODUCTS, 4, 1, 1), CODE(PRODUCTS, 32, 3, FP32, 2)}}},
    {REPORT_LIMITER_ARITHMETIC,
     {"product_whose_shared_loads_the_compiler_joins", 3800 * US, 1024, 256, MATRICES,
      {ACCESS(LOAD, INPUT, PRODUCTS / 512, 16, 32, 16), ACCESS(LOAD, SHARED, PRODUCTS / 4, 4, 4, 1),
       CODE(PRODUCTS, 32, 1, FP32, 2), ACCESS(STORE, OUTPUT, MIB / 2, 4, 32, 4)}}},
    {REPORT_LIMITER_LATENCY,
     {"flash_attention", 600 * US, 2048, 128, {[INPUT] = 8 * MIB, [SECOND_INPUT] = 16 * MIB, [OUTPUT] = 16 * MIB},
      {ACCESS(LOAD, SECOND_INPUT, 4 * MIB, 16, 16, 16), CODE(16 * MIB, 32, 4, MATRIX, 128), CODE(8 * MIB, 32, 12, FP32, 8)}}},
    {REPORT_LIMITER_LATENCY,
     {"reduction_with_few_lanes_at_its_end", 600 * US, 262144, 256, {[INPUT] = 256 * MIB, [OUTPUT] = MIB},
      {LOAD_ONCE, CODE(16 * MIB, 32, 4, FP32, 0), CODE(7 * MIB / 4, 32, 6, FP32, 1), CODE(5 * MIB / 4, 6, 6, FP32, 1),
       ACCESS(LOAD, SHARED, 6 * MIB, 4, 1, 1), CODE(MIB / 4, 1, 8, FP32, 1),
       {CAPTURE_SITE_STORE, .resource = OUTPUT, .requests = MIB / 4, .lanes = MIB / 4, .bytes = MIB, .steps = MIB / 4,
        .needed_steps = MIB / 4}}}},
    {REPORT_LIMITER_ARITHMETIC,
     {"bodies_with_broadcast_loads", 3 * MS, 256, 256, {[INPUT] = MIB, [OUTPUT] = MIB},
      {ACCESS(LOAD, INPUT, 128 * MIB, 16, 1, 1), CODE(128 * MIB, 32, 16, FP32, 20)}}},
    {REPORT_LIMITER_MEMORY,
     {"stencil_of_nine", 330 * US, 262144, 256, STREAMS,
      {ACCESS(LOAD, INPUT, 18 * MIB, 4, 5, 4), CODE(18 * MIB, 32, 4, FP32, 2), STORE_ONCE}}},
    {REPORT_LIMITER_MEMORY,
     {"blocks_of_18_bytes_times_a_vector", 24 * US, 2048, 32, {[INPUT] = 33030144, [SECOND_INPUT] = 57344, [OUTPUT] = 16384},
      {ACCESS(LOAD, INPUT, 229376, 2, 5, 1), ACCESS(LOAD, INPUT, 458752, 2, 6, 2),
       ACCESS(LOAD, SECOND_INPUT, 458752, 16, 32, 16), CODE(229376, 32, 40, FP32, 18), CODE(2048, 1, 10, FP32, 2)}}},
    {REPORT_LIMITER_LATENCY,
     {"a_block_for_each_lane_at_a_third_of_the_rate", 36 * US, 4096, 128, {[INPUT] = 33030144, [SECOND_INPUT] = 16128},
      {ACCESS(LOAD, INPUT, 516096, 2, 19, 2), ACCESS(LOAD, SECOND_INPUT, 114688, 16, 32, 16), CODE(57344, 32, 80, FP32, 4)}}},
    {REPORT_LIMITER_LAUNCH,
     {"tiny_and_scattered", 4 * US, 64, 256, {[INPUT] = MIB / 2, [OUTPUT] = 65536},
      {ACCESS(LOAD, INPUT, 512, 4, 32, 4), CODE(512, 2, 50, FP32, 9), ACCESS(STORE, OUTPUT, 512, 4, 4, 4)}}},
    {REPORT_LIMITER_LATENCY,
     {"a_counter_whose_atomics_the_compiler_merges", 700 * US, 65536, 256, {[INPUT] = 256 * MIB, [OUTPUT] = 32},
      {LOAD_ONCE, ATOMICS(OUTPUT, 65536 * 2, 32, 32)}}},
    {REPORT_LIMITER_PARALLELISM,
     {"one_workgroup", 8 * MS, 1, 256, {[INPUT] = 16 * MIB}, {ACCESS(LOAD, INPUT, MIB / 8, 4, 32, 4)}}},
};
// clang-format on

static bool has_counted_finding(const struct report *report) {
    for (enum report_kind kind = REPORT_SCATTERED_ACCESS; kind <= REPORT_DIVERGENCE; kind++)
        if (judge_has_finding(report, kind))
            return true;
    return judge_has_finding(report, REPORT_LOW_BANDWIDTH);
}

static void expect_clean(const struct report *report, const char *name) {
    if (has_counted_finding(report) || modelled_inspection(report, name)->faults.count)
        fail_msg("%s has advice:\n%s", name, judge_render(report, render_text, (struct render_options){0}));
}

static void each_fault_comes_first_and_its_twin_is_clean(void **state) {
    (void)state;
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        const struct report *faulty = modelled_report(&pair->faulty, GPU), *fixed = modelled_report(&pair->fixed, GPU);
        const struct report_finding *finding = judge_finding(faulty, pair->kind);
        assert_int_equal(faulty->findings.count, 1);
        assert_contains(finding->evidence, pair->evidence);
        assert_int_equal(finding->subjects.items[0].fault->line, pair->line);
        assert_int_equal(finding->examples.count, 1);
        const struct report_inspection *inspection = modelled_inspection(faulty, pair->faulty.name);
        assert_int_equal(inspection->limiter, pair->limiter);
        assert_int_equal(inspection->lines.items[pair->line - 1].faults, 1U << pair->kind);
        assert_in_range(MODELLED_CALLS * (pair->faulty.time_ns - pair->fixed.time_ns), finding->lost_ns / 2,
                        finding->lost_ns);
        expect_clean(fixed, pair->fixed.name);
        assert_true(fixed->score > faulty->score + 20);
        assert_true(modelled_inspection(fixed, pair->fixed.name)->efficiency > inspection->efficiency);
    }
}

static void tuned_kernels_get_no_advice(void **state) {
    (void)state;
    for (const struct tuned *kernel = tuned; kernel < tuned + COUNT_OF(tuned); kernel++) {
        const struct report *report = modelled_report(&kernel->call, GPU);
        expect_clean(report, kernel->call.name);
        const struct report_inspection *inspection = modelled_inspection(report, kernel->call.name);
        if (inspection->limiter != kernel->limiter)
            fail_msg("%s: %s", kernel->call.name, inspection->evidence);
    }
}

static void a_fault_is_not_credited_with_what_it_cannot_explain(void **state) {
    (void)state;
    struct modelled call = pairs[4].faulty; /* its conflicts take 2.3 ms */
    call.time_ns = 4 * MS;
    const struct report *report = modelled_report(&call, GPU);
    assert_in_range(judge_finding(report, REPORT_BANK_CONFLICTS)->lost_ns / MODELLED_CALLS, 2200 * US, 3400 * US);
    call.time_ns = 20 * MS;
    expect_clean(modelled_report(&call, GPU), call.name);
}

static void two_faults_divide_the_time(void **state) {
    (void)state;
    struct modelled call = modelled_transposition;
    call.sites[3] = (struct capture_site)ATOMICS(SECOND_INPUT, 4 * MIB, 1, 1);
    call.footprints[SECOND_INPUT] = 32;
    call.sites[4] = (struct capture_site)ACCESS(LOAD, SHARED, 32 * MIB, 4, 32, 1);
    call.time_ns = 5 * MS;
    const struct report *report = modelled_report(&call, GPU);
    assert_int_equal(report->findings.items[0].kind, REPORT_BANK_CONFLICTS);
    assert_true(report->findings.count > 1 &&
                report->score > 100 * modelled_inspection(report, call.name)->efficiency - 1);
}

static void a_rare_faulty_shape_leaves_its_kernel_near_its_limit(void **state) {
    (void)state;
    struct synthetic *script = modelled_script(GPU);
    struct modelled rare = modelled_transposition, usual = modelled_copy;
    rare.push = 1;
    usual.push = 2;
    const uint32_t kernel = modelled_run(script, &rare);
    modelled_count(script, kernel, &usual);
    for (int i = 0; i < 50 * MODELLED_CALLS; i++)
        modelled_time(script, kernel, &usual);
    const struct report *report = modelled_end(script);
    assert_true(modelled_inspection(report, rare.name)->is_near_limit);
    expect_clean(report, rare.name);
}

static void a_fault_with_no_lines_is_placed_by_binding_and_loop(void **state) {
    (void)state;
    struct modelled call = modelled_transposition;
    assert_contains(judge_finding(modelled_report(&call, GPU), REPORT_SCATTERED_ACCESS)->evidence,
                    "In transposition at kernel.comp:3, a subgroup's store");
    call.has_no_lines = true;
    const struct report_inspection *inspection = modelled_inspection(modelled_report(&call, GPU), call.name);
    assert_string_equal(inspection->faults.items[0].where, "binding 2 (result) in loop 1");
    assert_true(!inspection->lines.count && inspection->loops.count == 3 && inspection->loops.items[2].faults);
    assert_int_equal(inspection->sites.items[inspection->faults.items[0].site].offset, 120);
}

static void on_a_cpu_a_fault_is_advice_with_no_saving(void **state) {
    (void)state;
    const struct synthetic_options cpu = {.is_cpu = true};
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        struct modelled faulty = pair->faulty, fixed = pair->fixed;
        faulty.time_ns = fixed.time_ns = 90 * MS;
        const struct report *report = modelled_report(&faulty, cpu);
        assert_contains(judge_finding(report, pair->kind)->evidence, "This device is a CPU");
        assert_true(report->score == 100 && isnan(modelled_inspection(report, faulty.name)->faults.items[0].saving_ns));
        expect_clean(modelled_report(&fixed, cpu), fixed.name);
    }
}

/* The ways in which a kernel on a GPU comes to have counts and no verdict. */
enum lack {
    CALLED_ONCE,
    SHARES_ITS_LAPS,
    HAS_NO_ROOFS,
    LACK_COUNT
};

static const struct report *report_lacking(enum lack lack, const struct modelled *call) {
    struct synthetic *script = lack == HAS_NO_ROOFS
                                   ? judge_script((struct synthetic_options){.process.is_inspected = true})
                                   : modelled_script(GPU);
    const uint32_t kernel = synthetic_kernel(script, call->name, call->threads);
    const struct capture_work works[] = {modelled_work(kernel, call),
                                         modelled_work(synthetic_kernel(script, "other", 64), call)};
    synthetic_submit(script, 1);
    modelled_count(script, kernel, call);
    if (lack != CALLED_ONCE)
        synthetic_lap(script, works, lack == SHARES_ITS_LAPS ? 2 : 1, call->time_ns);
    return modelled_end(script);
}

static void with_no_verdict_a_sure_fault_is_advice(void **state) {
    (void)state;
    for (enum lack lack = 0; lack < LACK_COUNT; lack++) {
        for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
            const struct report *report = report_lacking(lack, &pair->faulty);
            const struct report_finding *finding = judge_finding(report, pair->kind);
            assert_contains(finding->evidence, "Its efficiency is unknown, so no saving");
            const struct report_fault *fault = finding->subjects.items[0].fault;
            assert_true(!finding->lost_ns && fault->line == pair->line && isnan(fault->saving_ns));
            expect_clean(report_lacking(lack, &pair->fixed), pair->fixed.name);
        }
        const struct modelled brief = {
            "brief", 3 * US, 64, 256, {[OUTPUT] = MIB / 2}, {ACCESS(STORE, OUTPUT, 512, 4, 32, 4)}};
        expect_clean(report_lacking(lack, &brief), brief.name);
    }
    for (const struct tuned *kernel = tuned; kernel < tuned + COUNT_OF(tuned); kernel++)
        expect_clean(report_lacking(CALLED_ONCE, &kernel->call), kernel->call.name);
}

static void low_bandwidth_needs_counted_bytes(void **state) {
    (void)state;
    struct modelled call = modelled_copy;
    call.time_ns = 4 * MS;
    const struct report *report = modelled_report(&call, GPU);
    assert_contains(judge_finding(report, REPORT_LOW_BANDWIDTH)->evidence, "copy moves its 537 MB at 134 GB/s");
    assert_true(report->score == 100);
    call.sites[0] = (struct capture_site)CODE(2 * MIB, 32, 6, FP32, 100);
    expect_clean(modelled_report(&call, GPU), call.name);
}

static void estimates_keep_within_what_the_counts_leave(void **state) {
    (void)state;
    struct modelled call = modelled_copy;
    call.threads = 8;
    const struct report *report = modelled_report(&call, GPU);
    assert_true(modelled_inspection(report, call.name)->is_near_limit && !report->findings.count);
    call.time_ns = 400 * US;
    report = modelled_report(&call, GPU);
    assert_in_range(judge_finding(report, REPORT_INEFFICIENT_WORKGROUPS)->lost_ns / MODELLED_CALLS, 215 * US, 220 * US);
    call.time_ns = 300 * US;
    assert_int_equal(modelled_report(&call, GPU)->findings.count, 0);
    call = modelled_transposition;
    call.threads = 8;
    report = modelled_report(&call, GPU);
    assert_true(report->findings.count == 1 && judge_has_finding(report, REPORT_SCATTERED_ACCESS));
}

static uint64_t random_below(uint64_t *seed, uint64_t limit) {
    return (*seed = map_key_number(*seed, limit)) % limit;
}

static uint64_t random_size(uint64_t *seed, unsigned bits) {
    return 1 + random_below(seed, UINT64_C(1) << random_below(seed, bits));
}

/* Half of the sites are those of real kernels, and the others need not even be possible. */
static struct modelled random_call(uint64_t *seed, const char *name) {
    struct modelled call = pairs[random_below(seed, COUNT_OF(pairs))].faulty;
    call.name = name;
    call.time_ns = (int64_t)random_size(seed, 28);
    call.threads = 1 + (uint32_t)random_below(seed, 256);
    call.footprints[random_below(seed, SHARED + 1)] = random_size(seed, 32) - 1;
    for (uint64_t left = random_below(seed, 4); left; left--)
        call.sites[random_below(seed, 5)] =
            (struct capture_site){.kind = (enum capture_site_kind)random_below(seed, CAPTURE_SITE_KIND_COUNT),
                                  .resource = (uint32_t)random_below(seed, SHARED + 1),
                                  .requests = random_size(seed, 26),
                                  .lanes = random_size(seed, 30) - 1,
                                  .instructions = (uint32_t)random_below(seed, 50),
                                  .operations = {0, random_size(seed, 34) - 1},
                                  .bytes = random_size(seed, 32) - 1,
                                  .steps = random_size(seed, 30) - 1,
                                  .needed_steps = random_size(seed, 26) - 1};
    return call;
}

/* judge() also checks that the findings add up to the missing points, and the causes to the window. */
static void any_counts_give_a_sound_verdict(void **state) {
    (void)state;
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    size_t fault_count = 0, failure_count = 0;
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        struct synthetic *script = modelled_script((struct synthetic_options){.is_cpu = round % 8 == 0});
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            const struct modelled call = random_call(&seed, names[i]);
            modelled_run(script, &call);
        }
        const struct report *report = modelled_end(script);
        ARRAY_EACH (row, &report->kernels) {
            const struct report_inspection *inspection = row->inspection;
            assert_true(inspection->model_fails ? isnan(inspection->efficiency)
                                                : inspection->efficiency >= 0 && inspection->efficiency <= 1);
            assert_true(*inspection->evidence && !(inspection->is_near_limit && inspection->faults.count));
            assert_false(inspection->access_efficiency > 1 || inspection->lane_efficiency > 1);
            double lost_ns = 0;
            ARRAY_EACH (finding, &report->findings)
                ARRAY_EACH (subject, &finding->subjects)
                    if (finding->lost_ns && finding->kind >= REPORT_INEFFICIENT_WORKGROUPS &&
                        subject->kernel == row->kernel->index)
                        lost_ns += (double)subject->ns;
            const double room_ns = inspection->model_fails ? 0 : inspection->time_ns - inspection->limit_ns;
            assert_true(lost_ns <= MODELLED_CALLS * (room_ns + 1));
            fault_count += inspection->faults.count;
            failure_count += inspection->model_fails;
        }
        assert_null(strstr(judge_render(report, render_json, (struct render_options){0}), "nan"));
        assert_null(strstr(judge_render(report, render_text, (struct render_options){.verbose = true}), "nan"));
    }
    assert_true(fault_count > 40 && failure_count > 40);
}

static void any_counts_with_no_verdict_cost_nothing(void **state) {
    (void)state;
    uint64_t seed = 13;
    for (int round = 0; round < 150; round++) {
        const struct modelled call = random_call(&seed, "any");
        const struct report *report = report_lacking((enum lack)(round % LACK_COUNT), &call);
        const struct report_inspection *inspection = modelled_inspection(report, call.name);
        ARRAY_EACH (fault, &inspection->faults) {
            assert_true(isnan(fault->saving_ns) && !judge_finding(report, fault->kind)->lost_ns);
            assert_true(inspection->sites.items[fault->site].faults >> fault->kind & 1);
        }
        assert_true(isnan(inspection->efficiency));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(each_fault_comes_first_and_its_twin_is_clean),
        JUDGE_TEST(tuned_kernels_get_no_advice),
        JUDGE_TEST(a_fault_is_not_credited_with_what_it_cannot_explain),
        JUDGE_TEST(two_faults_divide_the_time),
        JUDGE_TEST(a_rare_faulty_shape_leaves_its_kernel_near_its_limit),
        JUDGE_TEST(a_fault_with_no_lines_is_placed_by_binding_and_loop),
        JUDGE_TEST(on_a_cpu_a_fault_is_advice_with_no_saving),
        JUDGE_TEST(with_no_verdict_a_sure_fault_is_advice),
        JUDGE_TEST(low_bandwidth_needs_counted_bytes),
        JUDGE_TEST(estimates_keep_within_what_the_counts_leave),
        JUDGE_TEST(any_counts_give_a_sound_verdict),
        JUDGE_TEST(any_counts_with_no_verdict_cost_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
