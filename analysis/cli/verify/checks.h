/* Judges what a trial measured, and prints a row for each check. docs/drivers.md gives the limits. */
#ifndef VKLAP_CLI_CHECKS_H
#define VKLAP_CLI_CHECKS_H

#include "cli/verify/crew.h"

enum checks_outcome {
    CHECKS_OK,
    CHECKS_FAILED,
    CHECKS_NOISY, /* it missed its limit, but by no more than equal runs differ */
    CHECKS_NOT_OFFERED,
    CHECKS_OUTCOME_COUNT,
};

/* Reads the crew's runs, and adds each row to its outcome's count. */
void checks_print(const struct crew *crew, unsigned counts[CHECKS_OUTCOME_COUNT]);

#endif
