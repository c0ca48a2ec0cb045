/* An invocation's own counters, and the entry point that sets them up and hands them in. */
#ifndef VKLAP_SPIRV_COUNT_COUNTERS_H
#define VKLAP_SPIRV_COUNT_COUNTERS_H

#include "spirv/count/pass.h"

/* Declares the capabilities, types and variables that all the added code uses. */
void count_declare(struct count_pass *pass);

/* Returns the number of a new counter. */
uint32_t count_add_counter(struct count_pass *pass);

/* Each adds code at the cursor. The first adds a 64-bit value, and the second gives the counter's low half. */
void count_add_to(struct count_pass *pass, uint32_t counter, uint32_t amount);
uint32_t count_visits(struct count_pass *pass, uint32_t counter);

/* Adds the new entry point, and the helpers that were called. The plan must be complete. */
void count_add_functions(struct count_pass *pass);

#endif
