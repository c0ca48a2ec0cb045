/* Runs scenarios of the harness on the mock driver. */
#ifndef VKLAP_MOCK_ON_MOCK_H
#define VKLAP_MOCK_ON_MOCK_H

#include "base/clock.h"
#include "driver/extension.h"
#include "harness.h"
#include "json_report.h"

/* harness_run() and harness_run_clean(), on a mock that follows `script` (see driver/script.h). The mock stands in
 * for validation, which is slow to start and would blame the program for the rules that a script breaks. */
const struct harness_run *mock_run(const char *script, struct harness_options options);
const struct harness_run *mock_run_clean(const char *script, struct harness_options options);

/* A clean run that has the validation layer too, unless the build has sanitizers. */
const struct harness_run *mock_run_validated(const char *script, struct harness_options options);

/* In a scenario: applies more words of the script from here on. */
void mock_script(const struct gpu *gpu, const char *words);

#endif
