/* small_grid, register_spill and low_occupancy in inspected runs, where counts bound what they can save. The mock
 * counts nothing, so these runs are scripted. */
#include "../report/modelled.h"

#define GPU ((struct synthetic_options){.size = {132, 64, 32, 65536, 228 * 1024}})
#define COMPILED(register_count, spill, shared, subgroups, what)                                                       \
    {                                                                                                                  \
        .registers = (register_count), .spill_bytes = (spill), .shared_bytes = (shared), .subgroup_size = 32,          \
        .core_subgroups = (subgroups), .scarcity = CAPTURE_SCARCITY_##what                                             \
    }
#define FULL COMPILED(16, 0, 0, 64, NONE)

enum {
    FIXED_NS = 201 * US /* what modelled_copy takes, which is near its limit */
};

static const struct report *report_of(struct synthetic_options options, struct modelled call,
                                      struct capture_compiler compiler) {
    struct synthetic *script = modelled_script(options);
    compiler.device = 1;
    compiler.kernel = synthetic_kernel(script, call.name, call.threads);
    capture_write_compiler(script->writer, &compiler);
    synthetic_submit(script, 1);
    modelled_count(script, compiler.kernel, &call);
    for (int i = 0; i < MODELLED_CALLS; i++)
        modelled_time(script, compiler.kernel, &call);
    return modelled_end(script);
}

static struct modelled copy_that_takes(int64_t time_ns, uint32_t workgroups) {
    struct modelled call = modelled_copy;
    call.time_ns = time_ns;
    call.workgroups = workgroups;
    return call;
}

static const struct planted {
    enum report_kind kind;
    uint32_t workgroups;
    struct capture_compiler compiler;
} faults[] = {
    {REPORT_SMALL_GRID, 16, FULL},
    {REPORT_REGISTER_SPILL, 65536, COMPILED(32, 2048, 0, 64, NONE)},
    {REPORT_LOW_OCCUPANCY, 65536, COMPILED(16, 0, 32768, 7, SHARED_MEMORY)},
    {REPORT_LOW_OCCUPANCY, 65536, COMPILED(200, 0, 0, 8, REGISTERS)},
};

static void each_costs_about_what_its_fix_saves(void **state) {
    (void)state;
    for (const struct planted *fault = faults; fault < faults + COUNT_OF(faults); fault++) {
        const struct report *report = report_of(GPU, copy_that_takes(1500 * US, fault->workgroups), fault->compiler);
        const struct report_finding *finding = judge_finding(report, fault->kind);
        const int64_t saved_ns = MODELLED_CALLS * (1500 * US - FIXED_NS);
        assert_int_equal(report->findings.count, 1);
        assert_in_range(finding->lost_ns, saved_ns, saved_ns * 11 / 10);
        assert_string_equal(finding->subjects.items->name, "copy");
        assert_true(report->score < 20);
        assert_null(report->inspect_command);
    }
}

static void kernel_near_its_limit_gets_no_advice(void **state) {
    (void)state;
    for (const struct planted *fault = faults; fault < faults + COUNT_OF(faults); fault++)
        assert_int_equal(report_of(GPU, copy_that_takes(FIXED_NS, fault->workgroups), fault->compiler)->findings.count,
                         0);
}

static void roofs_stand_in_for_a_size_that_the_device_does_not_state(void **state) {
    (void)state;
    const struct report *report =
        report_of((struct synthetic_options){0}, copy_that_takes(1500 * US, 16), (struct capture_compiler)FULL);
    assert_contains(judge_finding(report, REPORT_SMALL_GRID)->evidence, "16 workgroups a call, on a GPU with room for");
}

static void many_registers_are_no_fault_in_a_matrix_product_or_at_a_fair_pace(void **state) {
    (void)state;
    struct modelled product = copy_that_takes(1500 * US, 65536);
    product.sites[0] = (struct capture_site)CODE(2 * MIB, 32, 6, MATRIX, 256);
    assert_false(judge_has_finding(report_of(GPU, product, faults[3].compiler), REPORT_LOW_OCCUPANCY));
    assert_false(
        judge_has_finding(report_of(GPU, copy_that_takes(400 * US, 65536), faults[3].compiler), REPORT_LOW_OCCUPANCY));
}

static void a_grid_that_fills_the_room_of_its_registers_is_not_small(void **state) {
    (void)state;
    const struct modelled call = copy_that_takes(1500 * US, 132);
    assert_int_equal(modelled_inspection(report_of(GPU, call, (struct capture_compiler)FULL), "copy")->limiter,
                     REPORT_LIMITER_PARALLELISM);
    assert_int_equal(modelled_inspection(report_of(GPU, call, faults[3].compiler), "copy")->limiter,
                     REPORT_LIMITER_LATENCY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(each_costs_about_what_its_fix_saves),
        JUDGE_TEST(kernel_near_its_limit_gets_no_advice),
        JUDGE_TEST(roofs_stand_in_for_a_size_that_the_device_does_not_state),
        JUDGE_TEST(many_registers_are_no_fault_in_a_matrix_product_or_at_a_fair_pace),
        JUDGE_TEST(a_grid_that_fills_the_room_of_its_registers_is_not_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
