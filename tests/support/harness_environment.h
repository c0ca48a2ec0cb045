/* The variables that a child of the harness starts with. */
#ifndef VKLAP_SUPPORT_HARNESS_ENVIRONMENT_H
#define VKLAP_SUPPORT_HARNESS_ENVIRONMENT_H

#include "harness.h"

/* Changes the calling process's own environment: for use between fork() and exec(). */
void harness_environment_apply(const struct harness_options *options, const struct harness_run *run);

#endif
