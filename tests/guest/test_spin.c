/* How the layer counts the polls of a spin that it does not time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "waits/task.h"

/* This thread's first timed poll began at cycle 1000, and took 300. */
static struct task task_after_one_poll(void) {
    return (struct task){.owner = __builtin_thread_pointer(),
                         .own = {1, 300},
                         .first_cycles = 1000,
                         .spin_start_cycles = 1000,
                         .timed_cycles = 300};
}

static void polls_of_a_spin_are_as_long_as_the_one_that_was_timed(void **state) {
    (void)state;
    struct task task = task_after_one_poll();
    uint64_t start_cycles = 1000;
    while (task_spin(&task, start_cycles + 500))
        start_cycles += 500;
    assert_int_equal(task.own.polls, SPIN_TIMED);
    assert_int_equal(task.own.cycles, SPIN_TIMED * 300);
    assert_int_equal(task.last_yield_cycles, start_cycles);
}

static void no_poll_is_given_more_time_than_passed(void **state) {
    (void)state;
    struct task task = task_after_one_poll();
    assert_true(task_spin(&task, 1100));
    assert_int_equal(task.own.cycles, 300 + 100);
}

static void a_poll_after_a_sleep_or_from_another_thread_is_timed(void **state) {
    (void)state;
    struct task task = task_after_one_poll();
    assert_false(task_spin(&task, 1001 + SPIN_CYCLES));
    task.owner = &task;
    assert_false(task_spin(&task, 1500));
    assert_int_equal(task.own.polls, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(polls_of_a_spin_are_as_long_as_the_one_that_was_timed),
                                       cmocka_unit_test(no_poll_is_given_more_time_than_passed),
                                       cmocka_unit_test(a_poll_after_a_sleep_or_from_another_thread_is_timed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
