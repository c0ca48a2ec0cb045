/* What the report's tests share. Each runs in an empty working directory, and its run is the folder "run". */
#ifndef VKLAP_TESTS_REPORT_JUDGE_H
#define VKLAP_TESTS_REPORT_JUDGE_H

#include "base/clock.h"
#include "fixture.h"
#include "render/render.h"
#include "synthetic.h"

#define US NS_PER_US
#define MS NS_PER_MS

/* A test whose reports and texts are freed for it. */
#define JUDGE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, judge_leave)
int judge_leave(void **state);

/* Writers that open from now on seem to be on this host, whose monotonic clock reads `behind_ns` less than ours. */
void judge_pretend(const char *host, uint32_t pid, int64_t behind_ns);

/* A script in "run" whose clock starts at `start_ns`, which is long before the writer opened and so is the origin. */
struct synthetic *judge_script(struct synthetic_options options);
#define JUDGE_START_NS NS_PER_S

/* The report of "run". It is checked for all that must hold of any report. */
const struct report *judge(void);
const struct report *judge_with(struct timeline_options filters, struct report_options options);
void judge_invariants(const struct report *report);

const char *judge_render(const struct report *report, render_function *render, struct render_options options);

/* These fail the test if there is none. */
const struct report_row *judge_row(const report_rows *rows, const char *name);
const struct report_finding *judge_finding(const struct report *report, enum report_kind kind);

bool judge_has_finding(const struct report *report, enum report_kind kind);
const char *judge_note(const struct report *report, const char *key); /* NULL if there is none */

void assert_contains(const char *text, const char *part);

#endif
