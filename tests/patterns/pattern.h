/* How a pattern is written: a SCENARIO, which is a Vulkan program, and a test of the same name with its known answer.
 * Each file is a topic. `test_patterns [TOPIC]...` runs those topics or all; harness.h lists the variables that steer
 * it, and VKLAP_TEST_PLACEMENT=end asks for end stamps on a GPU that would get launch stamps. */
#ifndef VKLAP_PATTERNS_PATTERN_H
#define VKLAP_PATTERNS_PATTERN_H

#include <string.h>

#include "base/clock.h"
#include "harness.h"
#include "inside.h"
#include "rig.h"

struct pattern {
    const char *file, *name;
    enum capture_mode mode;
    void (*check)(const struct pattern *test);
    const char *twinless;  /* a kernel that stamps must time even in inside mode, or NULL */
    bool is_not_inspected; /* that would take the validation layer too long */
};

#define TEST_IN(name, modes, ...)                                                                                      \
    static void test_##name(const struct pattern *test);                                                               \
    __attribute__((constructor)) static void test_##name##_register(void) {                                            \
        pattern_register((struct pattern){__FILE__, #name, .check = test_##name, __VA_ARGS__}, modes);                 \
    }                                                                                                                  \
    static void test_##name(const struct pattern *test)

/* Defines a test that runs once in each mode that the settings offer. Its body sees `const struct pattern *test`.
 * The name may be followed by `.twinless = "kernel"`. */
#define TEST(name, ...) TEST_IN(name, ~0U, __VA_ARGS__)
/* The same, for what has nothing to do with the mode. */
#define TEST_ONCE(name) TEST_IN(name, 1U << CAPTURE_MODE_AUTO)

/* `modes` has a bit for each mode to run in. */
void pattern_register(struct pattern pattern, uint32_t modes);

/* `options`, completed with the test's scenario and mode, a HOME that the tests share, and the `quiet` setting. It
 * lasts until the next call. */
const struct harness_options *pattern_options(const struct pattern *test, struct harness_options options);

/* `options` with the mock device in place of the real one, and no validation: the mock does its own. */
struct harness_options pattern_on_the_mock(struct harness_options options);

/* Runs the scenario and checks what holds for every run: see expect_sound() and expect_timed_inside().
 * In inside mode, and with launch stamps, a scenario whose dispatches are all timed is also run a second time,
 * inspected. */
const struct harness_run *pattern_run_with(const struct pattern *test, struct harness_options options);

/* The same with no options, and every dispatch must be timed. */
const struct captured *pattern_run(const struct pattern *test);

/* pattern_run() for a program that has one secondary buffer pending in two submissions. If that buffer holds any query,
 * the program's own too, the validation layer of 1.3.239 takes a lock twice and aborts, so that version is left out. */
const struct captured *pattern_run_sharing_secondaries(const struct pattern *test, const char *argument);

/* A number from a scenario to its test. */
void scenario_tell(const char *name, int64_t value);
int64_t scenario_told(const struct harness_run *run, const char *name);

/* Starts another scenario in a child of this one, and waits for such a child to succeed. */
int scenario_spawn(const char *name, const char *argument);
void scenario_join(int child);

/* Ends a scenario with a message unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : gpu_fail("%s:%d: not true: %s", __FILE__, __LINE__, #condition))

/* The mode is the one asked for, no queue's laps overlap or start before their submission, submissions are in order,
 * and in isolate mode every dispatch has a lap to itself. In inside mode, a driver known to allow it did not fall back.
 */
void expect_sound(const struct captured *captured, enum capture_mode mode);
void expect_all_timed(const struct captured *captured);

/* No lap overlaps what an inspection took of its queue. */
void expect_overheads_apart(const struct captured *captured);

/* The largest that the capture admits to. */
int64_t stated_clock_error_ns(const struct captured *captured);

/* The laps are `expected`, in the form of recording_describe(). In isolate mode a '+' counts as a space. */
void expect_laps(const struct captured *captured, const char *expected);

/* The same for `count` submissions, each with the laps `each`. */
void expect_laps_repeated(const struct captured *captured, const char *each, size_t count);

/* The works, in order, have these values. */
#define EXPECT_EACH(captured, member, ...)                                                                             \
    do {                                                                                                               \
        const uint64_t expected_[] = {__VA_ARGS__};                                                                    \
        assert_int_equal((captured)->works.count, COUNT_OF(expected_));                                                \
        for (size_t i_ = 0; i_ < COUNT_OF(expected_); i_++)                                                            \
            if ((captured)->works.items[i_].member != expected_[i_])                                                   \
                fail_msg("work %zu has " #member " %ju, not %ju", i_, (uintmax_t)(captured)->works.items[i_].member,   \
                         (uintmax_t)expected_[i_]);                                                                    \
    } while (0)

const struct captured_submission *work_submission(const struct captured *captured, const struct captured_work *work);

/* The push constants of a dispatch of the work shader or the idle shader. */
struct gpu_work_push work_push(const struct captured_work *work);

/* How many lines the layer wrote on stderr. */
size_t layer_line_count(const struct harness_run *run);

#endif
